// Inline confirmation, and what a failure looks like.
import { Failure } from "./daemon.js";
import { button, fill, h, notice, onEscape, refill, toast } from "./dom.js";
import { t } from "./language.js";

export const UNSAVED = ".form, .unsaved";

function problem(error) {
  if (!(error instanceof Failure)) throw error;
  return h("div", { class: "notice bad", role: "alert" }, error.outage ? t("noAnswer") : error.message);
}

/** A function that fills `place` with what `render` gives. An answer that a later one overtook is dropped. */
export function loader(place, render) {
  let latest = 0;
  return async () => {
    const turn = ++latest;
    let failed = false;
    const content = await render().catch((error) => {
      failed = true;
      return problem(error);
    });
    if (turn !== latest) return;
    place.classList.toggle("failed", failed);
    const typedIn = [...place.querySelectorAll(UNSAVED)].map((form) => form.closest("[data-key]")).filter(Boolean);
    refill(place, content);
    // What is being typed in one row outlives a change to another.
    for (const row of typedIn) place.querySelector(`[data-key="${CSS.escape(row.dataset.key)}"]`)?.replaceWith(row);
  };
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
    const question = action.questions[step];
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

/** Shows a form in the place of `view` until it is closed, and then puts the focus back. */
export function swap(view, makeForm) {
  const opener = document.activeElement;
  const close = () => {
    form.remove();
    view.hidden = false;
    opener.focus();
  };
  const form = h("div", { class: "form", onkeydown: onEscape(close) }, makeForm(close));
  view.after(form);
  view.hidden = true;
  form.querySelector("textarea, button").focus();
}

export const closeThen = (close, reload) => () => {
  close();
  return reload();
};

export const conflictNotice = (text, current) => notice("warn", h("p", { role: "alert" }, text), h("pre", {}, current));
