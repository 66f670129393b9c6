// The Review screen: what waits for a person's decision.
import { actionBar, closeThen, conflictNotice, decided, follower, resumed, swap } from "./actions.js";
import { call, CONFLICT, NOT_FOUND } from "./daemon.js";
import { badge, bullets, daemonSaid, empty, h, muted, scopeBadge, section, toast } from "./dom.js";
import { draftKey } from "./drafts.js";
import { moment, percent, t } from "./language.js";
import { memoryFields } from "./memory-form.js";
import { skillCards } from "./skills.js";

export default async function review({ cwd }) {
  const budget = (await call("settings.get")).values["recall.memory_budget"];
  const [queue, skills] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const reload = follower(queue, () => call("review.list", { cwd }), ({ items }) => {
    return items.length ? items.map((item) => card(item, { cwd, budget, reload })) : empty(t("nothingWaits"));
  });
  const reloadSkills = follower(skills, () => call("skills.list", { cwd }), (listed) => skillCards(listed, cwd, reloadSkills));
  await Promise.all([reload(), reloadSkills()]);
  return [section(t("waiting"), queue), section(t("skills"), skills)];
}

function card(item, place) {
  const { memory, action } = item;
  const which = { id: item.id, scope: memory.scope, cwd: place.cwd, revision: item.revision };
  const decide = (name, method, params) => ({
    label: t(name),
    questions: [t(`ask.${name}`)],
    run: (confirmed) => decided(call(method, { ...which, ...params }, confirmed), () => t(`done.${name}`)),
  });
  const body = { save: candidate, forget: request, share: offer, resolve: pair, merge: pair }[action](item, decide, which, place);
  return h("article", { class: "card stack", "data-key": `${memory.scope}/${item.id}` },
    h("div", { class: "heading" }, h("h3", {}, t(`action.${action}`)), h("span", { class: "badges" }, scopeBadge(memory.scope), badge(t(`kind.${memory.kind}`)))),
    ["save", "forget"].includes(action) && h("div", { class: "muted" }, daemonSaid(t(`waitsTo.${action}`), item.reason)),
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

function candidate({ memory, others, relations }, decide, which, place) {
  const distinct = [...new Map(others.map((other) => [other.id, other])).values()];
  const relationTo = ({ id }) => (memory.supersedes.includes(id) ? "replaces" : relations[id]);
  const effects = distinct.filter(relationTo).map((other) => t(`effect.${relationTo(other)}`, { title: other.title }));
  const isKnown = distinct.some((other) => relationTo(other) === "restates") && !memory.supersedes.length;
  const where = !isKnown && t(`effect.${memory.shared ? "shared" : memory.scope}`);
  const effect = [where, ...effects].filter(Boolean);
  const questions = [[t("ask.approve"), ...effects].join(" ")];
  const draft = draftKey("approve", which);
  const form = (close) => {
    const fields = memoryFields(memory, place.budget, draft);
    const approve = {
      label: t("approve"),
      primary: true,
      valid: fields.valid,
      questions,
      run: (confirmed) => call("review.approve", { ...which, ...fields.changes() }, confirmed).then(() => t("done.approve")),
      async explain({ code }) {
        if (code === NOT_FOUND) return conflictNotice(t("decidedElsewhere"));
        if (code === CONFLICT) await place.reload().then(() => toast(t("changedElsewhere")));
        return null;
      },
    };
    return [fields.view, actionBar([approve, { label: t("cancel"), open: close }], closeThen(close, place.reload))];
  };
  const neighbour = (other) => {
    const relation = relationTo(other);
    const merge = !relation && actionBar([decide("merge", "review.approve", { merge_into: other.id })], place.reload);
    return side(t(`relation.${relation ?? "near"}`), quoted(other), merge);
  };
  const view = h("div", { class: "stack" },
    quoted(memory),
    distinct.length > 0 && h("div", { class: "sides" }, distinct.map(neighbour)),
    h("div", { class: "effect" }, h("h4", {}, t("ifApproved")), bullets(effect)),
    actionBar([
      { ...decide("approve", "review.approve"), questions, primary: true },
      { label: t("edit"), open: () => swap(view, form, draft) },
      decide("reject", "review.reject"),
    ], place.reload),
  );
  return resumed(view, form, draft);
}

function request({ memory }, decide, _, place) {
  return [quoted(memory), actionBar([{ ...decide("archive", "review.approve"), primary: true }, decide("keep", "review.reject")], place.reload)];
}

function offer({ memory, content }, decide, _, place) {
  const share = { ...decide("share", "review.approve"), primary: true };
  return [muted(t("shareOffer")), h("pre", {}, content), actionBar([share, decide("keepPrivate", "review.reject")], place.reload)];
}

function pair({ memory, others }, decide, _, place) {
  const one = (label, kept) => side(label, quoted(kept), actionBar([decide("keepThis", "review.approve", { keep: kept.id })], place.reload));
  return [
    h("div", { class: "sides" }, others.map((other) => one(t("older"), other)), one(t("newer"), memory)),
    actionBar([decide("keepBoth", "review.reject")], place.reload),
  ];
}
