// The Guards screen: those that there are, making one, and trying a call.
import { follower, loader, resumed, swap } from "./actions.js";
import { call, NOT_FOUND } from "./daemon.js";
import { button, choices, empty, field, fill, h, muted, scopeBadge, section, select, submitOnEnter } from "./dom.js";
import { draftKey, readDraft } from "./drafts.js";
import { guardForm, PLACES } from "./guard-form.js";
import { guardBadge, guardDecision, stops } from "./guard-view.js";
import { guardDraft, guardOf } from "./guard.js";
import { t } from "./language.js";
import { linkedNotice } from "./sources.js";

export default async function guards({ cwd }) {
  const list = h("div");
  const trial = tryCall(cwd);
  const load = follower(list, () => call("guards.list", { cwd }), ({ guards: all }) => {
    trial.again();
    return all.length ? h("div", { class: "card rows" }, all.map((one) => guardRow(one, cwd, load))) : empty(t("noGuards"));
  });
  const draft = draftKey("addGuard", { scope: "project", cwd });
  const form = (close) => guardForm({ base: {}, cwd, extras: ["text", "branch", "place"], draft, save: saveNew(cwd), close, reload: load });
  const add = button(t("makeGuard"), () => swap(add, form, draft));
  await load();
  return [
    h("section", {}, h("div", { class: "heading" }, h("h2", {}, t("yourGuards")), resumed(add, form, draft)), list, muted(t("seatBelt"))),
    section(t("tryCall"), trial.view),
  ];
}

const saveNew = (cwd) => (values) => ({
  questions: [`${t("ask.enforce")} ${t(`effect.${values().place}`)}`],
  async run(confirmed) {
    const { guard, text, branch, place } = values();
    const { masked } = await call("write", { text, guard, branch, ...PLACES[place], cwd, source: "user", kind: "constraint" }, confirmed);
    return t(masked.length ? "done.masked" : "done.enforce");
  },
});

function guardRow(listed, cwd, reload) {
  const { id, scope, rule, guard, branch, enforced, stopped } = listed;
  const which = { id, scope, cwd };
  const body = h("div", { class: "body stack" });
  const load = loader(body, async () => {
    const memory = await call("get", which).catch((error) => (error.code === NOT_FOUND ? null : Promise.reject(error)));
    return [memory?.line && linkedNotice(memory, cwd), await guardOf(memory, which, reload)];
  });
  const row = h("details", { class: "guard", "data-key": `${scope}/${id}`, ontoggle: () => row.open && !body.querySelector(".form") && load() },
    h("summary", {},
      h("span", { class: "words" },
        h("span", { class: "title" }, rule),
        h("span", { class: "muted" }, h("code", {}, [...guard.commands, ...guard.paths].join(" · ")), branch && ` · ${t("onBranch", { branch })}`),
        (enforced || stopped > 0) && h("small", {}, stops(listed)),
      ),
      h("span", { class: "badges" }, guardBadge(listed), scopeBadge(scope)),
    ),
    body,
  );
  row.open = Boolean(readDraft(guardDraft(which)));
  return row;
}

function tryCall(cwd) {
  const last = JSON.parse(sessionStorage.getItem("triedCall")) ?? { as: "command", text: "" };
  const result = h("div", { "aria-live": "polite" });
  const as = select(choices("call", ["command", "path"]), last.as);
  // A text area, as an input would join the lines of a pasted script.
  const text = h("textarea", { rows: 1, required: true, spellcheck: "false", onkeydown: submitOnEnter }, last.text);
  const run = loader(result, async () => guardDecision(await call("guards.test", { [as.value]: text.value, cwd })));
  const onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  const oninput = () => {
    fill(result);
    sessionStorage.setItem("triedCall", JSON.stringify({ as: as.value, text: text.value }));
  };
  const form = h("form", { class: "trial", onsubmit, oninput }, field(t("triedAs"), as), field(t("commandOrPath"), text), h("button", { class: "solid" }, t("try")));
  return { view: [form, result], again: () => result.hasChildNodes() && run() };
}
