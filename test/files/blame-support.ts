// A repository in which an agent, a person and git take turns, on one clock.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { parseLines } from "../support/files.js";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

export const TAX = `export function taxOf(cart, region) {
  const rate = RATES[region.code] ?? DEFAULT_RATE;
  const taxable = cart.items.filter((item) => !item.isExempt);
  return roundToCents(sumOf(taxable, "price") * rate);
}
`;
export const SHIPPING = `export function shippingOf(cart, region) {
  if (sumOf(cart.items, "price") > FREE_SHIPPING_FROM) return 0;
  return region.isRemote ? REMOTE_SHIPPING : STANDARD_SHIPPING;
}
`;
export const HEADER = 'import { roundToCents, sumOf } from "./money.js";\n';

export class Workshop {
  constructor({ hasGit = true } = {}) {
    this.home = new Home();
    this.dir = this.home.path("shop");
    this.at = daysAgo(30);
    this.write("cart.js", HEADER);
    if (!hasGit) return;
    this.git("init", "-q", "-b", "main");
    this.commit("Start");
  }

  path(name) {
    return this.home.path("shop", name);
  }

  read(name) {
    return this.home.read(`shop/${name}`);
  }

  /** As a person or a formatter would: the record has nothing of it. */
  write(name, content) {
    this.home.write(`shop/${name}`, content);
    return this;
  }

  git(...args) {
    this.at += 5000;
    const date = new Date(this.at).toISOString();
    const env = { ...this.home.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"];
    return execFileSync("git", [...identity, ...args], { cwd: this.dir, env, stdio: "pipe", encoding: "utf8" }).trim();
  }

  /** Returns its hash. */
  commit(title) {
    this.git("add", "-A");
    this.git("commit", "-qm", title);
    return this.git("rev-parse", "HEAD");
  }

  /** A session of its own, in which `work` adds the records. */
  session(work, cwd = this.dir) {
    const transcript = new Transcript(this.home, { cwd, at: this.at });
    work(transcript);
    this.at = Math.max(this.at, transcript.at);
    return transcript;
  }

  edit(request, name, before, after) {
    this.write(name, this.read(name).replace(before, after));
    return this.session((it) => it.user(request).edit(this.path(name), before, after).say("Done."));
  }

  append(request, text, name = "cart.js") {
    const last = `${this.read(name).trimEnd().split("\n").slice(-2).join("\n")}\n`;
    return this.edit(request, name, last, last + text);
  }

  /** A write whose result does not say what the file held. */
  overwrite(request, name, content) {
    this.write(name, content);
    return this.session((it) =>
      it
        .user(request)
        .tool("Write", { file_path: this.path(name), content })
        .say("Done."),
    );
  }

  rename(from, to) {
    fs.renameSync(this.path(from), this.path(to));
  }

  attempt(...args) {
    return this.home.capture().attempt(args, { cwd: this.dir });
  }

  blame(...args) {
    const { status, stdout, stderr } = this.attempt("blame", ...args, "--json");
    if (status !== 0) throw new Error(stderr);
    return parseLines(stdout);
  }

  /** Each request with the lines that it wrote. */
  writers(target) {
    return Object.fromEntries(this.blame(target, "--lines").map(({ request, lines }) => [request, lines]));
  }
}
