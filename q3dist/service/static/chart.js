// A cut-off or a power against the number of persons, as SVG.

import { grouped } from "./dom.js";

const HEIGHT = 240;
const MARGIN = { top: 14, right: 20, bottom: 42, left: 44 };

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

/** Stretches of neighbouring points that have a range: the band never bridges a gap. */
function withRanges(points) {
  const found = [[]];
  for (const point of points) point.range ? found.at(-1).push(point) : found.push([]);
  return found.filter((stretch) => stretch.length);
}

function personTicks(low, high, width) {
  const all = [1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));
  const within = all.filter((n) => low <= n && n <= high);
  const every = Math.ceil(within.length / (width / 48));
  return within.filter((_, index) => index % every === 0);
}

/** Draw `points` ({n, value, range}) and mark the user's own `study`. `name` says what the values are. */
export function drawChart(box, { points, study }, { name, format = (value) => value.toFixed(2) }) {
  const width = box.clientWidth;
  const [low, high] = [points[0].n, points.at(-1).n];
  const values = [study.observed ?? 0, ...points.flatMap((point) => point.range ?? [point.value])];
  const [least, most] = [Math.min(0, ...values), Math.max(0.01, ...values)];
  const step = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1].find((size) => most - least <= 6 * size);
  const [first, last] = [Math.floor(least / step), Math.ceil(most / step)];
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (n) => MARGIN.left + ((right - MARGIN.left) * Math.log(n / low)) / Math.log(high / low);
  const y = (value) => bottom - ((bottom - MARGIN.top) * (value / step - first)) / (last - first);
  const path = (some, valueOf) => some.map((point) => `${x(point.n)},${y(valueOf(point))}`).join(" ");
  const across = (value, kind) =>
    shape("line", { x1: MARGIN.left, x2: right, y1: y(value), y2: y(value), class: kind });
  const text = (words, left, top, anchor, kind = "") =>
    shape("text", { x: left, y: top, "text-anchor": anchor, class: kind }, words);

  const ends = [points[0], points.at(-1)].map((at) => `${format(at.value)} at ${grouped(at.n)} persons`);
  const svg = shape("svg", {
    viewBox: `0 0 ${width} ${HEIGHT}`,
    role: "img",
    "aria-label": `The ${name} goes from ${ends.join(" to ")}.`,
  });
  for (const stretch of withRanges(points)) {
    const upper = path(stretch, (point) => point.range[1]);
    const lower = path([...stretch].reverse(), (point) => point.range[0]);
    svg.append(shape("polygon", { points: `${upper} ${lower}`, class: "band" }));
  }
  for (let tick = first; tick <= last; tick++) {
    const label = format(tick * step);
    svg.append(across(tick * step, "gridline"), text(label, MARGIN.left - 7, y(tick * step) + 4, "end"));
  }
  for (const n of personTicks(low, high, width)) svg.append(text(grouped(n), x(n), bottom + 17, "middle"));
  svg.append(text("Persons (log scale)", (MARGIN.left + right) / 2, HEIGHT - 5, "middle"));
  svg.append(shape("polyline", { points: path(points, (point) => point.value), class: "line" }));

  const [left, top] = [x(study.n), y(study.value)];
  const isFarRight = left > 0.7 * width;
  if (typeof study.observed === "number") {
    const [edge, anchor] = isFarRight ? [MARGIN.left + 4, "start"] : [right, "end"];
    const label = text(`yours: ${study.observed.toFixed(2)}`, edge, y(study.observed) - 6, anchor, "mark");
    svg.append(across(study.observed, "observed"), label);
  }
  svg.append(shape("circle", { cx: left, cy: top, r: 6, class: "point" }));
  const isRising = points.at(-1).value > points[0].value;
  const isBelow = isRising && !isFarRight; // the side that the line leaves free
  const level = isBelow ? top + 20 : Math.max(top - 11, 11);
  svg.append(text(`your ${name}`, left + (isFarRight ? 4 : 7), level, isFarRight ? "end" : "start", "mark"));
  box.replaceChildren(svg);
}
