// The table in which the user confirms the items and their direction.
// A column is known by its key, since two may share a name.

import { byId, element } from "./dom.js";

let rows = [];
// Only the user's own ticks, by key. The rest follow the server's view, which may change.
const own = { items: {}, reverse: {} };

export const allRows = () => rows;
export const tickedRows = () => rows.filter((row) => row.item.checked);

function makeRow({ key, name }) {
  const box = (option, what) => {
    const oninput = ({ target }) => tick(option, { [key]: target.checked });
    return element("input", { type: "checkbox", ariaLabel: `${name} ${what}`, oninput });
  };
  const row = {
    key,
    name,
    item: box("items", "is an item"),
    reverse: box("reverse", "is reversed"),
    testlet: element("input", { ariaLabel: `Testlet of ${name}`, autocomplete: "off" }),
    hint: element("span", { className: "hint" }),
  };
  const cell = (input) => element("td", {}, input);
  const heading = element("th", { scope: "row" }, name, " ", row.hint);
  row.line = element("tr", {}, cell(row.item), heading, cell(row.reverse), cell(row.testlet));
  return row;
}

function showTicks() {
  for (const row of rows) {
    row.item.checked = own.items[row.key] ?? row.column.is_item;
    row.reverse.checked = own.reverse[row.key] ?? false;
    row.reverse.disabled = row.testlet.disabled = !row.item.checked;
    row.line.classList.toggle("left-out", !row.item.checked);
  }
}

/** Show the server's view of the columns. What the user has set stays, and so does the focus. */
export function showColumns(columns) {
  const isSame = (row, at) => row.key === columns[at].key && row.name === columns[at].name;
  if (rows.length !== columns.length || !rows.every(isSame)) {
    const earlier = new Map(rows.map((row) => [row.name, row.testlet.value]));
    rows = columns.map(makeRow);
    for (const row of rows) row.testlet.value = earlier.get(row.name) ?? "";
    byId("columns").tBodies[0].replaceChildren(...rows.map((row) => row.line));
  }
  rows.forEach((row, at) => {
    row.column = columns[at];
    row.line.classList.toggle("undecided", row.column.needs_decision);
    row.hint.textContent = row.column.hint;
  });
  showTicks();
}

/** Tick or untick columns, by key, under "items" or "reverse". */
export function tick(option, ticks) {
  Object.assign(own[option], ticks);
  showTicks();
}

/** For when the keys come to stand for other columns. */
export function forgetTicks() {
  Object.assign(own, { items: {}, reverse: {} });
}

export function choices() {
  const isReversed = (key) => own.reverse[key] && own.items[key] !== false;
  return { ticks: { ...own.items }, reverse: Object.keys(own.reverse).filter(isReversed) };
}
