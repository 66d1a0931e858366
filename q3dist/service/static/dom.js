// Building elements and wording counts.

export const byId = (id) => document.getElementById(id);
export const on = (id, type, listener) => byId(id).addEventListener(type, listener);
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** An element. Strings among the children stay text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function smallButton(label, onclick) {
  return element("button", { type: "button", className: "small", onclick }, label);
}

/** Fill an element, or hide it if there is nothing to show. */
export function say(id, ...content) {
  const shown = content.filter(Boolean);
  byId(id).replaceChildren(...shown);
  byId(id).hidden = !shown.length;
}

/** Give an element the focus, and scroll only if its top is out of easy view. */
export function reveal(id) {
  byId(id).focus({ preventScroll: true });
  const { top } = byId(id).getBoundingClientRect();
  if (top < 0 || top > 0.6 * innerHeight) byId(id).scrollIntoView();
}

export const grouped = (number) => number.toLocaleString("en-US");
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

export function listed(words, most = 8) {
  const shown = words.length > most ? [...words.slice(0, most - 1), `${words.length - most + 1} more`] : words;
  return new Intl.ListFormat("en-GB").format(shown);
}
