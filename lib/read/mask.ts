import { stripControls } from "../util/controls.js";
import { maskFields } from "./secrets/fields.js";
import { maskSecrets } from "./secrets/find.js";

/** Colour codes can sit in the middle of a secret, so it is looked for without them. Text with none stays as it is. */
export function maskText(text: string): string {
  const visible = stripControls(text);
  const masked = maskSecrets(visible);
  return masked === visible ? text : masked;
}

/** A copy of plain data, masked by its texts and by its keys. Call it before `JSON.stringify`, and before any cut. */
export function masked<T>(value: T): T {
  return maskFields(value, maskText) as T;
}
