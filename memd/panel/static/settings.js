// The Settings screen. A field shows only while it matters, and nothing is saved until it is confirmed.
import { actionBar, loader } from "./actions.js";
import { call } from "./daemon.js";
import { checkbox, choices, field, h, muted, refill, section, select } from "./dom.js";
import { t } from "./language.js";

export default async function settings() {
  const place = h("div");
  const reload = loader(place, async () => {
    const { values, fixed } = await call("settings.get");
    return [banner(values, fixed, reload), form(values, fixed, reload)];
  });
  await reload();
  return place;
}

const store = (values, confirmed) => call("settings.set", { values }, confirmed).then(() => t("done.save"));

function banner(values, fixed, reload) {
  const off = values["learn.mode"] === "off";
  const hasModel = { host: true, endpoint: values["model.url"] && values["model.model"] }[values["model.provider"]];
  const state = off ? "off" : !values["capture.enabled"] ? "uncaptured" : hasModel ? "on" : "rules";
  const name = off ? "turnOn" : "turnOff";
  const flip = { label: t(name), primary: off, questions: [t(`ask.${name}`)], run: (confirmed) => store({ "learn.mode": off ? "balanced" : "off" }, confirmed) };
  return h("div", { class: `notice banner ${{ off: "", on: "good" }[state] ?? "warn"}`, "data-key": "banner" },
    h("div", {}, h("h2", {}, t(`learning.${state}`)), h("p", {}, t(`learningMeans.${state}`))),
    fixed.includes("learn.mode") ? muted(t("fixed")) : actionBar([flip], reload),
  );
}

function form(saved, fixed, reload) {
  const values = { ...saved };
  const place = h("div", { "data-key": "settings" });
  const footer = h("div");
  const changes = () => Object.fromEntries(Object.entries(values).filter(([key, value]) => value !== saved[key]));
  let listed = null;

  function drawFooter() {
    const save = { label: t("save"), primary: true, questions: [t("ask.save")], run: (confirmed) => store(changes(), confirmed) };
    refill(footer, Object.keys(changes()).length > 0 && actionBar([save, { label: t("discard"), open: reload }], reload));
  }

  const bound = (key, redraw) => ({
    "data-key": key,
    disabled: fixed.includes(key),
    oninput({ target }) {
      values[key] = target.type === "checkbox" ? target.checked : target.value.trim();
      // A model's name means nothing to another provider.
      if (key === "model.provider") {
        for (const name of ["model.model", "model.fallback"]) values[name] = values[key] === saved[key] ? saved[name] : "";
      }
      drawFooter();
      if (redraw) draw();
    },
  });
  const hint = (key, text) => (fixed.includes(key) ? t("fixed") : text);
  const choice = (key, options, text) => field(t(key), select(options, values[key], bound(key, true)), hint(key, text));
  const typed = (key, placeholder, text) => field(t(key), h("input", { value: values[key], placeholder, ...bound(key) }), hint(key, text));

  function modelField(key, blank) {
    const current = values["model.provider"] === saved["model.provider"];
    if (!current || !listed?.models.length) return typed(key, blank, key === "model.model" && (current ? listed?.problem : t("saveToList")));
    const names = new Set([...listed.models, values[key]].filter(Boolean));
    return choice(key, [["", blank], ...[...names].map((name) => [name, name])]);
  }

  function draw() {
    const provider = values["model.provider"];
    refill(place,
      saved["learn.mode"] !== "off" && section(t("learning"), h("div", { class: "card stack" },
        choice("learn.mode", choices("mode", ["review", "balanced", "auto"]), t(`modeMeans.${values["learn.mode"]}`)),
        choice("model.provider", choices("provider", ["off", "host", "endpoint"]), t(`providerMeans.${provider}`)),
        provider === "endpoint" && typed("model.url", "http://localhost:11434/v1", t("keyHint")),
        provider !== "off" && [modelField("model.model", t(provider === "host" ? "followConversation" : "chooseModel")), modelField("model.fallback", t("noFallback"))],
      )),
      section(t("skills"), h("div", { class: "card" },
        checkbox(t("skills.suggest"), { checked: values["skills.suggest"], ...bound("skills.suggest") }),
        h("small", {}, hint("skills.suggest", t("suggestHint"))),
      )),
    );
  }

  draw();
  // An endpoint may take seconds to answer, so the form does not wait for it.
  if (saved["learn.mode"] !== "off" && saved["model.provider"] !== "off") {
    call("models").catch((error) => ({ models: [], problem: error.message })).then((answer) => {
      listed = answer;
      draw();
    });
  }
  return h("div", { class: "stack", "data-key": "form" }, place, footer);
}
