/** Colours live in the style sheet, as --dl-<name>; the canvas and Plotly read them from there. */

import { element } from "./dom.js";

export class Theme {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.probe = root.appendChild(element("span", { hidden: "" }));
    this.root = root;
    this.colours = new Map();
    this.key = "";
  }

  /** Reads the page's scheme, font and size again. `key` changes when they do. */
  refresh(scale) {
    const style = getComputedStyle(this.root);
    const key = `${style.color} ${scale}`;
    if (key !== this.key) this.colours.clear();
    Object.assign(this, { key, scale, font: style.fontFamily });
  }

  /** @param {string} name */
  colour(name) {
    if (!this.colours.has(name)) {
      this.probe.style.color = `var(--dl-${name})`;
      this.colours.set(name, getComputedStyle(this.probe).color);
    }
    return this.colours.get(name);
  }

  /** A copy of a Plotly figure with every colour written "@name" looked up. */
  resolve(value, key = "") {
    if (typeof value === "string") {
      return value[0] === "@" && /color/.test(key) ? this.colour(value.slice(1)) : value;
    }
    if (Array.isArray(value)) return value.map((item) => this.resolve(item, key));
    if (value === null || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, this.resolve(v, k)]));
  }
}
