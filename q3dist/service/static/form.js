// Reading, filling and marking fields. A field is a `.field` box named after its option.
// Only the form of a number is checked here: what it may be is for the server to say.

import { say } from "./dom.js";

const ADVICE = { whole: "Enter a whole number.", number: "Enter a number, such as 0.5." };

export const fieldsOf = (root) => [...root.querySelectorAll(".field[data-name]")];
export const fieldNamed = (name) => fieldsOf(document).find((field) => field.dataset.name === name);
export const labelOf = (field) => field.querySelector(".label").textContent;

const controlsOf = (field) => [...field.querySelectorAll("input, select, textarea")];

export function textOf(field) {
  const controls = controlsOf(field);
  const control = controls[0].type === "radio" ? controls.find((each) => each.checked) : controls[0];
  return control?.value ?? "";
}

/** Show a text in a field. A choice is found in any letter case; this says whether it exists. */
export function setText(field, text) {
  const [control] = controlsOf(field);
  const choices = [...field.querySelectorAll("option, [type=radio]")];
  const chosen = choices.find((choice) => choice.value.toLowerCase() === text.toLowerCase());
  if (control.type === "radio") for (const choice of choices) choice.checked = choice === chosen;
  else control.value = choices.length ? (chosen ?? choices[0]).value : text;
  return !choices.length || !text || Boolean(chosen);
}

/** "1,000" and "1.000" are a thousand where the number is whole; elsewhere "0,5" is a half. */
function parse(text, kind) {
  if (kind === "whole") return /^(\d+|[1-9]\d{0,2}([,.'\s]\d{3})+)$/.test(text) ? +text.replace(/\D/g, "") : NaN;
  if (kind === "flag") return text === "true";
  if (kind !== "number") return text;
  const plain = text.replace("\u2212", "-").replace(",", ".");
  return /^[+-]?(\d+\.?\d*|\.\d+)(e-?\d{1,2})?$/.test(plain) ? +plain : NaN;
}

/** The filled fields in use, by name, and what is wrong with each of the others. */
export function readFields(root) {
  const [values, faults] = [{}, new Map()];
  for (const field of fieldsOf(root).filter((each) => !each.closest(".unused"))) {
    const { name, kind, required } = field.dataset;
    const text = kind === "pasted" && textOf(field).trim() ? textOf(field) : textOf(field).trim();
    const value = text ? parse(text, kind) : null;
    if (Number.isNaN(value)) faults.set(field, ADVICE[kind]);
    else if (value !== null) values[name] = value;
    else if (required) faults.set(field, required);
  }
  return { values, faults };
}

/** The fields' values. If some are wrong, they are marked and this gives null. */
export function checkFields(root) {
  const { values, faults } = readFields(root);
  for (const field of fieldsOf(root)) mark(field, faults.get(field));
  if (faults.size) goTo(faults.keys().next().value);
  return faults.size ? null : values;
}

export function mark(field, problem = "") {
  say(`${field.dataset.name}-problem`, problem);
  field.classList.toggle("wrong", Boolean(problem));
  for (const control of controlsOf(field)) control.setAttribute("aria-invalid", Boolean(problem));
  if (problem) unfold(field);
}

export function unfold(field) {
  field.closest("details")?.setAttribute("open", "");
}

export function goTo(field) {
  unfold(field);
  field.scrollIntoView({ block: "nearest" });
  controlsOf(field)[0].focus();
}

/** Put away each part whose `data-when="name=a b"` does not match that field's choice. */
export function showWhatApplies(root) {
  for (const part of root.querySelectorAll("[data-when]")) {
    const [name, wanted] = part.dataset.when.split("=");
    part.classList.toggle("unused", !wanted.split(" ").includes(textOf(fieldNamed(name))));
  }
}

addEventListener("input", ({ target }) => {
  const field = target.closest(".field.wrong");
  if (field) mark(field);
});
