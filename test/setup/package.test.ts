// Installs the package as a user would. It needs the registry, and may compile the addon, so it runs with PACKAGE=1.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/files.js";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

const npm = (cwd, ...args) => execFileSync("npm", args, { cwd, encoding: "utf8", stdio: "pipe" });
/** Without `prepare`, which would rebuild dist/ under the other tests. */
const pack = (home, ...more) => {
  execFileSync("cp", [
    "-R",
    ...["package.json", "README.md", "CHANGELOG.md", "dist", "lib", "fixtures"].map((name) => path.join(ROOT, name)),
    home.dir,
  ]);
  npm(home.dir, "pkg", "delete", "scripts");
  return JSON.parse(npm(home.dir, "pack", "--json", ...more))[0];
};

test("the package holds only what runs", () => {
  const files = pack(new Home(), "--dry-run").files.map((file) => file.path);
  expect(files).toContain("dist/session-recorder.cjs");
  expect(files.filter((file) => !file.startsWith("dist/") || file.endsWith(".cache")).sort()).toEqual([
    "CHANGELOG.md",
    "README.md",
    "package.json",
  ]);
});

test.runIf(process.env.PACKAGE)("installed from its tarball, it records", { timeout: 900_000 }, () => {
  const [source, home] = [new Home(), new Home()];
  npm(home.dir, "install", "--global", "--prefix", home.path("npm"), source.path(pack(source).filename));
  home.bin = home.path("npm/bin/session-recorder");
  home.install().fire(new Transcript(home).turn("one").payload("Stop"));
  expect(home.stored()).toEqual(["one"]);
});
