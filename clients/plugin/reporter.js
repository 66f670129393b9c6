// What a plugin does in any host: it reports a conversation's events, has its calls checked and runs memd's tools.

import { readFileSync } from "node:fs";

import { Refused } from "./daemon.js";

export const STEP_MS = 1200;
export const TEXT_CHARS = 200_000;
export const OUTPUT_CHARS = 16_000;
export const PREFIX = "memd_";
export const TOOLS = JSON.parse(readFileSync(new URL("../tools.json", import.meta.url), "utf8")).tools;
// A daemon that was only slow must still get to check the next call.
const STALLED_CHECK_MS = 200;
const BACKLOG = 200;

/** One conversation's events, sent in order in the background. */
export class Reporter {
  /** What the daemon answered, and the agent has yet to be told. */
  notices = [];
  #daemon;
  #hostHome;
  #transcript;
  /** For each prompt or turn's end that the daemon has yet to answer, when it happened. */
  #unanswered = new Map();
  #sent = Promise.resolve();
  #backlog = 0;
  #patience = { ms: STEP_MS };
  #hasWarned = false;

  /** `speaker` has `host`, `session`, `subagent` and `cwd`. */
  constructor(daemon, speaker, hostHome, transcript) {
    this.speaker = speaker;
    this.#daemon = daemon;
    this.#hostHome = hostHome;
    this.#transcript = transcript;
  }

  get sent() {
    return this.#sent;
  }

  /** The daemon counts what it answers as shown, so an answer that misses its step is kept for the next. */
  report(event, answered = (context) => this.notices.push(context), failed = () => {}) {
    if (event.type === "prompt" || event.type === "turn_end") this.#unanswered.set(event, new Date());
    if (this.#backlog >= BACKLOG) {
      this.noteMissed();
      this.#unanswered.delete(event);
      return this.#sent;
    }
    const params = { ...this.speaker, host_home: this.#hostHome, ...event };
    this.#backlog += 1;
    this.#sent = this.#sent
      .then(() => this.#daemon.call("event", params))
      .then(({ context }) => context && answered(context))
      .catch((error) => {
        if (!(error instanceof Refused)) this.noteMissed();
        failed(error);
      })
      .finally(() => {
        this.#backlog -= 1;
        this.#unanswered.delete(event);
      });
    return this.#sent;
  }

  noteMissed() {
    const [since] = this.#unanswered.values();
    if (since && this.#transcript) quietly(() => this.#daemon.noteMissed(this.speaker.host, this.#transcript, since));
  }

  /** Waits for the answers so far. All waits until the next `takeNotices` share one deadline. */
  async catchUp() {
    if (this.#backlog && !(await this.#daemon.within(this.#patience, this.#sent))) this.noteMissed();
  }

  async takeNotices() {
    await this.catchUp();
    this.#patience = { ms: STEP_MS };
    const warning = !this.#hasWarned && !this.speaker.subagent && (await quietly(() => this.#daemon.uncheckedWarning()));
    if (warning) {
      this.#hasWarned = true;
      this.notices.push(`<memd-notice>\nTell the user this, briefly:\n${warning}\n</memd-notice>`);
    }
    return this.notices.splice(0);
  }

  /** A guard's decision, if one meets the call. It passes the queue, as no guard should wait behind a slow recall. */
  async decision(call, canAsk) {
    if (call.tool !== "shell" && call.tool !== "edit") return undefined;
    const params = { ...this.speaker, host_home: this.#hostHome, ...call, type: "tool_start", can_ask: canAsk };
    let reply;
    const answered = this.#daemon.call("event", params).then((given) => {
      reply = given;
      if (given.context) this.notices.push(given.context);
    });
    answered.catch(() => {});
    await this.#daemon.within({ ms: STEP_MS, stalledMs: STALLED_CHECK_MS }, answered);
    if (!reply) this.#daemon.noteUnchecked();
    return reply?.decision;
  }

  /** The daemon's reply. What this throws is fit to show to the model. */
  async runTool(name, args, signal) {
    // A save may rightly take longer than a step may wait, so a cheap call first tells busy from hung.
    const probe = this.#daemon.call("tools.list");
    probe.catch(() => {});
    const answered = await this.#daemon.within({ ms: STEP_MS }, probe);
    if (!answered) throw new Error("memd is not answering. The user can run `memd doctor`.");
    await probe;

    const reply = await abortable(signal, this.#daemon.call("tools.call", { ...this.speaker, name, arguments: args }));
    if (reply.is_error) throw new Error(reply.text);
    return reply;
  }
}

/** Ends when the user cancels. Until then it holds the process, which the daemon's sockets do not. */
export function abortable(signal, work) {
  const hold = setInterval(() => {}, STEP_MS);
  let cancel;
  return new Promise((done, fail) => {
    cancel = () => fail(signal.reason);
    signal.addEventListener("abort", cancel);
    work.then(done, fail);
  }).finally(() => {
    clearInterval(hold);
    signal.removeEventListener("abort", cancel);
  });
}

/** Both ends: a command's error, like the question under a pasted log, usually comes last. */
export function clip(text, most) {
  return text.length <= most ? text : `${text.slice(0, most / 2)}\n…\n${text.slice(-most / 2)}`;
}

export async function quietly(action) {
  try {
    return await action();
  } catch {
    return undefined;
  }
}
