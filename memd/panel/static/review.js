// The Review screen: what waits for a person's decision.
import { actionBar, closeThen, conflictNotice, decided, follower, resumed, swap } from "./actions.js";
import { call, CONFLICT, NOT_FOUND } from "./daemon.js";
import { badge, bullets, daemonSaid, empty, h, muted, scopeBadge, section, toast } from "./dom.js";
import { draftKey } from "./drafts.js";
import { guardForm } from "./guard-form.js";
import { guardBadge, guardPreview, guardTerms } from "./guard-view.js";
import { guardReach } from "./guard.js";
import { moment, percent, t } from "./language.js";
import { memoryFields } from "./memory-form.js";
import { skillCards } from "./skills.js";
import { fileAndLine } from "./sources.js";

export default async function review({ cwd }) {
  const budget = (await call("settings.get")).values["recall.memory_budget"];
  const [queue, skills] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const fetch = () => Promise.all([call("review.list", { cwd }), call("guards.list", { cwd })]);
  const reload = follower(queue, fetch, ([{ items }, { guards }]) => {
    const guardFor = ({ id, scope }) => guards.find((one) => one.id === id && one.scope === scope);
    return items.length ? items.map((item) => card(item, { cwd, budget, reload, guardFor })) : empty(t("nothingWaits"));
  });
  const reloadSkills = follower(skills, () => call("skills.list", { cwd }), (listed) => skillCards(listed, cwd, reloadSkills));
  await Promise.all([reload(), reloadSkills()]);
  return [section(t("waiting"), queue), section(t("skills"), skills)];
}

function card(item, place) {
  const { memory, action } = item;
  const which = { id: item.id, scope: memory.scope, cwd: place.cwd, revision: item.revision };
  const decide = (name, method, params, ...effects) => ({
    label: t(name),
    questions: [[t(`ask.${name}`), ...effects].filter(Boolean).join(" ")],
    run: (confirmed) => decided(call(method, { ...which, ...params }, confirmed), () => t(`done.${name}`)),
  });
  const body = { save: candidate, forget: request, share: offer, resolve: pair, merge: pair, guard: enforcing, lift: lifting }[action](item, decide, which, place);
  return h("article", { class: "card stack", "data-key": `${memory.scope}/${item.id}` },
    h("div", { class: "heading" }, h("h3", {}, t(`action.${action}`)), h("span", { class: "badges" }, scopeBadge(memory.scope), action !== "lift" && badge(t(`kind.${memory.kind}`)))),
    ["save", "forget"].includes(action) && h("div", { class: "muted" }, daemonSaid(t(`waitsTo.${action}`), item.reason)),
    body,
  );
}

const provenance = (memory) =>
  muted([t(`source.${memory.source}`), t("confidence", { share: percent(memory.confidence) }), moment(memory.updated ?? memory.created)].filter(Boolean).join(" · "));

const quoted = (memory, cwd) => [
  h("p", { class: "text" }, memory.text),
  memory.evidence.map((quote) => h("blockquote", {}, h("small", {}, t("evidence")), quote)),
  memory.line ? muted(h("code", {}, fileAndLine(memory, cwd))) : provenance(memory),
  memory.enforced && h("div", {}, guardBadge(memory)),
];

const side = (label, ...content) => h("div", { class: "side stack" }, h("h4", {}, label), content);

const ifApproved = (...effects) => h("div", { class: "effect" }, h("h4", {}, t("ifApproved")), bullets(effects.filter(Boolean)));

/** An approval from a form keeps what was typed, whatever has happened to the item. */
const explainer = (place) => async ({ code }) => {
  if (code === NOT_FOUND) return conflictNotice(t("decidedElsewhere"));
  if (code === CONFLICT) await place.reload().then(() => toast(t("changedElsewhere")));
  return null;
};

function candidate({ memory, others, relations, preview }, decide, which, place) {
  const distinct = [...new Map(others.map((other) => [other.id, other])).values()];
  const relationTo = ({ id }) => (memory.supersedes.includes(id) ? "replaces" : relations[id]);
  const enforces = memory.guard && t(`effect.${memory.guard.action}`);
  const effects = [
    ...distinct.filter(relationTo).flatMap((other) => [t(`effect.${relationTo(other)}`, { title: other.title }), relationTo(other) === "replaces" && other.enforced && t("effect.endsGuard", { title: other.title })]),
    enforces,
  ].filter(Boolean);
  // The item's revision does not cover its guard, so the one that is shown is sent.
  const seen = memory.guard && { guard: memory.guard };
  const itsGuard = () => memory.guard && side(t("itsGuard"), guardTerms(memory), guardPreview(preview, memory.branch));
  const isKnown = distinct.some((other) => relationTo(other) === "restates") && !memory.supersedes.length;
  const where = !isKnown && t(`effect.${memory.shared ? "shared" : memory.scope}`);
  const questions = [[t("ask.approve"), ...effects].join(" ")];
  const draft = draftKey("approve", which);
  const form = (close) => {
    const fields = memoryFields(memory, place.budget, draft);
    const approve = {
      label: t("approve"),
      primary: true,
      valid: fields.valid,
      questions,
      run: (confirmed) => call("review.approve", { ...which, ...seen, ...fields.changes() }, confirmed).then(() => t("done.approve")),
      explain: explainer(place),
    };
    return [fields.view, itsGuard(), actionBar([approve, { label: t("cancel"), open: close }], closeThen(close, place.reload))];
  };
  const neighbour = (other) => {
    const relation = relationTo(other);
    const merge = !relation && !other.line && actionBar([
      decide("merge", "review.approve", { merge_into: other.id, ...seen }, enforces, seen && other.enforced && t("effect.endsGuard", { title: other.title })),
    ], place.reload);
    return side(t(`relation.${relation ?? "near"}`), quoted(other, place.cwd), merge);
  };
  const view = h("div", { class: "stack" },
    quoted(memory),
    itsGuard(),
    distinct.length > 0 && h("div", { class: "sides" }, distinct.map(neighbour)),
    ifApproved(where, ...effects),
    actionBar([
      { ...decide("approve", "review.approve", seen), questions, primary: true },
      { label: t("edit"), open: () => swap(view, form, draft) },
      decide("reject", "review.reject"),
    ], place.reload),
  );
  return resumed(view, form, draft);
}

function enforcing({ memory, reason, preview }, decide, which, place) {
  const listed = place.guardFor(memory);
  const why = !listed ? "offered" : listed.enforced ? "changed" : "arrived";
  const draft = draftKey("enforce", which);
  const save = (values) => ({
    questions: [`${t("ask.enforce")} ${guardReach(memory)}`],
    run: (confirmed) => call("review.approve", { ...which, guard: values().guard }, confirmed).then(() => t("done.enforce")),
    explain: explainer(place),
  });
  const form = (close) => guardForm({ base: memory, scope: memory.scope, cwd: place.cwd, extras: [], draft, save, close, reload: place.reload });
  const view = h("div", { class: "stack" },
    h("div", { class: "sides" }, why === "changed" && side(t("inForceNow"), guardTerms(listed)), side(t(`guardFrom.${why}`), guardTerms(memory))),
    guardPreview(preview, memory.branch),
    ifApproved(t(`effect.${memory.guard.action}`), why === "changed" && t("effect.replacesGuard"), why === "offered" && guardReach(memory)),
    actionBar([
      { ...decide("enforce", "review.approve"), primary: true },
      { label: t("edit"), open: () => swap(view, form, draft) },
      decide(why === "changed" ? "keepGuard" : "declineGuard", "review.reject"),
    ], place.reload),
  );
  return [h("div", { class: "muted" }, daemonSaid(t(`guardWaits.${why}`), reason)), quoted(memory, place.cwd), resumed(view, form, draft)];
}

function lifting({ memory }, decide, _, place) {
  const listed = place.guardFor(memory);
  return [
    muted(t("waitsTo.lift")),
    h("p", { class: "text" }, listed?.rule ?? memory.text),
    listed && side(t("inForceNow"), guardTerms(listed)),
    ifApproved(t("effect.lift")),
    actionBar([{ ...decide("lift", "review.approve"), primary: true }, decide("keepGuard", "review.reject")], place.reload),
  ];
}

function request({ memory }, decide, _, place) {
  const archive = decide("archive", "review.approve", {}, memory.enforced && t("guardEnds"));
  return [
    quoted(memory),
    memory.enforced && ifApproved(t("effect.endsGuard", { title: memory.title })),
    actionBar([{ ...archive, primary: true }, decide("keep", "review.reject")], place.reload),
  ];
}

function offer({ memory, content }, decide, _, place) {
  const share = { ...decide("share", "review.approve"), primary: true };
  return [muted(t("shareOffer")), h("pre", {}, content), actionBar([share, decide("keepPrivate", "review.reject")], place.reload)];
}

function pair({ action, memory, others }, decide, _, place) {
  const one = (label, kept) => {
    const dropped = kept === memory ? others[0] : memory;
    // In a merge the guard passes to the one that is kept, unless that has its own.
    const endsGuard = dropped?.enforced && t(action === "merge" && !kept.guard ? "effect.movesGuard" : "effect.endsGuard", { title: dropped.title });
    const keep = dropped?.line
      ? muted(t("dropItThere", { where: fileAndLine(dropped, place.cwd) }))
      : actionBar([decide("keepThis", "review.approve", { keep: kept.id }, endsGuard)], place.reload);
    return side(label, quoted(kept, place.cwd), keep);
  };
  return [
    h("div", { class: "sides" }, others.map((other) => one(t("older"), other)), one(t("newer"), memory)),
    actionBar([decide("keepBoth", "review.reject")], place.reload),
  ];
}
