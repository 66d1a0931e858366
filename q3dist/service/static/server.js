// Requests to the server. The token travels only in the Authorization header.

import { byId, pause, say } from "./dom.js";
import { recall, remember } from "./storage.js";

const SILENCE_MS = 15_000; // a working server sends a line every few seconds
const BUSY_MS = 5000;
const LOST = "Connection lost. Check that the server is running, and try again.";

/** A failure. Its `parts` are texts and settings. `status` is 0 if nobody answered. */
export class Problem extends Error {
  constructor(message, status = 0, parts = [message]) {
    super(message);
    Object.assign(this, { status, parts });
  }
}

async function askForToken() {
  const dialog = byId("token-dialog");
  say("token-problem", recall("token") && "The server did not accept that token.");
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  if (!dialog.returnValue) throw new Problem("This server works only with its access token.", 401);
  remember("token", byId("token").value.trim());
}

async function problemOf(response) {
  const { detail, parts } = await response.json().catch(() => ({}));
  const general = `The server could not answer (error ${response.status}). Try again in a moment.`;
  return new Problem(typeof detail === "string" ? detail : general, response.status, parts);
}

function lost() {
  throw new Problem(LOST);
}

/** `fetch`, asking for the token when the server wants one. Any failure throws a Problem. */
export async function request(url, { patienceMs, ...options } = {}) {
  for (;;) {
    const headers = recall("token") ? { Authorization: `Bearer ${recall("token")}` } : {};
    const signal = patienceMs ? AbortSignal.timeout(patienceMs) : options.signal;
    const response = await fetch(url, { ...options, headers, signal, cache: "no-store" }).catch(lost);
    if (response.ok) return response;
    if (response.status !== 401) throw await problemOf(response);
    await askForToken();
  }
}

export const getJson = async (url, options) => (await request(url, options)).json().catch(lost);

export function postJson(url, content, signal) {
  const body = new Blob([JSON.stringify(content)], { type: "application/json" });
  return getJson(url, { method: "POST", body, signal });
}

function unlessBusy(problem) {
  if (problem.status !== 429) throw problem;
}

async function nextChunk(reader) {
  const timer = setTimeout(() => reader.cancel(), SILENCE_MS);
  const { value } = await reader.read().catch(() => ({}));
  clearTimeout(timer);
  return value ?? lost();
}

/** Send files with the user's choices, and yield the server's lines up to its last. */
export async function* upload(task, files, choices, signal) {
  const listing = files.map(({ name, size }) => ({ name, size }));
  const parts = [JSON.stringify({ files: listing, ...choices }), "\n", ...files];
  const body = new Blob(parts, { type: "application/octet-stream" });
  const send = () => request(`v1/uploads/${task}`, { method: "POST", body, signal }).catch(unlessBusy);
  let response;
  while (!(response = await send())) {
    yield { label: "Waiting for the server, which is busy with other files" };
    await pause(BUSY_MS);
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ; ) {
    const lines = (await nextChunk(reader)).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines.filter(Boolean)) {
      const event = JSON.parse(line);
      if (event.detail) throw new Problem(event.detail, 422, event.parts);
      if (event.finished) return;
      yield event;
    }
  }
}
