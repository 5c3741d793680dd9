/** What each kind of layer shows at a given moment, as marks. ui/layers.py documents the fields. */

import { arrows, beats } from "./beats.js";
import { format, mix } from "./numbers.js";

const KINDS = { path, model, shape, target, beats, arrows };

/**
 * @param {any} layer
 * @param {import("./types.js").Track} track
 * @param {import("./types.js").Cursor} cursor
 * @param {import("./types.js").Projection} projection
 * @returns {import("./types.js").Mark[]}
 */
export function marksOf(layer, track, cursor, projection) {
  return KINDS[layer.kind](layer, track, cursor, projection);
}

function path(layer, track, { from, to, moved, done }) {
  const { y, z, dots, alpha } = layer;
  const x = layer.x ?? track.times;
  const colour = layer.colour ?? track.colour;
  const at = (z ? [x, y, z] : [x, y]).map((axis) => mix(axis[from], axis[to], moved));
  const count = moved < 1 ? to : to + 1;
  const dashed = track.dashed || layer.dashed;
  const beyond = layer.value && `${layer.value} = ${format(x[count - 1], 4)}`;
  const marks = [
    { kind: "line", x, y, z, count, at, colour, dashed, size: 1.8, dots: dots ? 2.6 : 0, alpha, track },
    { kind: "head", at, colour, alpha, size: dots ? 6 : 3.5, text: beyond },
  ];
  if (layer.label && done) marks.push({ kind: "label", at, colour, text: layer.label });
  for (let i = 1; i < Math.min(count, layer.hops + 1); i++) {
    marks.push({ kind: "label", at: [x[i], y[i]], colour, text: String(track.times[i]) });
  }
  return marks;
}

/** Row `from` blended into row `to` of a matrix that is `width` wide. */
function rowAt(matrix, width, { from, to, moved }) {
  const cell = (_, j) => mix(matrix[from * width + j], matrix[to * width + j], moved);
  return Float64Array.from({ length: width }, cell);
}

/** A model's predictions: each row of `basis` weighted by the weights of the moment. */
function model(layer, track, cursor) {
  const { x, basis, actual } = layer;
  const width = basis.length / x.length;
  const weights = rowAt(layer.weights, width, cursor);
  const y = x.map((_, i) => {
    const sum = weights.reduce((total, w, j) => total + w * basis[i * width + j], 0);
    return layer.logistic ? 1 / (1 + Math.exp(-sum)) : sum;
  });
  const colour = layer.colour ?? track.colour;
  if (layer.style === "line") {
    return [{ kind: "line", x, y, colour, size: 2.6, dashed: track.dashed, track }];
  }
  if (layer.style === "dots") return [{ kind: "dots", x, y, colour, size: 3, alpha: 0.65, track }];
  const kind = layer.style === "squares" ? "square" : "gap";
  return Array.from(x, (_, i) => ({ kind, at: [x[i], actual[i]], to: [x[i], y[i]], colour }));
}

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

function target({ at, label, colour }) {
  const marks = [{ kind: "target", at, colour }];
  return label ? [...marks, { kind: "label", at, colour, text: label, below: true }] : marks;
}
