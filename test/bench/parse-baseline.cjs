// The "parse" baseline: one thread that splits every transcript's bytes into lines and parses each.
const fs = require("node:fs");
const path = require("node:path");

const folder = process.argv[2];
for (const name of fs.readdirSync(folder, { recursive: true })) {
  if (!name.endsWith(".jsonl")) continue;
  const bytes = fs.readFileSync(path.join(folder, name));
  for (let start = 0, end = bytes.indexOf(10); end >= 0; start = end + 1, end = bytes.indexOf(10, start)) {
    if (end > start) JSON.parse(bytes.toString("utf8", start, end));
  }
}
