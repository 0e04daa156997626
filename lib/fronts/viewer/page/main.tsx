import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Activity } from "./activity.js";
import { linkTo, type Route, useAnswer, useRoute } from "./data.js";
import { lastName } from "./format.js";
import { KEY_HINTS, onKeyDown } from "./keys.js";
import { FileHistory, Search, Sessions } from "./lists.js";
import { SessionView } from "./session.js";

function View({ route: { id, query, file, view, project } }: { route: Route }): VNode {
  if (query?.trim()) return <Search query={query} project={project} />;
  if (id) return <SessionView key={id} id={id} />;
  if (file) return <FileHistory key={file} file={file} />;
  return view === "activity" ? <Activity project={project} /> : <Sessions key={project} project={project} />;
}

function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

function SearchBox({ route }: { route: Route }): VNode {
  const [typed, setTyped] = useState(route.query ?? "");
  useEffect(() => {
    if (document.activeElement?.tagName !== "INPUT" || !route.query) setTyped(route.query ?? "");
  }, [route.query]);
  const search = (query: string): void => {
    setTyped(query);
    // One history entry for a search, not one for each letter.
    if (route.query) location.replace(linkTo({ query }));
    else location.assign(linkTo({ query }));
  };
  return (
    <input
      type="search"
      aria-label="Search turns"
      placeholder="Search turns"
      value={typed}
      onInput={(event) => search(event.currentTarget.value)}
    />
  );
}

function App(): VNode {
  const route = useRoute();
  const projects = useAnswer("projects", {}).data ?? [];
  const choices = [{ project: "", sessions: projects.reduce((sum, it) => sum + it.sessions, 0) }, ...projects];
  const linkToProject = (project: string): string => linkTo({ project, query: route.query, view: route.view });
  const isActivity = route.view === "activity";
  useEffect(() => scrollTo(0, 0), [route]);
  return (
    <>
      <header class="bar">
        <a class="brand" href={linkTo({})}>
          Session Recorder
        </a>
        <SearchBox route={route} />
        <nav aria-label="Views">
          <select
            aria-label="Project"
            value={route.project ?? ""}
            onChange={(event) => location.assign(linkToProject(event.currentTarget.value))}
          >
            {choices.map(({ project }) => (
              <option key={project} value={project}>
                {lastName(project) || "All projects"}
              </option>
            ))}
          </select>
          <a href={linkTo({})} aria-current={!isActivity}>
            Sessions
          </a>
          <a href={linkTo({ view: "activity" })} aria-current={isActivity}>
            Activity
          </a>
          <button type="button" id="theme" aria-label="Switch between light and dark" onClick={toggleTheme}>
            ◐
          </button>
        </nav>
      </header>
      <nav class="projects" aria-label="Projects">
        {choices.map(({ project, sessions }) => (
          <a
            key={project}
            href={linkToProject(project)}
            title={project}
            aria-current={project === (route.project ?? "")}
          >
            <span>{lastName(project) || "All projects"}</span>
            <small>{sessions}</small>
          </a>
        ))}
        <p class="keys">
          {Object.entries(KEY_HINTS).map(([key, action]) => (
            <span key={key}>
              <kbd>{key}</kbd> {action}
            </span>
          ))}
        </p>
      </nav>
      <main>
        <View route={route} />
      </main>
    </>
  );
}

addEventListener("keydown", onKeyDown);
render(<App />, document.body);
