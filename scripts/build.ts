// Builds dist/: CommonJS bundles that need nothing but Node and the SQLite addon.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import esbuild from "esbuild";
import { BUNDLE_SUFFIX, writeCodeCaches } from "../lib/platform/code-cache.js";
import manifest from "../package.json" with { type: "json" };

const root = path.join(__dirname, "..");
const dist = path.join(root, "dist");
const HOOKS = ["stop", "session-end", "pre-compact", "session-start"];

/** Imports that few runs need. Each becomes a file of its own, which is read only when it is imported. */
const LAZY: Record<string, string> = {
  ndjson: "ndjson",
  "chrono-node": "chrono-node",
  diff: "diff",
  fzstd: "fzstd",
  unbash: "unbash",
  picomatch: "picomatch",
  "./wide-text.js": "./lib/fronts/cli/wide-text.ts",
  "smol-toml": "smol-toml",
  "proper-lockfile": "proper-lockfile",
  "node-sqlite3-wasm": "node-sqlite3-wasm",
  "@exodus/bytes/encoding-lite.js": "@exodus/bytes/encoding-lite.js",
  "./sdk.js": "./lib/fronts/mcp/sdk.ts",
  "./static.js": "./lib/fronts/viewer/static.tsx",
};
const lazyFile = (specifier: string): string =>
  `${specifier.replace(/\.js$/, "").replace(/^\W+/, "").replaceAll("/", "-")}.cjs`;

const splitLazyImports: esbuild.Plugin = {
  name: "split-lazy-imports",
  setup(build) {
    build.onResolve({ filter: /./ }, ({ path: specifier, kind }) =>
      ["dynamic-import", "require-call"].includes(kind) && specifier in LAZY
        ? { path: `./${lazyFile(specifier)}`, external: true }
        : undefined,
    );
  },
};

/** esbuild would copy every property of a built-in module for each default import of it, which loads its lazy parts. */
const leanBuiltins: esbuild.Plugin = {
  name: "lean-builtins",
  setup(build) {
    const namespace = "lean";
    build.onResolve({ filter: /^node:(?:fs|path|os|vm)$/ }, ({ path: name, kind }) =>
      kind === "import-statement" ? { path: name, namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, ({ path: name }) => ({ contents: `export default require("${name}")` }));
  },
};

const common: esbuild.BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  metafile: true,
  logLevel: "warning",
  legalComments: "none",
};
const forNode: esbuild.BuildOptions = {
  ...common,
  platform: "node",
  format: "cjs",
  target: "node20",
  mainFields: ["module", "main"],
  minify: process.env.READABLE_BUNDLES === undefined,
  define: { BUNDLED: "true" },
  supported: { "dynamic-import": false },
  // The addon is loaded by its path, so the package that would search for it is never needed.
  external: ["bindings"],
};

function bundle(name: string, entry: string): Promise<esbuild.BuildResult> {
  const wrapper = { banner: { js: '(function (require, __dirname) {"use strict";' }, footer: { js: "})" } };
  return esbuild.build({
    ...forNode,
    ...wrapper,
    entryPoints: [entry],
    outfile: path.join(dist, name + BUNDLE_SUFFIX),
    plugins: [splitLazyImports, leanBuiltins],
  });
}

function script(name: string, entry: string, options: esbuild.BuildOptions = {}): Promise<esbuild.BuildResult> {
  return esbuild.build({ ...forNode, entryPoints: [entry], outfile: path.join(dist, name), ...options });
}

/** The licences of the packages that ended up in the bundles. */
function notices(results: esbuild.BuildResult[]): string {
  const inputs = results.flatMap((result) => Object.keys(result.metafile?.inputs ?? {}));
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const texts = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(fs.readFileSync(path.join(root, folder, "package.json"), "utf8"));
    const file = fs.readdirSync(path.join(root, folder)).find((it) => /^licen[cs]e/i.test(it));
    return `${name} ${version} (${license})\n\n${file ? fs.readFileSync(path.join(root, folder, file), "utf8") : ""}`;
  });
  return texts.join("\n\n----\n\n");
}

async function build(): Promise<void> {
  fs.rmSync(dist, { recursive: true, force: true });
  const results = await Promise.all([
    bundle("cli", "lib/fronts/cli/entry.ts"),
    ...HOOKS.map((hook) => bundle(hook, `hooks/${hook}.ts`)),
    script("session-recorder.cjs", "lib/fronts/cli/launch.ts", {
      plugins: [leanBuiltins],
      banner: { js: "#!/usr/bin/env node" },
    }),
    script("hook.cjs", "lib/fronts/hook/launch.ts", { plugins: [leanBuiltins] }),
    bundle("worker", "lib/capture/worker.ts"),
    ...Object.entries(LAZY).map(([specifier, entry]) => script(lazyFile(specifier), entry)),
    esbuild.build({
      ...common,
      minify: true,
      outdir: dist,
      entryPoints: { viewer: "lib/fronts/viewer/page/main.tsx", style: "lib/fronts/viewer/page/style.css" },
    }),
  ]);
  fs.copyFileSync(
    path.join(root, "node_modules/node-sqlite3-wasm/dist/node-sqlite3-wasm.wasm"),
    path.join(dist, "node-sqlite3-wasm.wasm"),
  );
  fs.writeFileSync(path.join(dist, "THIRD-PARTY-LICENSES.txt"), notices(results));
  const digest = createHash("sha256");
  for (const name of fs.readdirSync(dist).sort()) digest.update(fs.readFileSync(path.join(dist, name)));
  fs.writeFileSync(
    path.join(dist, "build.json"),
    JSON.stringify({ version: manifest.version, id: digest.digest("hex").slice(0, 12) }),
  );
  writeCodeCaches(dist);
}

void build();
