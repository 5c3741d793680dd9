/** A stand-in for a canvas's 2-D context that writes SVG, so that one piece of drawing code serves both. */

import { element, penOf } from "./dom.js";

const SPACE = "http://www.w3.org/2000/svg";
const STYLES = /** @type {const} */ (["fillStyle", "strokeStyle", "lineWidth", "lineCap", "lineJoin", "globalAlpha", "font", "textAlign", "dashes", "parent"]);
const ANCHORS = /** @type {Record<string, string>} */ ({ center: "middle", right: "end", end: "end" });
// Text is placed by its baseline: office programs ignore dominant-baseline.
const MIDDLE_TO_BASELINE = 0.3;
const IMAGE_DENSITY = 2;

/** @param {number} value */
const rounded = (value) => Math.round(value * 100) / 100;

/** It knows only what the player's drawing code uses, and always centres text on its line. */
export class SvgPen {
  fillStyle = "black";
  strokeStyle = "black";
  lineWidth = 1;
  lineCap = "butt";
  lineJoin = "miter";
  globalAlpha = 1;
  font = "10px sans-serif";
  textAlign = "left";
  /** @type {number[]} */
  dashes = [];
  /** @type {object[]} */
  saved = [];
  path = "";
  clips = 0;
  ruler = penOf(element("canvas"));
  root = document.createElementNS(SPACE, "svg");
  /** @type {Element} */
  parent = this.root;

  /** @param {number} width @param {number} height */
  constructor(width, height) {
    for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` })) this.root.setAttribute(name, String(value));
  }

  /** For drawing code, which asks for a canvas's. */
  get context() {
    return /** @type {CanvasRenderingContext2D} */ (/** @type {unknown} */ (this));
  }

  toBlob() {
    // A column's name may hold a control character, which XML cannot.
    const text = new XMLSerializer().serializeToString(this.root).replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "");
    return new Blob([text], { type: "image/svg+xml" });
  }

  /** @type {(tag: string, attributes: Record<string, string | number | undefined>, parent?: Element) => Element} */
  add(tag, attributes, parent = this.parent) {
    const node = parent.appendChild(document.createElementNS(SPACE, tag));
    for (const [name, value] of Object.entries(attributes)) {
      if (value !== undefined) node.setAttribute(name, String(typeof value === "number" ? rounded(value) : value));
    }
    return node;
  }

  /** Takes in all that another SVG draws. @param {string} source */
  embed(source) {
    const parsed = new DOMParser().parseFromString(source, "image/svg+xml");
    if (parsed.querySelector("parsererror")) throw new Error("The figure's SVG could not be read");
    this.parent.append(...parsed.documentElement.children);
  }

  save() {
    this.saved.push(Object.fromEntries(STYLES.map((name) => [name, this[name]])));
  }

  restore() {
    Object.assign(this, this.saved.pop());
  }

  /** @param {number} x @param {number} y */
  translate(x, y) {
    this.parent = this.add("g", { transform: `translate(${x} ${y})` });
  }

  clip() {
    const id = `clip-${++this.clips}`;
    this.add("path", { d: this.path }, this.add("clipPath", { id }));
    this.parent = this.add("g", { "clip-path": `url(#${id})` });
  }

  /** @param {number[]} dashes */
  setLineDash(dashes) {
    this.dashes = dashes;
  }

  beginPath() {
    this.path = "";
  }

  /** A canvas skips a point that is not finite. @param {string} command @param {...number} numbers */
  extend(command, ...numbers) {
    if (numbers.every(Number.isFinite)) this.path += command + numbers.map(rounded).join(" ");
  }

  /** @param {number} x @param {number} y */
  moveTo(x, y) {
    this.extend("M", x, y);
  }

  /** @param {number} x @param {number} y */
  lineTo(x, y) {
    this.extend(this.path ? "L" : "M", x, y);
  }

  /** @param {...number} points */
  bezierCurveTo(...points) {
    this.extend("C", ...points);
  }

  closePath() {
    if (this.path) this.extend("Z");
  }

  /** In two halves, since SVG has no arc of a whole turn. @type {(x: number, y: number, radius: number, from: number, to: number) => void} */
  arc(x, y, radius, from, to) {
    const [start, ...rest] = [from, (from + to) / 2, to].map((angle) => [x + radius * Math.cos(angle), y + radius * Math.sin(angle)]);
    this.lineTo(start[0], start[1]);
    for (const point of rest) this.extend("A", radius, radius, 0, 0, 1, ...point);
  }

  /** @type {(x: number, y: number, width: number, height: number) => void} */
  rect(x, y, width, height) {
    this.extend("M", x, y, x + width, y, x + width, y + height, x, y + height);
    this.closePath();
  }

  /** @type {(x: number, y: number, width: number, height: number, radius: number) => void} */
  roundRect(x, y, width, height, radius) {
    const [left, top, right, bottom] = [x + radius, y + radius, x + width - radius, y + height - radius];
    const corners = [[right, bottom], [left, bottom], [left, top], [right, top]];
    corners.forEach(([u, v], i) => this.arc(u, v, radius, (i * Math.PI) / 2, ((i + 1) * Math.PI) / 2));
    this.closePath();
  }

  get filling() {
    return { fill: this.fillStyle, opacity: this.globalAlpha < 1 ? this.globalAlpha : undefined };
  }

  get stroking() {
    const line = { "stroke-width": this.lineWidth, "stroke-linecap": this.lineCap, "stroke-linejoin": this.lineJoin };
    return { ...this.filling, fill: "none", stroke: this.strokeStyle, ...line, "stroke-dasharray": this.dashes.join(" ") || undefined };
  }

  fill() {
    if (this.path) this.add("path", { d: this.path, ...this.filling });
  }

  stroke() {
    if (this.path) this.add("path", { d: this.path, ...this.stroking });
  }

  /** @type {(x: number, y: number, width: number, height: number) => void} */
  fillRect(...rectangle) {
    const { path } = this;
    this.beginPath();
    this.rect(...rectangle);
    this.fill();
    this.path = path;
  }

  /** @param {string} text */
  measureText(text) {
    this.ruler.font = this.font;
    return this.ruler.measureText(text);
  }

  /** @type {(text: string, x: number, y: number) => void} */
  fillText(text, x, y) {
    this.write(text, x, y, this.filling);
  }

  /** @type {(text: string, x: number, y: number) => void} */
  strokeText(text, x, y) {
    this.write(text, x, y, this.stroking);
  }

  /** @type {(text: string, x: number, y: number, style: object) => void} */
  write(text, x, y, style) {
    const [, weight, size, family] = this.font.match(/^(?:(\d+) )?([\d.]+)px (.*)/) ?? [];
    const font = { "font-weight": weight, "font-size": Number(size), "font-family": family, "text-anchor": ANCHORS[this.textAlign] };
    if (text) this.add("text", { x, y: y + MIDDLE_TO_BASELINE * Number(size), ...font, ...style }).textContent = text;
  }

  /** A wash of colour stays pixels. @type {(image: CanvasImageSource, ...sourceThenPlace: number[]) => void} */
  drawImage(image, left, top, across, down, x, y, width, height) {
    const canvas = element("canvas", { width: Math.ceil(width * IMAGE_DENSITY), height: Math.ceil(height * IMAGE_DENSITY) });
    penOf(canvas).drawImage(image, left, top, across, down, 0, 0, canvas.width, canvas.height);
    const node = this.add("image", { x, y, width, height, preserveAspectRatio: "none", opacity: this.filling.opacity });
    node.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", canvas.toDataURL());
  }
}
