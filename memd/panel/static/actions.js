// Inline confirmation, and what a failure looks like.
import { CONFLICT, Failure, NOT_FOUND } from "./daemon.js";
import { button, daemonSaid, fill, h, notice, onEscape, refill, toast } from "./dom.js";
import { dropDraft, readDraft } from "./drafts.js";
import { named, t } from "./language.js";

const UNSAVED = ".form, .unsaved";
const FOLLOW_MILLISECONDS = 3000;

function problem(error) {
  if (!(error instanceof Failure)) throw error;
  return h("div", { class: "notice bad", role: "alert" }, error.outage ? t("noAnswer") : daemonSaid(named("error", -error.code, t("error.other")), error.message));
}

/** A function that fills `place` with what `render` gives. An answer that a later one overtook is dropped. */
export function loader(place, render) {
  let latest = 0;
  const twin = (row) => place.querySelector(`[data-key="${CSS.escape(row.dataset.key)}"]`);
  return async (known) => {
    const turn = ++latest;
    let failed = false;
    const content = await render(known).catch((error) => {
      failed = true;
      return problem(error);
    });
    if (turn !== latest) return;
    place.classList.toggle("failed", failed);
    const opened = [...place.querySelectorAll("details[open][data-key]")];
    refill(place, content);
    for (const row of opened) twin(row)?.setAttribute("open", "");
  };
}

/** A loader that also looks again by itself, and redraws if the answer differs and the person is not in the midst of something. */
export function follower(place, fetch, draw) {
  let shown;
  let fetches = 0;
  const load = loader(place, async (known) => {
    const turn = ++fetches;
    shown = null;
    const data = known ?? (await fetch());
    if (turn !== fetches) return null;
    shown = JSON.stringify(data);
    return draw(data);
  });
  const isInUse = () => document.hidden || place.querySelector(`${UNSAVED}, .confirm, select:focus, .original[open]`);
  async function look() {
    if (!place.isConnected && !document.querySelector(".loading")) return;
    const turn = fetches;
    const data = !isInUse() && (await fetch().catch(() => false));
    if (data !== false && turn === fetches && !isInUse() && JSON.stringify(data) !== shown) await load(data);
    setTimeout(look, FOLLOW_MILLISECONDS);
  }
  setTimeout(look, FOLLOW_MILLISECONDS);
  return () => load();
}

/**
 * A row of buttons. An action has a `label` and either `open`, which changes nothing, or `questions` and `run`.
 * `run` gets the number of confirmations, and gives the message for success. `after` then redraws.
 */
export function actionBar(actions, after) {
  const row = h("div", { class: "buttons" });
  const asking = h("div");
  const trouble = h("div");
  let busy = false;

  function close(opener) {
    if (busy) return;
    row.hidden = false;
    opener.focus();
    fill(asking);
  }

  async function perform(action, opener, yes, confirmed) {
    if (busy) return;
    busy = true;
    yes.textContent = t("working");
    try {
      const message = await action.run(confirmed);
      await after();
      toast(message);
    } catch (error) {
      fill(trouble, (await action.explain?.(error)) || problem(error));
    } finally {
      busy = false;
      if (opener.isConnected) close(opener);
    }
  }

  function ask(action, opener, step) {
    const last = step === action.questions.length - 1;
    const proceed = (event) => {
      // The second click of a double click is not a second thought.
      if (event.detail > 1 && action.danger) return;
      if (last) perform(action, opener, yes, step + 1);
      else ask(action, opener, step + 1);
    };
    const yes = button(t(action.danger && last ? "deleteForGood" : "confirm"), proceed, { class: action.danger ? "solid danger" : "solid" });
    const no = button(t("cancel"), () => close(opener));
    const question = typeof action.questions[step] === "function" ? action.questions[step]() : action.questions[step];
    const attributes = { class: `confirm ${action.danger ? "danger" : ""}`, role: "group", "aria-label": question };
    fill(trouble);
    fill(asking, h("div", { ...attributes, onkeydown: onEscape(() => close(opener)) }, h("span", {}, question), yes, no));
    (action.danger ? no : yes).focus();
    row.hidden = true;
  }

  fill(row, actions.filter(Boolean).map((action) => {
    const press = () => (action.open ? action.open() : (action.valid?.() ?? true) && ask(action, opener, 0));
    const opener = button(action.label, press, { class: action.danger ? "danger" : action.primary && "solid" });
    return opener;
  }));
  return h("div", { class: "actions" }, trouble, row, asking);
}

/** Shows a form in the place of `view` until it is closed, which drops its `draft`, and then puts the focus back. */
export function swap(view, makeForm, draft, { unasked = false } = {}) {
  const opener = unasked ? view.querySelector("button") ?? view : document.activeElement;
  const close = () => {
    dropDraft(draft);
    form.remove();
    view.hidden = false;
    opener.focus();
  };
  const form = h("div", { class: "form", onkeydown: onEscape(close) }, makeForm(close));
  view.after(form);
  view.hidden = true;
  if (!unasked) form.querySelector("textarea, input, button").focus();
}

/** `view`, or the form in its place if something was typed there before. */
export function resumed(view, makeForm, draft) {
  const place = h("div", { class: "stack" }, view);
  if (readDraft(draft)) swap(view, makeForm, draft, { unasked: true });
  return place;
}

export const isOutdated = (error) => [CONFLICT, NOT_FOUND].includes(error.code);

/** The message for a decision on something that may have changed since it was shown. The redraw then shows it as it is. */
export const decided = (request, done) => request.then(done, (error) => (isOutdated(error) ? t("changedElsewhere") : Promise.reject(error)));

export const closeThen = (close, reload) => () => {
  close();
  return reload();
};

export const conflictNotice = (text, current) => notice("warn", h("p", { role: "alert" }, text), current);
