import fs from "node:fs";
import path from "node:path";
import { readText, realPath } from "./files.js";

export interface Place {
  /** The repository's main checkout, or the folder itself outside a repository. */
  project: string;
  /** The root of the checkout that holds the folder; differs from `project` in a worktree. */
  checkout: string;
}

/** Claude Code's own worktrees, which are recognised by name because they are usually deleted by now. */
const AGENT_WORKTREE = /^((.+?)[\\/]\.claude[\\/]worktrees[\\/][^\\/]+)/;

/** Which project a folder belongs to. The folder need not exist any more. */
export function placeOf(folder: string): Place {
  if (!path.isAbsolute(folder)) return { project: folder, checkout: folder };
  const real = realPath(path.resolve(folder));
  const [, checkout, parent] = AGENT_WORKTREE.exec(real) ?? [];
  if (checkout && parent) return { project: placeOf(parent).project, checkout };
  for (let current = real; ; current = path.dirname(current)) {
    if (fs.existsSync(path.join(current, ".git"))) return { project: mainCheckout(current), checkout: current };
    if (current === path.dirname(current)) return { project: real, checkout: real };
  }
}

/** In a worktree, `.git` is a file that names `<main>/.git/worktrees/<name>`. A submodule is its own project. */
function mainCheckout(checkout: string): string {
  const marker = path.join(checkout, ".git");
  if (fs.statSync(marker).isDirectory()) return checkout;
  const common = /^gitdir: (.+)[\\/]worktrees[\\/][^\\/\r\n]+\s*$/.exec(readText(marker) ?? "")?.[1];
  if (!common) return checkout;
  const repository = realPath(path.resolve(checkout, common));
  return [".git", ".bare"].includes(path.basename(repository)) ? path.dirname(repository) : repository;
}
