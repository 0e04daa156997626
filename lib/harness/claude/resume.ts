import type { Resume } from "../harness.js";

/** Claude Code finds a session by its id from any folder, so a restored file keeps its name. */
export const resume: Resume = { commands: (file) => [["claude", "--resume", file.session_id]] };
