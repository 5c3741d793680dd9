/** Places the 3-D camera so that the surface and its floor fill the panel. */

import { clamp } from "./numbers.js";

/** @import { Relief } from "./relief.js" */
/** @import { Layout, Point } from "./types.js" */
/** @typedef {Record<string, number>} Vector */
/** @typedef {{eye: Vector, center?: Vector}} Camera */

// Pixels left free for the axes' words: left and right, then bottom and top.
const MARGINS = [[46, 40], [26, 12]];
const DISTANCE = 20; // with no perspective it only has to be outside the picture
const LETTERS = ["x", "y", "z"];

/** @type {(a: Point, b: Point) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {Point} vector */
const unit = (vector) => vector.map((part) => part / Math.hypot(...vector));
/** @param {Point} point */
const lettered = ([x, y, z]) => ({ x, y, z });

/**
 * Sets a scene's camera and height, looking from where the visitor does, if they have turned it.
 * @param {NonNullable<Layout["scene"]>} scene
 * @param {Relief} relief
 * @param {object | undefined} turned
 * @param {number[]} size
 * @param {number} scale  Of the type.
 */
export function fitScene(scene, relief, turned, [width, height], scale) {
  const { eye, center } = /** @type {Camera} */ (turned ?? scene.camera);
  const back = unit(LETTERS.map((letter) => eye[letter] - (center?.[letter] ?? 0)));
  const right = unit([-back[1], back[0] || 1e-9, 0]);
  const up = [-back[2] * right[1], back[2] * right[0], back[0] * right[1] - back[1] * right[0]];
  scene.aspectratio.z *= clamp((1.7 * height) / width, 1, 2); // a narrow panel has room for higher walls

  const ranges = LETTERS.map((letter) => scene[`${letter}axis`].range);
  const floor = ranges[0].flatMap((x) => ranges[1].map((y) => [x, y, ranges[2][0]]));
  const points = [...floor, ...relief.points].map((point) =>
    ranges.map(([low, high], i) => ((point[i] - low) / (high - low) - 0.5) * scene.aspectratio[LETTERS[i]]),
  );
  const extents = [right, up].map((way) => {
    const along = points.map((point) => dot(point, way));
    return [Math.min(...along), Math.max(...along)];
  });
  const pixels = height / 2; // to one of the scene's units
  const room = [width, height].map((side, i) => Math.max(20, side - scale * (MARGINS[i][0] + MARGINS[i][1])) / pixels);
  const zoom = Math.min(...extents.map(([low, high], i) => room[i] / (high - low)));
  for (const letter of LETTERS) scene.aspectratio[letter] *= zoom;
  const shifts = extents.map(([low, high], i) => (zoom * (low + high) + (scale * (MARGINS[i][1] - MARGINS[i][0])) / pixels) / 2);
  const middle = right.map((_, i) => right[i] * shifts[0] + up[i] * shifts[1]);
  const place = middle.map((part, i) => part + DISTANCE * back[i]);
  scene.camera = { center: lettered(middle), eye: lettered(place), projection: { type: "orthographic" } };
}
