// Calls to the daemon, through the panel's server.
export const NOT_FOUND = -32001;
export const CONFLICT = -32004;
const OUTAGES = { down: "daemon", gone: "server", 401: "token" };

/** Fires `change` when `outage` does: it is null, "daemon", "server" or "token". */
export const connection = Object.assign(new EventTarget(), { outage: null });

export class Failure extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
    this.outage = OUTAGES[code] ?? null;
  }
}

async function post(request) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem("token"))}` };
  try {
    return await (await fetch("call", { method: "POST", headers, body: JSON.stringify(request) })).json();
  } catch (error) {
    return { error: { code: "gone", message: error.message } };
  }
}

/** `confirmed` is how many times the person said yes. The server refuses a change without it. */
export async function call(method, params = {}, confirmed = 0) {
  const { result, error } = await post({ method, params, confirmed });
  const failure = error && new Failure(error);
  const outage = failure?.outage ?? null;
  if (outage !== connection.outage && (outage || method !== "panel.folder")) {
    connection.outage = outage;
    connection.dispatchEvent(new Event("change"));
  }
  if (failure) throw failure;
  return result;
}
