// The Timeline screen: the conversations of all hosts, by day, each of which expands to its record.
import { follower, loader } from "./actions.js";
import { call } from "./daemon.js";
import { badge, bullets, button, empty, facts, field, h, section, select } from "./dom.js";
import { clock, localDay, moment, t } from "./language.js";

const PAGE = 30;
const TYPING_MILLISECONDS = 200;

export default async function timeline({ cwd }) {
  const list = h("div");
  const filter = { file: null, host: null, since: null, until: null };
  let offset = 0;
  let typing;
  const turnTo = (next) => {
    offset = next;
    return reload();
  };
  const change = (name) => ({ target }) => {
    filter[name] = (target.validity.valid && target.value.trim()) || null;
    clearTimeout(typing);
    typing = setTimeout(turnTo, TYPING_MILLISECONDS, 0);
  };
  const hosts = select([["", t("any")]], "", { onchange: change("host") });
  // One more than is shown tells whether there are older ones.
  const fetch = async () => {
    const { conversations, hosts } = await call("resume", { cwd, ...filter, offset, limit: PAGE + 1 });
    return { found: conversations, known: hosts };
  };
  const reload = follower(list, fetch, ({ found, known }) => {
    const titles = new Map(Object.entries(known));
    for (const { host } of found) if (!titles.has(host)) titles.set(host, host);
    for (const [host, title] of titles) {
      if (host && ![...hosts.options].some(({ value }) => value === host)) hosts.append(h("option", { value: host }, title));
    }
    const step = (name, to, disabled) => button(t(`timeline.${name}`), () => turnTo(to), { "data-key": name, disabled });
    return [
      !found.length && h("section", {}, empty(t(Object.values(filter).some(Boolean) ? "timeline.noMatch" : "noConversations"))),
      [...Map.groupBy(found.slice(0, PAGE), ({ ended }) => localDay(ended))].map(([day, those]) => section(day, h("div", { class: "card rows" }, those.map((one) => row(one, titles.get(one.host), cwd))))),
      (offset > 0 || found.length > PAGE) && h("div", { class: "pager" }, h("span"), step("newer", offset - PAGE, !offset), step("older", offset + PAGE, found.length <= PAGE)),
    ];
  });
  const day = (name) => field(t(`timeline.${name}`), h("input", { type: "date", min: "1971-01-01", max: "2999-12-31", onchange: change(name) }));
  await reload();
  return [
    h("div", { class: "filters", role: "search" },
      field(t("timeline.file"), h("input", { type: "search", placeholder: t("timeline.fileHint"), oninput: change("file") })),
      field(t("timeline.host"), hosts), day("since"), day("until"),
    ),
    list,
  ];
}

function row(one, host, cwd) {
  const { session, ended, branch, turns, request, unfinished, failing, files } = one;
  const body = h("div", { class: "body stack" });
  const load = loader(body, async () => record(one, (await call("resume", { cwd, conversation: session, limit: 1 })).changes));
  const about = [clock(ended), branch, t("promptCount", { n: turns }), files.length > 0 && t("timeline.files", { n: files.length })];
  return h("details", { "data-key": `conversation/${session}`, ontoggle: ({ target }) => target.open && load() },
    h("summary", {},
      h("span", { class: "words" }, h("span", { class: "title" }, request || t("noTextKept")), h("small", {}, about.filter(Boolean).join(" · "))),
      h("span", { class: "badges" },
        failing.length > 0 && badge(t("timeline.failing", { n: failing.length }), "bad"),
        unfinished && badge(t("timeline.unfinished"), "warn"),
        host && badge(host, "outline"),
      ),
    ),
    body,
  );
}

function record(one, changes) {
  const code = (texts) => bullets(texts.map((text) => h("code", {}, text)));
  return [
    facts([
      [t("record.started"), moment(one.started)],
      [t("record.request"), one.request],
      [t("record.latest"), one.latest_request !== one.request && one.latest_request],
      [t("record.instructions"), bullets(one.instructions)],
      [t("record.answer"), one.answer],
      [t("record.decided"), bullets(one.decided)],
      [t("record.left"), bullets(one.left)],
      [t("record.failing"), code(one.failing)],
      [t("record.files"), code(one.files)],
      [t("record.since"), changes && (bullets(moves(one, changes)) || t("moved.nothing"))],
    ]),
    h("p", {}, h("a", { href: `#log?${new URLSearchParams({ conversation: one.session })}` }, t("timeline.log"))),
  ];
}

const moves = ({ worktree, branch }, { other_worktree, branch_here, its_branch, commits, files }) => [
  other_worktree && t("moved.worktree", { folder: worktree }),
  branch_here !== branch && t(branch_here ? "moved.branch" : "moved.noBranch", { branch: branch_here }),
  ["gone", "rewritten"].includes(its_branch) && t(`moved.${its_branch}`),
  its_branch === "kept" && commits > 0 && t("moved.commits", { n: commits }),
  files.length > 0 && t("moved.files", { files: files.join(", ") }),
].filter(Boolean);
