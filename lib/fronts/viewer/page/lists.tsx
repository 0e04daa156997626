// The views that are lists: sessions, search results and a file's history.
import type { VNode } from "preact";
import { NO_REQUEST } from "../../../model/turn.js";
import type { Snippet } from "../../../search/snippet.js";
import { groupBy } from "../../../util/lists.js";
import { localTime } from "../../../util/local-time.js";
import { counted } from "../../../util/text.js";
import { linkTo, useAnswer, usePages } from "./data.js";
import { inProject, lastName } from "./format.js";
import { Diff, SessionBadges, TurnMeta } from "./turn.js";
import { More, Pending } from "./widgets.js";

export function Sessions({ project }: { project: string | undefined }): VNode {
  const state = usePages("sessions", { project });
  if (!state.data) return <Pending state={state} />;
  return (
    <>
      <header class="heading">
        <h1>{lastName(project ?? null) || "All projects"}</h1>
        {project && <p class="meta">{project}</p>}
      </header>
      {state.data.length === 0 && <p class="notice">No turns are recorded yet. They appear here as you work.</p>}
      {[...groupBy(state.data, (session) => localTime(session.ended_at, "dddd, D MMMM YYYY"))].map(
        ([day, sessions]) => (
          <section key={day}>
            <h2>{day}</h2>
            {sessions.map((session) => (
              <a key={session.session_id} class="row stop" href={linkTo({ id: session.session_id })}>
                <span class="title">{session.title}</span>
                <span class="meta">
                  <SessionBadges session={session} />
                  <span>{localTime(session.ended_at, "HH:mm")}</span>
                  <span>{counted(session.turns, "turn")}</span>
                  <span>{session.harness}</span>
                  {!project && <span>{lastName(session.project)}</span>}
                </span>
              </a>
            ))}
          </section>
        ),
      )}
      <More load={state.more} />
    </>
  );
}

function Highlighted({ snippet, highlights }: Snippet): VNode {
  const pieces = highlights.flatMap(([start, end], index) => [
    snippet.slice(highlights[index - 1]?.[1] ?? 0, start),
    <mark key={start}>{snippet.slice(start, end)}</mark>,
  ]);
  return <span class="snippet">{[...pieces, snippet.slice(highlights.at(-1)?.[1] ?? 0)]}</span>;
}

export function Search({ query, project }: { query: string; project: string | undefined }): VNode {
  const state = useAnswer("search", { query, project });
  if (!state.data) return <Pending state={state} />;
  return (
    <>
      <h2 aria-live="polite">{state.data.length > 0 ? "The best turn of each session" : "No turn matches"}</h2>
      {state.data.map((hit) => (
        <a key={hit.fingerprint} class="row stop" href={linkTo({ id: hit.fingerprint })}>
          <span class="title">{hit.request.slice(0, 300) || NO_REQUEST}</span>
          <Highlighted {...hit} />
          <span class="meta">
            <span>{localTime(hit.started_at)}</span>
            <span>{hit.harness}</span>
            {!project && <span>{lastName(hit.project)}</span>}
          </span>
        </a>
      ))}
      {project && (
        <p class="notice">
          <a href={linkTo({ query, project: "" })}>Search all projects</a>
        </p>
      )}
    </>
  );
}

export function FileHistory({ file }: { file: string }): VNode {
  const state = usePages("file", { path: file });
  if (!state.data) return <Pending state={state} />;
  return (
    <>
      <header class="heading">
        <h1>{inProject(file, state.data[0]?.project)}</h1>
        <p class="meta">
          {state.data.length > 0
            ? "The turns that changed this file, newest first"
            : "No recorded turn edited this file"}
        </p>
      </header>
      {state.data.map((turn) => (
        <article key={turn.fingerprint} class="turn stop" tabIndex={-1}>
          <TurnMeta turn={turn} link={linkTo({ id: turn.fingerprint })} />
          <p class="request">{turn.request || NO_REQUEST}</p>
          {turn.edits?.map((edit, index) => (
            <Diff key={index} edit={edit} project={turn.project} />
          ))}
        </article>
      ))}
      <More load={state.more} />
    </>
  );
}
