// The Log screen: a conversation as it happened.
import { follower } from "./actions.js";
import { call } from "./daemon.js";
import { badge, button, empty, field, h, muted, select } from "./dom.js";
import { clock, moment, named, t } from "./language.js";
import { mendButton, mendPicker } from "./mend.js";

const STEPS = 200;
const MOST_STEPS = 20_000;
const MOST_CONVERSATIONS = 50;
const MEND_KEYS = { prompt: "cues", shell: "commands", read: "paths", edit: "paths" };

export default async function log({ cwd, query }) {
  const place = h("div", { class: "stack" });
  const wanted = { conversation: query.get("conversation"), limit: STEPS };
  const ask = (changes) => {
    Object.assign(wanted, changes);
    reload();
  };
  const fetch = () => Promise.all([call("log.list", { cwd, limit: MOST_CONVERSATIONS }), call("log.get", { cwd, ...wanted })]);
  const reload = follower(place, fetch, ([{ conversations }, { conversation, steps, earlier }]) => {
    if (!conversation) return empty(t("noConversations"));
    // One that is being read stays, though another becomes the latest.
    wanted.conversation = conversation.session;
    const label = ({ last, host, prompts, opening }) => [moment(last), host, t("promptCount", { n: prompts }), opening.slice(0, 60)].filter(Boolean).join(" · ");
    const onchange = ({ target }) => ask({ conversation: target.value, limit: STEPS });
    const listed = conversations.some((one) => one.session === conversation.session) ? conversations : [...conversations, conversation];
    return [
      field(t("conversation"), select(listed.map((one) => [one.session, label(one)]), conversation.session, { "data-key": "conversation", onchange })),
      earlier > 0 && button(t("earlierSteps", { n: earlier }), () => ask({ limit: Math.min(MOST_STEPS, wanted.limit * 5) })),
      turns(steps).map((turn) => h("div", { class: "card rows" }, turn.map((step) => stepRow(step, cwd, reload)))),
    ];
  });
  await reload();
  return place;
}

function turns(steps) {
  const grouped = [];
  for (const step of steps) {
    if (!grouped.length || ["prompt", "session_start", "compact"].includes(step.type)) grouped.push([]);
    grouped.at(-1).push(step);
  }
  return grouped;
}

function stepRow({ number, at, type, text, notes, mend }, cwd, reload) {
  const key = MEND_KEYS[type];
  const atStart = notes.filter((note) => note.verdict === "in_block");
  return h("div", { class: `step of-${type}`, "data-key": `step/${number}` },
    h("div", { class: "what" },
      h("small", {}, clock(at), " ", named("step", type)),
      key && (text ? h(type === "prompt" ? "strong" : "code", {}, text) : muted(t("noTextKept"))),
      key && mendPicker(mend ?? { key, text: "" }, cwd, reload),
    ),
    startBlock(atStart, `start/${number}`),
    notes.filter((note) => !atStart.includes(note)).map((note) => noteRow(note, mend, cwd, reload)),
    type === "prompt" && !notes.length && muted(t("noneMatched")),
  );
}

export const startBlock = (memories, key) => memories.length > 0 && h("details", { "data-key": key },
  h("summary", {}, t("givenAtStart", { n: memories.length })),
  h("ul", { class: "body" }, memories.map(({ id, title }) => h("li", {}, title || id))),
);

function noteRow(note, mend, cwd, reload) {
  const { id, title, scope, verdict, given, missed, score, threshold, trigger } = note;
  const reasons = [
    trigger && t("itNames", { trigger }),
    score !== null && t(threshold === null || verdict !== "below_gate" ? "scored" : "scoredBeside", { score: score.toFixed(2), threshold: threshold?.toFixed(2) }),
    scope === "global" && t("scope.global"),
  ];
  const tone = given ? "good" : missed ? "warn" : ["denied", "asked"].includes(verdict) ? "bad" : "outline";
  return h("div", { class: "note" },
    h("span", { class: "words" }, h("span", { class: "title" }, title || id), h("small", {}, reasons.filter(Boolean).join(" · "))),
    badge(named("fate", verdict), tone),
    missed && mend && title && mendButton(note, mend, cwd, reload),
  );
}
