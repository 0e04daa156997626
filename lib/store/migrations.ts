import { PARSER_VERSION } from "../derive/batch.js";
import type { Db } from "./db.js";

/** As the latest step below spells it. */
export const TOKENIZER = "porter unicode61 remove_diacritics 2";

/** In order. A released step never changes: a correction is a new step. */
const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    harness TEXT NOT NULL,
    project TEXT,
    started_at TEXT,
    ended_at TEXT,
    turns INTEGER NOT NULL DEFAULT 0,
    UNIQUE (session_id, harness)
  );
  CREATE INDEX sessions_by_time ON sessions (ended_at);

  -- The archive. One row in files is one generation of a file, with its cursor.
  CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL,
    current INTEGER NOT NULL,
    harness TEXT NOT NULL, session_id TEXT NOT NULL,
    path TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL, format TEXT NOT NULL,
    cwd TEXT, project TEXT, checkout TEXT,
    born REAL NOT NULL, mtime REAL NOT NULL, ctime REAL NOT NULL, inode REAL NOT NULL,
    size INTEGER NOT NULL, crc INTEGER NOT NULL, seal INTEGER NOT NULL, parsed INTEGER NOT NULL,
    skipped INTEGER NOT NULL, unknown TEXT NOT NULL, last_at TEXT, title TEXT, state TEXT NOT NULL
  );
  CREATE INDEX files_on_disk ON files (path, size, ctime, project) WHERE current;
  CREATE INDEX files_by_session ON files (session);

  CREATE TABLE chunks (
    file INTEGER NOT NULL,
    start INTEGER NOT NULL,
    length INTEGER NOT NULL,
    crc_before INTEGER NOT NULL,
    crc INTEGER NOT NULL,
    codec TEXT NOT NULL,
    data BLOB NOT NULL
  );
  CREATE UNIQUE INDEX chunks_by_file ON chunks (file, start);

  -- What only a hook or a harness's own log can tell.
  CREATE TABLE facts (
    session INTEGER NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    at TEXT NOT NULL,
    turn TEXT,
    data TEXT NOT NULL,
    PRIMARY KEY (session, kind, key)
  );

  -- Files that are not to be recorded, so that a catch-up need not open them again to learn whose they are.
  CREATE TABLE outsiders (path TEXT PRIMARY KEY, session_id TEXT NOT NULL, cwd TEXT, project TEXT) WITHOUT ROWID;

  -- Everything below is derived from the archive and the facts.
  CREATE TABLE parts (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    file INTEGER NOT NULL,
    key TEXT NOT NULL,
    turn TEXT,
    unlinked INTEGER NOT NULL,
    started_at TEXT,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    has_plans INTEGER NOT NULL,
    data BLOB NOT NULL
  );
  CREATE UNIQUE INDEX parts_by_file ON parts (file, key);
  CREATE INDEX parts_by_turn ON parts (turn);
  CREATE INDEX parts_by_session ON parts (session, unlinked, started_at);

  CREATE TABLE links (
    session INTEGER NOT NULL,
    alias TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (session, alias)
  ) WITHOUT ROWID;

  CREATE TABLE turns (
    fingerprint TEXT PRIMARY KEY NOT NULL,
    harness TEXT NOT NULL,
    session_id TEXT NOT NULL,
    project TEXT,
    cwd TEXT,
    branch TEXT,
    model TEXT,
    started_at TEXT,
    ended_at TEXT,
    status TEXT NOT NULL,
    prompt_only INTEGER NOT NULL,
    summary TEXT NOT NULL,
    request TEXT NOT NULL,
    followups TEXT NOT NULL,
    response TEXT NOT NULL,
    tools TEXT NOT NULL,
    files TEXT NOT NULL,
    files_read TEXT NOT NULL,
    commands TEXT NOT NULL,
    usage TEXT NOT NULL,
    usage_by_model TEXT NOT NULL,
    session INTEGER NOT NULL,
    doc INTEGER NOT NULL UNIQUE,
    text_length INTEGER NOT NULL,
    text_crc INTEGER NOT NULL
  );
  CREATE INDEX turns_by_time ON turns (started_at, doc, project, harness, session, text_length);
  CREATE INDEX turns_by_session ON turns (session, started_at, doc, ended_at, project, status);

  -- Which turns changed a file, by the file's own name.
  CREATE TABLE changes (name TEXT NOT NULL, doc INTEGER NOT NULL, PRIMARY KEY (name, doc)) WITHOUT ROWID;

  CREATE VIRTUAL TABLE search USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
  );
  `,
  // Only names and derived tables change here, so it is quick. The rebuild that follows fills them in.
  `
  ALTER TABLE facts RENAME TO observations;
  ALTER TABLE observations DROP COLUMN turn;
  ALTER TABLE outsiders RENAME TO skipped_files;
  ALTER TABLE files RENAME COLUMN seal TO tail_crc;
  ALTER TABLE files ADD COLUMN project_id INTEGER;
  ALTER TABLE files ADD COLUMN journalled TEXT NOT NULL DEFAULT '{}';

  -- Elsewhere a column named project repeats the folder of one of these rows. Several rows can share a folder.
  CREATE TABLE projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder TEXT NOT NULL,
    former TEXT NOT NULL DEFAULT '[]',
    marker TEXT,
    first_commit TEXT
  );
  CREATE INDEX projects_by_folder ON projects (folder);
  INSERT INTO projects (folder)
    SELECT project FROM files WHERE project NOT NULL UNION SELECT project FROM sessions WHERE project NOT NULL;
  UPDATE files SET project_id = (SELECT id FROM projects WHERE folder = files.project);

  DROP TABLE parts;
  DROP TABLE changes;
  DELETE FROM links;
  INSERT INTO search (search) VALUES ('delete-all');
  UPDATE turns SET text_crc = 0;
  UPDATE meta SET value = 0 WHERE key = 'parser';
  ALTER TABLE turns ADD COLUMN project_id INTEGER;
  ALTER TABLE turns ADD COLUMN checkout TEXT;
  ALTER TABLE turns ADD COLUMN follows TEXT;
  ALTER TABLE turns ADD COLUMN commits TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE turns ADD COLUMN pull_requests TEXT NOT NULL DEFAULT '[]';

  CREATE INDEX rescue_requests ON turns (started_at) WHERE (request = '/rescue' OR request GLOB '/rescue *');

  -- Which turn made a commit, by the hash as git printed it.
  CREATE TABLE commits (doc INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (doc, hash)) WITHOUT ROWID;
  CREATE INDEX commits_by_hash ON commits (hash);

  CREATE TABLE drafts (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    file INTEGER NOT NULL,
    key TEXT NOT NULL,
    turn TEXT,
    unlinked INTEGER NOT NULL,
    started_at TEXT,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    has_intent INTEGER NOT NULL,
    data BLOB NOT NULL
  );
  CREATE UNIQUE INDEX drafts_by_file ON drafts (file, key);
  CREATE INDEX drafts_by_turn ON drafts (turn);
  CREATE INDEX drafts_by_session ON drafts (session, unlinked, started_at);

  -- The turn of each ending that a hook observed. It is null until the transcript has that turn.
  CREATE TABLE endings (session INTEGER NOT NULL, key TEXT NOT NULL, turn TEXT, PRIMARY KEY (session, key)) WITHOUT ROWID;
  CREATE INDEX endings_by_turn ON endings (turn, session);

  -- A path from the root of its project's checkout. Outside that, the project is 0 and the path is absolute.
  CREATE TABLE paths (
    id INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (project_id, path)
  );
  CREATE INDEX paths_by_name ON paths (name);

  -- Which turns read or changed a path. The operations themselves are read from the archive.
  CREATE TABLE file_operations (
    path INTEGER NOT NULL,
    doc INTEGER NOT NULL,
    changes INTEGER NOT NULL,
    PRIMARY KEY (path, doc)
  ) WITHOUT ROWID;
  CREATE INDEX file_operations_by_turn ON file_operations (doc);
  `,
];

export const SCHEMA_VERSION: number = MIGRATIONS.length;

export function schemaVersion(db: Db): number {
  return db.value<number>("PRAGMA user_version") ?? 0;
}

/** The version of the parser that derived the turns. */
export function parserVersion(db: Db): number {
  return db.value<number>("SELECT value FROM meta WHERE key = 'parser'") ?? 0;
}

export function markParserCurrent(db: Db): void {
  db.run("INSERT OR REPLACE INTO meta VALUES ('parser', ?)", PARSER_VERSION);
}

/** Safe to run from several processes at once: the version is read again under the lock. */
export function migrate(db: Db): void {
  db.write(() => {
    const version = schemaVersion(db);
    if (version >= SCHEMA_VERSION) return;
    for (const step of MIGRATIONS.slice(version)) db.exec(step);
    if (version === 0) markParserCurrent(db);
    db.exec(`PRAGMA user_version = ${SCHEMA_VERSION}`);
  });
}
