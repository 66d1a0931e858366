// Planning a study: the persons needed, the dependence that can be found, or the power.

import { drawChart } from "./chart.js";
import { byId } from "./dom.js";
import { askAndAnswer } from "./question.js";

let curve = null;

function showCurve() {
  if (!curve || byId("answer").hidden) return;
  byId("curve").hidden = false;
  drawChart(byId("chart"), curve, { name: "power", format: (share) => `${Math.round(100 * share)}%` });
}

function onAnswer(reply) {
  curve = reply.curve;
  showCurve();
}

addEventListener("resize", showCurve);
askAndAnswer({ url: "v1/page/power", onAnswer });
