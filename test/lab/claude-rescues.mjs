// Three worktrees die, a crash is rescued, a session hits an API error, and /rescue gets an id.
import fs from "node:fs";

const hang = { text: "Working on it.", tools: [["Bash", { command: "tail -f README.md" }]] };
const killedIn = (name) => [
  ["start", "--worktree", name],
  ["type", `Build the ${name} walrus`],
  ["screen", "Working on it."],
  ["sleep", 2000],
  ["kill", "SIGKILL"],
];
const rescueIn = (name) => ["sh", `cd .claude/worktrees/${name} && session-recorder rescue >/mnt/out/${name}.md`];

export default {
  settings: fs.existsSync("/home/dev/sandbox") ? { sandbox: { enabled: true, failIfUnavailable: true } } : undefined,
  replies: [
    ...["alpha", "beta", "gamma"].map((name) => [`Build the ${name} walrus`, hang]),
    ["Migrate the pelican", hang],
    ["Finish it", "Migrated."],
    ["Add coupons", { status: 400, message: "Usage limit reached" }],
    ["Keep ZEBRA10", "Kept."],
    ...Array.from({ length: 6 }, () => ["Tell me in a few lines", "Noted."]),
  ],
  steps: [
    ...["alpha", "beta", "gamma"].flatMap(killedIn),
    rescueIn("alpha"),
    rescueIn("beta"),
    ...[["start"], ["type", "Migrate the pelican"], ["screen", "Working on it."], ["sleep", 2000], ["kill", "SIGKILL"]],
    ...[["start"], ["ask", "/rescue"], ["ask", "Finish it"], ["exit"]],
    ...[["start"], ["type", "Add coupons"], ["screen", "Usage limit reached"], ["sleep", 500], ["exit"]],
    ...[["start"], ["ask", "/rescue"], ["ask", "/rescue $SESSION1"], ["ask", "/rescue it's $(touch /mnt/out/ran)"]],
    ...[
      ["ask", "Keep ZEBRA10"],
      ["type", "/compact"],
      ["screen", "ompacted"],
      ["sleep", 500],
      ["ask", "/rescue"],
      ["exit"],
    ],
  ],
};
