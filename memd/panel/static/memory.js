// One memory: a summary that expands to its details, its story and what can be done to it.
import { actionBar, closeThen, conflictNotice, decided, loader, resumed, swap } from "./actions.js";
import { call, CONFLICT, NOT_FOUND } from "./daemon.js";
import { badge, bullets, daemonSaid, facts, h, notice } from "./dom.js";
import { draftKey, readDraft } from "./drafts.js";
import { guardBadge } from "./guard-view.js";
import { guardDraft, guardOf, isLive } from "./guard.js";
import { moment, named, percent, t } from "./language.js";
import { lengthHint, memoryFields } from "./memory-form.js";
import { drafting } from "./skills.js";
import { fileAndLine, linkedNotice } from "./sources.js";

const LATEST_EVENTS = 10;

export function memoryRow(memory, place) {
  const key = `${memory.scope}/${memory.id}`;
  const body = h("div", { class: "body" });
  const row = h("details", { class: "memory", "data-key": key }, summary(memory, place), body);
  const load = loader(body, () => details(memory, place));
  row.addEventListener("toggle", () => {
    if (!row.open) return place.expanded.delete(key);
    place.expanded.add(key);
    if (!body.querySelector(".form")) load();
  });
  const which = { ...memory, cwd: place.cwd };
  row.open = place.expanded.has(key) || [draftKey("edit", which), guardDraft(which)].some(readDraft);
  return row;
}

function summary(memory, { budget, cwd }) {
  const repeats = memory.summary.startsWith(memory.title.replace(/\s*…$/, ""));
  return h("summary", {},
    h("span", { class: "words" },
      h("span", { class: "title" }, repeats ? memory.summary : memory.title),
      !repeats && h("span", { class: "muted" }, memory.summary),
      memory.line && h("small", {}, h("code", {}, fileAndLine(memory, cwd))),
    ),
    h("span", { class: "badges" },
      memory.conflicts.length > 0 && badge(t("conflict"), "bad"),
      memory.stale && badge(t("stale"), "warn"),
      lengthHint(memory.text, budget) && badge(t("tooLong"), "warn"),
      memory.state !== "active" && badge(t(`state.${memory.state}`), "outline"),
      memory.priority === "P0" && badge(t("pinned"), "good"),
      memory.pinned && badge(t("pinnedForYou"), "good"),
      isLive(memory) && guardBadge(memory),
      memory.line ? badge(t("linked"), "outline") : memory.scope === "project" && badge(t(memory.shared ? "part.shared" : "part.private"), "outline"),
      badge(t(`kind.${memory.kind}`)),
    ),
  );
}

async function details({ id, scope }, place) {
  const which = { id, scope, cwd: place.cwd };
  const story = await call("why", which);
  const { memory } = story;
  const hint = lengthHint(memory.text, place.budget);
  const events = story.events.slice(-LATEST_EVENTS).map((event) =>
    [h("span", { class: "muted" }, moment(event.at)), " ", named("event", event.type), event.type !== "created" && event.note && ` · ${eventNote(event)}`]);
  const draft = draftKey("edit", which);
  const form = (close) => editForm(memory, which, place, draft, close);
  const view = h("div", { class: "stack" },
    h("p", { class: "text" }, memory.text),
    memory.conflicts.length > 0 && notice("bad", t("conflictsWith", { ids: memory.conflicts.join(", ") }), " ", h("a", { href: "#review" }, t("decideInReview"))),
    memory.stale && notice("warn", daemonSaid(t("staleGist"), t("staleBecause", { why: memory.stale }))),
    hint && notice("warn", hint),
    facts([
      [t("about"), [
        t(`kind.${memory.kind}`), t(`priority.${memory.priority}`), t(`source.${memory.source}`),
        t("confidence", { share: percent(memory.confidence) }), t("uses", { n: memory.uses }),
      ].join(" · ")],
      [t("repeats"), [
        memory.repeated && t("timesNotHad", { n: memory.repeated }), memory.ignored && t("timesIgnored", { n: memory.ignored }), memory.pinned && t("pinnedForYou"),
      ].filter(Boolean).join(" · ")],
      [t("cues"), bullets([...memory.cues, ...memory.personal_cues])],
      [t("tags"), memory.tags.join(", ")],
      [t("appliesTo"), [...memory.paths, ...memory.commands, memory.branch].filter(Boolean).join(", ")],
      [t("evidence"), bullets(memory.evidence)],
      [t("origin"), memory.origin],
      [t("replaces"), memory.supersedes.join(", ")],
      [t("replacedBy"), memory.superseded_by],
      [t("skill"), memory.skill],
      [t("expires"), moment(memory.expires)],
      [t("fading"), fading(story)],
      [t("history"), bullets([...memory.history, ...events])],
      [t("file"), h("code", {}, memory.path, memory.line && `:${memory.line}`)],
    ]),
    memory.line ? linkedNotice(memory, place.cwd) : actionBar(actions(story, which, {
      edit: () => swap(view, form, draft),
      share: () => swap(view, (close) => sharePreview(which, place, close)),
    }), place.reload),
    await guardOf(memory, which, place.reload),
  );
  return resumed(view, form, draft);
}

const eventNote = ({ type, note }) => (type === "edited" ? note.split(", ").map((key) => named("key", key)).join(", ") : note);

function fading(story) {
  if (story.protected) return t("neverFades");
  if (story.dormant_in === null) return null;
  return story.memory.state === "active" ? t("becomes.dormant", { n: story.dormant_in }) : t("becomes.archived", { n: story.archived_in });
}

function actions({ memory, events }, which, { edit, share }) {
  const seen = { ...which, revision: memory.revision };
  const change = (name, method, params) => ({
    label: t(name),
    questions: [t(`ask.${name}`)],
    run: (confirmed) => decided(call(method, { ...seen, ...params }, confirmed), () => t(`done.${name}`)),
  });
  const pinned = memory.priority === "P0" || memory.pinned;
  const unpinned = memory.priority === "P0" ? (events.findLast(({ type }) => type === "raised")?.note ?? "P1") : memory.priority;
  const live = isLive(memory);
  const ending = (name) => [t(`ask.${name}`), memory.enforced && t("guardEnds")].filter(Boolean).join(" ");
  return [
    { label: t("edit"), open: edit },
    live && change(pinned ? "unpin" : "pin", "edit", { priority: pinned ? unpinned : "P0" }),
    live && memory.scope === "project" && !memory.shared && { label: t("share"), open: share },
    memory.shared && change("unshare", "unshare"),
    live && memory.kind === "workflow" && !memory.skill && drafting("makeSkill", which, "done.makeSkill"),
    memory.state !== "active" && change("revive", "restore"),
    memory.state !== "archived" && { ...change("archive", "forget"), questions: [ending("archive")] },
    {
      label: t("delete"),
      danger: true,
      questions: [ending("delete"), t("ask.deleteAgain")],
      run: (confirmed) => decided(call("purge", seen, confirmed), ({ in_git }) => t(in_git ? "done.deleteInGit" : "done.delete")),
    },
  ];
}

function sharePreview(which, place, close) {
  const preview = h("div", { class: "stack" });
  const cancel = { label: t("cancel"), open: close };
  loader(preview, async () => {
    const { target, content, revision } = await call("share", { ...which, dry_run: true });
    const share = {
      label: t("share"),
      primary: true,
      questions: [t("ask.share")],
      run: (confirmed) => decided(call("share", { ...which, revision }, confirmed), () => t("done.share")),
    };
    return [h("p", {}, t("willWrite"), " ", h("code", {}, target)), h("pre", {}, content), actionBar([share], closeThen(close, place.reload))];
  })();
  return [preview, actionBar([cancel])];
}

function editForm(memory, which, place, draft, close) {
  const fields = memoryFields(memory, place.budget, draft);
  const save = {
    label: t("save"),
    primary: true,
    valid: fields.valid,
    questions: [t("ask.save")],
    run: (confirmed) => call("edit", { ...which, ...fields.changes(), revision: fields.revision() }, confirmed).then(() => t("done.save")),
    async explain(error) {
      if (error.code === NOT_FOUND) return conflictNotice(t("fileGone"));
      const newer = error.code === CONFLICT && (await call("get", which).catch(() => null));
      if (!newer) return null;
      // The person now sees what differs, so that saving again is a choice and no accident.
      return conflictNotice(t("changedMeanwhile"), facts(fields.rebase(newer)));
    },
  };
  return [fields.view, actionBar([save, { label: t("cancel"), open: close }], closeThen(close, place.reload))];
}
