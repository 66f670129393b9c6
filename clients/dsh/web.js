// What browser.js may ask for. dsh authenticates each request under /api before it arrives here.

import { once } from "node:events";

import { catalogue } from "./host-model.js";

const FORWARDED = new Set([
  "stats",
  "projects",
  "review.list",
  "skills.draft",
  "skills.revise",
  "skills.accept",
  "skills.decline",
]);
const SETTINGS = ["learn.mode", "model.provider", "model.model"];

export class WebApp {
  #daemon;
  #conversations;
  #pages = 0;

  constructor(daemon, conversations) {
    this.#daemon = daemon;
    this.#conversations = conversations;
  }

  /** Whether a page that can show cards is in view. */
  get attached() {
    return this.#pages > 0;
  }

  serve(ctx) {
    const closing = new AbortController();
    ctx.effect(() => () => closing.abort());
    const fetch = async (request) => {
      try {
        const { method, params } = await request.json();
        const signal = AbortSignal.any([request.signal, closing.signal]);
        return Response.json({ result: await this.#answer(ctx, method, params, signal) });
      } catch (error) {
        return Response.json({ error: error.message });
      }
    };
    ctx.connection.fetch.register({ path: "/api/memd", methods: ["POST"], requestBody: "buffered", fetch });
  }

  async #answer(ctx, method, params, signal) {
    if (FORWARDED.has(method)) return this.#daemon.call(method, params);
    switch (method) {
      case "attach":
        return this.#hold(signal);
      case "models":
        return { models: await catalogue(ctx.get("llm")) };
      case "skills.offer":
        return this.#offer(params);
      case "settings.get":
        return ownSettings(await this.#daemon.call(method));
      case "settings.set":
        if (Object.keys(params.values).some((key) => !SETTINGS.includes(key))) {
          throw new Error(`Only ${SETTINGS.join(", ")} can be changed from dsh. Use \`memd config set\`.`);
        }
        return ownSettings(await this.#daemon.call(method, params));
      default:
        throw new Error(`${method} is not available from dsh. Use \`memd ui\`.`);
    }
  }

  /** The request stays open, so even a browser that crashes stops counting at once. */
  async #hold(signal) {
    this.#pages += 1;
    if (!signal.aborted) await once(signal, "abort");
    this.#pages -= 1;
    return {};
  }

  /** The card keeps the folder that it gets here, as the agent may move on before the person answers. */
  async #offer({ session, shown, cwd }) {
    const conversation = this.#conversations.get(session);
    if (!conversation || conversation.speaker.subagent) return { suggestion: null };
    await conversation.sent;
    cwd ??= conversation.speaker.cwd;
    return { ...(await this.#daemon.call("skills.offer", { session, shown, cwd })), cwd };
  }
}

function ownSettings({ values, fixed }) {
  return { values: Object.fromEntries(SETTINGS.map((key) => [key, values[key]])), fixed };
}
