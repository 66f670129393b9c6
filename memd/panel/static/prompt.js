// The Try it screen: what recall would inject for a prompt, a command or a path, and why.
import { loader } from "./actions.js";
import { call } from "./daemon.js";
import { badge, choices, empty, field, h, muted, scopeBadge, section, select, submitOnEnter } from "./dom.js";
import { guardDecision } from "./guard-view.js";
import { named, number, t } from "./language.js";
import { startBlock } from "./log.js";
import { mendButton, mendPicker } from "./mend.js";

const MEND_KEYS = { query: "cues", command: "commands", path: "paths" };
const MISSES = ["below_gate", "far_below_best", "poor_fit"];

export default async function prompt({ cwd }) {
  const last = JSON.parse(sessionStorage.getItem("tried")) ?? { as: "query", text: "" };
  const result = h("div", { "aria-live": "polite" }, empty(t("promptEmpty")));
  const run = loader(result, async () => {
    const key = MEND_KEYS[as.value];
    const tried = { [as.value]: query.value, cwd };
    // A file that is touched may only be read, which no guard stops.
    const met = "command" in tried && (await call("guards.test", tried));
    return [met?.decision && guardDecision(met), outcome(await call("recall", { ...tried, explain: true }), key, cwd, run)];
  });
  const onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  const oninput = () => {
    query.placeholder = t(`example.${as.value}`);
    sessionStorage.setItem("tried", JSON.stringify({ as: as.value, text: query.value }));
  };
  const as = select(choices("tried", Object.keys(MEND_KEYS)), last.as);
  const query = h("textarea", { rows: 2, required: true, placeholder: t(`example.${last.as}`), onkeydown: submitOnEnter }, last.text);
  const form = h("form", { class: "form", onsubmit, oninput }, field(t("triedAs"), as), field(t("text"), query), h("div", {}, h("button", { class: "solid" }, t("try"))));
  if (last.text) await run();
  return [form, result];
}

function outcome({ context, memories, tokens, semantic, candidates, threshold, at_start, mend }, key, cwd, again) {
  const injected = context
    ? [muted(t("injectedSize", { n: memories.length, tokens })), h("pre", { class: "card" }, context)]
    : empty(t(candidates.length ? "nothingPassed" : "nothingMatched"));
  const row = (one) => candidateRow(one, mend && MISSES.includes(one.verdict) && mendButton(one, mend, cwd, again));
  return [
    section(t("injected"), injected, at_start.length > 0 && h("div", { class: "card rows" }, startBlock(at_start, "start")), mendPicker(mend ?? { key, text: "" }, cwd, again)),
    candidates.length > 0 && section(t("why"),
      key === "cues" && muted(t(semantic ? "matchedByMeaning" : "matchedByWords"), " ", t("gateAt", { gate: threshold })),
      h("div", { class: "card rows" }, candidates.map(row)),
    ),
  ];
}

function candidateRow({ title, scope, score, lexical, semantic, match, weights, verdict, trigger }, mending) {
  const parts = trigger ? [t("itNames", { trigger })] : [
    `${t("part.words")} ${number(lexical)}`,
    semantic !== null && `${t("part.meaning")} ${number(semantic)}`,
    `${t("part.match")} ${number(match)}`,
    ...Object.entries(weights).filter(([, weight]) => number(weight) !== "1").map(([name, weight]) => `${named("weight", name)} ×${number(weight)}`),
  ];
  return h("div", { class: "candidate note" },
    h("span", { class: "words" }, h("span", { class: "title" }, title), h("small", {}, parts.filter(Boolean).join(" · "))),
    h("span", { class: "badges" },
      badge(named("fate", verdict), verdict === "passed" ? "good" : "outline"),
      scopeBadge(scope),
      !trigger && [h("progress", { value: score, class: verdict, "aria-label": t("score") }), score.toFixed(2)],
    ),
    mending,
  );
}
