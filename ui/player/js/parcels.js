/** Stops as they arrive: compressed differences from one base. ui/player/stops.py packs them. */

/**
 * @typedef {[unknown] | {[part: string]: Difference}} Difference
 * @typedef {{name: string, value: number, difference: Difference | null}} Stop  Null if the value has none.
 *
 * @typedef {object} Head
 * @property {number} base  Its size in bytes: 0 if it is not in this parcel.
 * @property {[string, number, number][]} stops  The slider, value and size of each.
 * @property {string} [answers]  The id of the ask.
 * @property {string} [digest]  Names the base.
 * @property {boolean} [more]  Whether to ask again.
 * @property {Record<string, number>} [opening]  In a file, each slider's value in the scene itself.
 */

const NEWLINE = 10;

/** @type {(bytes: Uint8Array) => Head} */
export const headOf = (bytes) => JSON.parse(new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(NEWLINE))));

/**
 * @param {Uint8Array} bytes
 * @returns {Promise<{base: Difference | null, stops: Stop[]}>}
 */
export async function contentsOf(bytes) {
  const head = headOf(bytes);
  let at = bytes.indexOf(NEWLINE) + 1;
  /** @param {number} size */
  const next = (size) => {
    if (!size) return null;
    const stream = new DecompressionStream("deflate");
    const writer = stream.writable.getWriter();
    writer.write(bytes.slice(at, (at += size)));
    writer.close();
    return new Response(stream.readable).json();
  };
  const [base, ...differences] = await Promise.all([next(head.base), ...head.stops.map(([, , size]) => next(size))]);
  return { base, stops: head.stops.map(([name, value], i) => ({ name, value, difference: differences[i] })) };
}

/**
 * `old` with a difference made to it. Neither is changed.
 * @param {unknown} old
 * @param {Difference} difference
 * @returns {unknown}
 */
export function changed(old, difference) {
  if (Array.isArray(difference)) return difference[0];
  const parts = /** @type {Record<string, unknown>} */ (old);
  const entries = Object.entries(difference).map(([part, inner]) => [part, changed(parts[part], inner)]);
  return Object.assign(Array.isArray(old) ? [...old] : { ...parts }, Object.fromEntries(entries));
}
