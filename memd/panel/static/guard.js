// The guard of one memory: what it says, and adding, editing, accepting or lifting it.
import { actionBar, conflictNotice, decided, resumed, swap } from "./actions.js";
import { call, CONFLICT, NOT_FOUND } from "./daemon.js";
import { h, muted, notice } from "./dom.js";
import { draftKey } from "./drafts.js";
import { guardForm } from "./guard-form.js";
import { guardBadge, guardPreview, guardTerms, stops } from "./guard-view.js";
import { t } from "./language.js";

export const guardDraft = (which) => draftKey("guard", which);
export const isLive = ({ state }) => ["active", "dormant"].includes(state);

/** Where a memory's guard goes when it is saved: a rule file has no place for one. */
export const guardReach = ({ shared, line }) => t(shared && !line ? "guardReach.shared" : "guardReach.own");

const questionAbout = async ({ id, scope, cwd }) =>
  (await call("review.list", { scope, cwd })).items.find(({ memory, action }) => memory.id === id && ["guard", "lift"].includes(action));

/** `memory` is null if its file is gone, which does not end a guard. */
export async function guardOf(memory, which, reload) {
  const { id, scope, cwd } = which;
  const listed = memory?.guard !== null && (await call("guards.list", { scope, cwd })).guards.find((one) => one.id === id);
  if (memory && !isLive(memory) && !listed?.enforced) return null;
  // Only the list knows on which branch the accepted copy holds.
  const base = { ...memory, branch: listed?.enforced ? listed.branch : memory?.branch, guard: memory?.guard ?? listed?.guard };
  if (!memory && !listed) return null;
  const differs = listed?.enforced && (await questionAbout(which));
  const preview = listed && !listed.enforced && (await call("guards.preview", { guard: base.guard, scope, cwd }));
  const change = (name, method) => ({
    label: t(name),
    questions: [t(`ask.${name}`)],
    run: (confirmed) => decided(call(method, { ...which, revision: memory?.revision }, confirmed), () => t(`done.${name}`)),
  });
  const draft = guardDraft(which);
  const form = (close) => guardForm({ base, scope, cwd, extras: base.line ? [] : ["branch"], draft, save: saveTo(base, which), close, reload });
  const open = () => swap(view, form, draft);
  const view = !listed ? actionBar([{ label: t("addGuard"), open }]) : h("div", { class: "side" },
    h("div", { class: "heading" }, h("h4", {}, t("guard")), guardBadge(listed)),
    guardTerms(base),
    listed.enforced || listed.stopped ? muted(stops(listed)) : null,
    preview && guardPreview(preview, base.branch),
    differs && notice("warn", t("fileDiffers"), " ", h("a", { href: "#review" }, t("decideInReview"))),
    actionBar([
      !listed.enforced && { ...change("enforce", "guards.accept"), primary: true },
      // Saving would overwrite a change to the file that is not shown here.
      memory && !differs && { label: t("editGuard"), open },
      listed.enforced && change("lift", "guards.lift"),
    ], reload),
  );
  return memory ? resumed(view, form, draft) : view;
}

const saveTo = (base, which) => (values, rebase) => ({
  questions: [`${t("ask.enforce")} ${guardReach(base)}`],
  run(confirmed) {
    const { guard, branch, revision } = values();
    return call("edit", { ...which, guard, revision, ...(!base.line && { branch: branch || null }) }, confirmed).then(() => t("done.enforce"));
  },
  async explain({ code }) {
    if (code === NOT_FOUND) return conflictNotice(t("fileGone"));
    const newer = code === CONFLICT && (await call("get", which).catch(() => null));
    if (!newer) return null;
    rebase(newer.revision);
    // What saving would overwrite is the file's guard, which may not be the one in force.
    const inFile = (await questionAbout(which).catch(() => null))?.memory ?? newer;
    return conflictNotice(t("changedMeanwhile"), [h("p", { class: "text" }, newer.text), inFile.guard && guardTerms(inFile)]);
  },
});
