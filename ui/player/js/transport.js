/** Play, pause, step, scrub and speed, by button and by key, and the large step counter. */

import { element, icon, setText } from "./dom.js";
import { format } from "./numbers.js";

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  back: "M6 6h2v12H6zM18 6v12l-8.5-6z",
  forward: "M16 6h2v12h-2zM6 6v12l8.5-6z",
  replay: "M12 2v3a8 8 0 1 1-8 8h2a6 6 0 1 0 6-6v3L7 6z",
};
const SPEEDS = [0.25, 0.5, 1, 2, 4];

export const calm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

const ACTIONS = {
  play: (clock) => (clock.playing ? clock.pause() : clock.play()),
  back: (clock) => clock.seek(clock.index - 1),
  forward: (clock) => (calm() ? clock.seek(clock.index + 1) : clock.step()),
  replay: (clock) => (clock.seek(0), clock.play()),
  first: (clock) => clock.seek(0),
  last: (clock) => clock.seek(clock.last),
};
// A presenter's clicker sends Page Up and Page Down.
const KEYS = {
  " ": "play",
  ArrowLeft: "back",
  PageUp: "back",
  ArrowRight: "forward",
  PageDown: "forward",
  r: "replay",
  Home: "first",
  End: "last",
};

export class Transport {
  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    const button = (name) =>
      element(`button.dl-${name}`, { type: "button", onclick: () => this.act(ACTIONS[name]) }, icon(ICONS[name]));
    this.buttons = Object.fromEntries(["replay", "back", "play", "forward"].map((n) => [n, button(n)]));
    this.scrubber = element("input.dl-scrubber", {
      type: "range",
      min: 0,
      step: 1,
      oninput: () => this.act((clock) => clock.seek(Number(this.scrubber.value))),
    });
    this.speed = element("select", { onchange: () => (player.clock.speed = Number(this.speed.value)) });
    this.speed.append(...SPEEDS.map((s) => new Option(`${s}×`, String(s), s === 1, s === 1)));
    this.unit = element("span");
    this.count = element("b");
    const counter = element("div.dl-counter", {}, this.unit, this.count);
    const parts = [...Object.values(this.buttons), counter, this.scrubber, this.speed];
    this.node = element("div.dl-transport", {}, ...parts);
  }

  act(action) {
    this.player.waiting = false;
    action(this.player.clock);
    this.player.wake();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const name = KEYS[event.key];
    if (!name || event.ctrlKey || event.metaKey || event.altKey) return;
    const paging = event.key.startsWith("Page") && event.target.type === "range";
    const taken = event.key === " " ? "input, select, textarea, button, summary" : "input, select, textarea";
    if (event.target.closest(taken) && !paging) return;
    event.preventDefault();
    event.stopPropagation();
    this.act(ACTIONS[name]);
  }

  update({ texts, clock }) {
    for (const [name, button] of Object.entries(this.buttons)) button.title = button.ariaLabel = texts[name];
    this.scrubber.ariaLabel = clock;
    this.scrubber.max = this.player.clock.last;
    this.speed.ariaLabel = this.speed.title = texts.speed;
    setText(this.unit, clock);
    this.playing = undefined;
  }

  draw() {
    const { clock, scene } = this.player;
    const whole = Number.isInteger(clock.reading);
    setText(this.count, whole ? clock.reading.toLocaleString("en") : format(clock.reading, 3));
    this.scrubber.value = clock.index;
    if (!clock.playing) this.scrubber.ariaValueText = this.count.textContent;
    if (this.playing === clock.playing) return;
    this.playing = clock.playing;
    const name = clock.playing ? "pause" : "play";
    this.buttons.play.replaceChildren(icon(ICONS[name]));
    this.buttons.play.title = this.buttons.play.ariaLabel = scene.texts[name];
  }
}
