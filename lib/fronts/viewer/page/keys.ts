// Keyboard use. Elements of class `stop` are what j and k step through.

function step(direction: 1 | -1): void {
  const stops = [...document.querySelectorAll<HTMLElement>("main .stop")];
  const current = stops.findIndex((stop) => stop.contains(document.activeElement));
  const next = stops[current < 0 ? 0 : current + direction];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches("article") ? "start" : "nearest" });
}

export const KEY_HINTS = { j: "next", k: "previous", "/": "search", o: "unfold", G: "last turn", t: "theme" };

const SHORTCUTS: Record<string, () => void> = {
  "/": () => document.querySelector("input")?.select(),
  j: () => step(1),
  k: () => step(-1),
  o: () => document.activeElement?.closest(".stop")?.querySelector("summary")?.click(),
  G: () => document.getElementById("last")?.click(),
  t: () => document.getElementById("theme")?.click(),
};

export function onKeyDown(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target instanceof HTMLSelectElement)
    return;
  const { target, key } = event;
  const whileTyping: Record<string, () => void> = {
    ArrowDown: () => step(1),
    Enter: () => step(1),
    Escape: () => (target as HTMLElement).blur(),
  };
  const action = (target instanceof HTMLInputElement ? whileTyping : SHORTCUTS)[key];
  if (!action) return;
  event.preventDefault();
  action();
}
