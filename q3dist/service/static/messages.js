// The server's messages, with each option that they mention worded as the page's own field.

import { element } from "./dom.js";
import { fieldNamed, goTo, labelOf } from "./form.js";

export const settingsOf = ({ parts }) => parts.filter((part) => typeof part !== "string");

function settingText({ name, value = null }) {
  const field = fieldNamed(name);
  const label = field ? labelOf(field) : name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  const choice = [...(field?.querySelectorAll("option") ?? [])].find((each) => each.value === `${value}`);
  return value === null ? `“${label}”` : `“${label}: ${choice?.text ?? value}”`;
}

/** The parts, each setting as `show` gives it. Settings that follow each other form a list. */
function worded({ parts }, show) {
  const isText = (part) => typeof part !== "object";
  return parts.flatMap((part, at) => (isText(part) ? [part] : [isText(parts[at - 1]) ? "" : ", ", show(part)]));
}

export const plainText = (message) => worded(message, settingText).join("");
export const withLinks = (message, onLeave) => worded(message, (setting) => settingLink(setting, onLeave));

/** A setting's text, which leads to its field if it has one. `onLeave` is awaited on the way. */
export function settingLink(setting, onLeave) {
  const field = fieldNamed(setting.name);
  if (!field) return settingText(setting);
  const link = element("a", { href: `#${setting.name}` }, settingText(setting));
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    await onLeave?.();
    goTo(field);
  });
  return link;
}
