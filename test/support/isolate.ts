// No test, in this process or in one that it starts, may see the real home folder or a harness's variables.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll } from "vitest";

const home = fs.mkdtempSync(path.join(os.tmpdir(), "recorder-test-"));
// npm's own settings, for the tests that install packages.
process.env.NPM_CONFIG_USERCONFIG ??= path.join(os.homedir(), ".npmrc");
process.env.npm_config_cache ??= path.join(os.homedir(), ".npm");
for (const name of Object.keys(process.env))
  if (/^(CLAUDE|CODEX|GEMINI|ANTHROPIC|SESSION_RECORDER)/.test(name)) delete process.env[name];
Object.assign(process.env, { HOME: home, USERPROFILE: home, TZ: "UTC" });
afterAll(() => fs.rmSync(home, { recursive: true, force: true }));
