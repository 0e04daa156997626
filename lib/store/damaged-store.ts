// The contents of a store that SQLite cannot read whole, gathered from its pages.

import { firstRecords } from "../derive/records.js";
import type { Harness, Head } from "../harness/harness.js";
import { HARNESSES } from "../harness/index.js";
import { START, sourceOf } from "../model/file.js";
import type { Project } from "../model/project.js";
import type { RawTurn } from "../model/turn.js";
import { type SessionName, sessionKey } from "../model/turn.js";
import { placeOf } from "../platform/checkouts.js";
import { groupBy } from "../util/lists.js";
import { type Cell, cellsIn, valuesOf } from "./cells.js";
import { type Chunk, type Extent, UNKNOWN_CRC, unpackIfSound } from "./chunk.js";
import { type ListedChunk, type StoreContents, turnIn } from "./contents.js";
import type { Db } from "./db.js";
import type { StoredFile } from "./files.js";
import { type Layout, type LayoutName, layoutFinder } from "./layouts.js";
import { NEVER_LIST_KEY } from "./maintenance.js";
import { type Observation, observationIn } from "./observations.js";
import { Pages } from "./pages.js";
import type { ProjectRow } from "./projects.js";
import { projectIn } from "./projects.js";

interface Found {
  cell: Cell;
  layout: Layout;
}

type IndexedFile = Pick<StoredFile, "id" | "path" | "size" | "ctime" | "project">;
type ObservationRow = Omit<Observation, "data" | keyof SessionName> & { session: number; data: string };

export class DamagedStore implements StoreContents {
  readonly files: StoredFile[];
  readonly incompleteSessions: SessionName[];
  /** Sessions that lost something which only a hook could tell, such as how they ended. */
  readonly sessionsWithLostObservations: SessionName[];
  /** How many files have bytes left, but nothing that says whose they are. */
  readonly namelessFiles: number;
  private readonly pages: Pages;
  private readonly found = new Map<LayoutName, Found[]>();
  private readonly chunks: Map<number, ListedChunk[]>;
  private readonly turns: Map<string, (SessionName & Found)[]>;
  private readonly soundObservations: Observation[];

  /** `current` is a sound store, which tells today's columns. */
  constructor(file: string, current: Db) {
    this.pages = new Pages(file);
    const layoutOf = layoutFinder(current);
    for (const cell of cellsIn(this.pages)) {
      const layout = layoutOf(cell);
      if (layout && !this.found.get(layout.name)?.push({ cell, layout }))
        this.found.set(layout.name, [{ cell, layout }]);
    }
    const chunks = this.rows<Extent & { file: number }>("chunks", "crc").sort((a, b) => a.start - b.start);
    this.chunks = groupBy(
      chunks.map((chunk) => ({ ...chunk, load: () => this.row<Chunk>(chunk) })),
      (chunk) => chunk.file,
    );
    this.turns = groupBy(this.rows<SessionName>("turns", "session_id").filter(hasKnownHarness), sessionKey);

    const files = new Map(
      this.rows<StoredFile>("files")
        .filter(hasKnownHarness)
        .map((row) => [row.id, row]),
    );
    const sessions = this.sessionsById([...files.values()]);
    this.addFilesFromIndex(files);
    this.addEarlierGenerations(files, sessions);
    this.files = [...files.values()].sort((a, b) => a.id - b.id);
    this.namelessFiles = [...this.chunks.keys()].filter((id) => !files.has(id)).length;

    const { sound, lost } = this.readObservations(sessions);
    this.soundObservations = sound;
    this.sessionsWithLostObservations = lost;
    const withTranscript = new Set(this.files.filter((it) => it.role === "main").map(sessionKey));
    const withTurns = [...this.turns.values()].flatMap(([first]) => first ?? []);
    this.incompleteSessions = [
      ...lost,
      ...withTurns.filter((it) => this.namelessFiles > 0 || !withTranscript.has(sessionKey(it))),
    ];
  }

  /** Whether anything in the file looks like a store. */
  get isStore(): boolean {
    return this.files.length + this.chunks.size + this.turns.size > 0;
  }

  chunksOf(file: Pick<StoredFile, "id">): ListedChunk[] {
    return this.chunks.get(file.id) ?? [];
  }

  observations(): Observation[] {
    return this.soundObservations;
  }

  turnsOf(session: SessionName): RawTurn[] {
    return (this.turns.get(sessionKey(session)) ?? []).flatMap((found) => turnIn(this.row<object>(found) ?? {}) ?? []);
  }

  projects(): Project[] {
    return this.rows<ProjectRow>("projects").map(projectIn);
  }

  neverList(): string | undefined {
    return this.rows<{ key: string; value: string }>("meta").find(({ key }) => key === NEVER_LIST_KEY)?.value;
  }

  close(): void {
    this.pages.close();
  }

  /** A row by its columns' names, up to the column `last`. */
  private row<Row>({ cell, layout: { columns } }: Found, last?: string): Row | undefined {
    const values = valuesOf(this.pages, cell, last ? columns.indexOf(last) + 1 : columns.length);
    if (!values) return undefined;
    const row = Object.fromEntries(values.map((value, index) => [columns[index], value]));
    return { ...row, id: cell.rowid ?? row.id };
  }

  private rows<Row>(name: LayoutName, last?: string): (Row & Found & { id: number })[] {
    return (this.found.get(name) ?? []).flatMap((found) => {
      const row = this.row<Row & { id: number }>(found, last);
      return row ? { ...row, ...found } : [];
    });
  }

  /** Files and turns repeat their session's name, which stands in for a lost row of `sessions`. */
  private sessionsById(files: StoredFile[]): Map<number, SessionName> {
    type Owned = SessionName & { session: number };
    const named = [
      ...[...this.turns.values()].flatMap(([first]) => (first && this.row<Owned>(first)) ?? []),
      ...files,
      ...this.rows<SessionName>("sessions").map((row) => ({ ...row, session: row.id })),
    ];
    return new Map(
      named.filter(hasKnownHarness).map(({ session, harness, session_id }) => [session, { harness, session_id }]),
    );
  }

  /** Where a file's row is lost, an index still has its path, and its bytes tell the rest as they did on disk. */
  private addFilesFromIndex(files: Map<number, StoredFile>): void {
    const indexed = this.rows<IndexedFile>("files_on_disk");
    const byPath = new Map([...files.values(), ...indexed].map((file) => [file.path, file]));
    for (const file of indexed.filter(({ id }) => !files.has(id))) {
      const harness = HARNESSES.find((it) => it.source.owns(file.path, this.headReader(it, byPath)));
      if (!harness) continue;
      const identity = harness.source.identify(file.path, this.headReader(harness, byPath));
      // Some harnesses keep a session's folder in a file that is not archived.
      const [turn] = this.turns.get(sessionKey({ ...identity, harness: harness.name })) ?? [];
      const cwd = identity.cwd ?? (turn && this.row<Pick<RawTurn, "cwd">>(turn, "cwd")?.cwd) ?? file.project;
      const place = cwd ? placeOf(cwd) : undefined;
      files.set(file.id, {
        ...START,
        ...identity,
        ...file,
        harness: harness.name,
        cwd,
        checkout: place?.project === file.project ? place.checkout : file.project,
        born: file.ctime,
        mtime: file.ctime,
        inode: 0,
        crc: UNKNOWN_CRC,
        session: 0,
        current: 1,
        title: null,
        project_id: null,
      });
    }
  }

  /** That index leaves out a transcript's earlier generations. The turns that were read from one name its session. */
  private addEarlierGenerations(files: Map<number, StoredFile>, sessions: Map<number, SessionName>): void {
    if ([...this.chunks.keys()].every((id) => files.has(id))) return;
    const transcripts = new Map(
      [...files.values()].filter((it) => it.role === "main").map((it) => [sessionKey(it), it]),
    );
    for (const draft of this.rows<{ session: number; file: number; key: string; turn: string | null }>(
      "drafts",
      "turn",
    )) {
      const [session, last] = [sessions.get(draft.session), this.chunks.get(draft.file)?.at(-1)];
      const later = session && transcripts.get(sessionKey(session));
      if (files.has(draft.file) || draft.key !== draft.turn || !later || !last) continue;
      files.set(draft.file, {
        ...later,
        id: draft.file,
        current: 0,
        mtime: 0,
        size: last.start + last.length,
        crc: last.crc,
      });
    }
  }

  /** Gives a harness the first records of archived files, where it would read them from disk. */
  private headReader(harness: Harness, byPath: Map<string, Pick<StoredFile, "id">>): Head {
    return (path, format) => {
      const chunks = this.chunksOf(byPath.get(path) ?? { id: 0 }).slice(0, format === "document" ? undefined : 1);
      const bytes = Buffer.concat(chunks.flatMap((chunk) => unpackIfSound(chunk.load()) ?? []));
      return firstRecords(sourceOf(bytes), harness.parser.isRecord, format);
    };
  }

  /** The index of `observations` tells which ones there were. */
  private readObservations(sessions: Map<number, SessionName>): { sound: Observation[]; lost: SessionName[] } {
    const sound = new Map<number, Observation>();
    for (const { id, session, kind, key, at, data } of this.rows<ObservationRow>("observations")) {
      const owner = sessions.get(session);
      const observation = owner && observationIn({ ...owner, kind, key, at, data });
      if (observation) sound.set(id, observation);
    }
    const lost = this.rows<ObservationRow>("observations_by_key").flatMap(({ id, session, kind }) => {
      const owner = sessions.get(session);
      return owner && !sound.has(id) ? { ...owner, kind } : [];
    });
    // A run whose end is lost would read as a session that died.
    const endless = new Set(lost.filter(({ kind }) => kind === "end").map(sessionKey));
    return {
      sound: [...sound.values()].filter(
        (observation) => observation.kind !== "run" || !endless.has(sessionKey(observation)),
      ),
      lost: [...new Map(lost.map((it) => [sessionKey(it), it])).values()],
    };
  }
}

function hasKnownHarness({ harness }: SessionName): boolean {
  return HARNESSES.some(({ name }) => name === harness);
}
