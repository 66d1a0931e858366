// The upload: choose a file, confirm how it is read, run the analysis, show the report.

import * as columns from "./columns.js";
import { Progress, byId, counted, element, readFields, say } from "./page.js";
import { upload } from "./server.js";

const RECHECK_DELAY_MS = 400;
const progress = new Progress("working");

// A copy in memory, so that the analysis is of the file that was confirmed.
let file = null;
let checking = new AbortController();
let running = new AbortController();
let isSaved = true;

function readingOptions() {
  const text = (id) => byId(id).value.trim() || null;
  return {
    missing: text("missing"),
    codes: text("codes"),
    sheet: text("sheet"),
    header: JSON.parse(byId("header").value || "null"),
    ...columns.choices(),
  };
}

function showSteps(isShown) {
  byId("confirm").hidden = byId("run").hidden = !isShown;
}

function clearMessages() {
  for (const id of ["file-problem", "problem", "note"]) say(id);
}

async function chooseFile() {
  const input = byId("file");
  const [chosen] = input.files;
  checking.abort();
  file = null;
  columns.showColumns([]);
  showSteps(false);
  clearMessages();
  for (const id of ["missing", "codes", "sheet", "header"]) byId(id).value = "";
  byId("layout").hidden = true;
  byId("file-status").textContent = "";
  if (!chosen) return;
  if (chosen.size > input.dataset.megabytes * 1e6) {
    const advice = "Remove the columns that are not items, or run q3dist on your own computer.";
    say("file-problem", `This file is over the limit of ${+input.dataset.megabytes} MB. ${advice}`);
    return;
  }
  try {
    file = new File([await chosen.arrayBuffer()], chosen.name);
  } catch {
    say("file-problem", "Your browser cannot open this file. Close it in other programs and try again.");
    return;
  }
  byId("layout").hidden = false;
  byId("file-status").textContent = "Reading the file…";
  check(0);
}

function showReading(found) {
  const notice = (kind, text) => element("p", { className: `notice ${kind}` }, text);
  const messages = [];
  for (const id of ["missing", "codes", "sheet"]) byId(id).ariaInvalid = Boolean(found.marked?.includes(id));
  if (found.problem) messages.push(notice("problem", found.problem));
  else {
    const size = `${counted(found.persons, "person")} and ${counted(found.items, "item")}`;
    const notes = found.notes.map((note) => element("p", { className: "hint" }, note));
    const summary = element("p", {}, element("strong", {}, size), " will be analyzed.");
    messages.push(element("div", { className: "notice" }, summary, ...notes));
    messages.push(...found.warnings.map((warning) => notice("caution", warning)));
  }
  byId("reading").replaceChildren(...messages);
}

/** Ask the server how it reads the file with the present choices. */
async function check(delay = RECHECK_DELAY_MS) {
  checking.abort();
  const { signal } = (checking = new AbortController());
  byId("reading").classList.add("stale");
  await new Promise((resume) => setTimeout(resume, delay));
  if (signal.aborted) return;
  try {
    const { value: found } = await upload("columns", file, readingOptions(), signal).next();
    if (signal.aborted) return;
    clearMessages();
    columns.showColumns(found.columns, found.codes);
    showReading(found);
    showSteps(true);
  } catch (error) {
    if (signal.aborted) return;
    if (byId("confirm").hidden || byId("layout").open) showFileProblem(error);
    showReading({ problem: error.message });
  }
  byId("file-status").textContent = "";
  byId("reading").classList.remove("stale");
}

function showFileProblem(error) {
  say("file-problem", error.message);
  if (error.status === 422) return;
  const retry = element("button", { type: "button", className: "small" }, "Try again");
  retry.addEventListener("click", () => check(0));
  byId("file-problem").append(" ", retry);
}

function showReport(html) {
  const frame = element("iframe", { title: "The report", src: "report-frame" });
  frame.setAttribute("sandbox", "allow-scripts");
  // A sandboxed frame has no origin to name.
  frame.addEventListener("load", () => frame.contentWindow.postMessage(html, "*"), { once: true });
  byId("frame").replaceChildren(frame);
  const save = byId("save");
  URL.revokeObjectURL(save.href);
  save.href = URL.createObjectURL(new Blob([html], { type: "text/html;charset=utf-8" }));
  save.download = `${file.name.replace(/\.[^.]*$/, "")}-q3dist.html`;
  isSaved = false;
  byId("upload").hidden = true;
  byId("report").hidden = false;
  byId("report").focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function analyze() {
  const settings = readFields(byId("run"));
  if (!settings) return;
  clearMessages();
  const testlets = Object.fromEntries(columns.testlets());
  const options = { ...readingOptions(), ...settings, testlets };
  const { signal } = (running = new AbortController());
  progress.show("Sending and reading the file…");
  progress.cancel.focus();
  progress.box.scrollIntoView({ block: "nearest" });
  byId("steps").disabled = true;
  try {
    for await (const event of upload("analysis", file, options, signal)) {
      if (event.report) return showReport(event.report);
      progress.show(`${event.label}…`, event.done, event.total);
    }
  } catch (error) {
    if (signal.aborted) say("note", "The analysis was cancelled. The server has kept nothing.");
    else say("problem", error.message);
    byId("outcome").focus();
  } finally {
    progress.hide();
    byId("steps").disabled = false;
  }
}

function on(id, type, listener) {
  byId(id).addEventListener(type, listener);
}

on("file", "change", chooseFile);
// Choosing the same file again, after correcting it, must count as a change.
on("file", "click", () => (byId("file").value = ""));
on("file", "cancel", () => {
  const kept = new DataTransfer();
  if (file) kept.items.add(file);
  byId("file").files = kept.files;
});
for (const id of ["missing", "codes", "sheet"]) on(id, "input", () => check(2 * RECHECK_DELAY_MS));
on("header", "change", () => check(0));
on("columns", "change", (event) => {
  columns.refresh();
  if (event.target.type === "checkbox") check();
});
for (const [id, checked] of [["tick-all", true], ["tick-none", false]]) {
  on(id, "click", () => {
    columns.tickAll(checked);
    check();
  });
}
on("by-name", "click", columns.testletsFromNames);
on("by-block", "click", () => columns.testletsInBlocks(+byId("block").value));
on("no-testlets", "click", () => columns.nameTestlets([]));

// Enter in a field of the first two steps must not start the analysis.
on("upload", "keydown", (event) => {
  const isField = event.target.matches("input:not([type=file])") && !event.target.closest("#run");
  if (event.key !== "Enter" || !isField) return;
  event.preventDefault();
  if (event.target.id === "block") byId("by-block").click();
});
on("upload", "submit", (event) => {
  event.preventDefault();
  analyze();
});
progress.cancel.addEventListener("click", () => running.abort());

on("drop", "dragover", (event) => {
  event.preventDefault();
  byId("drop").classList.add("over");
});
on("drop", "dragleave", () => byId("drop").classList.remove("over"));
on("drop", "drop", (event) => {
  event.preventDefault();
  byId("drop").classList.remove("over");
  if (byId("steps").disabled || !event.dataTransfer.files.length) return;
  byId("file").files = event.dataTransfer.files;
  chooseFile();
});

on("save", "click", () => (isSaved = true));
on("back", "click", () => {
  byId("upload").hidden = false;
  byId("main").focus();
});
addEventListener("message", (event) => {
  const frame = byId("frame").firstChild;
  if (frame && event.source === frame.contentWindow) frame.style.height = `${+event.data + 2}px`;
});
addEventListener("beforeunload", (event) => {
  if (!isSaved || byId("steps").disabled) event.preventDefault();
});
