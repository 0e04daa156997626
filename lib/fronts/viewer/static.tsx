// The page's components, rendered to text.
import { render } from "preact-render-to-string";
import type { Session, Turn } from "../../model/turn.js";
import type { Timeline } from "../../read/timeline.js";
import { SessionHeader, Steps, TurnCard } from "./page/turn.js";

export function titleHtml(session: Session): string {
  return render(<title>{session.title}</title>);
}

export function headerHtml(session: Session): string {
  return render(<SessionHeader session={session} />);
}

export function turnHtml(turn: Turn, timeline: Timeline): string {
  return render(
    <TurnCard turn={turn} link={`#${turn.fingerprint}`} steps={<Steps turn={turn} timeline={timeline} />} />,
  );
}
