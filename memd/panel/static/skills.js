// Skill suggestions, drafts and installed skills, on the Review screen.
import { actionBar, conflictNotice, decided } from "./actions.js";
import { call, CONFLICT } from "./daemon.js";
import { badge, bullets, checkbox, choices, daemonSaid, empty, facts, field, h, notice, scopeBadge, select } from "./dom.js";
import { draftKey, dropDraft, keepDraft, readDraft } from "./drafts.js";
import { t } from "./language.js";

export function skillCards({ suggestions, drafts, installed, hosts }, cwd, reload) {
  const cards = [
    ...drafts.map((one) => draftCard(one, hosts, cwd, reload)),
    ...suggestions.map((one) => suggestionCard(one, cwd, reload)),
    ...installed.map((one) => installedCard(one, drafts, cwd, reload)),
  ];
  return cards.length ? cards : empty(t("noSkills"));
}

function card(key, title, badges, ...content) {
  const heading = h("div", { class: "heading" }, h("h3", {}, title), h("span", { class: "badges" }, badges));
  return h("article", { class: "card stack", "data-key": key }, heading, content);
}

const decline = (which, revision) => ({
  label: t("decline"),
  questions: [t("ask.decline")],
  run: (confirmed) => decided(call("skills.decline", { ...which, revision: revision() }, confirmed), () => {
    dropDraft(draftKey("skill", which));
    return t("done.decline");
  }),
});

/** `which` names a suggestion, an installed skill or a memory. */
export const drafting = (label, which, done = "done.draft") => ({
  label: t(label),
  questions: [t("ask.draft")],
  run: (confirmed) => decided(call("skills.draft", which, confirmed), () => t(done)),
});

function suggestionCard({ id, scope, title, when, members }, cwd, reload) {
  const draft = { ...drafting("draft", { id, scope, cwd }), primary: true };
  return card(`${scope}/${id}`, title, [scopeBadge(scope), badge(t("suggested"))],
    facts([
      [t("holds"), bullets(members.map((member) => member.summary))],
      [t("when"), bullets(when)],
      [t("gain"), t("gainText", { n: members.length })],
    ]),
    actionBar([draft, decline({ id, scope, cwd }, () => "")], reload),
  );
}

function draftCard(draft, titles, cwd, reload) {
  const which = { id: draft.id, scope: draft.scope, cwd };
  const [key, choiceKey] = [draftKey("skill", which), draftKey("install", which)];
  const [kept, choice] = [readDraft(key), JSON.parse(sessionStorage.getItem(choiceKey))];
  let saved = kept?.saved ?? draft;
  const text = h("textarea", { class: "source", rows: Math.min(30, draft.text.split("\n").length + 2), spellcheck: "false", oninput: note }, kept?.text ?? draft.text);
  const box = ([value, name]) => checkbox(name, { value, checked: choice?.hosts.includes(value) ?? true });
  const hosts = h("fieldset", {}, h("legend", {}, t("hosts")), Object.entries(titles).map(box));
  const target = select(choices("target", cwd ? ["project", "user"] : ["user"]), choice?.target ?? (draft.scope === "project" ? "project" : "user"));
  const chosen = () => [...hosts.querySelectorAll(":checked")].map(({ value }) => value);
  const keepChoices = () => sessionStorage.setItem(choiceKey, JSON.stringify({ hosts: chosen(), target: target.value }));
  function note() {
    keepDraft(key, text.classList.toggle("unsaved", text.value !== saved.text) && { saved, text: text.value });
  }
  note();

  /** True if a secret was masked, so that the draft is not what the person has read. */
  async function revise(confirmed) {
    const typed = text.value;
    if (typed !== saved.text) saved = await call("skills.revise", { ...which, text: typed, revision: saved.revision }, confirmed);
    text.value = saved.text;
    note();
    return saved.text.split("[redacted:").length > typed.split("[redacted:").length;
  }
  async function explain(error) {
    const listed = error.code === CONFLICT && (await call("skills.list", { cwd }).catch(() => null));
    const newer = listed && listed.drafts.find(({ id, scope, revision }) => id === draft.id && scope === draft.scope && revision !== saved.revision);
    if (!newer) return null;
    saved = newer;
    note();
    return conflictNotice(t("changedMeanwhile"), h("pre", {}, newer.text));
  }
  const install = {
    label: t("install"),
    primary: true,
    questions: [t("ask.install")],
    explain,
    valid() {
      const box = hosts.querySelector("input");
      box.setCustomValidity(chosen().length ? "" : t("chooseHost"));
      return box.reportValidity();
    },
    async run(confirmed) {
      if (await revise(confirmed)) return t("maskedFirst");
      const place = draft.replaces.length ? {} : { hosts: chosen(), target: target.value };
      await call("skills.accept", { ...which, revision: saved.revision, ...place }, confirmed);
      return t("done.install");
    },
  };
  const save = { label: t("saveDraft"), questions: [t("ask.save")], explain, run: (confirmed) => revise(confirmed).then((masked) => t(masked ? "done.masked" : "done.save")) };
  return card(`${draft.scope}/${draft.id}`, draft.id, [scopeBadge(draft.scope), badge(t("drafted"), "warn")],
    h("div", { class: "muted" }, daemonSaid(t(`author.${draft.author}`), draft.why)),
    draft.problems.length > 0 && notice("bad", daemonSaid(t("invalidSkill"), bullets(draft.problems))),
    field("SKILL.md", text, t("draftHint")),
    draft.replaces.length
      ? facts([[t("replaces"), bullets(draft.replaces.map((path) => h("code", {}, path)))]])
      : h("div", { class: "fields", onchange: keepChoices }, hosts, field(t("target"), target)),
    actionBar([install, save, decline(which, () => saved.revision)], reload),
  );
}

function installedCard({ name, scope, paths, members, outdated }, drafts, cwd, reload) {
  const isDrafted = drafts.some((one) => one.id === name && one.scope === scope);
  return card(`installed/${scope}/${name}`, name, [scopeBadge(scope), outdated.length ? badge(t("outdated"), "warn") : badge(t("installed"), "good")],
    outdated.length > 0 && notice("warn", t("outdatedBecause", { ids: outdated.join(", ") })),
    facts([[t("madeFrom"), members.join(", ")], [t("file"), bullets(paths.map((path) => h("code", {}, path)))]]),
    outdated.length > 0 && !isDrafted && actionBar([drafting("revise", { id: name, scope, cwd })], reload),
  );
}
