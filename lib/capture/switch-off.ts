// SESSION_RECORDER_OFF: whether it is set for a hook's session, and keeping that session out for good.

import { readBatches } from "../derive/batch.js";
import type { Harness, HookCall } from "../harness/harness.js";
import { addToNeverList, readNeverList } from "../home/never-record.js";
import { isAgentKey } from "../model/events.js";
import { START } from "../model/file.js";
import { headerOf, openOnDisk } from "./disk.js";

const VARIABLE = "SESSION_RECORDER_OFF";

export interface Switch {
  isOff: boolean;
  /** For the person, where the outcome may not be what they asked for. */
  warning?: string;
}

const isSet = (value = ""): boolean => !/^(?:|0|false|no)$/i.test(value);

/**
 * A hook of a shared server has the server's environment, not that of its session's terminal. The terminal is then
 * asked, once, when the session starts.
 */
export function readSwitch({ label, setup: { sharedServer } }: Harness, call: HookCall, isStarting: boolean): Switch {
  const isOff = isSet(process.env[VARIABLE]);
  if ((!isOff && !isStarting) || !sharedServer?.runsThisHook()) return { isOff };
  if (!isStarting) return { isOff: false };
  const terminals = sharedServer.variableInTerminals(VARIABLE, call.cwd).map(isSet);
  const cure = `Start ${label} with ${sharedServer.bypass}`;
  if (terminals.length === 0) {
    const warning = isOff
      ? `this session is not recorded, because ${label}'s background server was started with ${VARIABLE}. ${cure} to be recorded.`
      : `this session is recorded, even if you set ${VARIABLE}: ${label}'s background server hides it. ${cure} to use it.`;
    return { isOff, warning };
  }
  if (terminals.every((it) => it === terminals[0])) return { isOff: terminals.includes(true) };
  const warning = `this session is not recorded, because one of the open ${label} terminals that it may belong to has ${VARIABLE}. ${cure} to be recorded.`;
  return { isOff: true, warning };
}

/** Later runs lack the variable, so the session's id goes on the list, and its first turns' for a fork to be known by. */
export function switchOff(harness: Harness, { sessionId, transcriptPath }: HookCall): void {
  const never = readNeverList();
  if (sessionId) addToNeverList(never, "off", [sessionId]);
  const disk = openOnDisk(transcriptPath);
  if (!disk) return;
  const header = headerOf(harness, transcriptPath, new Map());
  const [first] = readBatches(header, disk, START);
  const ownTurns =
    first?.events.filter(({ key, event }) => event.kind === "request" && !event.copied && !isAgentKey(key)) ?? [];
  addToNeverList(never, "off", [header.session_id, ...ownTurns.map(({ key }) => key)]);
}
