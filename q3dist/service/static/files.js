// Choosing or dropping the files.

import { byId, on } from "./dom.js";

const input = byId("file");

// Copies in memory, so that the analysis is of the files that were checked.
let files = [];

export const chosenFiles = () => files;

/** Make the chooser name just the files in memory. A browser may have restored or emptied it. */
function showChosen() {
  const kept = new DataTransfer();
  for (const file of files) kept.items.add(file);
  input.files = kept.files;
}

async function copy(chosen) {
  const megabytes = +input.dataset.megabytes;
  if (chosen.reduce((sum, file) => sum + file.size, 0) > megabytes * 1e6) {
    const advice = "Remove the columns that are not items, or run q3dist on your own computer.";
    throw new Error(`This is over the limit of ${megabytes} MB. ${advice}`);
  }
  const read = async (file) => new File([await file.arrayBuffer()], file.name);
  return Promise.all(chosen.map(read)).catch(() => {
    throw new Error("Your browser cannot open this file. Close it in other programs and try again.");
  });
}

/** `onStart` is called when the old files are dropped, then `onReady` or `onFailure`. */
export function watchFiles({ onStart, onReady, onFailure }) {
  let latest;

  async function take(list) {
    const chosen = (latest = [...list]);
    if (!chosen.length) return showChosen();
    files = [];
    onStart();
    const copies = await copy(chosen).catch((error) => error);
    if (chosen !== latest) return;
    if (copies instanceof Error) return onFailure(copies);
    files = copies;
    showChosen();
    onReady();
  }

  on("file", "change", () => take(input.files));
  // Choosing the same file again, after correcting it, must count as a change.
  on("file", "click", () => (input.value = ""));
  on("file", "cancel", showChosen);
  // A file may be chosen before this script has loaded, or be put back by the browser.
  addEventListener("pageshow", () => (files.length ? showChosen() : take(input.files)));

  // A file dropped beside the box would otherwise replace the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      byId("drop").classList.toggle("over", type === "dragover");
      const isOpen = !input.matches(":disabled") && !input.closest("[hidden]");
      if (type === "drop" && isOpen) take(event.dataTransfer.files);
    });
  }
}
