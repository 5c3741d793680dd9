/**
 * The scene that Python sends (built in ui/scene.py), and the marks that the player draws.
 *
 * @typedef {number[]} Point  x, y and, on a surface, z, in data units.
 * @typedef {Record<string, string>} Changes  Settings by name, spelled as in a link.
 *
 * @typedef {object} Track  One run on the shared clock.
 * @property {string} label
 * @property {string} colour  The name of a colour in the style sheet.
 * @property {number} dashed  1 for dashes, 2 for dots.
 * @property {number} lr
 * @property {Float64Array} times  The clock's reading at each record.
 *
 * @typedef {object} Cursor  Where a track is now: between records `from` and `to`.
 * @property {number} from
 * @property {number} to
 * @property {number} moved  How much of that move is made, 0 to 1.
 * @property {number} phase  How much of the step's three beats has passed, 0 to 1.
 * @property {boolean} done
 *
 * @typedef {object} Mark
 * @property {"line"|"dots"|"head"|"target"|"label"|"arrow"|"gap"|"square"} kind
 * @property {string} colour
 * @property {ArrayLike<number>} [x]
 * @property {ArrayLike<number>} [y]
 * @property {ArrayLike<number>} [z]
 * @property {number} [count]  How many of the points are on show.
 * @property {Point} [at]  A single point; on a line, its moving tip.
 * @property {Point} [to]
 * @property {string} [text]
 * @property {number} [size]  Line width or dot radius, in pixels.
 * @property {number} [dots]  On a line: the radius of the dot at each point.
 * @property {number} [alpha]
 * @property {number} [dashed]
 * @property {boolean} [hollow]
 * @property {boolean} [below]  A label that belongs under its point.
 * @property {Track} [track]  Set on the marks that become Plotly traces at rest.
 *
 * @typedef {object} Projection
 * @property {boolean} flat  False on a 3-D surface.
 * @property {{left: number, top: number, right: number, bottom: number}} box  In pixels.
 * @property {{x: number[], y: number[]}} range  In data units.
 * @property {(x: number, y: number, z?: number) => number[]} toPixel  NaN where there is no pixel.
 * @property {(px: number, py: number, near?: Point) => Point} toData
 */
export {};
