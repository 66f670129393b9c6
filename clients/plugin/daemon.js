// A plugin's way to the daemon: calls, bounded waits and autostart. Nothing here keeps the process alive for long.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const TICK_MS = 25;
const ANSWER_MS = 30_000;
const STALL_MS = 30_000;
// For a daemon that is still starting, and the part of that which it needs to answer.
const COLD_MS = 2500;
const TO_ANSWER_MS = 600;

// Shared with the command hook. The daemon deletes it once it listens, so its length counts failed starts in a row.
const ATTEMPTS_FILE = "start-attempts";
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 600_000;
// Shims wait only while the file holds just STARTED. The one that sees that start fail puts FAILED in its place.
const [STARTED, FAILED] = [".", "!"];

/** The request went out, so it may have been carried out. */
export class Unanswered extends Error {}

/** The daemon answered, with an error. */
export class Refused extends Error {}

const absolute = (path) => resolve(path.replace(/^~(?=\/|$)/, homedir));
const wellFormed = (_key, value) => (typeof value === "string" ? value.toWellFormed() : value);

export class Daemon {
  #home;
  #socket;
  #command;
  #stalledUntil = 0;
  #answers = true;
  /** The time, as `Date.now()` gives it, until which a daemon that is starting is waited for. */
  #coldUntil = 0;

  constructor({ home, socket, command }) {
    this.#home = absolute(home || process.env.MEMD_HOME || "~/.memd");
    this.#socket = absolute(socket || process.env.MEMD_SOCKET || join(this.#home, "memd.sock"));
    this.#command = command ?? ["memd", "serve"];
  }

  /** The method's result. A rejection's message is fit to show to the model. */
  async call(method, params = {}, { mayStart = true } = {}) {
    const reply = (await this.#ask(method, params)) ?? (mayStart ? await this.#startAndAsk(method, params) : null);
    this.#stalledUntil = 0;
    this.#answers = Boolean(reply);
    if (!reply) {
      const cure = this.#isStarting() ? "It is being started: try again shortly." : "The user can run `memd doctor`.";
      throw new Error(`memd is not running. ${cure}`);
    }
    if (reply.error) throw new Refused(reply.error.message);
    return reply.result;
  }

  /**
   * Whether `work` ended before `patience.ms` was spent, which it is not while the daemon is starting.
   * After one miss, nobody waits longer than `patience.stalledMs` until the daemon answers or a while has passed.
   */
  async within(patience, work) {
    const isStalled = performance.now() < this.#stalledUntil;
    if (isStalled) patience = { ms: patience.stalledMs ?? 0 };
    const ended = Promise.allSettled([work]);
    while (patience.ms > 0) {
      const began = performance.now();
      const done = await Promise.race([ended, sleep(TICK_MS)]);
      // A host may block its own event loop for seconds at the first step, which is no delay of the daemon's.
      if (Date.now() >= this.#coldUntil) patience.ms -= Math.min(performance.now() - began, 2 * TICK_MS);
      if (done) return true;
    }
    if (!isStalled) this.#stalledUntil = performance.now() + STALL_MS;
    this.#answers = false;
    return false;
  }

  /** Counts a command or an edit that no guard could check, if the user has any. */
  noteUnchecked() {
    if (!existsSync(join(this.#home, "state", "guarded"))) return;
    mkdirSync(join(this.#home, "unchecked"), { recursive: true, mode: 0o700 });
    appendFileSync(join(this.#home, "unchecked", "calls"), `${Math.floor(Date.now() / 1000)}\n`, { mode: 0o600 });
  }

  /** What the user should hear of those calls, while the daemon is not there to say it. */
  uncheckedWarning() {
    const file = join(this.#home, "unchecked", "calls");
    const times = !this.#answers && existsSync(file) && readFileSync(file, "utf8").match(/^\d{10}$/gm);
    if (!times) return undefined;
    const calls = times.length === 1 ? "1 command or edit" : `${times.length.toLocaleString("en")} commands or edits`;
    const first = new Date(times[0] * 1000);
    const since = new Date(first - first.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
    return `${calls} since ${since} went unchecked by guards, as memd did not answer. Run: memd doctor`;
  }

  /** Leaves word of a transcript with turns that the daemon missed. It reads from the note's time, so the first stays. */
  noteMissed(host, transcript, since) {
    if (process.env.MEMD_AUTOSTART === "0" && !existsSync(this.#home)) return;
    const folder = join(this.#home, "missed");
    const note = join(folder, `${createHash("sha256").update(transcript).digest("hex").slice(0, 32)}.json`);
    if (existsSync(note)) return;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(note, JSON.stringify({ host, transcript }), { flag: "wx", mode: 0o600 });
    utimesSync(note, since, since);
  }

  /** Null if nothing listens. */
  async #ask(method, given) {
    const isCold = method === "event" && Date.now() < this.#coldUntil;
    const params = isCold ? { ...given, wait_until: (this.#coldUntil - TO_ANSWER_MS) / 1000 } : given;
    try {
      return JSON.parse(await this.#exchange(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }, wellFormed)));
    } catch (error) {
      if (error.code === "ENOENT" || error.code === "ECONNREFUSED") return null;
      throw error;
    }
  }

  async #startAndAsk(method, params) {
    if (process.env.MEMD_AUTOSTART === "0") return null;
    this.#start();
    if (this.#isStarting() && Date.now() >= this.#coldUntil) this.#coldUntil = Date.now() + COLD_MS;
    for (;;) {
      // Asked first, as a daemon listens before it deletes the file.
      const mayCome = this.#isStarting() && Date.now() < this.#coldUntil;
      const reply = await this.#ask(method, params);
      if (reply || !mayCome) return reply;
      await sleep(TICK_MS, undefined, { ref: false });
    }
  }

  #isStarting() {
    try {
      return readFileSync(join(this.#home, ATTEMPTS_FILE), "utf8") === STARTED;
    } catch {
      return false;
    }
  }

  #exchange(request) {
    if (statSync(this.#socket).uid !== process.geteuid()) {
      throw new Error(`${this.#socket} belongs to another user. Point MEMD_HOME at a folder of your own.`);
    }
    return new Promise((done, fail) => {
      const connection = connect(this.#socket).setEncoding("utf8").unref();
      let sent = false;
      let reply = "";
      const lost = () => new Unanswered("memd did not answer, and may or may not have done it. Check before retrying.");
      connection.setTimeout(ANSWER_MS, () => connection.destroy());
      connection.on("connect", () => {
        sent = true;
        connection.write(`${request}\n`);
      });
      connection.on("data", (chunk) => {
        reply += chunk;
        if (!chunk.endsWith("\n")) return;
        done(reply);
        connection.destroy();
      });
      connection.on("error", (error) => fail(sent ? lost() : error));
      connection.on("close", () => fail(lost()));
    });
  }

  #start() {
    mkdirSync(this.#home, { recursive: true, mode: 0o700 });
    const attempts = join(this.#home, ATTEMPTS_FILE);
    const earlier = statSync(attempts, { throwIfNoEntry: false });
    if (earlier?.size) {
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** (earlier.size - 1), LONGEST_PAUSE_MS);
      if (Math.abs(Date.now() - earlier.mtimeMs) < pause) return;
    }
    appendFileSync(attempts, STARTED);
    const [program, ...args] = this.#command;
    const env = { ...process.env, MEMD_HOME: this.#home, MEMD_SOCKET: this.#socket };
    const failed = () => this.#isStarting() && writeFile(attempts, FAILED).catch(() => {});
    // Without a listener, a missing program would be an uncaught exception in the host.
    spawn(program, args, { env, cwd: "/", stdio: "ignore", detached: true })
      .on("error", failed)
      .on("exit", failed)
      .unref();
  }
}
