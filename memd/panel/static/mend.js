// Mending a miss: a prompt becomes a cue of a memory, and a command or a path its trigger.
import { actionBar, closeThen, loader, swap } from "./actions.js";
import { call } from "./daemon.js";
import { button, empty, field, h, scopeBadge } from "./dom.js";
import { t } from "./language.js";
import { matching } from "./search.js";

const MOST_CHOICES = 5;

const mendAction = (label, { id, scope }, key, text, cwd) => ({
  label,
  questions: [() => t(`ask.mend.${key}`, { text: text() })],
  run: (confirmed) => call("mend", { id, scope, cwd, [key]: [text()] }, confirmed).then(() => t("done.mend")),
});

/** For a memory that came near. */
export const mendButton = (memory, { key, text }, cwd, after) => actionBar([mendAction(t(`mend.${key}`), memory, key, () => text, cwd)], after);

/** For any memory, with words that can be changed first. */
export function mendPicker({ key, text }, cwd, after) {
  const opener = button(t("mendOther"), () => swap(opener, form), { class: "link" });
  function form(close) {
    const words = h("input", { value: text, required: true });
    const query = h("input", { type: "search", placeholder: t("searchHint"), oninput: () => load() });
    const found = h("div");
    const choice = (memory) => h("div", { class: "note" },
      h("span", { class: "words" }, h("span", { class: "title" }, memory.title)),
      scopeBadge(memory.scope),
      actionBar([{ ...mendAction(t("choose"), memory, key, () => words.value, cwd), valid: () => words.reportValidity() }], closeThen(close, after)),
    );
    const load = loader(found, async () => {
      const { memories } = await matching({ cwd, query: query.value.trim() }, 0, MOST_CHOICES);
      return memories.length ? memories.map(choice) : empty(t("noMatch"));
    });
    load();
    return [field(t(`mendWords.${key}`), words), field(t("whichMemory"), query), found, actionBar([{ label: t("cancel"), open: close }])];
  }
  return h("div", { class: "picker" }, opener);
}
