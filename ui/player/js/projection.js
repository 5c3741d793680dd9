/** Where Plotly puts a point. Every private field of Plotly that the player reads is read here. */

import { within } from "./clipping.js";

/** @import { DrawnAxis, DrawnScene, Pixel, PlotNode, Projection } from "./types.js" */

/** Null until Plotly has drawn. @param {PlotNode} plot */
export function projectionOf({ _fullLayout: layout }) {
  if (layout?.scene) return spatial(layout.scene, layout.width, layout.height);
  return layout?.xaxis?._length && layout.yaxis ? flat(layout.xaxis, layout.yaxis) : null;
}

/**
 * The camera as the visitor has left it. Plotly's own `uirevision` loses the first turn.
 * @param {PlotNode} plot
 */
export function cameraOf(plot) {
  const scene = plot._fullLayout?.scene?._scene;
  return scene?.glplot ? scene.getCamera() : undefined;
}

/**
 * @param {DrawnAxis} xaxis
 * @param {DrawnAxis} yaxis
 * @returns {Projection}
 */
function flat(xaxis, yaxis) {
  const [left, top] = [xaxis._offset, yaxis._offset];
  /** @type {(axis: DrawnAxis, value: number) => number} */
  const pixel = (axis, value) => axis._b + axis._m * (axis.c2l(value) ?? NaN);
  return {
    flat: true,
    box: { left, top, right: left + xaxis._length, bottom: top + yaxis._length },
    ranges: [xaxis.range.map(xaxis.r2c), yaxis.range.map(yaxis.r2c)],
    toPixel: (x, y) => [left + pixel(xaxis, x), top + pixel(yaxis, y)],
    toData: (px, py) => [xaxis.p2c(px - left), yaxis.p2c(py - top)],
  };
}

/**
 * @param {DrawnScene} scene
 * @param {number} width
 * @param {number} height
 * @returns {Projection | null}
 */
function spatial(scene, width, height) {
  if (!scene._scene?.glplot) return null;
  const { glplot, dataScale } = scene._scene;
  const { model, view, projection } = glplot.cameraParams;
  const m = [0, 1, 2, 3].map((i) => {
    const unit = [0, 1, 2, 3].map((j) => (i === j ? (dataScale[i] ?? 1) : 0));
    return apply(projection, apply(view, apply(model, unit)));
  });
  const ranges = [scene.xaxis.range, scene.yaxis.range, scene.zaxis.range];
  /** @type {(x: number, y: number, z: number) => Pixel} */
  const project = (x, y, z) => {
    /** @param {number} i */
    const row = (i) => m[0][i] * x + m[1][i] * y + m[2][i] * z + m[3][i];
    const w = row(3);
    return [(0.5 + (0.5 * row(0)) / w) * width, (0.5 - (0.5 * row(1)) / w) * height];
  };
  return {
    flat: false,
    box: { left: 0, top: 0, right: width, bottom: height },
    ranges,
    toEye: [0, 1, 2].map((i) => view[4 * i + 2] / (model[5 * i] * dataScale[i])),
    toPixel: (x, y, z) => (within(ranges, [x, y, z]) ? project(x, y, z) : [NaN, NaN]),
    // The point under the pointer, on the level plane through `near`.
    toData(px, py, [, , z] = [0, 0, ranges[2][0]]) {
      const [u, v] = [(2 * px) / width - 1, 1 - (2 * py) / height];
      const [a, b] = [u, v].map((s, i) => m.map((column) => column[i] - s * column[3]));
      const [c, d] = [a[2] * z + a[3], b[2] * z + b[3]];
      const det = a[0] * b[1] - a[1] * b[0];
      return [(a[1] * d - b[1] * c) / det, (b[0] * c - a[0] * d) / det, z];
    },
  };
}

/**
 * @param {number[]} matrix  4×4, column by column.
 * @param {number[]} vector
 */
function apply(matrix, vector) {
  return [0, 1, 2, 3].map((i) => vector.reduce((sum, v, j) => sum + matrix[4 * j + i] * v, 0));
}
