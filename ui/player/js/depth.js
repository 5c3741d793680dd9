/** Paths in 3-D: vivid where they can be seen, faint behind a wall, with a shadow on the floor. */

import { mix } from "./numbers.js";

/** @import { Relief } from "./relief.js" */
/** @import { Mark, Point, Points, Projection } from "./types.js" */

const FAINT = 0.35;
const PIECE_PIXELS = 6; // a long step is tested this often, since a wall may hide a part of it
const APART_PIXELS = 1.5;
const GAP = [NaN, NaN, NaN];

/**
 * @param {Mark[]} marks
 * @param {Relief} relief
 * @param {Projection} projection
 * @returns {Mark[]}
 */
export function inDepth(marks, relief, projection) {
  const { toEye = [], ranges } = projection;
  /** @param {Point} point */
  const seen = (point) => !relief.hides(point, toEye);
  /** @type {Mark[][]} */
  const [shadows, halos, paths] = [[], [], []];
  for (const mark of marks) {
    const faint = FAINT * (mark.alpha ?? 1);
    if ((mark.kind !== "line" && mark.kind !== "dots") || !mark.z) {
      const behind = (mark.kind === "head" || mark.kind === "target") && !seen(mark.at);
      paths.push(behind ? { ...mark, alpha: 1.7 * faint } : mark);
      continue;
    }
    const style = { colour: mark.colour, alpha: mark.alpha };
    const steps = apart(mark, projection);
    const radius = mark.kind === "dots" ? mark.size : mark.dots;
    if (mark.kind === "line") {
      const line = inPieces(mark.at ? [...steps, mark.at] : steps, projection);
      const visible = columns(line.map((point) => (seen(point) ? point : GAP)));
      const below = columns(line.map(([x, y]) => [x, y, ranges[2][0]]).map((point) => (seen(point) ? point : GAP)));
      shadows.push({ kind: "line", ...below, colour: mark.colour, alpha: faint, size: 1.2 });
      shadows.push({ ...mark, dots: 0, alpha: faint });
      halos.push({ kind: "line", ...visible, colour: "paper", alpha: 0.7 * (mark.alpha ?? 1), size: mark.size + 2.6 });
      paths.push({ kind: "line", ...visible, ...style, size: mark.size + 0.4, dashed: mark.dashed });
    }
    if (radius) paths.push({ kind: "dots", ...columns(steps.filter(seen)), ...style, size: radius });
  }
  return [...shadows, ...halos, ...paths];
}

/** @param {Point[]} points */
function columns(points) {
  const [x, y, z] = [0, 1, 2].map((i) => points.map((point) => point[i]));
  return { x, y, z };
}

/**
 * The points of a mark, less those that lie on the one before.
 * @param {Points} mark
 * @param {Projection} projection
 */
function apart({ x, y, z = [], count = x.length }, { toPixel }) {
  const points = [];
  let last = [NaN, NaN];
  for (let i = 0; i < count; i++) {
    const at = toPixel(x[i], y[i], z[i]);
    if (Math.hypot(at[0] - last[0], at[1] - last[1]) < APART_PIXELS) continue;
    points.push([x[i], y[i], z[i]]);
    last = at;
  }
  return points;
}

/**
 * @param {Point[]} points
 * @param {Projection} projection
 */
function inPieces(points, { toPixel }) {
  return points.flatMap((point, n) => {
    const before = points[n - 1] ?? point;
    const [a, b] = [toPixel(...before), toPixel(...point)];
    const pieces = Math.ceil(Math.hypot(a[0] - b[0], a[1] - b[1]) / PIECE_PIXELS) || 1;
    return Array.from({ length: pieces }, (_, k) => point.map((end, i) => mix(before[i], end, (k + 1) / pieces)));
  });
}
