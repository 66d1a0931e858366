// A form beside its answer. The address holds the question, and the tab's history what was typed.

import { byId, on, reveal, say } from "./dom.js";
import * as fields from "./form.js";
import { answerTo, giveUp } from "./jobs.js";
import { plainText, settingLink, settingsOf } from "./messages.js";
import { Progress } from "./progress.js";

const form = byId("question");
const progress = new Progress("working");
let running = new AbortController();
let asked = null; // the question that the output is about
let page;

const typed = () => Object.fromEntries(fields.fieldsOf(form).map((each) => [each.dataset.name, fields.textOf(each)]));

/** A pasted matrix is too long for an address, and would put its item names in servers' logs. */
function addressOf({ matrix, given, ...question }) {
  return `?${new URLSearchParams(question)}`;
}

/** Stop waiting for whatever the page waits for, and give the signal for the next wait. */
export function restart(reason) {
  running.abort(reason);
  running = new AbortController();
  for (const box of document.querySelectorAll(".working")) box.hidden = true;
  return running.signal;
}

export function cancel() {
  restart("cancelled");
  giveUp();
}

function showOnly(id, message) {
  for (const other of ["welcome", "note", "problem", "answer"]) byId(other).hidden = other !== id;
  if (message) say(id, message);
}

/** An answer must never pass for that of the numbers now in the form. */
function compareWithForm() {
  const isStale = asked !== null && JSON.stringify(fields.readFields(form).values) !== JSON.stringify(asked);
  const hasOutput = !byId("answer").hidden || !progress.box.hidden;
  byId("stale").hidden = !(isStale && hasOutput);
  byId("output").classList.toggle("stale", isStale);
}

function showProblem(error) {
  const named = settingsOf(error).map(({ name }) => fields.fieldNamed(name));
  const field = named.find((each) => each && !each.closest(".unused"));
  if (!field) return showOnly("problem", plainText(error));
  showOnly("note", `Please correct “${fields.labelOf(field)}”.`);
  fields.mark(field, plainText(error));
  fields.goTo(field);
}

function showAnswer(html) {
  byId("answer").innerHTML = html; // from the server's template, which escapes all text
  for (const place of byId("answer").querySelectorAll("[data-setting]")) {
    place.replaceWith(settingLink(JSON.parse(place.dataset.setting)));
  }
  showOnly("answer");
}

async function ask(question, mayStart) {
  const signal = restart();
  asked = question;
  showOnly(null);
  progress.show("Looking it up…");
  const report = (...state) => progress.show(...state);
  compareWithForm();
  try {
    const reply = await answerTo(page.url, question, { signal, mayStart, report });
    signal.throwIfAborted();
    if (reply) {
      showAnswer(reply.html);
      byId("link").href = addressOf(question);
      page.onAnswer(reply);
    } else {
      showOnly("note", "This study needs a new simulation. Press Calculate to start it.");
    }
  } catch (error) {
    if (signal.aborted) return;
    showProblem(error);
  }
  progress.hide();
  compareWithForm();
}

function adapt() {
  fields.showWhatApplies(form);
  page.onChange?.();
  compareWithForm();
}

/** Fill the form. It gives the fields whose choice does not exist. */
function fill(texts) {
  form.reset();
  const stated = fields.fieldsOf(form).filter((field) => Object.hasOwn(texts, field.dataset.name));
  for (const field of fields.fieldsOf(form)) fields.mark(field);
  const unknown = stated.filter((field) => !fields.setText(field, texts[field.dataset.name]));
  for (const field of stated) if (fields.textOf(field)) fields.unfold(field);
  adapt();
  return unknown;
}

/** Show what the history's present entry holds, or else what its address asks. */
function restore(otherwise = {}) {
  restart();
  asked = null;
  showOnly("welcome");
  if (history.state) {
    fill(history.state.typed);
    if (history.state.asked) ask(history.state.asked, false);
    return;
  }
  const linked = Object.fromEntries(new URLSearchParams(location.search));
  if (!Object.keys(linked).length) return fill(otherwise);
  const [unknown] = fill({ ...page.linkDefaults, ...linked });
  if (unknown) return fields.mark(unknown, "The link names a choice that does not exist. Choose one.");
  const question = fields.checkFields(form);
  if (!question) return;
  history.replaceState({ typed: typed(), asked: question, typedWhenAsked: typed() }, "");
  ask(question, false).then(() => byId("answer").hidden || reveal("output"));
}

function submit(event) {
  event.preventDefault();
  const question = fields.checkFields(form);
  if (!question) return;
  const entry = { typed: typed(), asked: question, typedWhenAsked: typed() };
  const earlier = history.state;
  if (earlier?.asked) history.replaceState({ ...earlier, typed: earlier.typedWhenAsked }, "");
  const isNew = JSON.stringify(question) !== JSON.stringify(earlier?.asked);
  history[isNew ? "pushState" : "replaceState"](entry, "", addressOf(question));
  ask(question, true);
  reveal("output");
}

/**
 * Start the page. `url` answers its questions. `onAnswer` follows each answer. `onChange` and
 * `linkDefaults`, the choices that a link implies, are optional.
 */
export function askAndAnswer(own) {
  page = own;
  form.addEventListener("submit", submit);
  form.addEventListener("input", () => {
    adapt();
    history.replaceState({ ...history.state, typed: typed() }, "");
  });
  byId("example")?.addEventListener("click", (event) => {
    event.preventDefault();
    fill(Object.fromEntries(new URL(event.target.href).searchParams));
    form.requestSubmit();
  });
  progress.cancel.addEventListener("click", () => {
    cancel();
    showOnly("note", "The simulation was cancelled.");
    compareWithForm();
    reveal("output");
  });
  on("answer", "click", async ({ target }) => {
    if (!target.dataset.copy) return;
    const source = byId(target.dataset.copy);
    try {
      await navigator.clipboard.writeText(source.href ?? source.innerText);
      target.textContent = "Copied";
    } catch {
      // Browsers offer the clipboard only on HTTPS and on the user's own computer.
      if (!source.href) getSelection().selectAllChildren(source);
      target.textContent = source.href ? "Copy it from the address bar" : "Selected: now copy it";
    }
  });
  // A jump within the page makes an entry too, which must not empty the form.
  addEventListener("popstate", () => (history.state || !location.hash) && restore());
  restore(typed()); // what was typed while the scripts loaded
}
