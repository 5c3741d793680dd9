/** One step taken apart: the slope, times η, the move. */

import { ease, mix } from "./numbers.js";

/** @import { ArrowsLayer, BeatsLayer, Cursor, Mark, Point, Projection, StepPart, Style } from "./types.js" */

const TANGENT_PIXELS = 60;
const SHORTEST_ARROW = 90;
const LONGEST_ARROW = 240;

/**
 * On a curve: the tangent, the move along the θ axis, and the line that joins it to the curve.
 * @param {BeatsLayer} layer
 * @param {Cursor} cursor
 * @param {Projection} projection
 * @returns {Mark[]}
 */
export function beats({ x, y, slope, labels }, { from, to, phase }, projection) {
  const { toPixel, toData, box } = projection;
  const next = Math.min(to || 1, x.length - 1);
  const here = [x[from], y[from]];
  const [px, py] = toPixel(...here);
  if (!(px >= box.left && px <= box.right && py >= box.top && py <= box.bottom)) return [];
  const unit = (projection.ranges[0][1] - projection.ranges[0][0]) / 100;
  const [qx, qy] = toPixel(x[from] + unit, y[from] + unit * slope[from]);
  const reach = (unit * TANGENT_PIXELS * ease(phase, 0, 0.25)) / Math.hypot(qx - px, qy - py);
  const ends = [-reach, reach].map((d) => [x[from] + d, y[from] + d * slope[from]]);
  /** @type {Mark[]} */
  const marks = [];
  if (!Number.isNaN(slope[from])) {
    marks.push(segment(ends[0], ends[1], { colour: "slope", size: 2.6 }));
    marks.push({ kind: "label", at: ends[slope[from] > 0 ? 0 : 1], colour: "slope", text: labels.slope });
  }
  if (phase < 0.3 || next === from) return marks;
  const floor = toData(px, box.bottom - 12)[1];
  const tip = [mix(x[from], x[next], ease(phase, 0.3, 0.55)), floor];
  const long = Math.abs(toPixel(x[next], floor)[0] - px) > 12;
  const middle = [mix(x[from], tip[0], 0.5), floor];
  const guide = { colour: "move", size: 1, dashed: 1, alpha: 0.8 };
  marks.push(segment(here, [x[from], floor], guide), { kind: "arrow", at: [x[from], floor], to: tip, colour: "move" });
  if (long) marks.push({ kind: "label", at: middle, colour: "move", text: labels.move });
  return [...marks, segment(tip, [tip[0], mix(floor, y[next], ease(phase, 0.55, 0.85))], guide)];
}

/**
 * On a map: the parts of the step tip to tail, then their sum, scaled to a size that can be read.
 * @param {ArrowsLayer} layer
 * @param {Cursor} cursor
 * @param {Projection} projection
 * @returns {Mark[]}
 */
export function arrows({ x, y, parts, sum, scaled }, { from, phase }, { toPixel, toData, box }) {
  if (from >= sum.dx.length) return [];
  const origin = [x[from], y[from]];
  const [px, py] = toPixel(...origin);
  /** @param {StepPart} part */
  const pixels = ({ dx, dy }) => {
    const [qx, qy] = toPixel(origin[0] + dx[from], origin[1] + dy[from]);
    return Math.hypot(qx - px, qy - py);
  };
  const longest = Math.max(...[...parts, sum].map(pixels));
  if (!(longest > 1e-9)) return [];
  const zoom = longest < SHORTEST_ARROW ? roundUp(SHORTEST_ARROW / longest, LONGEST_ARROW / longest) : 1;
  /** @type {(at: Point, part: StepPart, share: number, style?: {size?: number, alpha?: number}) => Mark[]} */
  const arrow = (at, { dx, dy, colour, label }, share, style = {}) => {
    const to = [at[0] + dx[from] * zoom * share, at[1] + dy[from] * zoom * share];
    const middle = [mix(at[0], to[0], 0.5), mix(at[1], to[1], 0.5)];
    if (!(share > 0 && (dx[from] || dy[from]))) return [];
    return [{ kind: "arrow", at, to, colour, ...style }, { kind: "label", at: middle, colour, text: label }];
  };
  /** @type {Mark[]} */
  const marks = [];
  let tail = origin;
  parts.forEach((part, i) => {
    const beat = 0.55 / parts.length;
    marks.push(...arrow(tail, part, ease(phase, i * beat, (i + 1) * beat)));
    tail = [tail[0] + part.dx[from] * zoom, tail[1] + part.dy[from] * zoom];
  });
  const text = scaled.replace("{zoom}", zoom.toLocaleString("en"));
  if (zoom > 1) marks.push({ kind: "label", at: toData(box.left + 4, box.top + 4), colour: "ink", text });
  const broad = parts.length ? { size: 7, alpha: 0.45 } : {}; // so that its parts show on top of it
  return [...arrow(origin, sum, ease(phase, 0.6, 1), broad), ...marks];
}

/**
 * The first of 1, 2, 5, 10, 20, … that is at least `least`, unless that is past `most`.
 * @param {number} least
 * @param {number} most
 */
function roundUp(least, most) {
  const power = 10 ** Math.floor(Math.log10(least));
  return Math.min(most, power * ([1, 2, 5].find((m) => m * power >= least) ?? 10));
}

/** @type {(a: Point, b: Point, style: Style & {size: number, dashed?: number}) => Mark} */
function segment(a, b, style) {
  return { kind: "line", x: [a[0], b[0]], y: [a[1], b[1]], ...style };
}
