/** What a method does within a step: its trials, its model or its simplex. See `sketch` in ui/scenes/layers.py. */

import { clamp } from "./numbers.js";

/** @import { Cursor, Mark, Point, Projection } from "./types.js" */
/**
 * @typedef {object} SketchLayer
 * @property {"sketch"} kind
 * @property {number} track
 * @property {Float64Array} x  A row for each step, as in `y`.
 * @property {Float64Array} y
 * @property {number[]} counts  How many points of each row are used.
 * @property {"line" | "area" | "crosses" | "rings" | "dots"} style
 * @property {string} colour
 * @property {number[]} beat
 * @property {number} size
 * @property {string | string[]} label
 * @property {number} [dashed]
 * @property {boolean} [trail]
 */

const CROSS_PIXELS = 5;
const FAR_PIXELS = 1e5;

/**
 * @param {SketchLayer} layer
 * @param {Cursor} cursor
 * @param {Projection} projection
 * @returns {Mark[]}
 */
export function sketch(layer, { from, phase }, projection) {
  const { counts, style, colour, size, dashed, beat } = layer;
  const width = layer.x.length / counts.length;
  /** @type {(step: number, count?: number) => Record<"x" | "y", Float64Array>} */
  const row = (step, count = counts[step]) => ({
    x: layer.x.subarray(step * width, step * width + count),
    y: layer.y.subarray(step * width, step * width + count),
  });
  /** @type {Mark[]} */
  const marks = counts.slice(0, layer.trail ? from : 0).map((_, step) => ({ kind: "line", ...row(step), colour, size: 1, alpha: 0.3 }));
  const share = phase >= beat[1] ? 1 : clamp((phase - beat[0]) / (beat[1] - beat[0]), 0, 1);
  if (!counts[from] || !share) return marks;
  const joined = style === "line" || style === "area";
  const { x, y } = row(from, joined ? counts[from] : Math.ceil(share * counts[from]));
  const points = Array.from(x, (across, i) => [across, y[i]]);
  if (style === "area") marks.push(filled(points, colour, 0.13 * share, projection));
  if (joined) marks.push({ kind: "line", x, y, colour, size, dashed, alpha: share });
  else if (style === "crosses") marks.push(...points.flatMap((point) => cross(point, colour, projection)));
  else marks.push({ kind: "dots", x, y, colour, size: style === "rings" ? 9 : 4, hollow: style === "rings" });
  const text = typeof layer.label === "string" ? layer.label : layer.label[from];
  if (text) marks.push({ kind: "label", at: points[points.length - 1], colour, text, below: style === "dots" });
  return marks;
}

/** @type {(point: Point, colour: string, projection: Projection) => Mark[]} */
function cross(point, colour, { toPixel, toData }) {
  const [px, py] = toPixel(...point);
  return [CROSS_PIXELS, -CROSS_PIXELS].map((up) => {
    const [a, b] = [toData(px - CROSS_PIXELS, py - up), toData(px + CROSS_PIXELS, py + up)];
    return { kind: "line", x: [a[0], b[0]], y: [a[1], b[1]], colour, size: 2.2 };
  });
}

/** An outline with a gap in it is left empty. @type {(points: Point[], colour: string, alpha: number, projection: Projection) => Mark} */
function filled(points, colour, alpha, { toPixel }) {
  const pixels = points.map((point) => toPixel(...point));
  return {
    kind: "drawing",
    colour,
    alpha,
    draw({ pen }) {
      if (!pixels.flat().every((value) => Math.abs(value) < FAR_PIXELS)) return;
      pen.beginPath();
      pixels.forEach(([x, y], i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
      pen.fill();
    },
  };
}
