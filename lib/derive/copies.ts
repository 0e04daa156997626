// A copy counts once. Forks and earlier generations hold whole turns again, and some subagents replay their parent.
import { identityOf, type ToolUse } from "../harness/tool-use.js";
import { groupBy } from "../system/text.js";
import type { Part } from "./part.js";

/** A part, with the file that it comes from. */
export interface PlacedPart {
  session: number;
  file: number;
  key: string;
  part: Part;
}

export interface ChosenParts<Placed> {
  /** The copy that had the turn first, which says whose turn it is. */
  original: Placed;
  /** The fullest copy of the turn's own part. For a subagent that has no parent, its run. */
  own: Placed;
  /** Its subagents' runs in order, without those that only repeat what is there already. */
  agents: Placed[];
}

/** `parts` are all that belong to the turn, in the order that their files were made. */
export function chooseParts<Placed extends PlacedPart>(
  fingerprint: string,
  parts: Placed[],
): ChosenParts<Placed> | undefined {
  const order = ([first]: Placed[]): string =>
    first?.key === fingerprint ? "" : `${first?.part.started_at ?? "unknown"} ${first?.key}`;
  const [copies, ...runs] = [...groupBy(parts, (it) => it.key).values()].sort((a, b) => (order(a) < order(b) ? -1 : 1));
  // Some versions do not mark a fork's copies. The file that was made first then has the original.
  const original = copies?.find(({ part }) => !part.copied) ?? copies?.[0];
  if (!copies || !original) return undefined;
  const own = fullest(copies, original.session);
  const seen = new Set(marksOf(own.part));
  const isNews = ({ part }: Placed): boolean => {
    const before = seen.size;
    for (const mark of marksOf(part)) seen.add(mark);
    return seen.size > before;
  };
  return { original, own, agents: runs.map((run) => fullest(run, original.session)).filter(isNews) };
}

/** What a part holds, spelled as a copy of it would spell it. */
function marksOf({ usage, toolUses, texts, request, assignment, typed }: Part): string[] {
  const calls = Object.values(toolUses).flatMap(({ call }) => (call ? identityOf(call) : []));
  const said = [...texts, ...Object.values(typed).map(({ text }) => text)];
  const marks = [...Object.keys(usage), ...calls, ...said];
  return marks.length > 0 && request === undefined ? marks : [...marks, request ?? assignment ?? "", ""];
}

function substance({ texts, typed, toolUses }: Part): number {
  const logged = Object.values(toolUses).flatMap(({ call, result }) => [call, result].filter(Boolean));
  return texts.length + Object.keys(typed).length + logged.length;
}

/** Of several copies the fullest; between equals, the one from `session`, the longest, and then the newest. */
function fullest<Placed extends PlacedPart>(copies: Placed[], session: number): Placed {
  const extent = ({ part }: Placed): number => part.end - part.start;
  const own = (copy: Placed): number => Number(copy.session === session);
  return copies.reduce((a, b) =>
    (substance(b.part) - substance(a.part) || own(b) - own(a) || extent(b) - extent(a) || b.file - a.file) > 0 ? b : a,
  );
}

/** The calls of some parts, in order. One that a later part repeats is taken from the first. */
export function toolUsesIn(parts: readonly Part[]): ToolUse[] {
  const uses = new Map<string, ToolUse>();
  for (const use of parts.flatMap((part) => Object.values(part.toolUses))) {
    const identity = use.call && identityOf(use.call);
    if (identity && !uses.has(identity)) uses.set(identity, use);
  }
  return [...uses.values()];
}
