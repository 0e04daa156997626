import { spawn } from "node:child_process";

/** Does nothing where there is no browser to open: the link is printed too. */
export function openInBrowser(url: string): void {
  const opener = { darwin: ["open"], win32: ["rundll32", "url.dll,FileProtocolHandler"] }[process.platform as string];
  const [program = "xdg-open", ...args] = opener ?? [];
  spawn(program, [...args, url], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
