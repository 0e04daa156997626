// A copy counts once. Forks and earlier generations hold whole turns again, and some subagents replay their parent.
import { identityOf, type ToolUse } from "../model/tool-use.js";
import { groupBy } from "../util/lists.js";
import type { TurnDraft } from "./draft.js";

/** A draft, with the file that it comes from. */
export interface PlacedDraft {
  session: number;
  file: number;
  key: string;
  draft: TurnDraft;
}

export interface ChosenDrafts<Placed> {
  /** The copy that had the turn first, which says whose turn it is. */
  original: Placed;
  /** That session's latest copy, which says where it is now: a person can move a transcript and edit its paths. */
  home: Placed;
  /** The fullest copy of the turn's own draft. For a subagent that has no parent, its run. */
  own: Placed;
  /** Its subagents' runs in order, without those that only repeat what is there already. */
  agents: Placed[];
}

/** `drafts` are all that belong to the turn, in the order that their files were made. */
export function chooseDrafts<Placed extends PlacedDraft>(
  fingerprint: string,
  drafts: Placed[],
): ChosenDrafts<Placed> | undefined {
  const order = ([first]: Placed[]): string =>
    first?.key === fingerprint ? "" : `${first?.draft.started_at ?? "unknown"} ${first?.key}`;
  const [copies, ...runs] = [...groupBy(drafts, (it) => it.key).values()].sort((a, b) =>
    order(a) < order(b) ? -1 : 1,
  );
  // Some versions do not mark a fork's copies. The file that was made first then has the original.
  const original = copies?.find(({ draft }) => !draft.copied) ?? copies?.[0];
  if (!copies || !original) return undefined;
  const own = fullest(copies, original.session);
  const seen = new Set(marksOf(own.draft));
  const isNews = ({ draft }: Placed): boolean => {
    const before = seen.size;
    for (const mark of marksOf(draft)) seen.add(mark);
    return seen.size > before;
  };
  const home = copies.findLast(({ session }) => session === original.session) ?? original;
  return { original, home, own, agents: runs.map((run) => fullest(run, original.session)).filter(isNews) };
}

/** What a draft holds, spelled as a copy of it would spell it. */
function marksOf({ usage, toolUses, texts, request, assignment, typed }: TurnDraft): string[] {
  const calls = Object.values(toolUses).flatMap(({ call }) => (call ? identityOf(call) : []));
  const said = [...texts, ...Object.values(typed).map(({ text }) => text)];
  const marks = [...Object.keys(usage), ...calls, ...said];
  return marks.length > 0 && request === undefined ? marks : [...marks, request ?? assignment ?? "", ""];
}

function substance({ texts, typed, toolUses }: TurnDraft): number {
  const logged = Object.values(toolUses).flatMap(({ call, result }) => [call, result].filter(Boolean));
  return texts.length + Object.keys(typed).length + logged.length;
}

/** Of several copies the fullest; between equals, the one from `session`, the longest, and then the newest. */
function fullest<Placed extends PlacedDraft>(copies: Placed[], session: number): Placed {
  const extent = ({ draft }: Placed): number => draft.end - draft.start;
  const own = (copy: Placed): number => Number(copy.session === session);
  return copies.reduce((a, b) =>
    (substance(b.draft) - substance(a.draft) || own(b) - own(a) || extent(b) - extent(a) || b.file - a.file) > 0
      ? b
      : a,
  );
}

/** The calls of some drafts, in order. One that a later draft repeats is taken from the first. */
export function toolUsesIn(drafts: readonly TurnDraft[]): ToolUse[] {
  const uses = new Map<string, ToolUse>();
  for (const use of drafts.flatMap((draft) => Object.values(draft.toolUses))) {
    const identity = use.call && identityOf(use.call);
    if (identity && !uses.has(identity)) uses.set(identity, use);
  }
  return [...uses.values()];
}
