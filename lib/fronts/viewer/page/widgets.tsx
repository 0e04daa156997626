// Small pieces that several views use.
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Loading } from "./data.js";

/** What stands in for data that has not arrived. */
export function Pending({ state }: { state: Loading<unknown> }): VNode {
  return (
    <p class={state.error ? "notice error" : "notice"} role="status">
      {state.error ?? "Loading…"}
    </p>
  );
}

/** Loads the next page as it scrolls into view. */
export function More({ load }: { load: (() => void) | undefined }): VNode | null {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver(([entry]) => entry?.isIntersecting && load?.(), { rootMargin: "600px" });
    if (button.current) observer.observe(button.current);
    return () => observer.disconnect();
  }, [load]);
  return load ? (
    <button type="button" class="more" ref={button} onClick={load}>
      More
    </button>
  ) : null;
}
