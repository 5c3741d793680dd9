/** A Plotly figure and the canvas above it, on screen or on a slide. */

import { inDepth } from "./depth.js";
import { element, penOf } from "./dom.js";
import { axesOf } from "./floor_axes.js";
import { marksOf } from "./layers.js";
import { ease, mix } from "./numbers.js";
import { paint } from "./paint.js";
import { Plot } from "./plot.js";
import { projectionOf } from "./projection.js";

/** @import { PlotListeners } from "./plot.js" */
/** @import { Theme } from "./theme.js" */
/** @import { Cursor, Layer, Mark, PanelSpec, Ranges, Scene, Track } from "./types.js" */

export class Picture {
  canvas = element("canvas", { role: "img" });

  /**
   * @param {Theme} theme
   * @param {PlotListeners} listeners
   */
  constructor(theme, listeners) {
    this.theme = theme;
    this.plot = new Plot(theme, listeners);
    this.node = element("div.dl-frame", {}, this.plot.node, this.canvas);
  }

  get projection() {
    return projectionOf(this.plot.node);
  }

  get lacksWebGL() {
    return Boolean(this.plot.node.querySelector(".no-webgl"));
  }

  /**
   * Shows the figure, and returns its projection once Plotly has drawn it.
   * @param {PanelSpec} spec
   * @param {number[]} size
   * @param {Scene} scene
   * @param {number | null} time  The clock's reading; null leaves the figure and its view as they are.
   */
  show({ figure, views }, [width, height], scene, time) {
    if (time === null && this.projection) return this.projection;
    this.plot.show(figure, width, height, scene);
    if (views.length && time !== null && this.projection) this.plot.setRanges(viewAt(views, time));
    return this.projection;
  }

  /**
   * @param {Layer[]} layers
   * @param {Track[]} tracks
   * @param {(track: Track) => Cursor} cursorOf
   */
  marks(layers, tracks, cursorOf) {
    const { projection } = this;
    return projection ? layers.flatMap((layer) => marksOf(layer, tracks, cursorOf, projection)) : [];
  }

  /**
   * @param {Mark[]} marks
   * @param {number[]} size
   * @param {number} density  Of the canvas's pixels to the page's.
   */
  paint(marks, [width, height], density) {
    const { canvas } = this;
    const pixels = { width: Math.round(width * density), height: Math.round(height * density) };
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) {
      Object.assign(canvas, pixels);
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    const pen = penOf(canvas);
    pen.setTransform(density, 0, 0, density, 0, 0);
    pen.clearRect(0, 0, width, height);
    this.paintWith(pen, marks);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Mark[]} marks
   */
  paintWith(pen, marks) {
    const { projection } = this;
    const { relief } = this.plot;
    if (!projection) return;
    paint(pen, relief && !projection.flat ? [...axesOf(relief, projection), ...inDepth(marks, relief, projection)] : marks, projection, this.theme);
  }
}

/**
 * Each of a panel's views is eased into over the step before it.
 * @param {PanelSpec["views"]} views
 * @param {number} time
 * @returns {Ranges}
 */
function viewAt([first, ...later], time) {
  let { x, y } = first;
  for (const next of later) {
    const share = ease(time, next.at - 1, next.at - 0.3);
    x = x.map((end, i) => mix(end, next.x[i], share));
    y = y.map((end, i) => mix(end, next.y[i], share));
  }
  return { x, y };
}
