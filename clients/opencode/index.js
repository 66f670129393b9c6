// memd's plugin for OpenCode: it reports events to the daemon, injects the answers, enforces guards and offers tools.
// A hook that throws fails the user's turn or tool call, so only a guard does.

import { homedir } from "node:os";
import { join, resolve } from "node:path";

import { Daemon } from "../plugin/daemon.js";
import { clip, OUTPUT_CHARS, PREFIX, quietly, Reporter, STEP_MS, TEXT_CHARS, TOOLS } from "../plugin/reporter.js";

const KINDS = new Map(Object.entries({ bash: "shell", read: "read", edit: "edit", write: "edit", apply_patch: "edit" }));
const PATCHED = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm;

export function plugin({ client }, config) {
  const daemon = new Daemon(config);
  const conversations = new Map();

  async function conversationOf(id) {
    if (!conversations.has(id)) {
      const session = async (id) => (await client.session.get({ path: { id } })).data;
      const own = await session(id);
      let top = own;
      while (top.parentID) top = await session(top.parentID);
      if (!conversations.has(id)) conversations.set(id, new Conversation(daemon, own, top.id));
    }
    return conversations.get(id);
  }

  const hook = (act) => (input, output) => quietly(async () => act(await conversationOf(input.sessionID), input, output));

  // Not through MCP, where OpenCode does not say which conversation calls.
  const tool = ({ name, description }) => ({
    description,
    args: {},
    execute: async (args, { sessionID, abort }) => (await (await conversationOf(sessionID)).runTool(name, args, abort)).text,
  });

  return {
    tool: Object.fromEntries(TOOLS.map((each) => [PREFIX + each.name, tool(each)])),

    // In `args`, only zod could mark an argument as optional.
    "tool.definition"({ toolID }, definition) {
      const own = TOOLS.find(({ name }) => PREFIX + name === toolID);
      if (own) definition.jsonSchema = structuredClone(own.input_schema);
    },

    // A command's template becomes the user's message, but is not their words.
    "command.execute.before": hook((_, { command, arguments: given }, { parts }) => {
      const part = parts.find(isSaid);
      if (part) part.metadata = { ...part.metadata, typed: `/${command} ${given}`.trim() };
    }),

    "chat.message": hook((conversation, _, { message, parts }) => conversation.prompted(message, parts)),

    "experimental.chat.system.transform": hook(async (conversation, _, { system }) => {
      if (system[0].startsWith("You are a title generator")) return;
      // Not as a second system message, which some models refuse.
      system[0] = joined(system[0], await conversation.startBlock());
    }),

    "experimental.chat.messages.transform": (_, { messages }) =>
      quietly(() => conversations.get(messages.at(-1).info.sessionID)?.addToFailures(messages)),

    async "tool.execute.before"(input, output) {
      const reason = await hook((conversation, _, { args }) => conversation.objection(input, args))(input, output);
      if (reason) throw new Error(reason);
    },

    "tool.execute.after": hook(async (conversation, input, result) => {
      conversation.toolRan(input, input.args, result.metadata?.exit, result.output);
      // An MCP tool's result has another shape.
      if (typeof result.output === "string") result.output = joined(result.output, ...(await conversation.takeNotices()));
    }),

    event: ({ event }) => quietly(() => conversations.get(event.properties.sessionID)?.observe(event)),

    // OpenCode awaits this at exit, when the last turn is still on its way.
    async dispose() {
      const open = [...conversations.values()];
      await daemon.within({ ms: STEP_MS }, Promise.all(open.map((each) => each.report({ type: "session_end" }))));
      for (const conversation of open) conversation.noteMissed();
    },
  };
}

class Conversation extends Reporter {
  #block = "";
  #hasBlock = false;
  /** The id of the message that began the turn, while one runs. */
  #turn;
  #reply = { texts: new Map() };
  #stopped = new Set();
  #failures = new Map();

  constructor(daemon, { id, parentID, directory }, top) {
    // Under the top session, so that switching recall off there holds for a subagent too.
    const speaker = { host: "opencode", session: top, subagent: parentID && id, cwd: directory };
    const { OPENCODE_CONFIG_DIR, OPENCODE_DB } = process.env;
    const database = resolve(folder("XDG_DATA_HOME", ".local/share"), OPENCODE_DB || "opencode.db");
    const home = resolve(OPENCODE_CONFIG_DIR || folder("XDG_CONFIG_HOME", ".config"));
    super(daemon, speaker, home, parentID ? undefined : join(database, id));
  }

  async startBlock() {
    if (!this.#block) await this.catchUp();
    return this.#block;
  }

  async prompted({ id, sessionID }, parts) {
    if (!this.#hasBlock) {
      this.#hasBlock = true;
      const start = { type: "session_start", tools: TOOLS.map(({ name }) => PREFIX + name) };
      this.report(start, (block) => (this.#block = block), () => (this.#hasBlock = false));
    }
    const said = parts.filter(isSaid).map(({ text, metadata }) => metadata?.typed ?? unquoted(text));
    if (!said.length) return;
    if (!this.#turn) [this.#turn, this.#reply] = [id, { texts: new Map() }];
    this.report({ type: "prompt", id: `${this.#turn}:${id}`, text: clip(said.join("\n\n"), TEXT_CHARS) });
    const text = joined(...(await this.takeNotices()));
    // Parts are kept in the order of their ids, and the user is not shown a synthetic one.
    if (text) parts.push({ id: `${parts.at(-1).id}m`, sessionID, messageID: id, type: "text", text, synthetic: true });
  }

  /** Why a call must not run, if a guard says so. A plugin cannot ask the user. */
  async objection(input, args) {
    for (const call of this.#calls(input, args, Infinity)) {
      const decision = await this.decision(call, false);
      if (!decision) continue;
      this.#stopped.add(input.callID);
      return decision.reason;
    }
    return undefined;
  }

  toolRan(input, args, status, output) {
    // memd's own output must not be learned back.
    const outcome = !input.tool.startsWith(PREFIX) && {
      exit_code: Number.isInteger(status) ? status : undefined,
      output: clip(output ?? "", OUTPUT_CHARS),
    };
    for (const call of this.#calls(input, args, OUTPUT_CHARS)) this.report({ type: "tool", ...call, ...outcome });
  }

  /** No hook can add to a failed call's result, so what it brought is added to every request. */
  async addToFailures(messages) {
    for (const { id, state } of messages.flatMap(({ parts }) => parts)) {
      if (!this.#failures.has(id)) continue;
      this.#failures.set(id, this.#failures.get(id) ?? (await this.takeNotices()));
      state.error = joined(state.error, ...this.#failures.get(id));
    }
  }

  observe({ type, id, properties: { info, part, error } }) {
    if (type === "message.updated" && info.role === "assistant" && !info.summary) {
      this.#reply = { ...info, texts: info.id === this.#reply.id ? this.#reply.texts : new Map() };
    }
    if (part?.type === "text" && part.messageID === this.#reply.id) this.#reply.texts.set(part.id, part.text);
    if (part?.state?.status === "error" && !this.#stopped.delete(part.callID) && !this.#failures.has(part.id)) {
      this.#failures.set(part.id, undefined);
      // No rule file comes with a read that failed, so the daemon has to know.
      const status = ["read", "edit"].includes(KINDS.get(part.tool)) ? 1 : undefined;
      this.toolRan(part, part.state.input, status, part.state.error);
    }
    if (type === "session.error") this.#reply.error = error;
    if (type === "session.compacted") this.report({ type: "compact", id });
    if (type === "session.idle" && this.#turn) this.#turnEnded();
  }

  #turnEnded() {
    const [id, { error, texts }] = [this.#turn, this.#reply];
    this.#turn = undefined;
    if (error && error.name !== "MessageAbortedError") {
      this.report({ type: "model_error", id, text: clip(error.data?.message ?? error.name, OUTPUT_CHARS) });
    } else {
      this.report({ type: "turn_end", id, text: clip([...texts.values()].join("\n"), TEXT_CHARS) });
    }
  }

  /** One for each file of a patch. */
  #calls({ tool: name, callID }, args, most) {
    const tool = KINDS.get(name) ?? "other";
    // The arguments are the model's, of any type.
    const text = (given) => (typeof given === "string" ? clip(given, most) : undefined);
    const patched = typeof args?.patchText === "string" && [...args.patchText.matchAll(PATCHED)];
    const paths = name === "apply_patch" && patched ? patched.map((line) => line[1].trim()) : [text(args?.filePath)];
    return paths.map((path, number) => ({
      // Some providers number their calls anew in every step.
      id: `${this.#reply.id}:${number}:${callID}`.slice(0, 255),
      tool,
      cwd: resolve(this.speaker.cwd, (tool === "shell" && text(args?.workdir)) || "."),
      command: tool === "shell" ? text(args?.command) : undefined,
      path: tool === "read" || tool === "edit" ? path : undefined,
    }));
  }
}

const folder = (variable, usual) => join(process.env[variable] || join(homedir(), usual), "opencode");
const isSaid = (part) => part.type === "text" && !part.synthetic && !part.ignored;
const joined = (...texts) => texts.filter(Boolean).join("\n\n");

/** `opencode run` puts an argument that has a space in quotes. */
const unquoted = (text) => text.replace(/^"((?:\\"|[^"])*)"(?=\n|$)/, (_, quoted) => quoted.replaceAll('\\"', '"'));
