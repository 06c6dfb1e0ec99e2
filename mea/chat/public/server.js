// Talking to MEA. Whatever is asked from here goes as a request, and is never parsed.

import { dialog, h } from "./dom.js";

export const base = new URL("..", import.meta.url);

/** What the server last said: its `session`, the `chat` if one has begun, and the `focus`. */
export const state = {};

export function address(path, query = {}) {
  const url = new URL(path, base);
  url.search = new URLSearchParams(query);
  return url;
}

/** A GET or, with a body, a POST. An error's message is fit to show. */
export async function call(url, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const options = body ? { ...post, body: JSON.stringify(body) } : {};
  const response = await fetch(new URL(url, base), { credentials: "include", ...options }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if ([401, 403].includes(response.status)) throw new Error("You have been signed out. Reload the page.");
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  const message = reply.error?.message ?? reply.detail;
  throw new Error(typeof message === "string" ? message : "That did not work. Reload the page.");
}

export function complain(error) {
  dialog("That did not work", () => h("p", { class: "mea-body", role: "alert" }, error.message));
}

export function act(name, payload = {}) {
  return call("project/action", { sessionId: state.session, action: { name, payload } }).catch(complain);
}

export const ask = (request) => act("ask", { request });
