// A progress bar with its label, its percentage and its Cancel button.

import { byId } from "./dom.js";

export class Progress {
  constructor(id) {
    this.box = byId(id);
    [this.label, this.percent, this.bar, this.cancel] = this.box.children;
  }

  /** Without a total, the bar only shows that something is going on. */
  show(label, done, total) {
    this.box.hidden = false;
    // A screen reader announces each change of the label, so the percentage stands apart.
    if (this.label.textContent !== label) this.label.textContent = label;
    this.percent.textContent = total ? `${Math.floor((100 * done) / total)}%` : "";
    if (total) this.bar.value = done / total;
    else this.bar.removeAttribute("value");
  }

  hide() {
    this.box.hidden = true;
  }
}
