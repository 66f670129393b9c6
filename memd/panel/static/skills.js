// Skill suggestions, drafts and installed skills, on the Review screen.
import { actionBar, conflictNotice } from "./actions.js";
import { call, CONFLICT } from "./daemon.js";
import { badge, bullets, checkbox, choices, empty, facts, field, h, muted, notice, scopeBadge, select } from "./dom.js";
import { language, t } from "./language.js";

export async function skillCards(cwd, reload) {
  const { suggestions, drafts, installed, hosts } = await call("skills.list", { cwd });
  const cards = [
    ...drafts.map((one) => draftCard(one, hosts, cwd, reload)),
    ...suggestions.map((one) => suggestionCard(one, cwd, reload)),
    ...installed.map(installedCard),
  ];
  return cards.length ? cards : empty(t("noSkills"));
}

function card(key, title, badges, ...content) {
  const heading = h("div", { class: "heading" }, h("h3", {}, title), h("span", { class: "badges" }, badges));
  return h("article", { class: "card stack", "data-key": key }, heading, content);
}

const decline = (which) => ({
  label: t("decline"),
  questions: [t("ask.decline")],
  run: (confirmed) => call("skills.decline", which, confirmed).then(() => t("done.decline")),
});

function suggestionCard({ id, scope, title, when, members }, cwd, reload) {
  const draft = {
    label: t("draft"),
    primary: true,
    questions: [t("ask.draft")],
    run: (confirmed) => call("skills.draft", { id, cwd }, confirmed).then(() => t("done.draft")),
  };
  return card(id, title, [scopeBadge(scope), badge(t("suggested"))],
    facts([
      [t("holds"), bullets(members.map((member) => member.summary))],
      [t("when"), bullets(when)],
      [t("gain"), t("gainText", { n: members.length })],
    ]),
    actionBar([draft, decline({ id, cwd })], reload),
  );
}

function draftCard(draft, titles, cwd, reload) {
  const which = { id: draft.id, cwd };
  let saved = draft;
  const markUnsaved = () => text.classList.toggle("unsaved", text.value !== saved.text);
  const text = h("textarea", { class: "source", rows: Math.min(30, draft.text.split("\n").length + 2), spellcheck: "false", oninput: markUnsaved }, draft.text);
  const hosts = h("fieldset", {}, h("legend", {}, t("hosts")), Object.entries(titles).map(([value, name]) => checkbox(name, { value, checked: true })));
  const target = select(choices("target", cwd ? ["project", "user"] : ["user"]), draft.scope === "project" ? "project" : "user");
  const chosen = () => [...hosts.querySelectorAll(":checked")].map((box) => box.value);

  async function revise(confirmed) {
    if (text.value !== saved.text) saved = await call("skills.revise", { ...which, text: text.value, revision: saved.revision }, confirmed);
    text.classList.remove("unsaved");
  }
  async function explain(error) {
    const listed = error.code === CONFLICT && (await call("skills.list", { cwd }).catch(() => null));
    const newer = listed && listed.drafts.find(({ id, revision }) => id === draft.id && revision !== saved.revision);
    if (!newer) return null;
    saved = newer;
    return conflictNotice(t("changedMeanwhile"), newer.text);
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
      await revise(confirmed);
      await call("skills.accept", { ...which, revision: saved.revision, hosts: chosen(), target: target.value }, confirmed);
      return t("done.install");
    },
  };
  const save = { label: t("saveDraft"), questions: [t("ask.save")], explain, run: (confirmed) => revise(confirmed).then(() => t("done.save")) };
  return card(draft.id, draft.id, [scopeBadge(draft.scope), badge(t("drafted"), "warn")],
    // The daemon's own reason is the more exact, but it is in English.
    muted(language() !== "en" && `${t(`author.${draft.author}`)} `, draft.why),
    draft.problems.length > 0 && notice("bad", bullets(draft.problems)),
    field("SKILL.md", text, t("draftHint")),
    h("div", { class: "fields" }, hosts, field(t("target"), target)),
    actionBar([install, save, decline(which)], reload),
  );
}

function installedCard({ name, scope, paths, members, outdated }) {
  return card(name, name, [scopeBadge(scope), outdated.length ? badge(t("outdated"), "warn") : badge(t("installed"), "good")],
    outdated.length > 0 && notice("warn", t("outdatedBecause", { ids: outdated.join(", ") })),
    facts([[t("madeFrom"), members.join(", ")], [t("file"), bullets(paths.map((path) => h("code", {}, path)))]]),
  );
}
