import type { Resume } from "../harness.js";
import { ARCHIVED } from "./source.js";

export const resume: Resume = {
  commands(file) {
    const command = ["codex", "resume", file.session_id];
    return file.name.startsWith(ARCHIVED) ? [["codex", "unarchive", file.session_id], command] : [command];
  },
};
