// The testlets that the user names in the table of columns.

import { allRows, tickedRows } from "./columns.js";
import { byId, counted, listed, say } from "./dom.js";

/** The items' names by testlet. Names that differ only in letter case are one testlet. */
export function testlets() {
  const groups = new Map();
  for (const row of tickedRows()) {
    const name = row.testlet.value.trim();
    if (!name) continue;
    if (!groups.has(name.toLowerCase())) groups.set(name.toLowerCase(), [name, []]);
    groups.get(name.toLowerCase())[1].push(row.name);
  }
  return [...groups.values()];
}

/** Sum the testlets up, and say whether they can be tested. */
export function checkTestlets() {
  const all = testlets();
  const sizes = all.map(([name, items]) => `${name} (${counted(items.length, "item")})`);
  byId("testlets-found").textContent = sizes.length ? `Testlets: ${listed(sizes)}.` : "No testlets.";
  const lone = all.filter(([, items]) => items.length === 1);
  const loneItems = new Set(lone.map(([, [item]]) => item));
  for (const row of allRows()) row.testlet.setAttribute("aria-invalid", loneItems.has(row.name));
  const which = listed(lone.map(([name]) => name));
  say("testlets-problem", lone.length && `A testlet needs two items or more. Add one to ${which}, or clear the name.`);
  return !lone.length;
}

export function nameTestlets(labels) {
  for (const row of allRows()) row.testlet.value = "";
  tickedRows().forEach((row, at) => (row.testlet.value = labels[at] ?? ""));
  checkTestlets();
}

export function testletsFromNames() {
  const labels = tickedRows().map((row) => row.column.group_by_name);
  if (labels.some(Boolean)) nameTestlets(labels);
  else byId("testlets-found").textContent = "The item names show no groups. Type the testlets in the table.";
}

export function testletsInBlocks(size) {
  const items = tickedRows().length;
  if (Number.isInteger(size) && size > 1 && size < items && items % size === 0) {
    nameTestlets(tickedRows().map((_, at) => `T${Math.floor(at / size) + 1}`));
  } else {
    byId("testlets-found").textContent = `The ${counted(items, "item")} do not divide into such blocks.`;
  }
}
