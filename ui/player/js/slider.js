/** A slider that moves from stop to stop, on a track that may be uneven and banded, and may snap. */

import { element, whenChanged } from "./dom.js";
import { clamp, mix } from "./numbers.js";

/** @import { Player } from "./player.js" */
/** @import { SliderSpec } from "./types.js" */

const NOTCHES = 400;
const SNAP = 0.014; // of the track
const REACH = 0.036; // of the track: a drag makes do with a stop that has arrived and is this near,
const RESTING_MS = 200; // until the thumb rests: then it takes the very stop that it is on
const DWELL_MS = 80; // a mouse that leaves sooner was only crossing
const KEYS_OVER_MS = 350; // after a key comes up, another may follow

/**
 * The share of the track at `value`, on the broken line through `knots`.
 * @param {number[][]} knots
 * @param {number} value
 */
function along(knots, value) {
  const found = knots.findIndex(([, at]) => at >= value);
  const i = Math.max(1, found < 0 ? knots.length - 1 : found);
  const [a, b] = [knots[i - 1], knots[i]];
  return mix(a[0], b[0], clamp((value - a[1]) / (b[1] - a[1]), 0, 1));
}

export class Slider {
  input = element("input", { type: "range", min: 0, max: NOTCHES, step: 1 });
  bands = element("div.dl-bands", { "aria-hidden": "true" });
  marks = element("div.dl-marks", { "aria-hidden": "true" });
  node = element("div.dl-slider", {}, this.bands, this.marks, this.input);
  held = false;
  value = NaN;
  /** Where the thumb was put last. */
  notch = 0;

  /**
   * @param {Player} player
   * @param {SliderSpec} spec
   * @param {(value: number) => void} tell  Is given each value that the thumb reaches.
   */
  constructor(player, spec, tell) {
    this.player = player;
    this.spec = spec;
    const { input } = this;
    const { stops } = player;
    let [moved, keyDown, dwelling, resting, ending] = [false, false, 0, 0, 0];
    /** @type {(names: string, listener: () => void) => void} */
    const on = (names, listener) => names.split(" ").forEach((name) => input.addEventListener(name, listener));
    const release = () => {
      clearTimeout(ending);
      this.held = keyDown = false;
      if (stops.moving?.name === this.spec.set) stops.release();
    };
    const releaseSoon = () => {
      if (stops.moving?.name !== this.spec.set) return;
      clearTimeout(ending);
      ending = setTimeout(release, KEYS_OVER_MS);
      player.root.ariaBusy = "true";
    };
    /** @param {number} value */
    const go = (value) => {
      clearTimeout(ending);
      this.take(value);
      stops.move(this.spec.set, value, this.held && moved, () => go(this.underPointer(true)));
      tell(value);
      if (!this.held && !keyDown) releaseSoon();
    };
    on("pointerenter focus", () => {
      clearTimeout(dwelling);
      dwelling = setTimeout(() => stops.want(this.spec.set, this.value), DWELL_MS);
    });
    on("pointerleave blur", () => {
      clearTimeout(dwelling);
      if (!input.matches(":focus-visible") && !this.held) stops.want(this.spec.set, null);
    });
    // A click on the track is one change. Only once the pointer moves is it a drag.
    on("pointerdown", () => (clearTimeout(ending), ([this.held, moved] = [true, false])));
    on("pointermove", () => (moved = true));
    on("keydown", () => (keyDown = true));
    on("keyup", () => ((keyDown = false), releaseSoon()));
    on("input", () => {
      const value = this.held ? this.underPointer(moved) : this.next();
      this.notch = input.valueAsNumber;
      if (value !== this.value) go(value);
      clearTimeout(resting);
      resting = setTimeout(() => this.held && this.underPointer(false) !== this.value && go(this.underPointer(false)), RESTING_MS);
    });
    on("pointerup pointercancel blur", release);
    on("change", () => this.held && release());
  }

  /** @param {SliderSpec} spec */
  update(spec) {
    this.input.ariaLabel = spec.description ?? spec.label;
    if (this.held || this.player.stale) return;
    this.spec = spec;
    this.take(spec.value);
    this.node.classList.toggle("dl-banded", spec.bands.length > 0);
    whenChanged(this.bands, [spec.bands, spec.knots], () => {
      let from = 0;
      const parts = spec.bands.map(({ until, name, text }) => {
        const to = this.shareOf(until);
        const style = `width:${100 * (to - from)}%`;
        from = to;
        return element("span", { "data-band": name, style, title: text }, text);
      });
      this.bands.replaceChildren(...parts);
    });
    whenChanged(this.marks, [spec.marks, spec.knots], () => {
      const parts = spec.marks?.map(({ at, text }) => element("span", { style: `left:${100 * this.shareOf(at)}%` }, text));
      this.marks.replaceChildren(...(parts ?? []));
    });
  }

  /** @param {number} value */
  take(value) {
    this.value = value;
    this.input.ariaValueText = String(value);
    if (!this.held) this.notch = this.input.valueAsNumber = Math.round(this.shareOf(value) * NOTCHES);
  }

  /** @param {number} value */
  shareOf(value) {
    const bend = this.spec.log ? Math.log : Number;
    return along(this.spec.knots.map(([share, at]) => [share, bend(at)]), bend(value));
  }

  /**
   * The one of `values` that is nearest to the thumb, if any is within `reach`.
   * @param {number[]} values
   */
  nearest(values, reach = Infinity) {
    const distances = values.map((value) => Math.abs(this.shareOf(value) - this.input.valueAsNumber / NOTCHES));
    const least = Math.min(...distances);
    return least < reach ? values[distances.indexOf(least)] : undefined;
  }

  /** @param {boolean} dragged */
  underPointer(dragged) {
    const { stops } = this.player;
    const { set, snaps } = this.spec;
    const values = stops.values(set);
    const arrived = dragged ? values.filter((value) => stops.has(set, value)) : [];
    const snap = this.nearest(snaps.filter((value) => values.includes(value)), SNAP);
    return snap ?? this.nearest(arrived, REACH) ?? this.nearest(values) ?? this.value;
  }

  /** A key moves the thumb by a notch or more, and the value by at least one stop. */
  next() {
    const way = Math.sign(this.input.valueAsNumber - this.notch);
    const beyond = this.player.stops.values(this.spec.set).filter((value) => (value - this.value) * way > 0);
    return this.nearest(beyond) ?? this.value;
  }
}
