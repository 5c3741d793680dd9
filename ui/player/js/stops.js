/** The scenes at a slider's stops, fetched ahead or read from the file, so that a drag needs no server. */

import { postAlone } from "./channel.js";
import { setData } from "./dom.js";
import { EMPTY } from "./hiding.js";
import { bytesOf, unpack } from "./numbers.js";
import { changed, contentsOf, headOf } from "./parcels.js";

/** @import { Difference } from "./parcels.js" */
/** @import { Player } from "./player.js" */
/** @import { Changes, Scene } from "./types.js" */

/**
 * @typedef {object} Series  What is held of one slider.
 * @property {unknown} base
 * @property {string} [digest]
 * @property {Map<number, Difference | null>} stops  Null where the server has none to give.
 * @property {boolean} more
 *
 * @typedef {object} Ask
 * @property {string} id
 * @property {string} player
 * @property {string} slider
 * @property {number} near  The value to begin at.
 * @property {number[]} has
 * @property {string} [base]  The digest of the base that those differ from.
 * @property {boolean} urgent  A drag is waiting for `near`.
 */

const LOOK_AGAIN_MS = 15; // while the server is at work on this page
const BUSY_MS = 4000; // for which a busy server is asked only what a drag is waiting for
const OVERTAKEN_MS = 100; // an answer that has not come before a later change's may never come
const PATIENCE_MS = 3000;

export class Stops {
  /** @type {Map<string, Series>} By the name that the slider sends to. */
  series = new Map();
  /** The latest scene that came whole. */
  scene = EMPTY;
  /** In a file: each slider's value in that scene. @type {Record<string, number>} */
  opening = {};
  /** The slider that is pointed at or focused, and its value. @type {{name: string, near: number} | null} */
  wanted = null;
  /** The slider that has been moved and not yet released. @type {{name: string, value: number, again: () => void} | null} */
  moving = null;
  /** Whether the scene on show is a stop, and whether a drag waits for one. */
  showing = false;
  waiting = false;
  /** @type {{id: string, series: Series} | null} */
  asked = null;
  busyUntil = 0;
  timer = 0;

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
    const heard = (/** @type {Event} */ event) => this.receive(/** @type {CustomEvent} */ (event).detail);
    addEventListener("dl-stops", heard, { signal: player.until.signal });
  }

  /** The values that a slider can take. In a file, only those that it holds. @param {string} name */
  values(name) {
    if (!this.scene.options.offline) return this.scene.values?.[name]?.split(",").map(Number) ?? [];
    return [this.opening[name], ...(this.series.get(name)?.stops.keys() ?? [])];
  }

  /** @type {(name: string, value: number) => boolean} */
  has = (name, value) => Boolean(this.series.get(name)?.stops.get(value)) || value === this.opening[name];

  /**
   * @param {string} name
   * @param {number | null} near  Null once the slider is left.
   */
  want(name, near) {
    if (near !== null) this.wanted = { name, near };
    else if (this.wanted?.name === name) this.wanted = null;
    this.ask();
  }

  /**
   * Shows the scene at `value` if it is here, and else sends for it.
   * @param {string} name
   * @param {number} value
   * @param {boolean} dragged  False for a click or a key, which may be all there is to come.
   * @param {() => void} again  Is called when stops have come that the drag was waiting for.
   */
  move(name, value, dragged, again) {
    const series = this.series.get(name);
    const here = this.has(name, value);
    this.moving = here || dragged ? { name, value, again } : null;
    this.waiting = !here && dragged && this.mayAsk(name) && !series?.stops.has(value);
    if (here) this.show(name, value, true);
    else if (!this.waiting) {
      this.showing = false;
      this.player.send({ [name]: String(value) }, dragged);
    }
    this.want(name, value);
  }

  /** The slider has been let go: its whole scene follows. */
  release() {
    if (!this.moving) return;
    const { name, value } = this.moving;
    [this.moving, this.waiting] = [null, false];
    if (this.scene.options.offline) this.show(name, value, false);
    else this.player.send({ [name]: String(value) });
  }

  /**
   * @param {string} name
   * @param {number} value
   * @param {boolean} dragging
   */
  show(name, value, dragging) {
    const { base, stops } = this.series.get(name) ?? {};
    const difference = stops?.get(value);
    const stop = difference ? /** @type {Scene} */ (unpack(changed(base, difference))) : this.scene;
    const { [name]: _, ...problems } = this.scene.problems; // other boxes keep their refused texts
    this.showing = true;
    this.player.show({ ...this.scene, ...stop, problems, link: dragging ? null : undefined }, true);
  }

  /** A change is on its way. It outdates the stops of every slider but its own. @param {Changes} changes */
  outdate(changes) {
    const only = Object.keys(changes).join();
    if (only === "export") return;
    for (const name of this.series.keys()) if (name !== only) this.series.delete(name);
    if (!this.series.size) this.showing = false;
    this.tell();
  }

  /**
   * Takes note of a whole scene. Returns whether the stop on show is newer than it.
   * @param {Scene} scene
   * @param {object} packed  As it came.
   * @param {boolean} requested  If not, anything may have changed.
   */
  outrun(scene, packed, requested) {
    this.scene = scene;
    this.busyUntil = scene.ahead?.busy ? performance.now() + BUSY_MS : 0;
    if (!requested) this.outdate({});
    if (scene.stops) this.read(scene.stops, packed);
    this.later(this.asked ? OVERTAKEN_MS : LOOK_AGAIN_MS);
    return (this.showing &&= Boolean(this.moving) || this.player.stale);
  }

  /**
   * @param {string} parcel  In a file, all the stops that there are.
   * @param {object} packed
   */
  async read(parcel, packed) {
    const bytes = bytesOf(parcel);
    const { scene } = this;
    this.opening = headOf(bytes).opening ?? {};
    const contents = await contentsOf(bytes);
    if (scene !== this.scene) return;
    const base = changed({ ...packed, stops: undefined }, contents.base ?? {});
    for (const name in this.opening) this.series.set(name, { base, stops: new Map(), more: false });
    for (const { name, value, difference } of contents.stops) this.series.get(name)?.stops.set(value, difference);
    this.tell();
  }

  /** Stops are of the settings that the server has, so no other change may be on its way. @param {string} name */
  mayAsk(name) {
    const others = this.player.channel.requests.some((request) => Object.keys(request.set).join() !== name);
    return !others && Boolean(this.scene.ahead) && this.series.get(name)?.more !== false;
  }

  ask() {
    if (!this.wanted || this.asked || !this.mayAsk(this.wanted.name)) return;
    const { channel } = this.player;
    if (channel.stale) return; // its answer will bring us back here
    if (!this.waiting && performance.now() < this.busyUntil) return this.later(this.busyUntil - performance.now());
    if (!channel.idle()) return this.later(LOOK_AGAIN_MS);
    const { name, near } = this.wanted;
    /** @type {Series} */
    const series = this.series.get(name) ?? { base: null, stops: new Map(), more: true };
    this.series.set(name, series);
    const id = Math.random().toString(36).slice(2);
    this.asked = { id, series };
    const held = { has: [...series.stops.keys()], base: series.digest };
    /** @type {Ask} */
    const detail = { id, player: this.scene.ahead?.player ?? "", slider: name, near, ...held, urgent: this.waiting };
    postAlone(() => dispatchEvent(new CustomEvent("dl-ask", { detail })));
    this.later(PATIENCE_MS);
  }

  /** Asks again, and gives up on an answer that has not come by then. @param {number} delay */
  later(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => ((this.asked = null), this.ask()), delay);
  }

  /** Takes a parcel, if it answers this player's ask. @param {Uint8Array} bytes */
  async receive(bytes) {
    const { asked } = this;
    const { answers, digest, more = false } = headOf(bytes);
    if (!asked || asked.id !== answers) return;
    const { base, stops } = await contentsOf(bytes);
    if (asked !== this.asked) return;
    const { series } = asked;
    if (base) Object.assign(series, { base: changed(null, base), digest, stops: new Map() });
    for (const { value, difference } of stops) series.stops.set(value, difference);
    series.more = more;
    this.asked = null;
    if (!stops.length) this.busyUntil = performance.now() + BUSY_MS;
    this.tell();
    if (this.waiting && this.moving) this.moving.again();
    else this.ask();
  }

  /** Names the sliders that have all the stops that they will get. */
  tell() {
    const ready = [...this.series].filter(([, { more, stops }]) => !more && stops.size);
    setData(this.player.root, { stops: ready.map(([name]) => name).join(" ") });
  }

  destroy() {
    clearTimeout(this.timer);
    this.wanted = this.asked = null;
  }
}
