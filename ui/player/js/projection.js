/** Where Plotly puts a point. Every private field of Plotly that the player reads is read here. */

/** @returns {import("./types.js").Projection | null}  Null until Plotly has drawn. */
export function projectionOf(plot) {
  const layout = plot._fullLayout;
  if (layout?.scene) return layout.scene._scene?.glplot ? spatial(layout) : null;
  return layout?.xaxis?._length ? flat(layout) : null;
}

/** The camera as the visitor has left it. Plotly's own `uirevision` loses the first turn. */
export function cameraOf(plot) {
  const scene = plot._fullLayout?.scene?._scene;
  return scene?.glplot ? scene.getCamera() : undefined;
}

function flat({ xaxis, yaxis }) {
  const [left, top] = [xaxis._offset, yaxis._offset];
  const pixel = (axis, value) => axis._b + axis._m * (axis.c2l(value) ?? NaN);
  return {
    flat: true,
    box: { left, top, right: left + xaxis._length, bottom: top + yaxis._length },
    range: { x: xaxis.range.map(xaxis.r2c), y: yaxis.range.map(yaxis.r2c) },
    toPixel: (x, y) => [left + pixel(xaxis, x), top + pixel(yaxis, y)],
    toData: (px, py) => [xaxis.p2c(px - left), yaxis.p2c(py - top)],
  };
}

function spatial({ scene, width, height }) {
  const { glplot, dataScale } = scene._scene;
  const { model, view, projection } = glplot.cameraParams;
  const m = [0, 1, 2, 3].map((i) => {
    const unit = [0, 1, 2, 3].map((j) => (i === j ? (dataScale[i] ?? 1) : 0));
    return apply(projection, apply(view, apply(model, unit)));
  });
  const ranges = [scene.xaxis.range, scene.yaxis.range, scene.zaxis.range];
  const within = (value, axis) => value >= ranges[axis][0] && value <= ranges[axis][1];
  const project = (x, y, z) => {
    const row = (i) => m[0][i] * x + m[1][i] * y + m[2][i] * z + m[3][i];
    const w = row(3);
    return [(0.5 + (0.5 * row(0)) / w) * width, (0.5 - (0.5 * row(1)) / w) * height];
  };
  return {
    flat: false,
    box: { left: 0, top: 0, right: width, bottom: height },
    range: { x: ranges[0], y: ranges[1] },
    toPixel: (x, y, z) =>
      within(x, 0) && within(y, 1) && within(z, 2) ? project(x, y, z) : [NaN, NaN],
    // The point under the pointer, on the level plane through `near`.
    toData(px, py, [, , z]) {
      const [u, v] = [(2 * px) / width - 1, 1 - (2 * py) / height];
      const line = (i, s) => m.map((column) => column[i] - s * column[3]);
      const [a, b] = [line(0, u), line(1, v)];
      const [c, d] = [a[2] * z + a[3], b[2] * z + b[3]];
      const det = a[0] * b[1] - a[1] * b[0];
      return [(a[1] * d - b[1] * c) / det, (b[0] * c - a[0] * d) / det, z];
    },
  };
}

/** A column-major 4×4 matrix times a vector. */
function apply(matrix, vector) {
  return [0, 1, 2, 3].map((i) => vector.reduce((sum, v, j) => sum + matrix[4 * j + i] * v, 0));
}
