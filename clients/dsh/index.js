// memd's plugin for dsh: it reports events to the daemon, injects the answers, enforces guards and offers tools.
// A listener that throws fails the user's turn, and stdout may be dsh's protocol, so failures here stay silent.

import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";

import { Daemon, Unanswered } from "../plugin/daemon.js";
import { abortable, clip, OUTPUT_CHARS, PREFIX, quietly, Reporter, STEP_MS, TEXT_CHARS, TOOLS } from "../plugin/reporter.js";
import { HostModelProvider } from "./host-model.js";
import { WebApp } from "./web.js";

export const name = "memd";
export const inject = ["tools", "systemPrompt"];

const KINDS = new Map(
  Object.entries({ bash: "shell", pwsh: "shell", read: "read", read_image: "read", edit: "edit", write: "edit" }),
);

export function apply(ctx, config) {
  const daemon = new Daemon(config ?? {});
  // Not in `inject`, which would keep the plugin from loading without it.
  const hostModel = new HostModelProvider(daemon, () => ctx.get("llm"));
  const conversations = new Map();
  const ending = new Map();
  const tools = [];
  const stopped = new WeakSet();
  const webApp = new WebApp(daemon, conversations);
  // Only the web profile has this service.
  ctx.inject(["connection"], (web) => webApp.serve(web));

  function conversationOf(session) {
    const { id } = session.header;
    if (!conversations.has(id)) {
      conversations.set(id, new Conversation(daemon, session.header, tools, logFolder(ctx, session.header)));
    }
    const conversation = conversations.get(id);
    // dsh 0.1.5 has no such service, and its agents cannot move.
    conversation.speaker.cwd = ctx.get("workingDirectory")?.get(session) ?? session.header.cwd;
    return conversation;
  }

  function end(id) {
    const conversation = conversations.get(id);
    if (!conversation) return;
    conversations.delete(id);
    const sent = conversation.report({ type: "session_end" });
    ending.set(conversation, sent);
    sent.then(() => ending.delete(conversation));
  }

  for (const tool of TOOLS) {
    // Another plugin may have taken one name; the others still work.
    quietly(() => {
      ctx.tools.register({
        name: PREFIX + tool.name,
        description: tool.description,
        parameters: tool.input_schema,
        output: { schema: { type: "string" }, render: (_args, text) => [{ type: "text", text }] },
        execute: (args, exec) => runTool(ctx, daemon, conversationOf(exec.agent.session), tool.name, args, exec),
      });
      tools.push(PREFIX + tool.name);
    });
  }

  // dsh expands {{…}} in a section's text, but not in a variable's value.
  ctx.systemPrompt.variable("memd_start", () => "");
  ctx.systemPrompt.section({ name: "memd:start", order: 4000, text: "{{memd_start}}" });
  ctx.on("system-prompt/assemble", async (_assembly, { agent }, next) => {
    const assembly = await next();
    await quietly(async () => {
      if (agent) assembly.variables.memd_start = await conversationOf(agent.session).section();
    });
    return assembly;
  });

  ctx.on("agent/pre-step", async ({ agent, turn, step }, next) => {
    // Compaction runs inside next(), and has to be reported before the prompt.
    const decision = await next();
    const notices = await quietly(() => {
      if (decision.kind !== "enter" || (step === 1 && !decision.messages.length)) return [];
      return conversationOf(agent.session).enterStep(`${turn}.${step}`, decision.messages, webApp.attached);
    });
    return notices?.length ? { ...decision, messages: [...decision.messages, ...notices.map(notice)] } : decision;
  });

  // First, as a listener that asks or allows need not call the next one.
  ctx.on(
    "tools/pre-execute",
    async (exec, next) => {
      const reason = await quietly(() => exec.agent && objection(ctx, conversationOf(exec.agent.session), exec));
      if (!reason) return next();
      stopped.add(exec);
      return { kind: "deny", reason };
    },
    { prepend: true },
  );

  ctx.on("tools/result", (exec, result) => {
    quietly(() => exec.agent && !stopped.has(exec) && conversationOf(exec.agent.session).toolRan(exec, result));
  });

  ctx.on("session/event", (session, { type, data }) => {
    quietly(() => {
      if (type === "assistant/message") conversationOf(session).answer = texts(data.message.content).join("\n");
      if (type === "turn/end") conversationOf(session).turnEnded(data);
      // After the events so far, which may give the daemon a job.
      if (type === "request/header" || type === "turn/end") {
        conversationOf(session).sent.then(() => hostModel.offer(session));
      }
      if (type === "compaction/end" && !data.error) conversationOf(session).compacted(data.compactionId);
    });
  });

  ctx.on("session/disposed", (session) => {
    quietly(() => end(session.header.id));
  });

  // dsh awaits this at exit. A headless run never disposes of its session, and its last turn is still on the way.
  ctx.effect(() => async () => {
    const returned = hostModel.close();
    for (const id of conversations.keys()) end(id);
    await daemon.within({ ms: STEP_MS }, Promise.all([returned, ...ending.values()]));
    for (const conversation of ending.keys()) conversation.noteMissed();
  });
}

function dshHome() {
  return resolve((process.env.DSH_HOME?.trim() || "~/.dsh").replace(/^~(?=\/|$)/, homedir));
}

/** The folder, as the log's own name changes with dsh's version. A store that keeps no files has none. */
function logFolder(ctx, header) {
  const path = ctx.get("sessionPersistence")?.locate?.(header)?.path;
  return path && header.origin !== "subagent" ? resolve(dirname(path)) : undefined;
}

/** Only the start of a step waits for its events. */
class Conversation extends Reporter {
  answer = "";
  #tools;
  #step = "";
  #section;
  #sectionFixed = false;
  #block = "";
  #blockLost = false;
  #forkedFrom;

  constructor(daemon, header, tools, logFolder) {
    // Under its parent's session, so that switching recall off there holds for the subagent too.
    const subagent = header.origin === "subagent" ? header.id : undefined;
    const speaker = { host: "dsh", session: (subagent && header.parentSession) || header.id, subagent };
    super(daemon, speaker, dshHome(), logFolder);
    this.#tools = tools;
    this.#forkedFrom = subagent ? undefined : header.parentSession;
  }

  /** The system prompt's section. What the first step got stays, so that prompt caches keep working. */
  section() {
    this.#section ??= (async () => {
      this.#requestBlock();
      await this.catchUp();
      this.#sectionFixed = true;
      const text = this.#block;
      this.#block = "";
      return text;
    })();
    return this.#section;
  }

  async enterStep(step, messages, cards) {
    this.#step = step;
    if (this.#blockLost) this.#requestBlock();
    for (const { id, source, content } of messages) {
      if (source?.kind !== "user") continue;
      // dsh appends its own instructions to a subagent's task.
      const text = texts(content).slice(0, this.speaker.subagent ? 1 : undefined).join("\n");
      this.report({ type: "prompt", id, text: clip(text, TEXT_CHARS), cards: cards || undefined });
    }
    return this.takeNotices();
  }

  check(exec, canAsk) {
    return this.decision(this.#call(exec, Infinity), canAsk);
  }

  toolRan(exec, result) {
    const call = this.#call(exec, OUTPUT_CHARS);
    // memd's own output must not be learned back.
    this.report({ type: "tool", ...call, ...(exec.name.startsWith(PREFIX) ? {} : outcomeOf(call.tool, result)) });
  }

  #call({ name, callId, arguments: args }, most) {
    const editorKind = args?.command === "view" ? "read" : "edit";
    const tool = name === "str_replace_editor" ? editorKind : (KINDS.get(name) ?? "other");
    // The arguments are the model's, of any type.
    const text = (given) => (typeof given === "string" ? clip(given, most) : undefined);
    const { cwd } = this.speaker;
    const workdir = tool === "shell" && text(args?.workdir);
    return {
      // Some providers number their calls anew in every step.
      id: `${this.#step}:${callId}`.slice(0, 255),
      tool,
      cwd: cwd && workdir ? resolve(cwd, workdir) : cwd,
      command: tool === "shell" ? text(args?.command) : undefined,
      path: tool === "read" || tool === "edit" ? text(args?.file_path ?? args?.path) : undefined,
    };
  }

  turnEnded({ turn, reason }) {
    const text = clip(this.answer, TEXT_CHARS);
    this.answer = "";
    if (reason.kind === "completed") this.report({ type: "turn_end", id: `${turn}`, text });
    if (reason.kind === "error") {
      this.report({ type: "model_error", id: `${turn}`, text: clip(reason.error?.message ?? "", OUTPUT_CHARS) });
    }
  }

  compacted(id) {
    this.report({ type: "compact", id });
    // A start block that came too late for the system prompt was a message, and went with the others.
    if (this.#block && !this.notices.includes(this.#block)) this.notices.push(this.#block);
  }

  #requestBlock() {
    this.#blockLost = false;
    if (this.#forkedFrom) this.report({ type: "fork", parent: this.#forkedFrom });
    this.report(
      { type: "session_start", tools: this.#tools },
      (block) => {
        this.#block = block;
        if (this.#sectionFixed) this.notices.push(block);
      },
      (error) => (this.#blockLost = error instanceof Unanswered),
    );
  }
}

/**
 * Why a call must not run, if a guard says so. The plugin asks the user itself: only the answer shows whether anybody
 * is there, and after the decision `ask` dsh would not give the model the rule.
 */
async function objection(ctx, conversation, exec) {
  const approval = ctx.get("approval");
  const decision = await conversation.check(exec, mayAsk(approval, exec));
  if (decision?.action !== "ask") return decision?.reason;
  const answer = await quietly(() => askUser(approval, exec, decision.reason));
  if (answer === "allowed-once") return undefined;
  if (answer === "rejected") return `${decision.reason} The user refused.`;
  const unasked = answer !== "cancelled" && (await quietly(() => conversation.check(exec, false)));
  return unasked?.reason ?? decision.reason;
}

/** The text for the model. dsh turns what this throws into the tool's error result. */
async function runTool(ctx, daemon, conversation, tool, args, exec) {
  const reply = await conversation.runTool(tool, args, exec.signal);
  if (!reply.approval) return reply.text;

  const { id, scope, question } = reply.approval;
  const answer = (method) => abortable(exec.signal, daemon.call(method, { id, scope, cwd: conversation.speaker.cwd }));
  const outcome = await quietly(() => askUser(ctx.get("approval"), exec, question));
  if (outcome === "allowed-once") {
    const written = await answer("review.approve");
    return `The user approved, and it is done: ${written.id} (${scope}).`;
  }
  if (outcome === "rejected") {
    await answer("review.reject");
    return "The user declined, so memory is unchanged.";
  }
  return reply.text;
}

/** Under the policy "never", dsh says "rejected" without asking anyone. */
function mayAsk(approval, { agent }) {
  return Boolean(approval) && approval.effectivePolicy(agent.session) !== "never";
}

function askUser(approval, exec, reason) {
  const { agent, name: toolName, callId, signal } = exec;
  return mayAsk(approval, exec) ? approval.request({ agent, toolName, callId, signal, reason }) : "unavailable";
}

function outcomeOf(tool, { value, content, isError }) {
  // dsh adds no rule file after a call that failed, so the daemon has to know.
  const failed = (tool === "read" || tool === "edit") && isError ? 1 : undefined;
  return {
    exit_code: Number.isInteger(value?.exitCode) ? value.exitCode : failed,
    output: clip(texts(content).join("\n"), OUTPUT_CHARS),
  };
}

function notice(text) {
  const source = { kind: "memd", form: "notice", summary: "Recalled by memd" };
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}

function texts(blocks) {
  return blocks.filter((block) => block.type === "text").map((block) => block.text);
}
