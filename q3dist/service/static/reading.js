// How the server reads the file with the present choices, and the changes that it suggests.

import * as columns from "./columns.js";
import { byId, counted, element, pause, say, smallButton } from "./dom.js";
import { chosenFiles } from "./files.js";
import * as fields from "./form.js";
import { plainText, settingsOf, withLinks } from "./messages.js";
import { upload } from "./server.js";
import { checkTestlets, testlets } from "./testlets.js";

const LONGEST_OFFER = 80; // characters on a button

let checking = new AbortController();

export function choices() {
  const { values } = fields.readFields(byId("upload"));
  return { options: values, ...columns.choices(), testlets: Object.fromEntries(testlets()) };
}

function apply(changes) {
  for (const { name, value } of changes.filter((change) => !change.ticks)) {
    const field = fields.fieldNamed(name);
    fields.setText(field, `${value}`);
    fields.unfold(field);
    noteChange(field);
  }
  for (const { name, ticks } of changes.filter((change) => change.ticks)) columns.tick(name, ticks);
}

/** The fields of the first step decide what the columns are, so ticks do not outlast them. */
export function noteChange(field) {
  if (field.closest("#layout")) columns.forgetTicks();
}

/** A button that makes changes which the server suggests together. */
function offerButton(settings) {
  const texts = plainText({ parts: settings });
  return smallButton(`Use ${texts.length > LONGEST_OFFER ? "these settings" : texts}`, () => {
    apply(settings);
    byId(byId("confirm").hidden ? "file" : "reading").focus({ preventScroll: true });
    check(0);
  });
}

/** `onLeave` is for a notice that stands in another view than the form. */
export function notice(kind, message, onLeave) {
  const text = element("p", {}, ...withLinks(message, onLeave));
  const buttons = (message.offers ?? []).map(offerButton);
  buttons[0]?.classList.add("primary");
  const toolbar = buttons.length ? element("div", { className: "toolbar" }, ...buttons) : "";
  return element("div", { className: `notice ${kind}` }, text, toolbar);
}

/** What keeps the file from being read. With a way on at hand, it is a question and no fault. */
function stopNotice(problem) {
  if (!problem.offers?.length) return notice("stop problem", problem);
  const shown = notice("stop caution", problem);
  shown.prepend(element("p", {}, element("strong", {}, "Please decide this first")));
  return shown;
}

function markAdvised(problem) {
  const names = problem ? (problem.offers?.[0] ?? settingsOf(problem)).map(({ name }) => name) : [];
  for (const field of fields.fieldsOf(byId("upload"))) {
    field.classList.toggle("advised", names.includes(field.dataset.name));
    if (names.includes(field.dataset.name)) fields.unfold(field);
  }
}

function showStatus({ problem, persons, items, notes, warnings }) {
  if (problem) return say("reading", stopNotice(problem));
  const size = element("strong", {}, `${counted(persons, "person")} and ${counted(items, "item")}`);
  const details = notes.map((note) => element("p", { className: "hint" }, ...withLinks(note)));
  const summary = element("div", { className: "notice calm" }, element("p", {}, size, " are ready."), ...details);
  say("reading", summary, ...warnings.map((warning) => notice("caution", warning)));
}

function showScores(preview) {
  byId("preview").hidden = !preview;
  if (!preview) return;
  const heading = (scope, text) => element("th", { scope }, text);
  const line = ([person, ...scores]) =>
    element("tr", {}, heading("row", person), ...scores.map((score) => element("td", {}, score ?? "·")));
  byId("scores").tHead.replaceChildren(element("tr", {}, ...preview.head.map((name) => heading("col", name))));
  byId("scores").tBodies[0].replaceChildren(...preview.rows.map(line));
}

/** Offer these choices after a list's first one. What was chosen stays while it is offered. */
function offer(name, texts) {
  const list = byId(name);
  const [first, ...offered] = list.options;
  if (JSON.stringify(offered.map((option) => option.value)) === JSON.stringify(texts)) return;
  const chosen = list.value;
  list.replaceChildren(first, ...texts.map((text) => new Option(text, text, false, text === chosen)));
}

function showSheets({ sheets = [], sheet }) {
  fields.fieldNamed("sheet").hidden = sheets.length < 2;
  offer("sheet", sheets);
  byId("sheet").options[0].text = sheet && !byId("sheet").value ? `Recognized: ${sheet}` : "Recognize it";
}

function show(found) {
  const hasColumns = Boolean(found.columns?.length);
  byId("confirm").hidden = byId("run").hidden = !hasColumns;
  if (found.sheets) showSheets(found);
  say("file-problem", !hasColumns && stopNotice(found.problem));
  markAdvised(found.problem);
  if (!hasColumns) return;
  columns.showColumns(found.columns);
  const names = [...new Set(found.columns.map((column) => column.name))];
  for (const list of document.querySelectorAll("[data-kind=column] select")) offer(list.id, names);
  checkTestlets();
  showStatus(found);
  showScores(found.preview);
}

function showFailure(error) {
  const shown = notice("problem", error);
  if (error.status !== 422) shown.append(smallButton("Try again", () => check(0)));
  say(byId("confirm").hidden ? "file-problem" : "reading", shown);
  markAdvised(error);
  showScores(null);
}

/** Ask the server how it reads the file, once the user has paused for `delayMs`. */
export async function check(delayMs) {
  checking.abort();
  const { signal } = (checking = new AbortController());
  byId("upload").dataset.state = "checking";
  await pause(delayMs);
  try {
    signal.throwIfAborted();
    let found;
    for await (found of upload("columns", chosenFiles(), choices(), signal));
    signal.throwIfAborted();
    show(found);
  } catch (error) {
    if (signal.aborted) return;
    showFailure(error);
  }
  byId("upload").dataset.state = "checked";
}

/** Forget all that belongs to one file. The method and the simulation's settings stay. */
export function forgetReading() {
  checking.abort();
  columns.forgetTicks();
  columns.showColumns([]);
  for (const part of document.querySelectorAll(".of-file")) {
    for (const field of fields.fieldsOf(part)) fields.setText(field, "");
  }
  markAdvised(null);
  showSheets({});
  say("file-problem");
  byId("confirm").hidden = byId("run").hidden = true;
  byId("upload").dataset.state = "empty";
}
