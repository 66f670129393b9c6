// Finding memories by what is typed, whole words or not.
import { call } from "./daemon.js";

export const MOST_MATCHES = 200;

/** The ranked matches, then the others that hold the words. Only the latter are sure to be found past the cap. */
export async function matching({ scope = null, cwd, query, kind, priority, state }, offset, limit) {
  const filters = { scope, cwd, kind: kind || null, priority: priority || null, state: state || null };
  if (!query) return call("list", { ...filters, offset, limit });
  const include = ["superseded", "archived"].filter((retired) => [retired, "all"].includes(state));
  const [ranked, holding] = await Promise.all([
    call("search", { scope, cwd, query, include, limit: MOST_MATCHES }),
    call("list", { ...filters, contains: query, limit: MOST_MATCHES }),
  ]);
  const fits = (one) => (!kind || one.kind === kind) && (!priority || one.priority === priority) && (!state || ["all", one.state].includes(state));
  const all = [...new Map([...ranked.memories.filter(fits), ...holding.memories].map((one) => [`${one.scope}/${one.id}`, one])).values()];
  return { memories: all.slice(offset, offset + limit), total: all.length, capped: all.length >= MOST_MATCHES };
}
