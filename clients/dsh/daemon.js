// The plugin's way to the daemon: calls, bounded waits and autostart. Nothing here keeps the process alive for long.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const TICK_MS = 25;
const ANSWER_MS = 30_000;
const STALL_MS = 30_000;

// Shared with the command hook. The daemon deletes it once it listens, so its length counts failed starts in a row.
const ATTEMPTS_FILE = "start-attempts";
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 600_000;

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

  constructor({ home, socket, command }) {
    this.#home = absolute(home || process.env.MEMD_HOME || "~/.memd");
    this.#socket = absolute(socket || process.env.MEMD_SOCKET || join(this.#home, "memd.sock"));
    this.#command = command ?? ["memd", "serve"];
  }

  /** The method's result. A rejection's message is fit to show to the model. */
  async call(method, params = {}, { mayStart = true } = {}) {
    let reply;
    try {
      reply = JSON.parse(await this.#exchange(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }, wellFormed)));
    } catch (error) {
      if (error.code !== "ENOENT" && error.code !== "ECONNREFUSED") throw error;
      this.#stalledUntil = 0;
      const started = mayStart && this.#start();
      const cure = started ? "It is being started: try again shortly." : "The user can run `memd doctor`.";
      throw new Error(`memd is not running. ${cure}`);
    }
    this.#stalledUntil = 0;
    if (reply.error) throw new Refused(reply.error.message);
    return reply.result;
  }

  /**
   * Whether `work` ended before `patience.ms` was spent.
   * After one miss, nobody waits until the daemon answers or a while has passed.
   */
  async within(patience, work) {
    if (performance.now() < this.#stalledUntil) return false;
    const ended = Promise.allSettled([work]);
    while (patience.ms > 0) {
      const began = performance.now();
      const done = await Promise.race([ended, sleep(TICK_MS)]);
      // dsh blocks its own event loop for up to seconds at the first step, which is no delay of the daemon's.
      patience.ms -= Math.min(performance.now() - began, 2 * TICK_MS);
      if (done) return true;
    }
    this.#stalledUntil = performance.now() + STALL_MS;
    return false;
  }

  /** Leaves word of a transcript with turns that the daemon missed. It reads from the note's time, so the first stays. */
  noteMissed(transcript, since) {
    if (process.env.MEMD_AUTOSTART === "0" && !existsSync(this.#home)) return;
    const folder = join(this.#home, "missed");
    const note = join(folder, `${createHash("sha256").update(transcript).digest("hex").slice(0, 32)}.json`);
    if (existsSync(note)) return;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(note, JSON.stringify({ host: "dsh", transcript }), { flag: "wx", mode: 0o600 });
    utimesSync(note, since, since);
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
    if (process.env.MEMD_AUTOSTART === "0") return false;
    mkdirSync(this.#home, { recursive: true, mode: 0o700 });
    const attempts = join(this.#home, ATTEMPTS_FILE);
    const earlier = statSync(attempts, { throwIfNoEntry: false });
    if (earlier?.size) {
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** (earlier.size - 1), LONGEST_PAUSE_MS);
      if (Math.abs(Date.now() - earlier.mtimeMs) < pause) return earlier.size === 1;
    }
    appendFileSync(attempts, ".");
    const [program, ...args] = this.#command;
    const env = { ...process.env, MEMD_HOME: this.#home, MEMD_SOCKET: this.#socket };
    // Without a listener, a missing program would be an uncaught exception in the host.
    spawn(program, args, { env, cwd: "/", stdio: "ignore", detached: true })
      .on("error", () => {})
      .unref();
    return true;
  }
}
