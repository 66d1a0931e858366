// The calculator: asks in the words of the user's program, and adds the curve to the answer.

import { showCurve, simulateCurve } from "./curve.js";
import { byId, on } from "./dom.js";
import { fieldNamed, textOf } from "./form.js";
import { askAndAnswer } from "./question.js";

/** Each label and hint carries its text for every program, and under "" for the rest. */
function useProgramsWords() {
  const program = textOf(fieldNamed("program"));
  for (const part of document.querySelectorAll("[data-words]")) {
    const words = JSON.parse(part.dataset.words);
    part.textContent = words[program] ?? words[""];
  }
}

function onChange() {
  useProgramsWords();
  const hasThresholds = +byId("categories").value > 2;
  for (const name of ["threshold_gap", "model"]) fieldNamed(name).classList.toggle("unused", !hasThresholds);
  // Only a link fills this one: typed in, a plain correlation would be mistaken for Q3,*.
  fieldNamed("observed").classList.toggle("unused", !byId("observed").value);
}

on("answer", "click", ({ target }) => target.id === "simulate-curve" && simulateCurve());
askAndAnswer({
  url: "v1/page/cut-off",
  linkDefaults: { program: "other" },
  onChange,
  onAnswer: (reply) => showCurve(reply.curve),
});
