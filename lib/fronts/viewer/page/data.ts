// The page's address and its requests.
import { useEffect, useState } from "preact/hooks";
import type { Answers, Page, Parameters } from "../api.js";

/** The part after `#`, so that each view has a link and the browser's back button works. */
export interface Route {
  project?: string;
  /** A session or a turn. */
  id?: string;
  query?: string;
  file?: string;
  view?: "activity";
}

function filled(fields: object): URLSearchParams {
  return new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
}

function currentRoute(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** A link that stays in the current project, unless it names another. */
export function linkTo(route: Route): string {
  return `#?${filled({ project: currentRoute().project, ...route })}`;
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export async function ask<Name extends keyof Answers>(
  name: Name,
  parameters: Parameters,
  signal?: AbortSignal,
): Promise<Answers[Name]> {
  const token = new URLSearchParams(location.search).get("token");
  const response = await fetch(`/api/${name}?${filled({ ...parameters, token })}`, { signal }).catch(() => {
    throw new Error('The viewer has stopped. Run "session-recorder view" again.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export interface Loading<T> {
  data?: T;
  error?: string;
}

/** The last answer stays until the next one is there, so that typing does not flicker. */
export function useAnswer<Name extends keyof Answers>(name: Name, parameters: Parameters): Loading<Answers[Name]> {
  const [state, setState] = useState<Loading<Answers[Name]>>({});
  const key = JSON.stringify(parameters);
  useEffect(() => {
    const controller = new AbortController();
    ask(name, JSON.parse(key), controller.signal).then(
      (data) => setState({ data }),
      (error: Error) => controller.signal.aborted || setState({ error: error.message }),
    );
    return () => controller.abort();
  }, [name, key]);
  return state;
}

type PagedName = "sessions" | "turns" | "file";
type ItemOf<Name extends PagedName> = Answers[Name]["items"][number];

/** A list that grows a page at a time from `first`. Give its component a `key` that changes with the parameters. */
export function usePages<Name extends PagedName>(
  name: Name,
  parameters: Parameters,
  first = 0,
): Loading<ItemOf<Name>[]> & { more?: () => void } {
  const [offset, setOffset] = useState(first);
  const [pages] = useState(() => new Set<Page<ItemOf<Name>>>());
  const { data, error } = useAnswer(name, { ...parameters, offset: String(offset) });
  if (data) pages.add(data);
  const next = data?.next;
  return {
    data: data && [...pages].flatMap((page) => page.items),
    error,
    more: next ? () => setOffset(next) : undefined,
  };
}
