// Three worktrees die, a crash is rescued, a session hits an API error, and /rescue gets an id.
import fs from "node:fs";

const hang = { text: "Working on it.", tools: [["Bash", { command: "tail -f README.md" }]] };
const killAll = `git add . && git commit -qm Start
for name in alpha beta gamma; do
  git worktree add -q ../$name
  (cd ../$name && exec claude -p "Build the $name walrus" --allowedTools Bash </dev/null >/dev/null) & pids="$pids $!"
  for try in $(seq 100); do grep -qs "tail -f" ~/.claude/projects/*$name/*.jsonl && break; sleep 0.3; done
done
kill -KILL $pids; wait; true`;
const rescueIn = (name) => ["sh", `cd ../${name} && session-recorder rescue >/mnt/out/${name}.md`];

export default {
  settings: fs.existsSync("/home/dev/sandbox") ? { sandbox: { enabled: true, failIfUnavailable: true } } : undefined,
  replies: [
    ...["alpha", "beta", "gamma"].map((name) => [`Build the ${name} walrus`, hang]),
    ["Migrate the pelican", hang],
    ["Finish it", "Migrated."],
    ["Add coupons", ...Array(12).fill({ status: 400, message: "Usage limit reached" })],
    ["Keep ZEBRA10", "Kept."],
    ...Array.from({ length: 6 }, () => ["Tell me in a few lines", "Noted."]),
  ],
  steps: [
    ["sh", killAll],
    rescueIn("alpha"),
    rescueIn("beta"),
    ...[["start"], ["type", "Migrate the pelican"], ["screen", "Working on it."], ["sleep", 2000], ["kill", "SIGKILL"]],
    ...[["start"], ["ask", "/rescue"], ["ask", "Finish it"], ["exit"]],
    ...[["start"], ["type", "Add coupons"], ["screen", "Usage limit reached"], ["sleep", 500], ["exit"]],
    ...[["start"], ["ask", "/rescue"], ["ask", "/rescue $SESSION0"], ["ask", "/rescue it's $(touch /mnt/out/ran)"]],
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
