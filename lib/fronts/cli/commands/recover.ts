import path from "node:path";
import { type Command, Option } from "commander";
import {
  hintWithoutGit,
  type MomentOptions,
  momentOf,
  pathInCheckout,
  whyNothing,
} from "../../../files/recover/request.js";
import { type Finding, type Recoverable, survey } from "../../../files/recover/survey.js";
import { folderForCopies, putBack, writeBelow } from "../../../files/recover/write.js";
import type { Opener } from "../../../opener.js";
import { placeOf } from "../../../platform/checkouts.js";
import { isWithin } from "../../../platform/files.js";
import { expandPath, shortPath } from "../../../platform/paths.js";
import { shortTurnId } from "../../../read/ids.js";
import { errorMessage, UsageError } from "../../../util/errors.js";
import { localTime } from "../../../util/local-time.js";
import { counted } from "../../../util/text.js";
import { type ScopeOptions, scopeOf, withExamples, withScope } from "../options.js";
import { block, color, columns, confirm, fit, hint, printEach } from "../terminal.js";

/** A long history has thousands of files that have simply moved on. A preview names only the latest of them. */
const OTHERS_SHOWN = 10;

type Flags = ScopeOptions & MomentOptions & { to?: string; apply?: boolean; yes?: boolean };
type Found = Recoverable & { checkout: string };

/** What `--apply` puts back without being told a file's name. */
const isMissed = ({ finding, isNamed }: Found): boolean =>
  isNamed || finding.state === "lost" || finding.state === "earlier";

function findingText(finding: Finding, base: string | undefined): string {
  const { state, certainty, at, fingerprint, request, notes } = finding;
  const label = (state === "lost" ? color.red : color.dim)(state.padEnd(9));
  const sureness = (certainty === "partial" ? color.yellow : color.dim)(certainty);
  const margin = " ".repeat(11);
  return [
    `${label}  ${color.bold(shortPath(finding.path, base))}  ${sureness}`,
    margin + fit(`${localTime(at)} · turn ${shortTurnId(fingerprint)} · ${request}`, columns - margin.length),
    ...notes.map((note) => block(note, margin)),
  ].join("\n");
}

async function find(opener: Opener, written: string[], flags: Flags): Promise<Found[]> {
  if (flags.allProjects && (written.length > 0 || flags.to !== undefined || flags.apply))
    throw new UsageError("--all-projects only previews. Choose one project with --project.");
  const [scope, base] = [await scopeOf(flags), expandPath(flags.project ?? ".")];
  const own = placeOf(base);
  const paths = written.map((it) => pathInCheckout(it, base, own.checkout));
  const recordings = await opener.read({ project: scope.project });
  const moment = await momentOf(recordings, flags);
  const places = flags.allProjects
    ? recordings.projects().map(({ project }) => ({ project, checkout: project }))
    : [own];
  const found = places.flatMap((place) =>
    survey(recordings, { place, paths, moment, scope }).map((it) => ({ ...it, checkout: place.checkout })),
  );
  for (const file of paths)
    if (!found.some(({ name }) => isWithin(file, path.join(own.checkout, name))))
      hint(whyNothing(file, { place: own, moment }));
  if (paths.length + found.length === 0)
    hint(recordings.whyEmpty(scope) ?? "Nothing to recover: no recorded file differs from the disk.");
  const withoutGit = found.some(({ finding }) => finding.certainty === "partial") && hintWithoutGit(own.checkout);
  if (withoutGit && !flags.allProjects) hint(withoutGit);
  return found;
}

function show(files: Found[], flags: Flags): Promise<number> {
  const base = flags.allProjects ? undefined : files[0]?.checkout;
  return printEach(
    files.map((it) => it.finding),
    flags,
    (finding) => findingText(finding, base),
  );
}

async function preview(found: Found[], flags: Flags): Promise<void> {
  const [missed, others] = [found.filter(isMissed), found.filter((it) => !isMissed(it))];
  const shown = flags.json ? found : [...missed, ...others.slice(0, OTHERS_SHOWN)];
  await show(shown, flags);
  if (flags.json || found.length === 0) return;
  if (shown.length < found.length)
    hint(`Left out: ${counted(found.length - shown.length, "older file")}, not lost. --json lists them all.`);
  const count = missed.filter(({ bytes, finding }) => bytes && finding.state !== "same").length;
  hint(
    count > 0
      ? `Add --apply to put ${counted(count, "file")} back, or --to DIR to look first.`
      : "Nothing here can be put back as lost. --to DIR writes the recorded versions to another folder.",
  );
}

/** One file that cannot be written costs no other. Returns how many were. */
function writeEach(files: Found[], write: (file: Found, bytes: Buffer) => void): number {
  return files.filter((file) => {
    try {
      if (!file.bytes) throw new Error("its content could not be rebuilt");
      write(file, file.bytes);
      return true;
    } catch (error) {
      hint(`Not written: ${shortPath(file.finding.path, file.checkout)}: ${errorMessage(error)}.`);
      process.exitCode = 1;
      return false;
    }
  }).length;
}

async function apply(found: Found[], flags: Flags): Promise<void> {
  const chosen = found.filter((it) => isMissed(it) && it.finding.state !== "same");
  const left = found.filter((it) => !isMissed(it)).length;
  await show(chosen, flags);
  if (left > 0)
    hint(`Left alone: ${counted(left, "file")} that was changed, committed or deleted since. Name one to put it back.`);
  if (chosen.length === 0) return void (found.length > 0 && hint("Nothing to put back."));
  if (!(await confirm(`Put ${counted(chosen.length, "file")} back?`, flags))) return;
  const [copies, kept] = [folderForCopies(), new Set<string | undefined>()];
  const count = writeEach(chosen, ({ checkout, name }, bytes) => kept.add(putBack(checkout, name, bytes, copies)));
  hint(
    `Put ${counted(count, "file")} back.${[...kept].some(Boolean) ? ` What they replaced is in ${shortPath(copies)}` : ""}`,
  );
}

async function runRecover(opener: Opener, written: string[], flags: Flags): Promise<void> {
  if (flags.to === "") throw new UsageError("--to needs a folder.");
  const found = await find(opener, written, flags);
  if (flags.apply) return apply(found, flags);
  if (flags.to === undefined) return preview(found, flags);
  const folder = expandPath(flags.to);
  await show(found, flags);
  const count = writeEach(found, ({ name }, bytes) => writeBelow(folder, name, bytes));
  if (found.length > 0) hint(`Wrote ${counted(count, "file")} below ${shortPath(folder)}`);
}

export function addRecoverCommand(program: Command, opener: Opener): void {
  withExamples(
    withScope(program.command("recover")),
    "recover",
    "recover --apply",
    "recover src/cart.js --at yesterday --to /tmp/old",
    "recover notes.txt --before --apply",
  )
    .description("get back files that an agent wrote, overwrote or deleted")
    .argument("[paths...]", "only these files or folders; they need not exist any more")
    .option("--at <when|turn>", "as they were at that time, or at the end of that turn")
    .option("--before", "as they were before that turn, or before the last turn that changed them")
    .option("--session <id>", "only that session's files, as it left them")
    .addOption(new Option("--to <dir>", "write them below this folder").conflicts("apply"))
    .option("--apply", "put them back, and keep a copy of what they replace")
    .option("-y, --yes", "do not ask")
    .action(runRecover.bind(null, opener));
}
