/** At rest the paths become Plotly traces, so that hover and its download work. */

import { format } from "./numbers.js";

/** @import { Theme } from "./theme.js" */
/** @import { Mark, Point, Points, Projection, RunMark, Track } from "./types.js" */

// Each marker is an SVG node; past this many, the dots have merged into the line anyway.
const MOST_MARKERS = 800;
const APART_PIXELS = 1;
const FAR_PIXELS = 1e6;

/** @param {string} text */
const escape = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/**
 * Whether a mark becomes a trace.
 * @param {Mark} mark
 * @returns {mark is RunMark & {track: Track}}
 */
export const isRun = (mark) => "track" in mark && Boolean(mark.track);

/**
 * The points of a mark, less those that lie on the one before: a run's last steps all do.
 * @param {Points} mark
 * @param {Projection} projection
 */
function distinct({ x, y, z, count = x.length }, { toPixel }) {
  const kept = [];
  let last = [NaN, NaN];
  for (let i = 0; i < count; i++) {
    const at = toPixel(x[i], y[i], z?.[i] ?? 0);
    if (i < count - 1 && Math.hypot(at[0] - last[0], at[1] - last[1]) < APART_PIXELS) continue;
    kept.push(i);
    last = at;
  }
  return kept;
}

/**
 * SVG cannot place a point of a run that has run away, so it is drawn nearer, in its direction.
 * @param {Point} point
 * @param {Projection} projection
 */
function withinReach(point, { flat, toPixel, toData }) {
  const [x, y] = flat ? toPixel(...point) : [0, 0];
  const excess = Math.max(Math.abs(x), Math.abs(y)) / FAR_PIXELS;
  return excess > 1 ? toData(x / excess, y / excess) : point;
}

/**
 * @param {(RunMark & {track: Track})[]} marks
 * @param {Theme} theme
 * @param {string} stepName
 * @param {Projection} projection
 */
export function tracesOf(marks, theme, stepName, projection) {
  return marks.map((mark, n) => {
    const kept = distinct(mark, projection);
    const points = kept.map((i) => withinReach([mark.x[i], mark.y[i], mark.z?.[i] ?? 0], projection));
    const [x, y, heights] = [0, 1, 2].map((axis) => points.map((point) => point[axis]));
    const z = mark.z && heights;
    const color = theme.colour(mark.colour);
    const joined = mark.kind === "line" && !z; // in 3-D the canvas goes on drawing, and these lie under it
    const radius = (mark.kind === "line" ? (mark.dots ?? 0) : mark.size) * theme.scale;
    const dotted = radius > 0 && (!joined || kept.length <= MOST_MARKERS);
    const text = kept.map((record, i) => {
      const time = mark.times?.[record] ?? NaN;
      return `${time >= 0 ? `${stepName} ${format(time, 10)}<br>` : ""}${format(x[i])}, ${format(y[i])}`;
    });
    return {
      type: z ? "scatter3d" : "scatter",
      uid: `rest${n}`, // the style sheet hides these while the canvas draws
      name: escape(mark.track.label),
      mode: [joined && "lines", dotted && "markers"].filter(Boolean).join("+") || "none",
      x,
      y,
      z,
      text,
      hoverinfo: "text+name",
      opacity: mark.alpha,
      line: { color, width: mark.size * theme.scale, dash: ["solid", "5px,5px", "dot"][(joined && mark.dashed) || 0] },
      marker: { color, size: radius * (z ? 0.8 : 2) },
    };
  });
}
