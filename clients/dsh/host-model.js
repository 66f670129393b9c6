// Runs the daemon's model jobs on the conversation's model: in the background, and one at a time.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const ERROR_CHARS = 2000;
const CATALOGUE_MS = 200;
const LOOK_AGAIN_MS = 10_000;

export class HostModelProvider {
  #daemon;
  #llm;
  #waiting = new Set();
  #running;
  #models;
  #later;
  #closing = new AbortController();

  /** `llm` gives dsh's model service, or nothing where there is none. */
  constructor(daemon, llm) {
    this.#daemon = daemon;
    this.#llm = llm;
  }

  /** Asks for jobs until there are none. Never rejects, and nothing but the exit waits for it. */
  offer(session) {
    if (session.header.origin === "subagent") return;
    this.#waiting.add(session);
    this.#running ??= this.#serve();
    // Turns also become due between turns, when a conversation ends or goes idle.
    clearTimeout(this.#later);
    if (!this.#closing.signal.aborted) this.#later = setTimeout(() => this.offer(session), LOOK_AGAIN_MS).unref();
  }

  /** Settles once the job in hand has been given back. */
  close() {
    this.#closing.abort();
    return this.#running;
  }

  async #serve() {
    // A Set's iterator also visits what is added meanwhile.
    for (const session of this.#waiting) {
      this.#waiting.delete(session);
      await this.#drain(session).catch(() => {});
    }
    this.#running = undefined;
  }

  async #drain(session) {
    const own = session.requestHeader()?.config;
    if (!own || !this.#serves(own.provider)) return;
    // A provider may have to fetch its list, so it is asked once and hardly waited for.
    this.#models ??= catalogue(this.#llm());
    const models = await Promise.race([this.#models, sleep(CATALOGUE_MS, undefined, { ref: false })]);
    while (this.#serves(own.provider)) {
      const params = { host: "dsh", session: session.header.id, models };
      // Looking for work is no reason to start a daemon that the user has stopped.
      const { job } = await this.#daemon.call("model.take", params, { mayStart: false });
      if (!job) return;
      await this.#daemon.call("model.give", { id: job.id, ...(await this.#outcome(job, own)) });
    }
  }

  async #outcome(job, own) {
    const timeout = AbortSignal.timeout(Math.ceil(job.seconds * 1000));
    const signal = AbortSignal.any([timeout, this.#closing.signal]);
    try {
      signal.throwIfAborted();
      return { text: await untilAborted(signal, complete(this.#llm(), routeOf(job, own), job, signal)) };
    } catch (error) {
      if (!this.#serves(own.provider)) return { abandoned: true };
      const message = timeout.aborted ? `The model did not answer in ${job.seconds} s.` : error.message;
      return { error: (message || "The model failed.").slice(0, ERROR_CHARS) };
    }
  }

  /** At exit dsh may withdraw its providers before it tells this plugin. */
  #serves(provider) {
    return !this.#closing.signal.aborted && !!this.#llm()?.listProviders().some(({ id }) => id === provider);
  }
}

function routeOf(job, { provider, model }) {
  if (!job.model) return { provider, model };
  // A model's own name may hold slashes.
  const [named, ...rest] = job.model.split("/");
  if (!rest.length) throw new Error(`dsh names a model as provider/model, which "${job.model}" is not.`);
  return { provider: named, model: rest.join("/") };
}

async function complete(llm, route, { system, prompt, max_tokens: maxTokens }, signal) {
  // An effort that the model does not list fails the call.
  const { reasoning } = await llm.resolveModelInfo(route.provider, route.model, signal);
  const effort = reasoning?.efforts.some(({ id }) => id === "off") ? { reasoningEffort: "off" } : {};
  const content = [{ type: "text", text: prompt }];
  const messages = [{ id: randomUUID(), role: "user", content, source: { kind: "memd" } }];
  let text = "";
  for await (const chunk of llm.stream({ ...route, ...effort, system, messages, maxTokens, signal })) {
    if (chunk.type === "text-delta") text += chunk.text;
    if (chunk.type === "finish" && ["error", "aborted"].includes(chunk.reason.kind)) {
      throw new Error(chunk.reason.failure?.message);
    }
    if (chunk.type === "finish" && chunk.reason.kind === "max-tokens") throw new Error("Its answer was cut off.");
  }
  return text;
}

export async function catalogue(llm) {
  const lists = await Promise.allSettled(llm.listProviders().map(({ id }) => llm.listModels(id)));
  return lists.flatMap(({ value }) => value ?? []).map(({ provider, id }) => `${provider}/${id}`);
}

/** An adapter may be slow to heed the signal. */
function untilAborted(signal, work) {
  return new Promise((done, fail) => {
    signal.addEventListener("abort", () => fail(signal.reason), { once: true });
    work.then(done, fail);
  });
}
