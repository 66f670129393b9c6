// The form for a guard. It can be saved only beside the preview of what it now says.
import { actionBar, closeThen, loader } from "./actions.js";
import { call } from "./daemon.js";
import { choices, field, fill, h, select } from "./dom.js";
import { keepDraft, readDraft } from "./drafts.js";
import { guardPreview } from "./guard-view.js";
import { t } from "./language.js";
import { split } from "./memory-form.js";

const LISTS = ["commands", "paths", "unless"];
const EXAMPLES = { commands: "git push main", paths: "docs/sdk/", unless: "git push --dry-run" };
const BLANK = { action: "deny", commands: [], paths: [], unless: [] };

export const PLACES = { shared: { scope: "project", shared: true }, project: { scope: "project", shared: false }, global: { scope: "global" } };

/**
 * `base` is what is typed over, with its `revision`. `extras` names the further fields: "text", "place" and "branch".
 * `save` makes the action. It gets a function for the values, `guard` and `revision` among them, and one to set a newer revision.
 */
export function guardForm({ base, scope, cwd, extras, draft, save, close, reload }) {
  const kept = readDraft(draft);
  let revision = kept?.revision ?? base.revision;
  const guard = base.guard ?? BLANK;
  const further = {
    text: h("textarea", { rows: 2, required: true }),
    place: select(choices("place", cwd ? Object.keys(PLACES) : ["global"])),
    branch: h("input", { value: base.branch }),
  };
  const controls = {
    action: select(choices("guardDoes", ["deny", "ask"]), guard.action),
    ...Object.fromEntries(LISTS.map((key) => [key, h("textarea", { rows: 2, spellcheck: "false", placeholder: t("forExample", { text: EXAMPLES[key] }) }, guard[key].join("\n"))])),
    ...Object.fromEntries(extras.map((key) => [key, further[key]])),
  };
  const typed = () => Object.fromEntries(Object.entries(controls).map(([key, control]) => [key, control.value]));
  const untouched = JSON.stringify(typed());
  for (const [key, control] of Object.entries(controls)) control.value = kept?.typed[key] ?? control.value;
  const note = () => keepDraft(draft, JSON.stringify(typed()) !== untouched && { revision, typed: typed() });
  const rebase = (newer) => {
    revision = newer;
    note();
  };

  const cancel = { label: t("cancel"), open: close };
  const foot = h("div", { class: "stack" });
  function offerPreview() {
    const result = h("div", { class: "stack" });
    const bar = actionBar([{ label: t("preview"), primary: true, open: () => isComplete() && load() }, cancel]);
    const load = loader(result, async () => {
      const { action, place, branch, ...rest } = typed();
      const lists = Object.fromEntries(LISTS.map((key) => [key, split(rest[key], "\n")]));
      const values = { guard: { action, ...lists }, text: rest.text, place, branch: branch?.trim() };
      const preview = await call("guards.preview", { guard: values.guard, scope: PLACES[place]?.scope ?? scope, cwd });
      const saving = actionBar([{ label: t("save"), primary: true, ...save(() => ({ ...values, revision }), rebase) }, cancel], closeThen(close, reload));
      const hadFocus = bar.contains(document.activeElement);
      bar.replaceWith(saving);
      if (hadFocus) saving.querySelector("button").focus();
      return guardPreview(preview, values.branch ?? base.branch);
    });
    fill(foot, result, bar);
  }
  function isComplete() {
    controls.commands.setCustomValidity((controls.commands.value + controls.paths.value).trim() ? "" : t("nameSomething"));
    return Object.values(controls).every((control) => control.reportValidity());
  }
  const oninput = () => {
    controls.commands.setCustomValidity("");
    note();
    offerPreview();
  };
  offerPreview();
  const one = (key, hint) => key in controls && field(t(`guard.${key}`), controls[key], hint);
  return [
    h("div", { class: "stack", oninput },
      one("text", t("guardHint.text")),
      h("div", { class: "fields" }, LISTS.map((key) => one(key, t(`guardHint.${key}`)))),
      h("div", { class: "fields" }, one("action"), one("branch", t("guardHint.branch")), one("place")),
    ),
    foot,
  ];
}
