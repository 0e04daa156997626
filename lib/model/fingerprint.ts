import { sha256Hex } from "../util/hash.js";

/** 96 bits: a collision among a billion turns has odds below one in a hundred billion. */
const FINGERPRINT_HEX_DIGITS = 24;

/** A turn's identity: its harness and the id of the record that opened it. Replies, paths and sessions change. */
export function fingerprint(harness: string, openingRecordId: string): string {
  return sha256Hex(`${harness}\n${openingRecordId}`).slice(0, FINGERPRINT_HEX_DIGITS);
}
