// The thread routes of docs/server.md.
import { askForKey, authorization } from "./key.js";

const RECONNECT_MS = 1500;

export const route = (id, ...rest) => ["/threads", ...[id, ...rest].map(encodeURIComponent)].join("/");
export const pageOf = (id) => `/?thread=${encodeURIComponent(id)}`;

export const get = async (path) => (await request(path)).json();
export const post = (path, body = {}) =>
  request(path, { method: "POST", body: JSON.stringify(body) }, { "Content-Type": "application/json" });

/** A failure has a `status`, unless the server was not reached. */
export async function request(path, options = {}, headers = {}) {
  const response = await fetch(path, { ...options, headers: { ...headers, ...authorization() } }).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (await askForKey()) return request(path, options, headers);
    throw Object.assign(new Error("You are not signed in. Try again, and give your key."), { status: 401 });
  }
  const { detail } = await response.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : `The server replied with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

/** A thread's events. Each `follow` goes on from where the last one stopped. */
export class Events {
  #lastId = null;

  constructor(id, onEvent, onConnection) {
    Object.assign(this, { id, onEvent, onConnection });
  }

  /** Whether there is an event that `follow` has not had. It never asks for a key. */
  async hasNews() {
    const leaving = new AbortController();
    const headers = { "Last-Event-ID": this.#lastId ?? 0, ...authorization() };
    const response = await fetch(route(this.id, "events"), { headers, signal: leaving.signal });
    if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
    const { value: first } = await messages(response).next();
    leaving.abort();
    return Boolean(first?.id);
  }

  /** Returns once the thread is no longer running. A stream that is cut is opened again. */
  async follow() {
    for (;;) {
      const headers = this.#lastId ? { "Last-Event-ID": this.#lastId } : {};
      const response = await request(`${route(this.id, "events")}?drafts=true`, {}, headers).catch((error) => {
        if (error.status < 500) throw error;
      });
      if (response) {
        this.onConnection(true);
        for await (const { id, event, data } of messages(response)) {
          if (event === "end") return;
          this.#lastId = id ?? this.#lastId; // what is still being written has no id
          this.onEvent(JSON.parse(data));
        }
      }
      this.onConnection(false);
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }
}

// EventSource cannot send a key, so the stream is read by hand.
async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { done, value } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const blocks = (unread + value).split(/\r?\n\r?\n/);
    unread = blocks.pop();
    for (const block of blocks) {
      const fields = block.split(/\r?\n/).map((line) => line.match(/^(\w*):? ?(.*)/s).slice(1));
      const message = Object.fromEntries(fields);
      if (message.data) yield message;
    }
  }
}
