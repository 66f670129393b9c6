// The Memories screen: a paged list for each root, under one search and one set of filters.
import { actionBar, closeThen, follower, resumed, swap } from "./actions.js";
import { call } from "./daemon.js";
import { button, checkbox, choices, empty, field, h, notice, select } from "./dom.js";
import { draftKey } from "./drafts.js";
import { t } from "./language.js";
import { KINDS, memoryFields, PRIORITIES } from "./memory-form.js";
import { memoryRow } from "./memory.js";
import { matching, MOST_MATCHES } from "./search.js";
import { linkedFiles } from "./sources.js";

const PAGE = 20;
const TYPING_MILLISECONDS = 200;
const STATES = ["active", "dormant", "superseded", "archived", "all"];
const BLANK = { text: "", title: "", kind: "fact", priority: "P1", tags: [], cues: [] };

export default async function memories({ project, cwd }) {
  const budget = (await call("settings.get")).values["recall.memory_budget"];
  const filter = { query: "", kind: "", priority: "", state: "" };
  const roots = (project ? ["project", "global"] : ["global"]).map((scope) => rootList({ scope, project, cwd, budget, filter }));
  const restart = () => Promise.all(roots.map((root) => root.turnTo(0)));
  let typing;
  const change = (name) => ({ target }) => {
    filter[name] = target.value.trim();
    clearTimeout(typing);
    typing = setTimeout(restart, name === "query" ? TYPING_MILLISECONDS : 0);
  };
  const narrow = (name, values, any) => field(t(name), select([["", t(any)], ...choices(name, values)], "", { onchange: change(name) }));
  const broken = h("div");
  const unreadable = async () => (await call("stats", { cwd })).faults.filter(({ kind }) => kind === "unreadable").length;
  const warn = (n) => n > 0 && notice("bad", t("unreadableFiles", { n }), " ", h("a", { href: "#activity" }, t("seeWhy")));
  await Promise.all([restart(), ...roots.map((root) => root.reloadFiles()), follower(broken, unreadable, warn)()]);
  return [
    broken,
    h("div", { class: "filters", role: "search" },
      field(t("search"), h("input", { type: "search", placeholder: t("searchHint"), oninput: change("query") })),
      narrow("kind", KINDS, "any"), narrow("priority", PRIORITIES, "any"), narrow("state", STATES, "inUse"),
    ),
    roots.map((root) => root.view),
  ];
}

const fetchPage = ({ scope, cwd, filter }, offset) => matching({ scope, cwd, ...filter }, offset, PAGE);

function rootList(root) {
  const { scope, project, cwd, budget, filter } = root;
  const list = h("div");
  let offset = 0;
  const fetch = async () => {
    let page = await fetchPage(root, offset);
    if (offset > 0 && offset >= page.total) {
      offset = lastOffset(page.total);
      page = await fetchPage(root, offset);
    }
    return page;
  };
  const reload = follower(list, fetch, (page) => {
    if (!page.total) return empty(t(Object.values(filter).some(Boolean) ? "noMatch" : `none.${scope}`));
    return [h("div", { class: "card rows" }, page.memories.map((memory) => memoryRow(memory, place))), pager(page, offset, (next) => turnTo(next).then(() => heading.scrollIntoView({ block: "nearest" })))];
  });
  const place = { cwd, budget, reload, expanded: new Set() };
  const turnTo = (next) => {
    offset = next;
    return reload();
  };
  const files = h("div", { class: "files" });
  const reloadFiles = follower(files, () => call("sources", { scope, cwd }), (linked) => linkedFiles(linked, root, () => Promise.all([reloadFiles(), reload()])));
  const draft = draftKey("add", root);
  const form = (close) => addForm(root, draft, close, () => turnTo(0));
  const add = button(t("add"), () => swap(add, form, draft));
  const title = scope === "project" ? t("projectNamed", { name: project.name }) : t("scope.global");
  const heading = h("div", { class: "heading" }, h("div", {}, h("h2", {}, title), h("p", { class: "muted" }, t(`reach.${scope}`))), resumed(add, form, draft));
  return { view: h("section", { class: `root ${scope}`, "aria-label": title }, heading, files, list), turnTo, reloadFiles };
}

const lastOffset = (total) => Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE;

function pager({ memories: shown, total, capped }, offset, turnTo) {
  const step = (name, to) => button(t(name), () => turnTo(to), { "data-key": name, disabled: to === offset });
  const last = lastOffset(total);
  return total > PAGE || capped ? h("div", { class: "pager" },
    h("span", { class: "muted" }, t("range", { from: offset + 1, to: offset + shown.length, total }), capped && t("bestOnly", { n: MOST_MATCHES })),
    step("first", 0), step("previous", Math.max(0, offset - PAGE)), step("next", Math.min(last, offset + PAGE)), step("last", last),
  ) : null;
}

function addForm({ scope, cwd, budget }, draft, close, reload) {
  const fields = memoryFields(BLANK, budget, draft);
  const shared = scope === "project" && checkbox(t("addShared"), {
    checked: sessionStorage.getItem("addPrivately") !== "true",
    onchange: ({ target }) => sessionStorage.setItem("addPrivately", !target.checked),
  });
  const save = {
    label: t("save"),
    primary: true,
    valid: fields.valid,
    questions: [t(`ask.add.${scope}`)],
    async run(confirmed) {
      const { outcome, masked, offered } = await call("write", { ...fields.values(), scope, cwd, source: "user", shared: Boolean(shared?.firstChild?.checked) }, confirmed);
      return [t(masked.length ? "done.masked" : `outcome.${outcome}`), offered && t("guardOffered")].filter(Boolean).join(" ");
    },
  };
  return [fields.view, shared, actionBar([save, { label: t("cancel"), open: close }], closeThen(close, reload))];
}
