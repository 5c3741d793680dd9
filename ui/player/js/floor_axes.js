/** The axes of a 3-D picture, on the edges nearest the eye, with upright words. Plotly's own tilt. */

import { format } from "./numbers.js";

/** @import { Brush } from "./paint.js" */
/** @import { Relief } from "./relief.js" */
/** @import { Mark, Pixel, Point, Projection, Span } from "./types.js" */

const PIXELS_A_TICK = 95;

/**
 * @param {Relief} relief
 * @param {Projection} projection
 * @returns {Mark[]}
 */
export function axesOf(relief, { ranges, toEye = [], toPixel }) {
  const floor = ranges[2][0];
  const near = ranges.map(([low, high], i) => (toEye[i] < 0 ? low : high));
  const corners = ranges[0].flatMap((x) => ranges[1].map((y) => [x, y, floor]));
  const leftmost = corners.reduce((a, b) => (toPixel(...a)[0] < toPixel(...b)[0] ? a : b));
  const middle = toPixel(...ranges.slice(0, 2).map(([low, high]) => (low + high) / 2), floor);
  /** @type {((value: number) => Point)[]} */
  const along = [(x) => [x, near[1], floor], (y) => [near[0], y, floor], (z) => [leftmost[0], leftmost[1], z]];
  /** @param {Brush} brush */
  const draw = (brush) => {
    const { pen, theme, scale } = brush;
    const { names, numbered } = relief.axes;
    pen.save();
    pen.font = `${12 * scale}px ${theme.font}`;
    along.forEach((place, i) => {
      const numbers = numbered[i] ? (i < 2 ? ranges[i] : [relief.low - (relief.high - relief.low) / 100, relief.high]) : null;
      axis(brush, (value) => toPixel(...place(value)), ranges[i], numbers, names[i], middle, i === 2);
    });
    pen.restore();
  };
  return [{ kind: "drawing", colour: "muted", draw }];
}

/**
 * @param {Brush} brush
 * @param {(value: number) => Pixel} pixelOf
 * @param {Span} span
 * @param {Span | null} numbered  The part of it that has numbers.
 * @param {string} name
 * @param {Pixel} middle  The words stand on the side away from this.
 * @param {boolean} upright
 */
function axis(brush, pixelOf, span, numbered, name, middle, upright) {
  const { pen, theme, scale } = brush;
  const [a, b] = span.map(pixelOf);
  const length = Math.hypot(b[0] - a[0], b[1] - a[1]);
  if (!(length > 30 * scale)) return; // seen end on
  const across = [(b[1] - a[1]) / length, (a[0] - b[0]) / length];
  const sign = Math.sign(across[0] * (a[0] - middle[0]) + across[1] * (a[1] - middle[1])) || 1;
  const out = across.map((part) => sign * part);
  const values = numbered ? ticks(numbered, Math.max(3, length / (PIXELS_A_TICK * scale))) : [];
  pen.strokeStyle = theme.colour("rule");
  pen.lineWidth = scale;
  pen.beginPath();
  pen.moveTo(a[0], a[1]);
  pen.lineTo(b[0], b[1]);
  for (const [x, y] of values.map(pixelOf)) {
    pen.moveTo(x, y);
    pen.lineTo(x + 4 * scale * out[0], y + 4 * scale * out[1]);
  }
  pen.stroke();
  const depths = values.map((value) => write(brush, format(value, 7), pixelOf(value), out, 6 * scale));
  if (upright) return write(brush, name, b, [0, -1], 7 * scale);
  // A long name has no room beside its numbers, and moves down until it has.
  for (let y = (a[1] + b[1]) / 2; y < brush.box.bottom + 40; y += 7 * scale) {
    if (write(brush, name, [(a[0] + b[0]) / 2, y], out, Math.max(0, ...depths) + 8 * scale)) return;
  }
}

/**
 * Writes `gap` away from a pixel, within the picture, unless other words are there.
 * Returns how deep the words are in that direction.
 * @param {Brush} brush
 * @param {string} text
 * @param {Pixel} pixel
 * @param {number[]} out
 * @param {number} gap
 */
function write({ pen, box, scale, taken }, text, [x, y], out, gap) {
  const [w, h] = [pen.measureText(text).width, 12 * scale];
  const depth = Math.abs(out[0]) * w + Math.abs(out[1]) * h;
  const left = Math.max(box.left, Math.min(box.right - w, x + out[0] * (gap + depth / 2) - w / 2));
  const top = Math.max(box.top, Math.min(box.bottom - h, y + out[1] * (gap + depth / 2) - h / 2));
  if (taken.some(([a, b, c, d]) => left < a + c + 2 && left + w > a - 2 && top < b + d && top + h > b)) return 0;
  taken.push([left, top, w, h]);
  pen.fillText(text, left, top + h / 2);
  return depth;
}

/**
 * About `count` round numbers.
 * @param {Span} span
 * @param {number} count
 */
function ticks([low, high], count) {
  const rough = (high - low) / (count + 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((times) => times * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.min(12, Math.floor(high / step) - first + 1) }, (_, n) => (first + n) * step || 0);
}
