// Answers that need a simulation. A tab remembers its jobs, so that each carries on through a
// reload, and it has at most one under way.

import { pause } from "./dom.js";
import { Problem, getJson, postJson, request } from "./server.js";
import { recall, remember } from "./storage.js";

const POLL_MS = 400;
const POLL_PATIENCE_MS = 5000;
const RECONNECT_MS = 2000;
const MOST_JOBS = 12; // for one answer

/** Cancel the job under way, if there is one. */
export function giveUp() {
  const subject = recall("under-way");
  if (!subject) return;
  request(`v1/jobs/${recall(subject)}`, { method: "DELETE" }).catch(() => {});
  forget(subject);
}

function forget(subject) {
  remember(subject, "");
  settle(subject);
}

function settle(subject) {
  if (recall("under-way") === subject) remember("under-way", "");
}

/** This is never aborted: only its answer names the job that may have to be given up. */
async function start({ subject, job }) {
  const { id } = await postJson("v1/jobs", job);
  giveUp();
  remember(subject, id);
  remember("under-way", subject);
}

/** The job once it has ended, or null if the server no longer has it. */
async function follow(id, signal, report) {
  for (;;) {
    const job = await getJson(`v1/jobs/${id}`, { patienceMs: POLL_PATIENCE_MS }).catch((error) => error);
    signal.throwIfAborted();
    if (job instanceof Problem) {
      if (job.status === 404) return null;
      if (job.status > 0 && job.status < 500) throw job;
      report("Connection lost. The simulation carries on when the server is back.");
      await pause(RECONNECT_MS);
      continue;
    }
    if (job.status === "queued") report(job.error ?? "Waiting for the server…");
    else if (job.status === "running") report("Simulating…", job.progress?.done, job.progress?.total);
    else return job;
    await pause(POLL_MS);
  }
}

/**
 * The server's answer to a question, after any simulations that it needs.
 * Without `mayStart`, it follows a job of this tab but starts none, and then gives null.
 */
export async function answerTo(url, question, { signal, mayStart, report }) {
  let finished = null;
  for (let round = 0; round < MOST_JOBS; round++) {
    const reply = await postJson(url, { question, finished }, signal);
    if (!reply.needs) return reply;
    const { subject } = reply.needs;
    if (!recall(subject) || recall(subject) === finished) {
      if (!mayStart) return null;
      report("Starting a simulation…");
      await start(reply.needs);
      if (signal.reason === "cancelled") giveUp();
    }
    const job = await follow(recall(subject), signal, report);
    finished = job?.status === "done" ? job.id : null;
    if (finished) settle(subject);
    else forget(subject);
    if (job?.status === "failed") throw new Problem(`The simulation failed. ${job.error}`, 500, job.problem?.parts);
    if (job?.status === "cancelled") throw new Problem("The simulation was cancelled on the server.", 500);
  }
  throw new Problem("The simulations gave no answer. Please try again.", 500);
}
