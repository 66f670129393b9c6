// The fields of a memory, for adding, editing and approving one.
import { choices, field, fill, h, select } from "./dom.js";
import { keepDraft, readDraft } from "./drafts.js";
import { t } from "./language.js";

export const KINDS = ["fact", "preference", "convention", "decision", "constraint", "lesson", "workflow"];
export const PRIORITIES = ["P0", "P1", "P2"];

/** The daemon's estimate: a token for four ASCII characters, and one for any other. */
export function countTokens(text) {
  const other = [...text.replace(/[\0-\x7f]+/g, "")].length;
  return other + Math.ceil(([...text].length - other) / 4);
}

export function lengthHint(text, budget) {
  const tokens = countTokens(text.trim());
  return tokens > budget && t("tooLongHint", { tokens, budget });
}

export const split = (text, separator) => text.split(separator).map((item) => item.trim()).filter(Boolean);

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const shown = (key, value) => (Array.isArray(value) ? value.join(key === "tags" ? ", " : "\n") : (value ?? ""));

/** What is typed is kept under `draft`, with the version of the memory that it was typed over. */
export function memoryFields(memory, budget, draft) {
  const kept = readDraft(draft);
  let base = kept?.base ?? memory;
  const hint = h("small", { class: "warning", "aria-live": "polite" });
  const controls = {
    text: h("textarea", { rows: 4, required: true }),
    title: h("input", { placeholder: t("titleHint") }),
    kind: select(choices("kind", KINDS)),
    priority: select(choices("priority", PRIORITIES)),
    tags: h("input"),
    cues: h("textarea", { rows: 2 }),
  };
  const { text, title, kind, priority, tags, cues } = controls;
  const keys = Object.keys(controls);
  const values = () => ({
    text: text.value,
    title: title.value.trim() || null,
    kind: kind.value,
    priority: priority.value,
    tags: split(tags.value, /[,，、]/),
    cues: split(cues.value, "\n"),
  });
  // Only these are sent, so that a title made from the text is not frozen into the file.
  const changes = () => Object.fromEntries(Object.entries(values()).filter(([key, now]) => !same(now, before[key])));

  /** Shows `base` with `typed` over it, and gives the values of `base` as the controls read them. */
  function show(typed) {
    for (const key of keys) controls[key].value = shown(key, base[key]);
    const untouched = values();
    for (const [key, value] of Object.entries(typed)) controls[key].value = shown(key, value);
    return untouched;
  }
  function note() {
    fill(hint, lengthHint(text.value, budget));
    keepDraft(draft, Object.keys(changes()).length > 0 && { base, typed: changes() });
  }
  let before = show(kept?.typed ?? {});
  note();
  return {
    view: h("div", { class: "stack", oninput: note },
      field(t("text"), text),
      hint,
      field(t("title"), title),
      h("div", { class: "fields" }, field(t("kind"), kind), field(t("priority"), priority), field(t("tags"), tags)),
      field(t("cues"), cues, t("cuesHint")),
    ),
    valid: () => text.reportValidity(),
    values,
    changes,
    revision: () => base.revision,
    /** Puts what was typed over a newer version, whose new tags and cues stay. Gives what differs in that version. */
    rebase(newer) {
      const typed = changes();
      for (const key of ["tags", "cues"].filter((list) => list in typed)) {
        typed[key] = [...new Set([...typed[key], ...newer[key].filter((item) => !base[key].includes(item))])];
      }
      const differing = [...keys, "paths", "commands"].filter((key) => !same(base[key], newer[key]));
      base = newer;
      before = show(typed);
      note();
      return differing.map((key) => [t(`key.${key}`), shown(key, newer[key]) || "–"]);
    },
  };
}
