// The critical value by number of persons, and the simulations that fill its gaps.

import { drawChart } from "./chart.js";
import { byId, element, grouped, say } from "./dom.js";
import { answerTo } from "./jobs.js";
import { plainText } from "./messages.js";
import { Progress } from "./progress.js";
import { cancel, restart } from "./question.js";

let curve = null;

const decimal = (value) => value.toFixed(3);

function tableRow({ n, value, error, range }) {
  const cells = [grouped(n), decimal(value), error === null ? "–" : `± ${error.toFixed(4)}`];
  cells.push(range ? range.map(decimal).join(" to ") : "–");
  return element("tr", {}, ...cells.map((text) => element("td", {}, text)));
}

/** `points` are the known values, `missing` the sizes that a simulation of `question` would add. */
export function showCurve(latest = curve) {
  curve = latest;
  if (byId("answer").hidden || !byId("curve")) return;
  const { points, missing } = curve;
  byId("chart").hidden = byId("curve-values").hidden = points.length < 2;
  byId("simulate-curve").hidden = !missing.length || !byId("curve-working").hidden;
  say("curve-note", points.some((point) => point.range) && "The band is the range over what you left empty.");
  if (points.length < 2) return;
  drawChart(byId("chart"), curve, { name: "cut-off" });
  byId("curve-values").querySelector("tbody").replaceChildren(...points.map(tableRow));
}

/** One job at a time, so that a curve never floods the queue. */
export async function simulateCurve() {
  const signal = restart();
  const progress = new Progress("curve-working");
  const finish = () => {
    progress.hide();
    showCurve();
    byId("curve").focus({ preventScroll: true });
  };
  progress.cancel.onclick = () => {
    cancel();
    finish();
  };
  say("curve-problem");
  try {
    for (const n of curve.missing) {
      const report = (label, ...counts) => progress.show(`${grouped(n)} persons. ${label}`, ...counts);
      report("Simulating…");
      showCurve();
      const point = await answerTo("v1/page/curve-point", { ...curve.question, n }, { signal, mayStart: true, report });
      signal.throwIfAborted();
      curve.points = [...curve.points, point].sort((a, b) => a.n - b.n);
      curve.missing = curve.missing.filter((size) => size !== n);
    }
  } catch (error) {
    if (signal.aborted) return;
    say("curve-problem", `The curve stopped. ${plainText(error)}`);
  }
  finish();
}

addEventListener("resize", () => showCurve());
