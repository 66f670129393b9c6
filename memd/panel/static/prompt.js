// The Try a prompt screen: what recall would inject, and why.
import { loader } from "./actions.js";
import { call } from "./daemon.js";
import { badge, empty, field, h, muted, scopeBadge, section } from "./dom.js";
import { named, number, t } from "./language.js";

export default async function prompt({ cwd }) {
  const gate = (await call("settings.get")).values["recall.min_score"];
  const result = h("div", { "aria-live": "polite" }, empty(t("promptEmpty")));
  const run = loader(result, async () => outcome(await call("recall", { query: query.value, cwd, explain: true }), gate));
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  const query = h("textarea", { rows: 2, required: true, placeholder: t("promptExample"), onkeydown });
  const form = h("form", { class: "form", onsubmit }, field(t("prompt"), query), h("div", {}, h("button", { class: "solid" }, t("try"))));
  return [form, result];
}

function outcome({ context, memories, tokens, semantic, candidates }, gate) {
  const injected = context
    ? [muted(t("injectedSize", { n: memories.length, tokens })), h("pre", { class: "card" }, context)]
    : empty(t(candidates.length ? "nothingPassed" : "nothingMatched"));
  return [
    section(t("injected"), injected),
    candidates.length > 0 && section(t("why"),
      muted(t(semantic ? "matchedByMeaning" : "matchedByWords"), " ", t("gateAt", { gate })),
      h("div", { class: "card rows" }, candidates.map(candidateRow)),
    ),
  ];
}

function candidateRow({ title, scope, score, lexical, semantic, match, weights, verdict }) {
  const parts = [
    `${t("part.words")} ${number(lexical)}`,
    semantic !== null && `${t("part.meaning")} ${number(semantic)}`,
    `${t("part.match")} ${number(match)}`,
    ...Object.entries(weights).filter(([, weight]) => number(weight) !== "1").map(([name, weight]) => `${named("weight", name)} ×${number(weight)}`),
  ];
  return h("div", { class: "candidate" },
    h("span", { class: "words" }, h("span", { class: "title" }, title), h("small", {}, parts.filter(Boolean).join(" · "))),
    h("span", { class: "badges" },
      badge(named("fate", verdict), verdict === "passed" ? "good" : "outline"),
      scopeBadge(scope),
      h("progress", { value: score, class: verdict, "aria-label": t("score") }),
      score.toFixed(2),
    ),
  );
}
