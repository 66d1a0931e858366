// The upload: choose a file, confirm how it is read, analyze it, and go on from the report.

import * as columns from "./columns.js";
import { byId, element, on, reveal, say } from "./dom.js";
import { chosenFiles, watchFiles } from "./files.js";
import { checkFields } from "./form.js";
import { plainText } from "./messages.js";
import { Progress } from "./progress.js";
import { check, choices, forgetReading, noteChange, notice } from "./reading.js";
import * as reports from "./reports.js";
import { upload } from "./server.js";
import * as testlets from "./testlets.js";

const AFTER_TICK_MS = 400;
const AFTER_TYPING_MS = 800;
const NO_TESTLETS =
  "The testlet model needs to know which items share a passage or a stem. Go back to the settings, " +
  "name the testlets in the table of columns, and press Analyze.";

const progress = new Progress("working");
const runs = new Map(); // by task; a run goes on after its report, to make the downloads
let awaited = null; // the task whose report is being computed
let analyzed = null; // the choices behind the reports

function showView() {
  const isResults = Boolean(history.state?.isResults && analyzed);
  byId("setup").hidden = isResults;
  byId("results").hidden = !isResults;
  byId("to-results").hidden = !analyzed;
}

function goToResults() {
  if (!history.state?.isResults) history.pushState({ isResults: true }, "");
  showView();
  byId("results").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function goToSetup() {
  history.back();
  return new Promise((arrived) => addEventListener("popstate", () => setTimeout(arrived), { once: true }));
}

function forgetResults() {
  for (const run of runs.values()) run.abort();
  [awaited, analyzed] = [null, null];
  reports.dropReports();
  showView();
}

/** Stop computing the report that the page waits for. */
function stopWaiting() {
  runs.get(awaited)?.abort();
  awaited = null;
  progress.hide();
  say("outcome");
}

async function run(task) {
  const { signal } = runs.set(task, new AbortController()).get(task);
  const files = chosenFiles();
  awaited = task;
  progress.show("Sending the file…");
  try {
    for await (const event of upload(task, files, analyzed, signal)) {
      signal.throwIfAborted();
      if (event.label) progress.show(`${event.label}…`, event.done, event.total);
      if (event.download) reports.addDownload(task, event.download);
      if (!event.report) continue;
      awaited = null;
      progress.hide();
      reports.addReport(task, event.report, `${files[0].name.replace(/\.[^.]*$/, "")}-${task}`);
      reports.showReport(task);
    }
    reports.endDownloads(task);
  } catch (error) {
    if (signal.aborted) return;
    if (awaited !== task) return reports.endDownloads(task, plainText(error));
    stopWaiting();
    say("outcome", notice("problem", error, goToSetup));
  }
}

/** Show a task's report, computing it first if need be. */
function open(task) {
  if (task === awaited) return;
  stopWaiting();
  reports.showReport(task);
  if (reports.hasReport(task)) return;
  if (task !== "testlets" || Object.keys(analyzed.testlets).length) run(task);
  else say("outcome", element("p", { className: "notice" }, NO_TESTLETS));
}

function analyze(event) {
  event.preventDefault();
  if (!checkFields(byId("upload"))) return;
  if (!testlets.checkTestlets()) return reveal("testlets-problem");
  const isBlocked = byId("upload").dataset.state === "checked" && byId("reading").querySelector(".stop");
  if (isBlocked) return reveal("reading");
  if (JSON.stringify(choices()) !== JSON.stringify(analyzed)) forgetResults();
  analyzed = choices();
  byId("file-name").textContent = chosenFiles().map((file) => file.name).join(", ");
  goToResults();
  open("analysis");
}

watchFiles({
  onStart() {
    forgetResults();
    forgetReading();
  },
  onReady: () => check(0),
  onFailure: (error) => say("file-problem", notice("problem", { parts: [error.message] })),
});

on("upload", "submit", analyze);
on("upload", "input", ({ target }) => {
  noteChange(target);
  if (target.closest("#columns")) testlets.checkTestlets();
  if (target.type === "checkbox" || target.matches(".of-file select")) check(AFTER_TICK_MS);
  else if (target.matches(".of-file .field *")) check(AFTER_TYPING_MS);
});
// Enter in a field of the first two steps must not start the analysis.
on("upload", "keydown", (event) => {
  const isField = event.target.matches("input:not([type=file])") && !event.target.closest("#run");
  if (event.key !== "Enter" || !isField) return;
  event.preventDefault();
  if (event.target.id === "block") byId("by-block").click();
});
for (const [id, isTicked] of [["tick-all", true], ["tick-none", false]]) {
  on(id, "click", () => {
    columns.tick("items", Object.fromEntries(columns.allRows().map((row) => [row.key, isTicked])));
    check(AFTER_TICK_MS);
  });
}
on("by-name", "click", testlets.testletsFromNames);
on("by-block", "click", () => testlets.testletsInBlocks(+byId("block").value));
on("no-testlets", "click", () => testlets.nameTestlets([]));

on("tasks", "click", ({ target }) => target.closest("button") && open(target.closest("button").value));
on("to-setup", "click", goToSetup);
on("to-results", "click", goToResults);
progress.cancel.addEventListener("click", () => {
  stopWaiting();
  say("outcome", element("p", { className: "notice" }, "Cancelled. The server has kept nothing."));
  reveal("outcome");
});

// After a reload the entry may still claim results, which are gone.
history.replaceState(null, "");
addEventListener("popstate", () => location.hash || showView());
addEventListener("beforeunload", (event) => {
  if (awaited || reports.hasUnsaved()) event.preventDefault();
});
