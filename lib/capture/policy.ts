// Decides what may be recorded at all: by hooks, catch-ups, imports and salvage alike.

import fs from "node:fs";
import path from "node:path";
import type { Batch } from "../derive/batch.js";
import { harnessNamed } from "../harness/index.js";
import { type Config, readConfig } from "../home/config.js";
import {
  addRefusal,
  addToNeverList,
  type Ban,
  banOn,
  movesIn,
  type NeverList,
  type Refusal,
  readNeverList,
  refusalsIn,
} from "../home/never-record.js";
import { CONTINUES, COPIED_FROM } from "../model/events.js";
import type { FileHeader, Owner } from "../model/file.js";
import type { Project } from "../model/project.js";
import { placeOf } from "../platform/checkouts.js";
import { ignoringReadOnly, isWithin } from "../platform/files.js";
import { recordedOwners } from "../store/files.js";
import { allProjects } from "../store/projects.js";
import { distinct, groupBy } from "../util/lists.js";
import { earlierPaths, rememberRepositories } from "./earlier-paths.js";
import { Exclusions, type Match } from "./exclusions.js";
import type { Writer } from "./writer.js";

export type RefusalReason = Ban | "excluded" | "unknown-folder";

export interface Circumstances {
  /** An exclusion leaves alone what was recorded before it, so such text is refused only if it is banned. */
  isAlreadyRecorded?: boolean;
  /** The session's next records. */
  batch?: Pick<Batch, "events" | "links" | "folders">;
  /** A folder that the session has moved to, and when. */
  entering?: { folder: string; at?: string | null };
}

export class Policy {
  readonly config: Config;
  readonly hasExclusions: boolean;
  never: NeverList = readNeverList();
  private readonly exclusions: Exclusions;
  private remembered: { count: number; bySession: Map<string, Refusal[]> } | undefined;
  private readonly known = { folderOfSession: new Map<string, string>(), projectOfFolder: new Map<string, string>() };
  private store: Pick<Writer, "ifReadable"> | undefined;
  private projects: Project[] | undefined;
  /** For each folder of transcripts, the folders that its name can stand for. */
  private readonly foldersByName = new Map<string, string[]>();

  constructor(config: Config = readConfig()) {
    this.config = config;
    this.hasExclusions = config.excludeProjects.length > 0;
    this.exclusions = new Exclusions(config.excludeProjects, {
      refusals: () => this.refusalsOf(),
      recordedProject: (folder) => this.withRecorded().projectOfFolder.get(folder),
      earlierPaths: (folder, project) => {
        this.projects ??= this.store?.ifReadable(allProjects);
        return earlierPaths(folder, project, this.never, this.projects ?? [], (it) => this.exclusions.touches(it));
      },
    });
  }

  /**
   * Why a session's text is not to be recorded, if it is not. A refusal is remembered, so it holds for the rest of the
   * session. Throws while the settings cannot be understood.
   */
  whyRefused(
    owner: Owner | FileHeader,
    { isAlreadyRecorded, batch, entering }: Circumstances = {},
  ): RefusalReason | undefined {
    const { session_id, cwd, project } = owner;
    if (batch) this.banIfFork(session_id, batch);
    const ban = banOn(this.never, session_id);
    if (ban || isAlreadyRecorded) return ban;
    this.requireSettings();
    if (!this.hasExclusions) return undefined;

    const { exclusions } = this;
    if (cwd) this.known.folderOfSession.set(session_id, cwd);
    if (cwd && exclusions.names(cwd)) return "excluded";
    if (this.refusalsOf(session_id).length > 0) return "excluded";
    if (project && exclusions.names(project))
      return this.refuse(session_id, (cwd && exclusions.match(cwd)) || { folder: cwd ?? project, excluded: project });
    const starts = cwd ? [cwd] : "name" in owner ? this.possibleFolders(owner) : undefined;
    if (starts?.length === 0) return "unknown-folder";
    const branches = batch?.events.flatMap(({ event }) => (event.kind === "branch" ? event.name : [])) ?? [];
    for (const branch of distinct(["", ...branches])) {
      for (const start of starts ?? []) {
        const match = exclusions.match(start, branch);
        if (match) return cwd ? this.refuse(session_id, match) : "excluded";
      }
    }
    for (const folder of [...(batch?.folders ?? []), ...(entering ? [entering.folder] : [])]) {
      const match = exclusions.match(folder);
      if (match) return this.refuse(session_id, match, entering?.at ?? batch?.events[0]?.at);
    }
    return undefined;
  }

  /** Whether a session that entered this folder would be refused. It remembers nothing. */
  excludes(folder: string): boolean {
    return this.hasExclusions && this.exclusions.match(folder) !== undefined;
  }

  /** The excluded path that a folder was at, if that is gone and the exclusion has followed it here. */
  excludedBeforeMove(folder: string): string | undefined {
    const match = this.hasExclusions ? this.exclusions.match(folder) : undefined;
    return match && !fs.existsSync(match.excluded) && fs.existsSync(folder) ? match.excluded : undefined;
  }

  excludesPartOf(folder: string): boolean {
    return (
      this.hasExclusions &&
      (this.exclusions.touches(folder) ||
        this.excludes(folder) ||
        movesIn(this.never).some(({ to }) => isWithin(folder, to)))
    );
  }

  /** Notes the excluded repositories, so that they stay excluded when they move. `inUse` is a session's folder. */
  rememberExcluded({ inUse, isThorough = false }: { inUse?: string; isThorough?: boolean }): void {
    if (!this.hasExclusions) return;
    const own = inUse && this.exclusions.names(inUse) ? [placeOf(inUse).project] : [];
    rememberRepositories(this.never, [...this.exclusions.repositories(isThorough), ...own]);
  }

  requireSettings(): void {
    if (this.config.problem) throw new Error(this.config.problem);
  }

  /** A fork is a new session with old text. Where that text is banned, this bans the fork too. */
  private banIfFork(sessionId: string, { events, links }: Pick<Batch, "events" | "links">): void {
    const { never } = this;
    if (never.forgotten.size + never.off.size === 0) return;
    let reason: Ban | undefined;
    for (const { key } of events) reason ??= banOn(never, key);
    for (const [alias, target] of links) {
      if (alias.startsWith(COPIED_FROM)) reason ??= banOn(never, target);
      if (alias.startsWith(CONTINUES) && never.off.has(target)) reason ??= "off";
    }
    if (reason) addToNeverList(never, reason, [sessionId]);
  }

  /** Reads the list again, since a `forget` may have run while a batch waited for the lock. */
  refresh(): void {
    this.never = readNeverList();
  }

  /** The store knows where its sessions ran. It is read only while there are exclusions. */
  learnFrom(store: Pick<Writer, "ifReadable">): void {
    this.store ??= store;
  }

  /** A hook knows its session's folder, also where the transcript does not say. */
  learnFromHook(sessionId: string, folder: string): void {
    this.exclusions.inUse = folder;
    if (folder) this.known.folderOfSession.set(sessionId, folder);
  }

  /** The remembered refusals that still hold, of one session or of all. One lapses when its exclusion is lifted. */
  refusalsOf(sessionId?: string): Refusal[] {
    const bySession = this.refusals();
    const all = sessionId === undefined ? [...bySession.values()].flat() : (bySession.get(sessionId) ?? []);
    return all.filter(({ excluded }) => this.exclusions.names(excluded));
  }

  private refusals(): Map<string, Refusal[]> {
    const count = this.never.excluded.size;
    if (this.remembered?.count !== count)
      this.remembered = { count, bySession: groupBy(refusalsIn(this.never), ({ session }) => session) };
    return this.remembered.bySession;
  }

  private refuse(session: string, { folder, excluded }: Match, at?: string | null): "excluded" {
    if (!session) return "excluded";
    const refusal = { session, folder, excluded, at: at ?? undefined };
    const bySession = this.refusals();
    ignoringReadOnly(() => addRefusal(this.never, refusal));
    bySession.set(session, [...(bySession.get(session) ?? []), refusal]);
    this.remembered = { count: this.never.excluded.size, bySession };
    return "excluded";
  }

  private withRecorded(): Policy["known"] {
    const { folderOfSession, projectOfFolder } = this.known;
    if (projectOfFolder.size > 0) return this.known;
    for (const { session_id, cwd, project } of this.store?.ifReadable(recordedOwners) ?? []) {
      if (!folderOfSession.has(session_id)) folderOfSession.set(session_id, cwd);
      projectOfFolder.set(cwd, project);
    }
    return this.known;
  }

  /** For a file that names no folder: its session's, or else the known folders that its own place stands for. */
  private possibleFolders(file: FileHeader): string[] {
    const own =
      this.known.folderOfSession.get(file.session_id) ?? this.withRecorded().folderOfSession.get(file.session_id);
    if (own) return [own];
    const { isOfFolder } = harnessNamed(file.harness).source;
    const key = `${file.harness} ${path.posix.dirname(file.name)}`;
    if (isOfFolder && !this.foldersByName.has(key)) {
      const candidates = [...this.exclusions.foldersInside(), ...this.known.folderOfSession.values(), process.cwd()];
      this.foldersByName.set(
        key,
        distinct(candidates).filter((folder) => isOfFolder(file, folder)),
      );
    }
    return this.foldersByName.get(key) ?? [];
  }
}
