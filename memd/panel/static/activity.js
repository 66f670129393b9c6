// The Overview screen: whether memd helps, and how it is doing.
import { follower } from "./actions.js";
import { barChart } from "./chart.js";
import { call } from "./daemon.js";
import { badge, daemonSaid, empty, h, muted, notice, scopeBadge, section, table } from "./dom.js";
import { day, moment, named, number, percent, t } from "./language.js";

const CHARTED_TASKS = 60;
const LISTED_GUARDS = 5;
const TONES = { working: "good", broken: "bad", off: "outline", pass: "good", regression: "bad" };

export default async function activity({ cwd }) {
  const place = h("div");
  const fetch = () => Promise.all([call("stats", { cwd }), call("activity", { cwd, limit: 1 }), call("tasks.list", { cwd, limit: CHARTED_TASKS }), call("guards.list", { cwd })]);
  await follower(place, fetch, ([stats, use, { tasks }, { guards }]) => [
    section(t("helping", { n: use.days.length }), helping(stats, use.days)),
    stopping(guards),
    section(t("health"), health(stats)),
    section(t("repeats"), repeats(stats.weeks)),
    section(t("use", { n: use.days.length }), useCharts(stats, use.days)),
    section(t("tasks"), gate(stats.gate), taskCharts(tasks)),
    section(t("fadesNext"), fading(use.fading)),
  ])();
  return place;
}

const sum = (items, count) => items.reduce((total, item) => total + count(item), 0);

function helping({ roots }, days) {
  const tile = (name, count, screen, tone) => h("a", { class: `card tile ${count ? tone : ""}`, href: `#${screen}`, "data-key": name },
    h("strong", {}, number(count)), h("span", {}, t(`tile.${name}`)), h("small", {}, t(`tileMeans.${name}`)));
  const total = (name) => sum(days, (one) => one[name]);
  return [
    h("div", { class: "tiles" },
      tile("learned", total("learned"), "memories", "good"),
      tile("repeated", total("repeated"), "log", "warn"),
      tile("stopped", total("stopped"), "guards", "good"),
      tile("waiting", sum(roots, (root) => root.waiting), "review", "warn"),
    ),
    !total("prompts") && notice("warn", t("noAgentYet")),
  ];
}

function stopping(guards) {
  const latest = guards.filter(({ stopped }) => stopped).sort((one, other) => Date.parse(other.last_stopped) - Date.parse(one.last_stopped));
  const rows = latest.slice(0, LISTED_GUARDS).map(({ rule, scope, stopped, last_stopped }) => [[rule, " ", scopeBadge(scope)], number(stopped), moment(last_stopped)]);
  return rows.length > 0 && section(t("whatWasStopped"), table([t("guard.text"), t("callsInAll"), t("lastStopped")], rows));
}

function health({ faults, parts }) {
  const fault = ({ kind, message, cure, path, since }) => notice("bad",
    daemonSaid(named("fault", kind, t("fault.other")), h("strong", {}, message), h("p", {}, cure)),
    path && h("p", {}, h("code", {}, path)), h("small", {}, t("since", { when: moment(since) })));
  return [
    faults.length ? faults.map(fault) : notice("good", t("noFaults")),
    h("div", { class: "badges" }, Object.entries(parts).map(([part, state]) => badge(`${named("piece", part)} · ${named("running", state)}`, TONES[state]))),
  ];
}

function repeats(weeks) {
  const counts = ({ prompts, learned, repeated, ignored }) => [prompts, learned, repeated, ignored];
  if (!weeks.flatMap(counts).some(Boolean)) return empty(t("noUse"));
  const series = [{ name: t("notHad"), tone: "faint" }, { name: t("wasIgnored"), tone: "warm" }];
  const bars = weeks.map(({ start, repeated, ignored }) => ({ label: day(start), values: [repeated, ignored] }));
  return [
    muted(t("repeatsAre")),
    barChart(t("repeatsByWeek"), series, bars, { stacked: true }),
    table([t("weekOf"), t("prompts"), t("rulesLearned"), t("notHad"), t("wasIgnored")], weeks.map((week) => [day(week.start), ...counts(week).map(number)])),
  ];
}

function useCharts({ roots }, days) {
  const [root] = roots;
  const tile = (value, label) => h("div", { class: "card tile" }, h("strong", {}, value), h("small", {}, label));
  const bars = (...keys) => days.map((one) => ({ label: day(one.day), values: keys.map((key) => one[key]) }));
  return [
    h("div", { class: "tiles" },
      tile(number(sum(roots, (one) => one.memories.active)), t("activeMemories")),
      tile(number(root.injection.prompts), t("prompts")),
      tile(percent(root.injection.rate), t("gotMemories")),
      tile(number(root.injection.mean_tokens), t("meanTokens")),
    ),
    days.some((one) => one.prompts) ? h("div", { class: "sides" },
      barChart(t("promptsByDay"), [{ name: t("prompts"), tone: "faint" }, { name: t("gotMemories"), tone: "strong" }], bars("prompts", "injections")),
      barChart(t("tokensByDay"), [{ name: t("tokens"), tone: "strong" }], bars("tokens")),
    ) : empty(t("noUse")),
  ];
}

function gate({ verdict, reason, metrics, baseline, tasks }) {
  const shown = (name, value) => (value === null ? "–" : name === "success" ? percent(value) : number(name === "active_seconds" ? Math.round(value) : value));
  const rows = metrics.map((metric) => [
    t(`metric.${metric.name}`), shown(metric.name, metric.window), shown(metric.name, metric.baseline), badge(t(`verdict.${metric.verdict}`), TONES[metric.verdict]),
  ]);
  const frozen = baseline && t("frozen", { when: moment(baseline.frozen), n: baseline.tasks, reason: baseline.reason });
  return [
    notice(TONES[verdict] ?? "", h("strong", {}, t("gateSays", { verdict: t(`verdict.${verdict}`) })), h("div", {}, baseline ? daemonSaid(t("gateGist"), reason) : t("noBaseline")), frozen && h("small", {}, frozen)),
    (tasks > 0 || baseline) && table([t("metric"), t("recent"), t("baseline"), t("verdict")], rows),
  ];
}

function taskCharts(tasks) {
  if (!tasks.length) return null;
  const bars = (values) => tasks.map((task) => ({ label: day(task.ended), values: values(task) }));
  const byOutcome = (task) => [task.outcome === "success", task.outcome !== "success"].map((is) => (is ? (task.active_seconds ?? 0) / 60 : 0));
  const setbacks = ({ interruptions, rework }) => [interruptions + rework, rework ?? 0];
  return h("div", { class: "sides" },
    barChart(t("minutesByTask"), [{ name: t("succeeded"), tone: "strong" }, { name: t("otherOutcome"), tone: "warm" }], bars(byOutcome)),
    barChart(t("setbacksByTask"), [{ name: t("allSetbacks"), tone: "faint" }, { name: t("metric.rework"), tone: "warm" }], bars(setbacks)),
  );
}

function fading(steps) {
  if (!steps.length) return empty(t("nothingFades"));
  return table([t("memory"), t("fading")], steps.map(({ title, scope, becomes, in_days }) => [[title, " ", scopeBadge(scope)], t(`becomes.${becomes}`, { n: in_days })]));
}
