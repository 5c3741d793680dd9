/** One picture in the player, with its caption, its controls and its handles. */

import { finished } from "./clock.js";
import { Controls } from "./controls.js";
import { element, setText } from "./dom.js";
import { Picker } from "./picking.js";
import { Picture } from "./picture.js";
import { badge, setBadge, setWithTerms } from "./terms.js";
import { isRun, tracesOf } from "./traces.js";

/** @import { Player } from "./player.js" */
/** @import { Mark, PanelSpec } from "./types.js" */

export class Panel {
  title = element("span.dl-title");
  badge = badge();
  caption = element("figcaption", {}, this.title, this.badge);
  note = element("p.dl-note");
  /** The paths as they were when a drag began. @type {Mark[]} */
  previousPaths = [];
  /** True while Plotly draws the paths. */
  resting = false;
  /** @type {number[] | null} */
  size = null;

  /**
   * @param {Player} player
   * @param {PanelSpec} spec
   */
  constructor(player, spec) {
    this.player = player;
    this.spec = spec;
    this.picture = new Picture(player.theme, {
      redrawn: () => player.requestDraw(),
      hovered: (point) => (this.picker.hovered = point),
    });
    const frame = this.picture.node;
    /** @type {Picker} */
    this.picker = new Picker(frame, () => this.picture.projection, player.send);
    this.controls = new Controls(player);
    frame.append(this.picker.node);
    this.node = element("figure.dl-panel", {}, this.caption, frame, this.controls.node, this.note);
    this.sizes = new ResizeObserver(([{ contentRect }]) => {
      this.size = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      player.requestDraw();
    });
    this.sizes.observe(frame);
  }

  /** @param {PanelSpec} spec */
  update(spec) {
    const { texts, terms, meanings } = this.player.scene;
    const { node: frame, canvas } = this.picture;
    this.spec = spec;
    this.node.dataset.panel = spec.id;
    this.node.style.flexGrow = String(spec.weight);
    if (spec.covered) frame.dataset.covered = texts.covered;
    else delete frame.dataset.covered;
    canvas.ariaLabel = spec.description;
    this.caption.hidden = !spec.title;
    setText(this.title, spec.title);
    setWithTerms(this.note, spec.note, terms);
    setBadge(this.badge, spec.badge, meanings);
    this.controls.update(spec.controls);
    this.picker.update(spec);
  }

  /**
   * Keeps the whole paths of the scene on show, to draw faintly behind those of a drag.
   * @param {boolean} keep
   */
  keepPaths(keep) {
    const marks = keep ? this.picture.marks(this.spec.layers, this.player.scene.tracks, finished) : [];
    this.previousPaths = marks.filter(isRun).map((mark) => ({ ...mark, track: undefined, dots: 0, alpha: 0.22 }));
  }

  marks() {
    const { scene, clock, hidesFirstStep } = this.player;
    const layers = this.spec.layers.filter(({ kind }) => !(hidesFirstStep && ["beats", "arrows", "sketch", "name"].includes(kind)));
    return this.picture.marks(layers, scene.tracks, (track) => clock.cursor(track));
  }

  /** Draws the present moment. Returns false if the figure is not there yet. */
  draw() {
    const { picture, player, spec, size } = this;
    if (!size) return false;
    if (spec.covered || Math.min(...size) < 40) return true;
    const projection = picture.show(spec, size, player.scene, this.picker.holding ? null : player.clock.time);
    if (!projection) return this.lacksWebGL();
    const marks = this.marks().filter((mark) => !(this.resting && projection.flat && isRun(mark)));
    picture.paint([...this.previousPaths, ...marks], size, Math.min(devicePixelRatio, 2));
    this.picker.place(projection);
    return true;
  }

  /** Plotly says so in English, with a link to another site; the style sheet hides that. */
  lacksWebGL() {
    if (!this.picture.lacksWebGL) return false;
    this.picture.canvas.width = 0;
    setWithTerms(this.note, this.player.scene.texts.no_webgl, {});
    return true;
  }

  rest() {
    const { projection, plot } = this.picture;
    const marks = this.marks().filter(isRun);
    if (this.resting || !projection || !marks.length) return;
    plot.rest(tracesOf(marks, this.player.theme, this.player.scene.clock, projection));
    this.resting = true;
    this.draw();
  }

  endRest() {
    if (this.resting) this.picture.plot.endRest();
    this.resting = false;
  }

  destroy() {
    this.sizes.disconnect();
    this.picture.plot.destroy();
  }
}
