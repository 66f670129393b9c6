// What a guard says, and what it would do. Nothing here changes one.
import { badge, bullets, facts, h, notice } from "./dom.js";
import { locale, moment, t } from "./language.js";

const codes = (items) => bullets(items.map((item) => h("code", {}, item)));

export const guardBadge = ({ guard, enforced }) => guard && (enforced ? badge(t(`guarded.${guard.action}`), "good") : badge(t("notInForce"), "outline"));

export const guardTerms = ({ guard, branch, expires }) => facts([
  [t("guard.action"), t(`guardDoes.${guard.action}`)],
  ...["commands", "paths", "unless"].map((key) => [t(`guard.${key}`), codes(guard[key])]),
  [t("guard.branch"), branch && h("code", {}, branch)],
  [t("expires"), moment(expires)],
]);

export const stops = ({ stopped, last_stopped }) => (stopped ? t("stoppedCalls", { n: stopped, when: moment(last_stopped) }) : t("stoppedNone"));

export function guardPreview({ stopped, commands, edits, examples }, branch) {
  const tried = [commands && t("commandCount", { n: commands }), edits && t("editCount", { n: edits })].filter(Boolean);
  return notice(`preview ${stopped ? "warn" : ""}`,
    h("p", {}, tried.length ? t("wouldHaveStopped", { stopped, tried: new Intl.ListFormat(locale()).format(tried) }) : t("noHistory")),
    codes(examples),
    branch && tried.length > 0 && h("small", {}, t("onAnyBranch")),
  );
}

export const guardDecision = ({ decision, rule, pattern }) => (decision
  ? notice(decision.action === "deny" ? "bad" : "warn", h("strong", {}, t(`would.${decision.action}`)), h("p", { class: "text" }, rule), h("small", {}, t("itMatches", { pattern })))
  : notice("good", t("would.pass")));
