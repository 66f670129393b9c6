// The Settings screen. A field shows only while it matters, and nothing is saved until it is confirmed.
import { actionBar, follower } from "./actions.js";
import { call } from "./daemon.js";
import { checkbox, choices, daemonSaid, field, h, muted, refill, section, select } from "./dom.js";
import { dropDraft, keepDraft, readDraft } from "./drafts.js";
import { t } from "./language.js";

const MODES = ["review", "balanced", "auto"];
const DRAFT = "settings";

export default async function settings() {
  const place = h("div");
  const fetch = async () => {
    const [{ values, fixed }, { faults }] = await Promise.all([call("settings.get"), call("stats")]);
    return { values, fixed, fault: faults.find(({ kind }) => ["model", "model_setup", "asking"].includes(kind)) };
  };
  const reload = follower(place, fetch, ({ values, fixed, fault }) => [banner(values, fixed, fault, reload), form(values, fixed, reload)]);
  await reload();
  return place;
}

const store = (values, confirmed) => call("settings.set", { values }, confirmed).then(() => t("done.save"));

function banner(values, fixed, fault, reload) {
  const off = values["learn.mode"] === "off";
  const hasModel = { host: true, endpoint: values["model.url"] && values["model.model"] }[values["model.provider"]];
  const state = off ? "off" : !values["capture.enabled"] ? "uncaptured" : !hasModel ? "rules" : fault ? "broken" : "on";
  if (!off) localStorage.setItem("mode", values["learn.mode"]);
  // Where the last mode is not known, the one that saves nothing unasked.
  const mode = select(choices("mode", MODES), localStorage.getItem("mode") ?? "review");
  const flip = {
    label: t(off ? "turnOn" : "turnOff"),
    primary: off,
    questions: [() => (off ? `${t("ask.turnOn")} ${t(`modeMeans.${mode.value}`)}` : t("ask.turnOff"))],
    run: (confirmed) => store({ "learn.mode": off ? mode.value : "off" }, confirmed),
  };
  return h("div", { class: `notice banner ${{ off: "", on: "good", broken: "bad" }[state] ?? "warn"}`, "data-key": "banner" },
    h("div", {}, h("h2", {}, t(`learning.${state}`)), state === "broken" ? daemonSaid(t("fault.model"), `${fault.message} ${fault.cure}`) : h("p", {}, t(`learningMeans.${state}`))),
    fixed.includes("learn.mode") ? muted(t("fixed")) : [off && field(t("learn.mode"), mode), actionBar([flip], reload)],
  );
}

function form(saved, fixed, reload) {
  const values = { ...saved, ...readDraft(DRAFT) };
  if (saved["learn.mode"] === "off") values["learn.mode"] = "off";
  const place = h("div", { "data-key": "settings" });
  const [footer, models] = [h("div"), h("div", { class: "stack" })];
  const isSameService = () => ["model.provider", "model.url"].every((key) => values[key] === saved[key]);
  const anew = () => {
    dropDraft(DRAFT);
    return reload();
  };
  const changes = () => Object.fromEntries(Object.entries(values).filter(([key, value]) => value !== saved[key]));
  let listed = null;

  function drawFooter() {
    const save = { label: t("save"), primary: true, questions: [t("ask.save")], run: (confirmed) => store(changes(), confirmed) };
    const isChanged = footer.classList.toggle("unsaved", Object.keys(changes()).length > 0);
    keepDraft(DRAFT, isChanged && changes());
    refill(footer, isChanged && actionBar([save, { label: t("discard"), open: anew }], anew));
  }

  const bound = (key, redraw) => ({
    "data-key": key,
    disabled: fixed.includes(key),
    oninput({ target }) {
      const wasSame = isSameService();
      values[key] = target.type === "checkbox" ? target.checked : target.value.trim();
      // A model's name means nothing to another service.
      if (key === "model.provider" || wasSame !== isSameService()) {
        for (const name of ["model.model", "model.fallback"].filter((one) => !fixed.includes(one))) values[name] = isSameService() ? saved[name] : "";
        drawModels();
      }
      drawFooter();
      if (redraw) draw();
    },
  });
  const hint = (key, text) => (fixed.includes(key) ? t("fixed") : text);
  const choice = (key, options, text) => field(t(key), select(options, values[key], bound(key, true)), hint(key, text));
  const typed = (key, placeholder, text) => field(t(key), h("input", { value: values[key], placeholder, ...bound(key) }), hint(key, text));

  function modelField(key, blank) {
    const current = isSameService();
    if (!current || !listed?.models.length) return typed(key, blank, key === "model.model" && (current ? listed?.problem && daemonSaid(t("noModelList"), listed.problem) : t("saveToList")));
    const names = new Set([...listed.models, values[key]].filter(Boolean));
    return choice(key, [["", blank], ...[...names].map((name) => [name, name])]);
  }

  const drawModels = () => refill(models,
    modelField("model.model", t(values["model.provider"] === "host" ? "followConversation" : "chooseModel")), modelField("model.fallback", t("noFallback")),
  );

  function draw() {
    const provider = values["model.provider"];
    refill(place,
      saved["learn.mode"] !== "off" && section(t("learning"), h("div", { class: "card stack" },
        choice("learn.mode", choices("mode", MODES), t(`modeMeans.${values["learn.mode"]}`)),
        choice("model.provider", choices("provider", ["off", "host", "endpoint"]), t(`providerMeans.${provider}`)),
        provider === "endpoint" && typed("model.url", "http://localhost:11434/v1", t("keyHint")),
        provider !== "off" && models,
      )),
      section(t("skills"), h("div", { class: "card" },
        checkbox(t("skills.suggest"), { checked: values["skills.suggest"], ...bound("skills.suggest") }),
        h("small", {}, hint("skills.suggest", t("suggestHint"))),
      )),
    );
  }

  drawModels();
  draw();
  drawFooter();
  // An endpoint may take seconds to answer, so the form does not wait for it.
  if (saved["learn.mode"] !== "off" && saved["model.provider"] !== "off") {
    call("models").catch((error) => ({ models: [], problem: error.message })).then((answer) => {
      listed = answer;
      if (!models.contains(document.activeElement)) drawModels();
    });
  }
  return h("div", { class: "stack", "data-key": "form" }, place, footer);
}
