import { execFileSync } from "node:child_process";

export function git(home, cwd, ...args) {
  const identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"];
  execFileSync("git", [...identity, ...args], { cwd, env: home.env, stdio: "pipe" });
}

/** A repository with one commit. Returns its folder. */
export function repository(home, name) {
  home.write(`${name}/README.md`, "notes");
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Start"],
  ])
    git(home, home.path(name), ...args);
  return home.path(name);
}
