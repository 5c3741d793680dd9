/** What each kind of layer shows at a given moment, as marks. ui/scenes/layers.py documents the fields. */

import { arrows, beats } from "./beats.js";
import { clipPath, within } from "./clipping.js";
import { diagram } from "./diagram.js";
import { scoresAt } from "./forward.js";
import { clamp, format, mix, rowAt } from "./numbers.js";
import { regions } from "./regions.js";
import { sketch } from "./sketch.js";

/** @import { ArrivalLayer, Cursor, Head, Layer, Line, Mark, ModelLayer, PathLayer, Point, Projection } from "./types.js" */
/** @import { ShapeLayer, Span, StillLayer, Style, Track } from "./types.js" */

/** @import { SketchLayer } from "./sketch.js" */
/** @typedef {{kind: "name", track: number, at: Point, since: number, label: string}} NameLayer */
/** @typedef {{kind: "guide", x: Float64Array, y: Float64Array, size: number, dashed: number} | {kind: "label"}} Drawn */
/** @typedef {Drawn & {at: Point, label: string, colour: string}} Annotation */

/**
 * @param {Layer | NameLayer | SketchLayer | Annotation} layer
 * @param {Track[]} tracks
 * @param {(track: Track) => Cursor} cursorOf
 * @param {Projection} projection
 * @returns {Mark[]}
 */
export function marksOf(layer, tracks, cursorOf, projection) {
  if (!("track" in layer)) return still(layer, projection);
  const track = tracks[layer.track];
  const cursor = cursorOf(track);
  switch (layer.kind) {
    case "path":
      return path(layer, track, cursor, projection);
    case "name":
      return mix(track.times[cursor.from], track.times[cursor.to], cursor.moved) < layer.since ? [] : labelled(layer.label, layer.at, track.colour);
    case "model":
      return model(layer, track, cursor);
    case "shape":
      return shape(layer, track, cursor);
    case "arrival":
      return arrival(layer, track, cursor);
    case "beats":
      return beats(layer, cursor, projection);
    case "arrows":
      return arrows(layer, cursor, projection);
    case "sketch":
      return sketch(layer, cursor, projection);
    case "regions":
      return regions(layer, cursor);
    case "diagram":
      return diagram(layer, cursor);
  }
}

/**
 * @param {PathLayer & {until?: number}} layer
 * @param {Track} track
 * @param {Cursor} cursor
 * @param {Projection} projection
 * @returns {Mark[]}
 */
function path(layer, track, { from, to, moved, done }, { ranges }) {
  const { y, z, dots, alpha, apart } = layer;
  const { times } = track;
  const x = layer.x ?? times;
  const colour = layer.colour ?? track.colour;
  const at = (z ? [x, y, z] : [x, y]).map((axis) => mix(axis[from], axis[to], apart ? Math.floor(moved) : moved));
  const count = moved < 1 ? to : to + 1;
  const dashed = track.dashed || layer.dashed;
  const text = layer.value && `${layer.value} = ${format((layer.values ?? x)[count - 1], 4)}`;
  const line = { x, y, z, times, count, at, colour, alpha, dashed, size: 1.8, dots: dots ? 2.6 : 0, track };
  if (count > (layer.until ?? Infinity)) Object.assign(line, { count: Number(layer.until) + 1, at: undefined });
  const head = { at, colour, alpha, size: dots ? 6 : 3.5, text };
  /** @type {Mark[]} */
  const marks = (z && keptWithin(ranges, { ...line, z }, head)) ?? [{ kind: "line", ...line }, { kind: "head", ...head }];
  if (apart) marks[0] = { kind: "dots", x: x.slice(0, count), y: y.slice(0, count), times, colour, alpha, size: 3.4, track };
  if (layer.label && done) marks.push({ kind: "label", at, colour, text: layer.label });
  for (let i = 1; i < Math.min(count, layer.hops + 1); i++) {
    marks.push({ kind: "label", at: [x[i], y[i]], colour, text: String(times[i]) });
  }
  return marks;
}

/**
 * A path in 3-D that leaves the axes, cut off where it does; null if it never leaves them.
 * Plotly scales a scene to all the points that it is given, so one far point would flatten the surface.
 * @param {Span[]} ranges
 * @param {Style & Line & Required<Pick<Line, "z" | "times" | "count">>} line
 * @param {Style & Head} head
 * @returns {Mark[] | null}
 */
function keptWithin(ranges, { x, y, z, times, count, dots, at: _, ...style }, head) {
  const records = Array.from({ length: count }, (_, i) => [x[i], y[i], z[i], times[i]]);
  const inside = records.filter((record) => within(ranges, record));
  const headInside = within(ranges, head.at);
  if (headInside && inside.length === count) return null;
  const { line, last } = clipPath(ranges, [...records, head.at]);
  /** @param {Point[]} points */
  const columns = (points) => {
    const [x, y, z, times] = [0, 1, 2, 3].map((i) => points.map((point) => point[i] ?? NaN));
    return { x, y, z, times };
  };
  const nearest = ranges.map(([low, high], i) => clamp(records[0][i], low, high));
  const [from, at] = last ?? [ranges.map(([low, high]) => (low + high) / 2), nearest];
  /** @type {Mark[]} */
  const marks = [{ kind: "head", ...head, ...(headInside ? {} : { from, at }) }];
  if (line.length) marks.push({ kind: "line", ...style, ...columns(line) });
  if (dots && inside.length) marks.push({ kind: "dots", ...style, ...columns(inside), size: dots });
  return marks;
}

/**
 * For each class, the score at each point: each row of `basis` weighted by the weights of the moment.
 * @param {ModelLayer} layer
 * @param {Cursor} cursor
 */
function scoresOf(layer, cursor) {
  if ("network" in layer) return scoresAt(layer.network, cursor, layer.inputs);
  const { x, basis, classes = 1 } = layer;
  const width = basis.length / x.length;
  const weights = rowAt(layer.weights, classes * width, cursor);
  return Array.from({ length: classes }, (_, k) =>
    x.map((_, i) => {
      let sum = 0;
      for (let j = 0; j < width; j++) sum += weights[k * width + j] * basis[i * width + j];
      return sum;
    }),
  );
}

/**
 * A model's predictions.
 * @param {ModelLayer} layer
 * @param {Track} track
 * @param {Cursor} cursor
 * @returns {Mark[]}
 */
function model(layer, track, cursor) {
  const { x, actual, own, times, plus } = layer;
  const scores = scoresOf(layer, cursor);
  const y = x.map((_, i) => {
    const mine = scores[own?.[i] ?? 0][i] * (times?.[i] ?? 1) + (plus?.[i] ?? 0);
    if (!own) return layer.logistic ? 1 / (1 + Math.exp(-mine)) : mine;
    return 1 / scores.reduce((total, score) => total + Math.exp(score[i] - mine), 0);
  });
  const colour = layer.colour ?? track.colour;
  if (layer.style === "line") return [{ kind: "line", x, y, colour, size: 2.6, dashed: track.dashed, track }];
  if (layer.style === "dots") return [{ kind: "dots", x, y, colour, size: 3, alpha: 0.65, track }];
  const kind = layer.style === "squares" ? "square" : "gap";
  return Array.from(actual ?? [], (value, i) => ({ kind, at: [x[i], value], to: [x[i], y[i]], colour }));
}

/**
 * @param {ShapeLayer} layer
 * @param {Track} track
 * @param {Cursor} cursor
 * @returns {Mark[]}
 */
function shape(layer, track, cursor) {
  const width = layer.x.length / track.times.length;
  const rings = layer.style === "rings";
  const moment = rings ? { ...cursor, moved: 1 } : cursor;
  const [x, y] = [rowAt(layer.x, width, moment), rowAt(layer.y, width, moment)];
  const colour = layer.colour ?? track.colour;
  return rings
    ? [{ kind: "dots", x, y, colour, size: layer.size, hollow: true }]
    : [{ kind: "line", x, y, colour, size: 2.6, dashed: track.dashed, track }];
}

/**
 * @param {ArrivalLayer} layer
 * @param {Track} track
 * @param {Cursor} cursor
 * @returns {Mark[]}
 */
function arrival({ at, label }, { times, colour }, { from, to, moved }) {
  if (mix(times[from], times[to], moved) < at[0]) return [];
  return [{ kind: "dots", x: [at[0]], y: [at[1]], colour, size: 5, hollow: true }, ...labelled(label, at, colour)];
}

/**
 * @param {StillLayer | Annotation} layer
 * @param {Projection} projection
 * @returns {Mark[]}
 */
function still(layer, { ranges: [across], box, toData }) {
  const { label, colour } = layer;
  switch (layer.kind) {
    case "target":
      return [{ kind: "target", at: layer.at, colour }, ...labelled(label, layer.at, colour, true)];
    case "label":
      return labelled(label, layer.at, colour);
    case "guide":
      return [{ ...layer, kind: "line", at: undefined }, ...labelled(label, layer.at, colour)];
    case "level":
      return [{ kind: "line", x: across, y: [layer.y, layer.y], colour, size: 1.2, dashed: 1 }, ...labelled(label, [across[1], layer.y], colour)];
    case "points":
      return [{ kind: "dots", x: layer.x, y: layer.y, colour: "paper", size: layer.size + 1 }, { ...layer, kind: "dots", size: layer.size - (layer.hollow ? 0.6 : 0) }];
    case "notice":
      return labelled(label, toData((box.left + box.right) / 2, box.top + 8), colour, true);
  }
}

/** @type {(text: string, at: Point, colour: string, below?: boolean) => Mark[]} */
const labelled = (text, at, colour, below) => (text ? [{ kind: "label", at, colour, text, below }] : []);
