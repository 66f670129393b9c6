// The fields of a memory, for adding, editing and approving one.
import { choices, field, fill, h, select } from "./dom.js";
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

const split = (text, separator) => text.split(separator).map((item) => item.trim()).filter(Boolean);

export function memoryFields(memory, budget) {
  const hint = h("small", { class: "warning", "aria-live": "polite" });
  const measure = () => fill(hint, lengthHint(text.value, budget));
  const text = h("textarea", { rows: 4, required: true, oninput: measure }, memory.text);
  const title = h("input", { value: memory.title, placeholder: t("titleHint") });
  const kind = select(choices("kind", KINDS), memory.kind);
  const priority = select(choices("priority", PRIORITIES), memory.priority);
  const tags = h("input", { value: memory.tags.join(", ") });
  const cues = h("textarea", { rows: 2 }, memory.cues.join("\n"));
  const values = () => ({
    text: text.value,
    title: title.value.trim() || null,
    kind: kind.value,
    priority: priority.value,
    tags: split(tags.value, /[,，、]/),
    cues: split(cues.value, "\n"),
  });
  const before = values();
  measure();
  return {
    view: [
      field(t("text"), text),
      hint,
      field(t("title"), title),
      h("div", { class: "fields" }, field(t("kind"), kind), field(t("priority"), priority), field(t("tags"), tags)),
      field(t("cues"), cues, t("cuesHint")),
    ],
    valid: () => text.reportValidity(),
    values,
    // Only these are sent, so that a title made from the text is not frozen into the file.
    changes: () => Object.fromEntries(Object.entries(values()).filter(([key, now]) => JSON.stringify(now) !== JSON.stringify(before[key]))),
  };
}
