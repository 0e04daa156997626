export function sha256Hex(text: string): string {
  return process.getBuiltinModule("node:crypto").hash("sha256", text);
}
