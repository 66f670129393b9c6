// The frame: navigation, the project switcher, language, theme, and outages.
import { loader } from "./actions.js";
import activity from "./activity.js";
import { call, connection, Failure } from "./daemon.js";
import { button, choices, fill, h, notice, refill, select } from "./dom.js";
import guards from "./guards.js";
import { language, locale, t } from "./language.js";
import log from "./log.js";
import memories from "./memories.js";
import prompt from "./prompt.js";
import review from "./review.js";
import settings from "./settings.js";
import timeline from "./timeline.js";

const SCREENS = { activity, memories, guards, review, timeline, log, prompt, settings };
const PING_MILLISECONDS = 2000;
const main = document.getElementById("screen");
let projects = [];
// Undefined until the daemon has been asked; null is no project.
let project;

// An address is a screen's name, and perhaps what to show there: #log?conversation=ID.
const address = () => location.hash.slice(1).split("?");
const current = () => (Object.hasOwn(SCREENS, address()[0]) ? address()[0] : "activity");

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  sessionStorage.setItem("token", token);
  sessionStorage.removeItem("folder");
  project = undefined;
  history.replaceState(null, "", "#activity");
}

async function findProjects() {
  const start = sessionStorage.getItem("folder") ?? (await call("panel.folder"));
  // This also makes the folder's project known, if it is new.
  const { roots } = await call("stats", { cwd: start || null });
  ({ projects } = await call("projects"));
  project = projects.find(({ id }) => id === roots[0].id) ?? null;
  drawTop();
}

function switchProject({ target }) {
  project = projects.find(({ id }) => id === target.value) ?? null;
  sessionStorage.setItem("folder", project?.folder ?? "");
  history.replaceState(null, "", `#${current()}`);
  draw();
}

function prefer(name, value) {
  localStorage.setItem(name, value);
  if (name === "theme") drawTop();
  else draw();
}

function drawTop() {
  const theme = localStorage.getItem("theme") ?? "auto";
  document.documentElement.dataset.theme = theme;
  document.documentElement.lang = locale();
  document.title = `${t(`screen.${current()}`)} · memd`;
  const label = (one) => (projects.some((other) => other !== one && other.name === one.name) ? one.folder : one.name);
  const link = (name) => h("a", { href: `#${name}`, "data-key": name, "aria-current": name === current() && "page" }, t(`screen.${name}`));
  const control = (key, onchange) => ({ "aria-label": t(key), title: t(key), "data-key": key, onchange });
  refill(
    document.getElementById("top"),
    h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "memd"),
    h("nav", {}, Object.keys(SCREENS).map(link)),
    h("div", { class: "preferences" },
      select([...projects.map((one) => [one.id, label(one)]), ["", t("noProject")]], project?.id ?? "", control("project", switchProject)),
      select(choices("theme", ["auto", "light", "dark"]), theme, control("theme", ({ target }) => prefer("theme", target.value))),
      button(t("otherLanguage"), () => prefer("language", language() === "zh" ? "en" : "zh"), { "data-key": "language" }),
    ),
  );
}

function drawOutage() {
  const { outage } = connection;
  const said = outage && notice("bad", h("strong", {}, t(`outage.${outage}`)), h("p", {}, t(`cure.${outage}`)));
  fill(document.getElementById("outage"), said);
}

function draw() {
  drawTop();
  drawOutage();
  const name = current();
  const body = h("div", { class: name }, h("p", { class: "empty loading" }, t("loading")));
  refill(main, h("h1", {}, t(`screen.${name}`)), h("p", { class: "lead" }, t(`lead.${name}`)), body);
  loader(body, async () => {
    if (project === undefined) await findProjects();
    return SCREENS[name]({ project, cwd: project?.folder ?? null, query: new URLSearchParams(address()[1]) });
  })();
}

async function watch() {
  await call("ping").catch((error) => {
    if (!(error instanceof Failure)) throw error;
  });
  setTimeout(watch, PING_MILLISECONDS);
}

connection.addEventListener("change", () => {
  // A screen that loaded is left alone.
  if (!connection.outage && main.querySelector(".failed")) draw();
  else drawOutage();
});
addEventListener("hashchange", () => {
  takeToken();
  draw();
});
takeToken();
draw();
setTimeout(watch, PING_MILLISECONDS);
