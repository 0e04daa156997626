// What the recorder needs to know about a coding agent. docs/harnesses.md shows how to add one.
import type { Json } from "../system/json.js";
import type { ProcessId } from "../system/process.js";
import type { Status } from "../turn.js";
import type { Listener } from "./events.js";

/** `main` holds a person's turns, `agent` a subagent's work, and `side` anything else that the session owns. */
export type Role = "main" | "agent" | "side";

/**
 * One JSON record per line, the same compressed with Zstandard, one JSON document, bytes to keep only, or a transcript
 * that cannot be parsed yet.
 */
export type Format = "lines" | "compressed" | "document" | "opaque" | "unsupported";

export interface FileIdentity {
  session_id: string;
  /** Where the file belongs below the harness's root, with forward slashes. */
  name: string;
  role: Role;
  format: Format;
  /** The folder that the session started in. */
  cwd: string | null;
}

/** The first records of a file, read as far as they are asked for. None for a missing file. */
export type Head = (file: string, format?: Format) => Iterable<Json>;

export interface Reader {
  /** Small, plain JSON. It is saved with the cursor and handed back for the next appended bytes. */
  readonly state: unknown;
  read(record: Json): void;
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
export type Recollection =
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

export interface Harness {
  name: string;
  label: string;
  /** The program's name on PATH. */
  program: string;
  /** Its own folder on this machine. */
  root(): string;
  /** The folders in it that hold transcripts. `restore` writes nowhere else. */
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
  /** For a file that names its folder only by a hash or another mangled form: whether that is `folder`'s. */
  isOfFolder?(file: FileIdentity, folder: string): boolean;

  /** Tells a whole record from an object nested in one, when a damaged line is salvaged. */
  isRecord(value: Json): boolean;
  /** Whether a record only repeats what another says, so that `grep` prefers the other. */
  isEcho(record: Json): boolean;
  /** When a record was written, as the record spells it. */
  timeOf(record: Json): unknown;
  /** The folder that the session was in when it wrote a record, where the record says. */
  folderOf?(record: Json): unknown;
  reader(file: FileIdentity, state: unknown, listener: Listener): Reader;
  /** A log beside the transcripts, and what each of its records says. */
  recollections?: { file(root: string): string; read(record: Json): Recollection | undefined };

  /** Settings for every project, or for the one given. */
  hookSettings(root: string, project: string | null): HookSettings;
  mcpSettings(root: string, project: string | null): McpSettings;
  /** Where the `/rescue` skill goes. */
  skillFile?(root: string, project: string | null): string;
  /** Why registered hooks would not run, with the cure. */
  obstacle?(root: string, settingsFile: string): string | undefined;
  hookCall(payload: Json): HookCall;
  /** The process that runs the session whose hook this is. */
  hostProcess(): ProcessId | undefined;
  sharedServer?: SharedServer;
  /** The sessions that the harness itself lists as open. Their processes may have been killed since. */
  openSessions?(root: string): OpenSession[];
  /** The id of the session that ran this command, if one did. */
  callingSession?(): string | undefined;

  /** The harness's curated memory for a project. */
  memoryPaths(root: string, project: string): string[];
  /** After how many days the harness deletes transcripts (null: never), the setting that says so, and which it spares. */
  retention(root: string): { days: number | null; setting: string; exception?: string };
  /** Why `clean` must leave a transcript that someone keeps on purpose, in words that follow "2 sessions, ". */
  whyKept?(root: string, transcript: OldTranscript): string | undefined;
  /** The commands that resume a session, to run one after the other. */
  resumeCommands(file: FileIdentity): string[][];
  /** The name to restore a file under, where it differs from `file.name`, or null if it must not be restored. */
  restoreName?(root: string, file: Restorable): string | null;
  /** How to mark a restored file, where a new file time is not enough to keep the harness's sweep off it. */
  freshen?(root: string, file: FileIdentity, lastRecordAt: string | null): FreshnessMark | undefined;
}
