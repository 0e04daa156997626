// What every reader does alike: it keeps track of the current turn, of calls that await a result, and of the branch.

import type { Answer, Call, Listener, Request, Result, TurnEvent } from "../../model/events.js";
import type { Status } from "../../model/turn.js";
import type { Making } from "./git-output.js";
import { type BranchWitness, branchInOutput, branchWitness, madeIn, makingOf } from "./git-output.js";
import { withShellWrites } from "./shell-writes.js";

/** Bounds the saved state where results never come. */
const MAX_OPEN_CALLS = 64;
/** A rewind further back than this is taken to go only this far. */
const MAX_STANDING_TURNS = 12;
const SHORT_KEY_CHARACTERS = 8;
/** Some providers number their calls, and start again with each message. An id this long is random. */
const UNIQUE_ID_CHARACTERS = 16;

/** A call that may still get a result, or a result that came before its call. */
export interface OpenCall {
  /** The id as the harness spells it, and as the events do. */
  readonly name: string;
  readonly id: string;
  /** The turn or run that it belongs to. */
  readonly key: string | null;
  /** What later records call it, such as a background task's id. */
  readonly handle?: string;
  readonly witness?: BranchWitness;
  readonly making?: Making;
  /** Set while only the result has come. */
  readonly earlyResult?: { readonly branch?: string; readonly made: readonly TurnEvent[] };
}

/** Its fields are replaced and never changed in place, so that a shallow copy is a snapshot. */
export interface WriterState {
  /** The turn, or subagent run, that records belong to now. */
  key: string | null;
  /** The branch by the latest evidence, and as the harness last stated it. */
  branch: string;
  statedBranch: string;
  openCalls: readonly OpenCall[];
  /** The latest turns that no rewind has dropped, oldest first, where the records do not say what each follows. */
  standing: readonly string[];
}

export const NO_TURN_YET: Readonly<WriterState> = {
  key: null,
  branch: "",
  statedBranch: "",
  openCalls: [],
  standing: [],
};

/** A question's answer, and whether the person typed it. Otherwise it was picked from a list. */
export interface GivenAnswer extends Answer {
  isTyped: boolean;
}

export class EventWriter {
  /** The time of the record that is being read, and something that tells it from the file's other records. */
  at: string | null = null;
  recordId = "";
  private readonly state: WriterState;
  private readonly listener: Listener;

  constructor(state: WriterState, listener: Listener) {
    this.state = state;
    this.listener = listener;
  }

  emit(...events: (TurnEvent | undefined)[]): void {
    this.emitTo(this.state.key, ...events);
  }

  emitTo(key: string | null, ...events: (TurnEvent | undefined)[]): void {
    for (const event of events) if (event && key) this.listener.event(key, this.at, event);
  }

  setStatus(status: Status, error?: string): void {
    this.emit({ kind: "status", status, error });
  }

  /** Something that is logged about a turn after its end, and does not make it last longer. */
  addAfterwards(event: TurnEvent): void {
    if (this.state.key) this.listener.event(this.state.key, null, event);
  }

  /** Drops the last few turns from the conversation, or those from the one with a key on. */
  rewind(extent: number | string): void {
    const { standing } = this.state;
    const from =
      typeof extent === "number"
        ? Math.max(0, standing.length - extent)
        : standing.indexOf(extent.slice(0, SHORT_KEY_CHARACTERS));
    if (from >= 0) this.state.standing = standing.slice(0, from);
  }

  /** Says that `alias` stands for the current turn or run. */
  link(alias: string): void {
    if (this.state.key) this.listener.link(alias, this.state.key);
  }

  switchTo(key: string): void {
    if (key !== this.state.key) this.emit({ kind: "superseded" });
    this.state.key = key;
  }

  openTurn(key: string, request: Omit<Request, "kind">, at: string | null = this.at): void {
    this.switchTo(key);
    this.listener.event(key, at, { kind: "request", ...request, follows: request.follows ?? this.stand(key) });
    if (this.state.branch) this.listener.event(key, at, { kind: "branch", name: this.state.branch });
  }

  /** Notes that a turn stands, and returns what it follows. */
  private stand(key: string): string {
    this.rewind(key);
    const { standing } = this.state;
    this.state.standing = [...standing.slice(-MAX_STANDING_TURNS), key.slice(0, SHORT_KEY_CHARACTERS)];
    return standing.at(-1) ?? "start";
  }

  /** Repeating an old statement does not outweigh what git has said since, unless the harness has `justLooked`. */
  stateBranch(name: string, justLooked = false): void {
    if (!name || (name === this.state.statedBranch && !justLooked)) return;
    this.state.statedBranch = name;
    this.setBranch(name);
  }

  private setBranch(name: string | undefined): void {
    if (!name || name === this.state.branch) return;
    this.state.branch = name;
    this.emit({ kind: "branch", name });
  }

  /** `id` names the call that asked. */
  answers(id: string, answers: readonly GivenAnswer[]): void {
    for (const [index, { question, answer, isTyped }] of answers.entries()) {
      if (!answer.trim()) continue;
      this.emit({ kind: "answer", question, answer });
      if (isTyped) this.emit({ kind: "followup", id: `${id} ${index}`, text: answer.trim() });
    }
  }

  /** The open call that a record means by a call's id or by a handle. */
  openCall(name: string): OpenCall | undefined {
    return this.state.openCalls.findLast((it) => it.name === name || it.handle === name);
  }

  /** `cwd` is the session's folder, and `runsIn` the one that the call's commands start in. Returns the call's id. */
  call(call: Call, cwd: string, runsIn: string = cwd, key: string | null = this.state.key): string {
    const known = this.openCall(call.id);
    const early = known?.earlyResult && known;
    const id = early?.id ?? this.uniqueId(call.id);
    const witness = call.commands && branchWitness(call.commands.join("\n"), runsIn, cwd);
    // The commands of one script can start in different folders.
    const isFolderKnown = runsIn === cwd || call.commands?.length === 1;
    const place = call.commands && isFolderKnown && this.listener.wantsContents ? { runsIn } : {};
    this.emitTo(key, withShellWrites({ ...call, ...place, id }, isFolderKnown ? runsIn : undefined));
    const making = call.commands && makingOf(call.commands.join("\n"), runsIn, cwd);
    const made = making?.subjects ? early?.earlyResult?.made : undefined;
    this.emitTo(key, ...(made ?? []).map((event) => ({ ...event, isUncertain: undefined })));
    if (early && witness) this.setBranch(early.earlyResult?.branch);
    this.replace(
      known,
      early && !early.handle ? undefined : { name: call.id, id, key, witness, making, handle: early?.handle },
    );
    return id;
  }

  /** The call stays open while it runs, and also if it gets a `handle` or `isRepeated` says that more will come. */
  result(result: Result, { handle, isRepeated }: { handle?: string; isRepeated?: boolean } = {}): void {
    const known = this.openCall(result.id);
    const id = known?.id ?? this.uniqueId(result.id);
    this.emitTo(known?.key ?? this.state.key, { ...result, id });
    const made = madeIn(result.output, known?.making);
    this.emitTo(known?.key ?? this.state.key, ...made);
    if (!known) {
      const earlyResult = { branch: branchInOutput(result.output), made: made.slice(-3) };
      this.replace(undefined, { name: result.id, id, key: this.state.key, handle, earlyResult });
      return;
    }
    const switched = result.outcome === "ok" ? known.witness?.switchesTo : undefined;
    if (known.witness) this.setBranch(branchInOutput(result.output) ?? switched);
    const open = { ...known, handle: handle ?? known.handle };
    const staysOpen = handle || isRepeated || result.outcome === "running" || known.earlyResult;
    this.replace(known, staysOpen ? open : undefined);
  }

  /** More output of a call that is still running. */
  output(call: OpenCall, text: string): void {
    if (text)
      this.emitTo(call.key, { kind: "output", id: call.id, piece: this.recordId, text }, ...madeIn(text, call.making));
    if (call.witness) this.setBranch(branchInOutput(text));
  }

  private uniqueId(name: string): string {
    return name.length >= UNIQUE_ID_CHARACTERS ? name : `${name}@${this.recordId}`;
  }

  private replace(old: OpenCall | undefined, now: OpenCall | undefined): void {
    const others = this.state.openCalls.filter((it) => it !== old);
    this.state.openCalls = now ? [...others.slice(1 - MAX_OPEN_CALLS), now] : others;
  }
}
