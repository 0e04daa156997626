// Turns and tokens over time, and what was used most.
import dayjs from "dayjs";
import type { VNode } from "preact";
import prettyBytes from "pretty-bytes";
import type { Tally } from "../../../model/turn.js";
import type { Stats } from "../../../read/stats.js";
import { groupBy } from "../../../util/lists.js";
import { grouped } from "../../../util/text.js";
import { linkTo, useAnswer } from "./data.js";
import { compact, inProject, lastName } from "./format.js";
import { Pending } from "./widgets.js";

/** A longer span is drawn by week, then by month. */
const MAX_BARS = 100;
const MIN_BARS = 14;
const BAR_STEP = 10;
const CHART_HEIGHT = 100;

type Day = Stats["by_day"][number];

function Chart({ title, days, value }: { title: string; days: Day[]; value: (day: Day) => number }): VNode {
  const [oldest, newest] = [dayjs(days[0]?.day), dayjs(days.at(-1)?.day)];
  const unit = (["day", "week"] as const).find((it) => newest.diff(oldest, it) < MAX_BARS) ?? "month";
  const count = Math.max(MIN_BARS, newest.startOf(unit).diff(oldest.startOf(unit), unit) + 1);
  const first = newest.startOf(unit).subtract(count - 1, unit);
  const bars = [...groupBy(days, ({ day }) => dayjs(day).startOf(unit).diff(first, unit))].map(([index, group]) => {
    return { index, total: group.reduce((sum, day) => sum + value(day), 0) };
  });
  const peak = Math.max(1, ...bars.map((bar) => bar.total));
  return (
    <figure class="chart">
      <figcaption>
        <h2>{`${title} by ${unit}`}</h2>
        <span class="meta">peak {compact(peak)}</span>
      </figcaption>
      <svg
        viewBox={`0 0 ${count * BAR_STEP} ${CHART_HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title} by ${unit}`}
      >
        {bars.map(({ index, total }) => {
          const height = total && Math.max(1, (total / peak) * CHART_HEIGHT);
          return (
            <rect key={index} x={index * BAR_STEP + 1} width={BAR_STEP - 2} y={CHART_HEIGHT - height} height={height}>
              <title>{`${first.add(index, unit).format("D MMM YYYY")}: ${grouped(total)}`}</title>
            </rect>
          );
        })}
      </svg>
      <p class="meta axis">
        <span>{first.format("D MMM YYYY")}</span>
        <span>{newest.format("D MMM YYYY")}</span>
      </p>
    </figure>
  );
}

function Ranking({
  title,
  tallies,
  label,
}: {
  title: string;
  tallies: Tally[];
  label: (name: string) => VNode | string;
}): VNode {
  return (
    <section>
      <h2>{title}</h2>
      <table class="figures">
        <tbody>
          {tallies.map(({ name, count }) => (
            <tr key={name}>
              <td title={name}>{label(name)}</td>
              <td>{compact(count)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function Activity({ project }: { project: string | undefined }): VNode {
  const state = useAnswer("stats", { project });
  const stats = state.data;
  if (!stats) return <Pending state={state} />;
  const totals = {
    turns: grouped(stats.turns),
    sessions: grouped(stats.sessions),
    archived: prettyBytes(stats.bytes_archived),
    "now only here": grouped(stats.sessions_only_here),
  };
  const fileLabel = (file: string): VNode => (
    <a href={linkTo({ file })}>{project ? inProject(file, project) : file.split(/[\\/]/).slice(-3).join("/")}</a>
  );
  return (
    <>
      <header class="heading">
        <h1>Activity in {lastName(project ?? null) || "all projects"}</h1>
      </header>
      <div class="totals">
        {Object.entries(totals).map(([label, value]) => (
          <p key={label}>
            <b>{value}</b> {label}
          </p>
        ))}
      </div>
      <Chart title="Turns" days={stats.by_day} value={(day) => day.turns} />
      <Chart title="Output tokens" days={stats.by_day} value={(day) => day.output} />
      <Chart
        title="Input and cache tokens"
        days={stats.by_day}
        value={(day) => day.input + day.cache_read + day.cache_write}
      />
      <div class="columns">
        <Ranking
          title="Output tokens by model"
          tallies={stats.by_model.map((it) => ({ name: it.model, count: it.output }))}
          label={String}
        />
        <Ranking title="Tools, by turns that used them" tallies={stats.tools} label={String} />
      </div>
      <Ranking title="Files, by turns that changed them" tallies={stats.files} label={fileLabel} />
    </>
  );
}
