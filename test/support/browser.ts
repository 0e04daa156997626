import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
export const BROWSER =
  process.env.CHROMIUM ??
  process.env.PATH.split(path.delimiter)
    .flatMap((folder) => NAMES.map((name) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));

export function launchBrowser() {
  return chromium.launch({ executablePath: BROWSER });
}

/** Starts `view` in a home, and returns its link. */
export async function startViewer(home) {
  const { stdout } = home.start([home.bin, "view"], { stdout: "pipe" });
  return new URL(String(await once(stdout, "data")).trim());
}
