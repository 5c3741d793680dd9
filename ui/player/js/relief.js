/** The heights of a 3-D figure's surface, and what they hide from the eye. */

import { mix, unpack } from "./numbers.js";

/** @import { Figure, Point } from "./types.js" */

const SAMPLES_ALONG_A_RAY = 40;
// Of the surface's height. Between the points of its grid it is drawn straight, above a hollow's floor.
const LEEWAY = 0.02;

export class Relief {
  /** @param {Figure} figure */
  constructor({ data, layout }) {
    const { x, y, z } = /** @type {Record<string, object>} */ (data[0]);
    const arrays = /** @type {Float64Array[]} */ (unpack([x, y, z]));
    this.x = arrays[0];
    this.y = arrays[1];
    this.z = arrays[2];
    const finite = this.z.filter(Number.isFinite);
    this.low = finite.reduce((a, b) => Math.min(a, b), Infinity);
    this.high = finite.reduce((a, b) => Math.max(a, b), -Infinity);
    this.axes = layout.meta ?? { names: [], numbered: [] };
  }

  /** The points of the grid that have a height. @returns {Point[]} */
  get points() {
    const { x, y, z } = this;
    return Array.from(z, (height, n) => [x[n % x.length], y[Math.floor(n / x.length)], height]).filter((point) => Number.isFinite(point[2]));
  }

  /**
   * NaN beyond the grid, and where the function has no value.
   * @param {number} across
   * @param {number} along
   */
  heightAt(across, along) {
    const { x, y, z } = this;
    const [columns, rows] = [x.length - 1, y.length - 1];
    const u = (columns * (across - x[0])) / (x[columns] - x[0]);
    const v = (rows * (along - y[0])) / (y[rows] - y[0]);
    if (!(u >= 0 && u <= columns && v >= 0 && v <= rows)) return NaN;
    const [i, j] = [Math.min(u | 0, columns - 1), Math.min(v | 0, rows - 1)];
    const n = j * x.length + i;
    return mix(mix(z[n], z[n + 1], u - i), mix(z[n + x.length], z[n + x.length + 1], u - i), v - j);
  }

  /**
   * Whether the line from a point to the eye passes through the surface.
   * @param {Point} point
   * @param {Point} toEye  A direction.
   */
  hides([x, y, z], toEye) {
    const leeway = LEEWAY * (this.high - this.low);
    const bounds = [[this.x[0], this.x[this.x.length - 1]], [this.y[0], this.y[this.y.length - 1]], [this.low, this.high]];
    const leaves = Math.min(...[x, y, z].map((at, i) => Math.abs((bounds[i][toEye[i] > 0 ? 1 : 0] - at) / toEye[i])));
    // A point on the surface counts as above it.
    let above = z >= this.heightAt(x, y) - leeway;
    let below = z < this.heightAt(x, y) - leeway;
    for (let n = 1; n <= SAMPLES_ALONG_A_RAY && !(above && below); n++) {
      const share = (leaves * n) / SAMPLES_ALONG_A_RAY;
      const clearance = z + share * toEye[2] - this.heightAt(x + share * toEye[0], y + share * toEye[1]);
      above ||= clearance > leeway;
      below ||= clearance < -leeway;
    }
    return above && below;
  }
}
