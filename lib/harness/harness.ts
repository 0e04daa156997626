// What the recorder needs to know about a coding agent. docs/harnesses.md shows how to add one.

import type { Listener } from "../model/events.js";
import type { FileIdentity, Format } from "../model/file.js";
import type { Status } from "../model/turn.js";
import type { ProcessId } from "../platform/process.js";
import type { Json } from "../util/json.js";

/** The first records of a file, read as far as they are asked for. None for a missing file. */
export type Head = (file: string, format?: Format) => Iterable<Json>;

export interface Reader {
  /** Small, plain JSON. It is saved with the cursor and handed back for the next appended bytes. */
  readonly state: unknown;
  read(record: Json): void;
}

/** One record of a transcript that is rewritten whole. A later version of it has the same `id`. */
export interface SourceRecord {
  id: string;
  record: Json;
  /** A parser can start here without the records before it, as at a request. */
  isStart: boolean;
}

export interface Listing {
  files: string[];
  /** Folders of side files. A quick scan enters one only if its `owner` transcript is missing or has changed lately. */
  folders: { path: string; owner: string }[];
}

export type HookName = "stop" | "session-end" | "pre-compact" | "session-start";

/** How a turn ended, as only its hook can tell. */
export interface Outcome {
  status: Status;
  reply: string;
  /** "" where the harness gives none, and the latest turn is meant. */
  promptId: string;
}

export interface HookCall {
  sessionId: string;
  transcriptPath: string;
  cwd: string;
  outcome?: Outcome;
  /** SessionStart in the middle of a session, as after a compaction. */
  continuing?: boolean;
  /** No person is watching, so a notice would be lost. */
  unattended?: boolean;
}

export interface OpenSession {
  sessionId: string;
  host: ProcessId;
}

/** A background process that runs the sessions of several terminals, and their hooks. */
export interface SharedServer {
  /** The option that starts a session without it. */
  bypass: string;
  runsThisHook(): boolean;
  /** An environment variable's value in each terminal that may have started a session in `folder`. */
  variableInTerminals(variable: string, folder: string): string[];
}

/** What a harness remembers of a session outside its transcript. */
export type HistoryEntry =
  | { kind: "prompt"; sessionId: string; cwd: string; at: string; text: string }
  | { kind: "title"; sessionId: string; at: string; text: string };

export interface HookSettings {
  file: string;
  /** Whether the harness accepts comments in that file. */
  comments: boolean;
  /** The harness's own event names, each with the hook that serves it. */
  events(): Record<string, HookName>;
  entry(command: string, event: string): Json;
  /** What the person must still do before the hooks run. */
  nextStep?: string;
}

/** Where MCP servers are listed, and under which key. */
export interface McpSettings {
  file: string;
  syntax: "json" | "jsonc" | "toml";
  table: string[];
}

/** One archived file on its way back. */
export interface Restorable extends FileIdentity {
  turns: number;
}

/** A transcript that is old enough to clean. Its records are read only as far as they are asked for. */
export interface OldTranscript {
  path: string;
  ageDays: number;
  fromStart: Iterable<Json>;
  fromEnd: Iterable<Json>;
}

/** A line to add, or for a single document a text to replace. */
export type FreshnessMark = { append: string } | { replace: [RegExp, string] };

/** Where a harness keeps its sessions, and whose each file is. */
export interface Source {
  /** The folders of its root that hold transcripts. `restore` writes nowhere else. */
  folders: string[];
  list(root: string): Listing;
  /** The files to read when a hook fires. */
  sessionFiles(root: string, call: HookCall): string[];
  /** The transcript of a subagent that `transcript` launched, where `sessionFiles` cannot know it. */
  agentFiles?(transcript: string, agentId: string): string[];
  /** The transcript of the session that a subagent's file or a side file belongs to, where its folder can change. */
  transcriptOf?(file: string, sessionId: string): string;
  /** Whether a file is recognisably one of this harness's sessions'. No other is recorded or cleaned. */
  owns(file: string, head: Head): boolean;
  identify(file: string, head: Head): FileIdentity;
  /** For a file that names no folder: whether its place says that it is `folder`'s, or only that it may be. */
  isOfFolder?(file: FileIdentity, folder: string): "certainly" | "perhaps" | undefined;
  /** Takes apart a transcript that is rewritten whole, so that only its new and changed records are archived. */
  recordsOf?(document: Json): SourceRecord[];
  /** A log beside the transcripts, and what each of its records says. */
  history?: { file(root: string): string; read(record: Json): HistoryEntry | undefined };
  /** The sessions that the harness itself lists as open. Their processes may have been killed since. */
  openSessions?(root: string): OpenSession[];
  /** The harness's curated memory for a project. */
  memoryPaths(root: string, project: string): string[];
  /** After how many days the harness deletes transcripts (null: never), the setting that says so, and which it spares. */
  retention(root: string): { days: number | null; setting: string; exception?: string };
  /** Why `clean` must leave a transcript that someone keeps on purpose, in words that follow "2 sessions, ". */
  whyKept?(root: string, transcript: OldTranscript): string | undefined;
}

/** What its records mean. */
export interface Parser {
  /** Tells a whole record from an object nested in one, when a damaged line is salvaged. */
  isRecord(value: Json): boolean;
  /** Whether a record only repeats what another says, so that `grep` prefers the other. */
  isEcho(record: Json): boolean;
  /** When a record was written, as the record spells it. */
  timeOf(record: Json): unknown;
  /** The folder that the session was in when it wrote a record, where the record says. */
  folderOf?(record: Json): unknown;
  reader(file: FileIdentity, state: unknown, listener: Listener): Reader;
}

/** How the recorder is registered with it, and how it calls the hooks. */
export interface Setup {
  /** The program's name on PATH. */
  program: string;
  /** Settings for every project, or for the one given. */
  hookSettings(root: string, project: string | null): HookSettings;
  mcpSettings(root: string, project: string | null): McpSettings;
  /** Where the `/rescue` skill goes. */
  skillFile?(root: string, project: string | null): string;
  /** The cure, if registered hooks would not run. */
  whyHooksCannotRun?(root: string, settingsFile: string): string | undefined;
  hookCall(payload: Json): HookCall;
  /** The process that runs the session whose hook this is. */
  hostProcess(): ProcessId | undefined;
  sharedServer?: SharedServer;
  /** The id of the session that ran this command, if one did. */
  callingSession?(): string | undefined;
}

/** How a session is put back and taken up again. */
export interface Resume {
  /** To run one after the other. */
  commands(file: FileIdentity): string[][];
  /** The name to restore a file under, where it differs from `file.name`, or null if it must not be restored. */
  restoreName?(root: string, file: Restorable): string | null;
  /** How to mark a restored file, where a new file time is not enough to keep the harness's sweep off it. */
  freshnessMark?(root: string, file: FileIdentity, lastRecordAt: string | null): FreshnessMark | undefined;
}

export interface Harness {
  name: string;
  label: string;
  /** Its own folder on this machine. */
  root(): string;
  source: Source;
  parser: Parser;
  setup: Setup;
  resume: Resume;
}
