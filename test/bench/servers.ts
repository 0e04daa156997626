// The jobs inside the MCP server and the viewer, as their clients see them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { BIN } from "../support/files.js";
import { report, served } from "./measure.js";

const RUNS = 30;

export async function benchMcp({ env, questions, sessions, file }) {
  const client = new Client({ name: "bench", version: "0" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], env, cwd: env.HOME }));
  const calls = {
    "a six-word question": (run) => ["lookup", { query: questions[run], source: "transcripts" }],
    "a rare word": (run) => ["lookup", { query: sessions[run % sessions.length].word, source: "transcripts" }],
    rescue: (run) => ["rescue", { session: sessions[run % sessions.length].session_id }],
    show: (run) => ["show", { id: sessions[run % sessions.length].session_id }],
    blame: () => ["blame", { file }],
  };
  for (const [job, next] of Object.entries(calls)) {
    const result = await served(RUNS, async (run) => {
      const [name, input] = next(run);
      const answer = await client.callTool({ name, arguments: { ...input, all_projects: true } });
      if (answer.isError) throw new Error(answer.content[0].text);
    });
    report(`MCP: ${job}`, result);
  }
  await client.close();
}

export async function benchViewer({ env, questions, sessions, file, longSession }) {
  const viewer = spawn(process.execPath, [BIN, "view"], { env, cwd: env.HOME, stdio: ["ignore", "pipe", "ignore"] });
  const url = new URL(String(await once(viewer.stdout, "data")).trim());
  const ask = async (name, parameters = {}) => {
    const response = await fetch(`${url.origin}/api/${name}${url.search}&${new URLSearchParams(parameters)}`);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  const id = longSession.session_id;
  const calls = {
    "a six-word question": (run) => ask("search", { query: questions[run] }),
    "a rare word": (run) => ask("search", { query: sessions[run % sessions.length].word }),
    sessions: () => ask("sessions"),
    "open the longest session": () => ask("session", { id }).then(() => ask("turns", { id })),
    "a file's history": () => ask("file", { path: file }),
    activity: () => ask("stats"),
  };
  try {
    for (const [job, call] of Object.entries(calls)) report(`Viewer: ${job}`, await served(RUNS, call));
  } finally {
    viewer.kill();
  }
}
