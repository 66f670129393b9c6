// Linked rule files, which memd reads where they stand and never changes.
import { actionBar, decided } from "./actions.js";
import { call } from "./daemon.js";
import { badge, daemonSaid, h, notice } from "./dom.js";
import { t } from "./language.js";

/** From the project's top, if it lies there. */
export const fileAndLine = ({ path, line }, cwd) => (cwd && path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path) + (line ? `:${line}` : "");

export const linkedNotice = (memory, cwd) => notice("", t("changeItThere", { where: fileAndLine(memory, cwd) }));

export function linkedFiles({ files, unread }, { scope, cwd }, reload) {
  const unlink = ({ path }) => actionBar([{
    label: t("unlink"),
    questions: [t("ask.unlink")],
    run: (confirmed) => decided(call("unlink", { path, scope, cwd }, confirmed), ({ rules }) => t("done.unlink", { n: rules })),
  }], reload);
  const row = (file, about, action) => h("div", { class: "note" }, h("div", { class: "words" }, h("code", {}, fileAndLine(file, cwd)), about), action);
  const read = (file) => row(file, h("small", {}, t("ruleCount", { n: file.rules }), " · ", t(`applies.${file.applies}`, { globs: file.globs.join(", ") })), unlink(file));
  const failed = (file) => row(file, h("div", { class: "warning" }, daemonSaid(t(file.line ? "includeUnread" : "fileUnread"), file.message)), !file.line && unlink(file));
  return files.length + unread.length > 0 && h("details", { class: "card rows sources", "data-key": "sources" },
    h("summary", {}, h("span", { class: "words" }, t("linkedFiles", { n: files.length })), unread.length > 0 && badge(t("unreadCount", { n: unread.length }), "warn")),
    h("div", { class: "body stack" }, unread.map(failed), files.map(read)),
  );
}
