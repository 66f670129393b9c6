// The Review screen: what waits for a person's decision.
import { actionBar, closeThen, loader, swap } from "./actions.js";
import { call } from "./daemon.js";
import { badge, empty, h, muted, scopeBadge, section } from "./dom.js";
import { moment, percent, t } from "./language.js";
import { memoryFields } from "./memory-form.js";
import { skillCards } from "./skills.js";

export default async function review({ cwd }) {
  const budget = (await call("settings.get")).values["recall.memory_budget"];
  const [queue, skills] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const reload = loader(queue, async () => {
    const { items } = await call("review.list", { cwd });
    return items.length ? items.map((item) => card(item, { cwd, budget, reload })) : empty(t("nothingWaits"));
  });
  const reloadSkills = loader(skills, () => skillCards(cwd, reloadSkills));
  await Promise.all([reload(), reloadSkills()]);
  return [section(t("waiting"), queue), section(t("skills"), skills)];
}

function card(item, place) {
  const { memory, action } = item;
  const which = { id: item.id, scope: memory.scope, cwd: place.cwd };
  const decide = (name, method, params) => ({
    label: t(name),
    questions: [t(`ask.${name}`)],
    run: (confirmed) => call(method, { ...which, ...params }, confirmed).then(() => t(`done.${name}`)),
  });
  const body = { save: candidate, forget: request, share: offer, resolve: pair, merge: pair }[action](item, decide, which, place);
  return h("article", { class: "card stack", "data-key": `${memory.scope}/${item.id}` },
    h("div", { class: "heading" }, h("h3", {}, t(`action.${action}`)), h("span", { class: "badges" }, scopeBadge(memory.scope), badge(t(`kind.${memory.kind}`)))),
    ["save", "forget"].includes(action) && muted(item.reason),
    body,
  );
}

const provenance = (memory) =>
  muted([t(`source.${memory.source}`), t("confidence", { share: percent(memory.confidence) }), moment(memory.updated ?? memory.created)].filter(Boolean).join(" · "));

const quoted = (memory) => [
  h("p", { class: "text" }, memory.text),
  memory.evidence.map((quote) => h("blockquote", {}, h("small", {}, t("evidence")), quote)),
  provenance(memory),
];

const side = (label, ...content) => h("div", { class: "side stack" }, h("h4", {}, label), content);

function candidate({ memory, others }, decide, which, place) {
  const reword = () => swap(view, (close) => {
    const fields = memoryFields(memory, place.budget);
    const approve = {
      label: t("approve"),
      primary: true,
      valid: fields.valid,
      questions: [t("ask.approve")],
      run: (confirmed) => call("review.approve", { ...which, ...fields.changes() }, confirmed).then(() => t("done.approve")),
    };
    return [fields.view, actionBar([approve, { label: t("cancel"), open: close }], closeThen(close, place.reload))];
  });
  const neighbour = (other) => {
    if (memory.supersedes.includes(other.id)) return side(t("wouldReplace"), quoted(other));
    return side(t("similar"), quoted(other), actionBar([decide("merge", "review.approve", { merge_into: other.id })], place.reload));
  };
  const distinct = [...new Map(others.map((other) => [other.id, other])).values()];
  const view = h("div", { class: "stack" },
    quoted(memory),
    distinct.length > 0 && h("div", { class: "sides" }, distinct.map(neighbour)),
    actionBar([
      { ...decide("approve", "review.approve"), primary: true },
      { label: t("edit"), open: reword },
      decide("reject", "review.reject"),
    ], place.reload),
  );
  return view;
}

function request({ memory }, decide, _, place) {
  return [quoted(memory), actionBar([{ ...decide("archive", "review.approve"), primary: true }, decide("keep", "review.reject")], place.reload)];
}

function offer({ memory, content }, decide, _, place) {
  const share = { ...decide("share", "review.approve", { revision: memory.revision }), primary: true };
  return [muted(t("shareOffer")), h("pre", {}, content), actionBar([share, decide("keepPrivate", "review.reject")], place.reload)];
}

function pair({ memory, others }, decide, _, place) {
  const one = (label, kept) => side(label, quoted(kept), actionBar([decide("keepThis", "review.approve", { keep: kept.id })], place.reload));
  return [
    h("div", { class: "sides" }, others.map((other) => one(t("older"), other)), one(t("newer"), memory)),
    actionBar([decide("keepBoth", "review.reject")], place.reload),
  ];
}
