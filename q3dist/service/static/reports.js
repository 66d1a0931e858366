// The reports on one file, each with its downloads. They exist only in this tab.

import { byId, element, say } from "./dom.js";

const reports = new Map(); // by task
let shownTask = null;

export const hasReport = (task) => reports.has(task);
export const hasUnsaved = () => [...reports.values()].some((report) => !report.isSaved);

export function dropReports() {
  for (const { links } of reports.values()) for (const link of links) URL.revokeObjectURL(link.href);
  reports.clear();
  showReport(null);
}

export function addReport(task, html, stem) {
  const frame = element("iframe", { title: "The report", src: "report-frame" });
  frame.setAttribute("sandbox", "allow-scripts");
  // A sandboxed frame has no origin to name.
  frame.addEventListener("load", () => frame.contentWindow.postMessage(html, "*"));
  reports.set(task, { frame, stem, links: [], isSaved: false, status: "Preparing the other files…" });
  addDownload(task, { label: "Report", name: "report.html" }, html);
}

export function addDownload(task, { label, name, base64 }, content = null) {
  const report = reports.get(task);
  content ??= Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  const format = element("span", { className: "format" }, name.split(".").pop());
  const link = element("a", { href, download: `${report.stem}-${name}`, className: "button small" }, `${label} `, format);
  link.addEventListener("click", () => (report.isSaved = true));
  report.links.push(link);
  if (task === shownTask) byId("downloads").append(link);
}

/** Say that a report's files are complete, or why they are not. */
export function endDownloads(task, problem = "") {
  if (!reports.has(task)) return;
  reports.get(task).status = problem && `The other files could not be made. ${problem}`;
  if (task === shownTask) say("downloads-status", reports.get(task).status);
}

/** Mark a task's button, and show its report if there is one yet. */
export function showReport(task) {
  shownTask = task;
  const report = reports.get(task);
  for (const button of byId("tasks").children) button.setAttribute("aria-pressed", button.value === task);
  byId("report").hidden = !report;
  byId("frame").replaceChildren(report?.frame ?? "");
  byId("downloads").replaceChildren(...(report?.links ?? []));
  say("downloads-status", report?.status);
}

addEventListener("message", (event) => {
  const frame = reports.get(shownTask)?.frame;
  if (frame && event.source === frame.contentWindow) frame.style.height = `${+event.data + 2}px`;
});
