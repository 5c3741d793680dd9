/** One picture: a Plotly figure, the canvas above it, and its caption and controls. */

import { finished } from "./clock.js";
import { Controls } from "./controls.js";
import { element, setText } from "./dom.js";
import { marksOf } from "./layers.js";
import { ease, mix } from "./numbers.js";
import { paint } from "./paint.js";
import { Picker } from "./picking.js";
import { Plot } from "./plot.js";
import { projectionOf } from "./projection.js";
import { badge, setBadge, setWithTerms } from "./terms.js";
import { tracesOf } from "./traces.js";

export class Panel {
  canvas = element("canvas", { role: "img" });
  title = element("span.dl-title");
  badge = badge();
  note = element("p.dl-note.dl-outcome");
  frame = element("div.dl-frame");
  /** The paths as they were when a drag began. */
  ghosts = [];
  resting = false;

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    const projection = () => projectionOf(this.plot.node);
    this.picker = new Picker(this.frame, projection, player.send);
    this.plot = new Plot(player.theme, {
      redrawn: () => player.stir(),
      hovered: (point) => (this.picker.hovered = point),
    });
    this.controls = new Controls(player);
    this.caption = element("figcaption", {}, this.title, this.badge);
    this.frame.append(this.plot.node, this.canvas, this.picker.node);
    this.node = element("figure.dl-panel", {}, this.caption, this.frame, this.controls.node, this.note);
    this.sizes = new ResizeObserver(([{ contentRect }]) => {
      this.size = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      player.stir();
    });
    this.sizes.observe(this.frame);
  }

  update(spec) {
    this.spec = spec;
    this.node.dataset.panel = spec.id;
    this.node.style.flexGrow = spec.weight;
    this.frame.dataset.veil = this.player.scene.texts.veiled;
    this.canvas.ariaLabel = spec.description;
    this.caption.hidden = !spec.title;
    this.note.hidden = !spec.note;
    setText(this.title, spec.title);
    setWithTerms(this.note, spec.note, this.player.scene.terms);
    setBadge(this.badge, spec.badge, this.player.scene.meanings);
    this.controls.update(spec.controls);
    this.picker.update(spec);
  }

  /** Keeps the whole paths of the scene on show, to draw faintly behind those of a drag. */
  remember(keep) {
    const projection = keep && projectionOf(this.plot.node);
    const lines = projection ? this.marks(projection, finished).filter((m) => m.track) : [];
    this.ghosts = lines.map((mark) => ({ ...mark, track: null, dots: 0, alpha: 0.22 }));
  }

  marks(projection, cursorOf = (track) => this.player.clock.cursor(track)) {
    return this.spec.layers.flatMap((layer) => {
      const track = this.player.scene.tracks[layer.track];
      return marksOf(layer, track, track && cursorOf(track), projection);
    });
  }

  /** Draws the present moment. Returns false if the figure is not there yet. */
  draw() {
    if (!this.size) return false;
    const [width, height] = this.size;
    if (width < 40 || height < 40) return true;
    this.plot.show(this.spec.figure, width, height);
    if (!projectionOf(this.plot.node)) return this.lacksWebGL();
    if (this.spec.views.length && !this.picker.holding) this.plot.frame(this.view());
    const projection = projectionOf(this.plot.node);
    const marks = this.marks(projection).filter((mark) => !(this.resting && mark.track));
    paint(this.clear(), [...this.ghosts, ...marks], projection, this.player.theme);
    this.picker.place(projection);
    return true;
  }

  /** Plotly says so in English, with a link to another site; the style sheet hides that. */
  lacksWebGL() {
    if (!this.plot.node.querySelector(".no-webgl")) return false;
    this.clear();
    this.note.hidden = false;
    setWithTerms(this.note, this.player.scene.texts.no_webgl, {});
    return true;
  }

  clear() {
    const { canvas } = this;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = this.size.map((length) => Math.round(length * density));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      Object.assign(canvas.style, { width: `${this.size[0]}px`, height: `${this.size[1]}px` });
    }
    const pen = canvas.getContext("2d");
    pen.setTransform(density, 0, 0, density, 0, 0);
    pen.clearRect(0, 0, ...this.size);
    return pen;
  }

  /** The view of this moment: each of the panel's views is eased into over the step before it. */
  view() {
    const { time } = this.player.clock;
    return this.spec.views.reduce((view, next) => {
      const share = ease(time, next.at - 1, next.at - 0.3);
      const blend = (axis) => view[axis].map((end, i) => mix(end, next[axis][i], share));
      return { x: blend("x"), y: blend("y") };
    });
  }

  rest() {
    const projection = projectionOf(this.plot.node);
    if (this.resting || !projection) return;
    const marks = this.marks(projection).filter((mark) => mark.track);
    if (!marks.length) return;
    this.plot.rest(tracesOf(marks, this.player.theme, this.player.scene.clock, projection));
    this.resting = true;
    this.draw();
  }

  wake() {
    if (this.resting) this.plot.wake();
    this.resting = false;
  }

  destroy() {
    this.sizes.disconnect();
    this.plot.destroy();
  }
}
