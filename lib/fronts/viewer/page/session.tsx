// One session as a timeline. Only the turns near the one asked for are loaded, however many there are.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Session, Turn } from "../../../model/turn.js";
import { counted } from "../../../util/text.js";
import { linkTo, useAnswer, usePages } from "./data.js";
import { SessionHeader, Steps, TurnCard } from "./turn.js";
import { More, Pending } from "./widgets.js";

/** Turns shown before the one that a link names, and how many more each click adds. */
const CONTEXT_TURNS = 3;
const EARLIER_TURNS = 20;

function LoadedSteps({ turn }: { turn: Turn }): VNode {
  const state = useAnswer("timeline", { id: turn.fingerprint });
  return state.data ? <Steps turn={turn} timeline={state.data} /> : <Pending state={state} />;
}

function LazyTurn({ turn }: { turn: Turn }): VNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const links = { link: linkTo({ id: turn.fingerprint }), fileLink: (file: string): string => linkTo({ file }) };
  return (
    <TurnCard
      turn={turn}
      {...links}
      onUnfold={() => setUnfolded(true)}
      steps={isUnfolded && <LoadedSteps turn={turn} />}
    />
  );
}

function Turns({ session, first, focus }: { session: Session; first: number; focus: number | null }): VNode {
  const state = usePages("turns", { id: session.session_id }, first);
  const focused = focus === null ? undefined : state.data?.[focus - first]?.fingerprint;
  useEffect(() => {
    const card = focused ? document.getElementById(focused) : null;
    card?.focus({ preventScroll: true });
    card?.scrollIntoView();
  }, [focused]);
  if (!state.data) return <Pending state={state} />;
  return (
    <>
      {state.data.map((turn) => (
        <LazyTurn key={turn.fingerprint} turn={turn} />
      ))}
      <More load={state.more} />
    </>
  );
}

function Timeline({
  session,
  resume,
  position,
}: {
  session: Session;
  resume: string | null;
  position: number | null;
}): VNode {
  const around = (focus: number | null, before: number): { first: number; focus: number | null } => ({
    first: Math.max(0, (focus ?? 0) - before),
    focus,
  });
  const [{ first, focus }, setWindow] = useState(around(position, CONTEXT_TURNS));
  const restore = session.on_disk ? "" : `session-recorder restore ${session.session_id}\n`;
  return (
    <>
      <SessionHeader session={session}>
        {resume && <pre class="resume">{restore + resume}</pre>}
        {session.turns > CONTEXT_TURNS && (
          <button type="button" id="last" onClick={() => setWindow(around(session.turns - 1, CONTEXT_TURNS))}>
            Jump to the last turn
          </button>
        )}
      </SessionHeader>
      {first > 0 && (
        <button type="button" class="more" onClick={() => setWindow(around(first, EARLIER_TURNS))}>
          {counted(first, "earlier turn")}
        </button>
      )}
      <Turns key={first} session={session} first={first} focus={focus} />
    </>
  );
}

export function SessionView({ id }: { id: string }): VNode {
  const state = useAnswer("session", { id });
  return state.data ? <Timeline {...state.data} /> : <Pending state={state} />;
}
