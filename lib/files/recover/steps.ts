// What the record says of one file, as steps in time: what was seen of it, and what was done to it.
import { absolutePath } from "../../harness/shared/common.js";
import type { FileOperation } from "../../model/file-operation.js";
import { relativeTo } from "../../model/project.js";
import { commandsOf, operationsOf, outputOf, type ToolUse } from "../../model/tool-use.js";
import type { TimedToolUse } from "../../read/events.js";
import { fileUsesOf, type Run, toolUsesOf } from "../../read/events.js";
import type { Recordings } from "../../read/recordings.js";
import { archivedSource } from "../../store/archive.js";
import { backupsOfSession, commandsOfTurn, type TurnCommands } from "../../store/file-operations.js";
import { filesOfSession, type StoredFile } from "../../store/files.js";
import { hasHoles } from "../../store/holes.js";
import { sessionById } from "../../store/queries.js";
import { distinct } from "../../util/lists.js";
import type { FileUse } from "../history.js";
import type { Edit } from "./edits.js";
import { type PrintedDiff, printedDiff } from "./printed-diffs.js";
import { type ShellEffect, ShellEffects, type Target } from "./shell-effects.js";
import { type Encoding, encodingOf } from "./text.js";

/** Parsed turns are kept for the next file, up to this many bytes of transcript. */
const KEPT_BYTES = 64 * 1024 * 1024;

/** The whole file. `text` is null where there was none. */
export interface Whole {
  kind: "whole";
  text: string | null;
  /** The agent made it so. Otherwise it was only seen to be so. */
  isChange?: boolean;
  /** It is as the model was shown it, perhaps without its line endings. */
  isShown?: boolean;
  encoding?: Encoding;
  movedTo?: string;
}

export type Happening =
  | Whole
  | { kind: "excerpt"; text: string; firstLine: number }
  | { kind: "edit"; edit: Edit; diff?: string }
  /** Another file was moved or copied onto this one. */
  | { kind: "arrival"; source: string }
  | ({ kind: "command"; command: string; diff?: PrintedDiff } & ShellEffect);

/** `turn` is a fingerprint. A backup is in no turn. */
export type Step = Happening & { at: string; turn?: string };

export function isChange(step: Step): boolean {
  return step.kind === "edit" || step.kind === "arrival" || (step.kind === "whole" && step.isChange === true);
}

/** `read` gives nothing where the copy itself is not archived. */
export interface Backup {
  at: string;
  read(): Step | undefined;
}

interface SessionBackups {
  backups: ReturnType<typeof backupsOfSession>;
  files: StoredFile[];
}

export class StepReader {
  private readonly recordings: Recordings;
  private readonly effects = new ShellEffects();
  private readonly runs = new Map<string, Run[]>();
  private readonly commands = new Map<number, TurnCommands>();
  private readonly sessions = new Map<number, SessionBackups>();
  private keptBytes = 0;

  constructor(recordings: Recordings) {
    this.recordings = recordings;
  }

  private runsOf(fingerprint: string): Run[] {
    const known = this.runs.get(fingerprint);
    if (known) return known;
    if (this.keptBytes > KEPT_BYTES) {
      this.runs.clear();
      this.keptBytes = 0;
    }
    const runs = this.recordings.rawEvents.runsOf(fingerprint);
    this.runs.set(fingerprint, runs);
    for (const { draft } of runs) this.keptBytes += draft.end - draft.start;
    return runs;
  }

  /** What a turn's file tools saw and did. */
  inTurn({ fingerprint: turn, spelling, started_at }: FileUse): Step[] {
    const isOwn = (it: FileOperation): boolean => it.path === spelling || (it.kind === "move" && it.to === spelling);
    return fileUsesOf(this.runsOf(turn), isOwn).flatMap((use) => {
      const own = operationsOf(use).filter(isOwn);
      const diff = own.length === 1 ? use.result?.diff : undefined;
      const at = timeOf(use, started_at);
      return own.flatMap((operation) => happenings(operation, spelling, diff)).map((it) => ({ ...it, at, turn }));
    });
  }

  /** The copies that a session's harness kept of the file. */
  backupsOf({ session, spelling }: FileUse): Backup[] {
    const { db } = this.recordings;
    const { backups, files } = this.sessions.get(session) ?? this.readSession(session);
    const cwd = files.find((file) => file.role === "main")?.cwd ?? "";
    const read = (at: string, name: string): Step | undefined => {
      if (!name) return { kind: "whole", text: null, at };
      const copies = files.filter((file) => file.name === name && !hasHoles(db, file.id));
      // Where a name was used twice, nothing says which copy is this one.
      if (!copies[0] || distinct(copies.map((file) => file.crc)).length > 1) return undefined;
      const bytes = archivedSource(db, copies[0]).read(0, copies[0].size);
      return { kind: "whole", text: bytes.toString(encodingOf(bytes)), encoding: encodingOf(bytes), at };
    };
    return backups.flatMap(({ at, path, name }) =>
      absolutePath(path, cwd) === spelling ? { at, read: () => read(at, name) } : [],
    );
  }

  private readSession(session: number): SessionBackups {
    const { db } = this.recordings;
    const backups = backupsOfSession(db, session);
    const row = backups.length > 0 ? sessionById(db, session) : undefined;
    const found = { backups, files: row ? filesOfSession(db, row.harness, row.session_id) : [] };
    this.sessions.set(session, found);
    return found;
  }

  private commandsIn(doc: number): TurnCommands {
    const known = this.commands.get(doc) ?? commandsOfTurn(this.recordings.db, doc);
    this.commands.set(doc, known);
    return known;
  }

  /** The shell commands of a turn that may have touched the file, as far as the turn's row tells. It is much quicker. */
  inCommandList(doc: number, target: Target): Step[] {
    const { fingerprint: turn, started_at, cwd, checkout, commands } = this.commandsIn(doc);
    // Another worktree has its own copy of the file, also where it lies inside this one.
    const isElsewhere = checkout !== target.root && relativeTo(checkout ?? "", target.file) === undefined;
    const start = isElsewhere || !cwd ? "/" : cwd;
    return commands.flatMap((command) =>
      this.effects
        .on(target, command, start)
        .map(({ effect, movedTo }) => ({ kind: "command", effect, movedTo, command, at: started_at ?? "", turn })),
    );
  }

  /** The same from the turn's calls, which say when and where each ran, and what it printed. */
  inCommands(doc: number, target: Target): Step[] {
    const { fingerprint: turn, started_at, cwd, commands } = this.commandsIn(doc);
    const suspects = new Set(commands.filter((command) => this.effects.on(target, command, undefined).length > 0));
    const isSuspect = (use: ToolUse): boolean => commandsOf(use).some((command) => suspects.has(command));
    const runs = suspects.size > 0 ? this.runsOf(turn) : [];
    const uses = runs.filter(({ draft }) => Object.values(draft.toolUses).some(isSuspect)).flatMap(toolUsesOf);
    const name = relativeTo(target.root, target.file) ?? "";
    return uses
      .filter((use) => isSuspect(use) && use.result?.outcome !== "refused")
      .flatMap((use) =>
        commandsOf(use).flatMap((command) =>
          this.effects.on(target, command, use.call.runsIn || cwd || undefined).map((it): Step => {
            const diff = it.effect === "prints" ? printedDiff(outputOf(use), name) : undefined;
            const source = use.result?.outcome === "ok" ? it.source : undefined;
            return { ...it, kind: "command", command, diff, source, at: timeOf(use, started_at), turn };
          }),
        ),
      );
  }
}

function timeOf({ at, ended_at }: TimedToolUse, turnStart: string | null): string {
  return ended_at ?? at ?? turnStart ?? "";
}

function happenings(operation: FileOperation, file: string, diff: string | undefined): Happening[] {
  const { original } = operation;
  const isShown = operation.kind !== "delete";
  const before: Happening[] = original === undefined ? [] : [{ kind: "whole", text: original, isShown }];
  switch (operation.kind) {
    case "read": {
      const { content: text, firstLine = 1, isWhole } = operation;
      if (text === undefined) return [];
      return [isWhole ? { kind: "whole", text, isShown } : { kind: "excerpt", text, firstLine }];
    }
    case "write":
      return [...before, { kind: "whole", text: operation.content, isChange: true }];
    case "delete":
      return [...before, { kind: "whole", text: null, isChange: true }];
    case "move":
      if (operation.to === file) return [{ kind: "arrival", source: operation.path }];
      return [{ kind: "whole", text: null, isChange: true, movedTo: operation.to }];
    default: {
      // Only a file that is empty or missing takes a replacement of nothing.
      const isNew = operation.kind === "replace" && operation.before === "";
      return [
        ...before,
        isNew ? { kind: "whole", text: operation.after, isChange: true } : { kind: "edit", edit: operation, diff },
      ];
    }
  }
}
