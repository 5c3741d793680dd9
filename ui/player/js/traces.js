/** At rest the paths become Plotly traces, so that hover, download and 3-D occlusion work. */

import { format } from "./numbers.js";

// Each marker is an SVG node; past this many, the dots have merged into the line anyway.
const MOST_MARKERS = 800;
const APART_PIXELS = 1;
const FAR_PIXELS = 1e6;

const escape = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** The points of a mark, less those that lie on the one before: a run's last steps all do. */
function distinct({ x, y, z, count = x.length }, { toPixel }) {
  const kept = [];
  let last = [NaN, NaN];
  for (let i = 0; i < count; i++) {
    const at = toPixel(x[i], y[i], z?.[i]);
    if (i < count - 1 && Math.hypot(at[0] - last[0], at[1] - last[1]) < APART_PIXELS) continue;
    kept.push(i);
    last = at;
  }
  return kept;
}

/** SVG cannot place a point of a run that has run away, so it is drawn nearer, in its direction. */
function withinReach(point, { flat, toPixel, toData }) {
  const [x, y] = flat ? toPixel(...point) : [0, 0];
  const excess = Math.max(Math.abs(x), Math.abs(y)) / FAR_PIXELS;
  return excess > 1 ? toData(x / excess, y / excess) : point;
}

/**
 * @param {import("./types.js").Mark[]} marks  Those with a `track`.
 * @param {import("./theme.js").Theme} theme
 */
export function tracesOf(marks, theme, stepName, projection) {
  return marks.map((mark, n) => {
    const kept = distinct(mark, projection);
    const points = kept.map((i) => withinReach([mark.x[i], mark.y[i], mark.z?.[i]], projection));
    const [x, y, z] = [mark.x, mark.y, mark.z].map((axis, n) => axis && points.map((point) => point[n]));
    const color = theme.colour(mark.colour);
    const radius = (mark.kind === "dots" ? mark.size : mark.dots) * theme.scale;
    const joined = mark.kind === "line";
    const dotted = radius > 0 && (!joined || kept.length <= MOST_MARKERS);
    const place = (i) => `${format(x[i])}, ${format(y[i])}`;
    const step = (i) => (mark.count ? `${stepName} ${format(mark.track.times[kept[i]], 10)}<br>` : "");
    return {
      type: z ? "scatter3d" : "scatter",
      uid: `rest${n}`, // the style sheet hides these while the canvas draws
      name: escape(mark.track.label),
      mode: [joined && "lines", dotted && "markers"].filter(Boolean).join("+"),
      x,
      y,
      z,
      text: Array.from(x, (_, i) => step(i) + place(i)),
      hoverinfo: "text+name",
      opacity: mark.alpha,
      line: {
        color,
        width: mark.size * theme.scale * (z ? 2.4 : 1),
        dash: ["solid", z ? "dash" : "5px,5px", "dot"][mark.dashed ?? 0],
      },
      marker: { color, size: radius * (z ? 1.1 : 2) },
    };
  });
}
