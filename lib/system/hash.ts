// In JavaScript, because loading node:crypto takes longer than hashing the few ids that a hook meets.
import { sha256 } from "@noble/hashes/sha2.js";

export function sha256Hex(text: string): string {
  return Buffer.from(sha256(Buffer.from(text))).toString("hex");
}
