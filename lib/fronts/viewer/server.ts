// Serves the page on loopback. Other users and other web pages can reach loopback too, so every request must carry
// this run's token and name this server as its host.

import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { BUILD_FOLDER } from "../../platform/build.js";
import { NotFoundError } from "../../read/ids.js";
import type { OpenStore } from "../../read/recordings.js";
import { errorMessage, UsageError } from "../../util/errors.js";
import { type Answers, API } from "./api.js";

const HOST = "127.0.0.1";
const ASSETS: Record<string, string> = { "/viewer.js": "text/javascript", "/style.css": "text/css" };
/** Room for a query at its limit, percent-encoded. */
const MAX_HEADER_BYTES = 128 * 1024;
const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cache-Control": "no-store",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
};

export interface Viewer {
  url: string;
  /** Leads to `url` once. It is for a browser's command line, which other users can see. */
  oneTimeUrl: string;
  /** Resolves after Ctrl-C. */
  closed: Promise<unknown>;
}

type Reply = [status: number, type: string, body: string | Buffer];

function shell(token: string): string {
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Session Recorder</title><link rel="icon" href="data:,"><link rel="stylesheet" href="/style.css?token=${token}">
<body><script src="/viewer.js?token=${token}"></script></body></html>`;
}

function isSame(given: string | null, secret: string): boolean {
  return timingSafeEqual(hash("sha256", given ?? "", "buffer"), hash("sha256", secret, "buffer"));
}

async function answer(store: OpenStore, { pathname, searchParams }: URL, token: string): Promise<Reply> {
  if (pathname === "/") return [200, "text/html", shell(token)];
  const type = Object.hasOwn(ASSETS, pathname) && ASSETS[pathname];
  if (type) return [200, type, fs.readFileSync(path.join(BUILD_FOLDER, pathname))];
  const name = pathname.replace(/^\/api\//, "");
  if (!Object.hasOwn(API, name)) return [404, "text/plain", "Not found."];
  try {
    return [
      200,
      "application/json",
      JSON.stringify(await API[name as keyof Answers](await store(), Object.fromEntries(searchParams))),
    ];
  } catch (error) {
    return [
      error instanceof NotFoundError ? 404 : error instanceof UsageError ? 400 : 500,
      "text/plain",
      errorMessage(error),
    ];
  }
}

export async function startViewer(
  store: OpenStore,
  options: { port: number; project: string | undefined },
): Promise<Viewer> {
  const token = randomBytes(24).toString("hex");
  const ticket = { code: randomBytes(24).toString("hex"), isUsed: false };
  const recordings = await store();
  const server = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES });
  await once(server.listen(options.port, HOST), "listening");
  const { port } = server.address() as AddressInfo;
  const origin = `http://${HOST}:${port}`;
  const { project } = options;
  const url = `${origin}/?token=${token}${project && recordings.count({ project }).turns > 0 ? `#?${new URLSearchParams({ project })}` : ""}`;

  const replyTo = async (request: http.IncomingMessage, response: http.ServerResponse): Promise<Reply> => {
    // Another name for this address is how a page from elsewhere would get in.
    if (![`${HOST}:${port}`, `localhost:${port}`].includes(request.headers.host ?? ""))
      return [403, "text/plain", "Wrong host."];
    if (request.method !== "GET" && request.method !== "HEAD")
      return [405, "text/plain", "The viewer changes nothing."];
    const asked = URL.parse(request.url ?? "", origin);
    if (asked && isSame(asked.searchParams.get("token"), token)) return answer(store, asked, token);
    if (!asked || ticket.isUsed || !isSame(asked.searchParams.get("once"), ticket.code)) {
      return [403, "text/plain", 'Open the link that "session-recorder view" printed. Each run has its own.'];
    }
    ticket.isUsed = true;
    response.setHeader("Location", url);
    return [302, "text/plain", ""];
  };
  server.on("request", (request, response) => {
    void replyTo(request, response)
      .catch((error): Reply => [500, "text/plain", errorMessage(error)])
      .then(([status, type, body]) =>
        response.writeHead(status, { ...HEADERS, "Content-Type": `${type}; charset=utf-8` }).end(body),
      );
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close().closeAllConnections());
  return { url, oneTimeUrl: `${origin}/?once=${ticket.code}`, closed: once(server, "close") };
}
