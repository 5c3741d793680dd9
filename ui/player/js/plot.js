/** The still part of a panel: a Plotly figure, drawn again only when it has changed. */

import { fitScene } from "./camera.js";
import { element, penOf } from "./dom.js";
import { cameraOf } from "./projection.js";
import { Relief } from "./relief.js";

/** @import { Theme } from "./theme.js" */
/** @import { Figure, Layout, PlotNode, Point, Ranges, Scene } from "./types.js" */
/** @typedef {{redrawn: () => void, hovered: (point: Point | null) => void}} PlotListeners */

const LOW_PIXELS = 160;

/** All that Plotly's toolbar says, by the name of our own text for it. */
const TOOLBAR_WORDS = {
  zoom_in: "Zoom in",
  zoom_out: "Zoom out",
  reset_view: "Reset axes",
  save_picture: "Download plot as a PNG",
  working: "Preparing image - this may take a few seconds",
  picture_saved: "Image download succeeded",
  picture_failed: "Sorry, there was a problem downloading your image!",
};

/** On a low plot, the title of the x axis shares a line with its numbers. @param {Layout} layout */
function fitLowPlot(layout) {
  const title = layout.xaxis?.title;
  if (!title || title.text.length > 2) return;
  const place = { xref: "paper", yref: "paper", x: 1, y: 0, xanchor: "left", showarrow: false };
  layout.annotations = [...(layout.annotations ?? []), { text: title.text, ...place }];
  Object.assign(layout.margin, { b: 20, r: 16 * title.text.length, t: 4 });
  title.text = "";
}

const ruler = penOf(element("canvas"));

/**
 * Breaks the title of the y axis in two, if it is longer than the plot is high.
 * @param {Layout} layout
 * @param {number} height
 * @param {Theme} theme
 */
function wrapUprightTitle({ yaxis, margin }, height, { font, scale }) {
  const text = yaxis?.title.text ?? "";
  ruler.font = `${13 * scale}px ${font}`;
  if (!yaxis || ruler.measureText(text).width < height - margin.b) return;
  const spaces = [...text.matchAll(/ /g)].map(({ index }) => index);
  const [at] = spaces.sort((a, b) => Math.abs(a - text.length / 2) - Math.abs(b - text.length / 2));
  if (at === undefined) return;
  yaxis.title.text = `${text.slice(0, at)}<br>${text.slice(at + 1)}`;
  margin.l += 16 * scale;
}

/**
 * @param {Figure} figure
 * @param {Scene} scene
 * @param {() => void} turnBack
 */
function configOf({ layout, toolbar }, { language, texts }, turnBack) {
  // In 3-D Plotly's own picture would lack the axes, and its reset would not fit the panel.
  const home = { name: "home", title: texts.reset_camera, icon: Plotly.Icons.home, click: turnBack };
  const tools = layout.scene ? [home] : ["zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"];
  const dictionary = Object.fromEntries(Object.entries(TOOLBAR_WORDS).map(([name, plotlys]) => [plotlys, texts[name]]));
  return {
    displaylogo: false,
    displayModeBar: toolbar ? "hover" : false,
    modeBarButtons: [tools],
    locale: language,
    locales: { [language]: { dictionary } },
    scrollZoom: false,
    doubleClick: false,
    showTips: false,
    showAxisDragHandles: false,
  };
}

export class Plot {
  /** @type {PlotNode} */
  node = element("div.dl-plot");
  /** Changes with all that `show` is given. */
  key = "";
  /** @type {(Figure & {config: object}) | null} */
  figure = null;
  /** @type {Ranges | null} */
  ranges = null;
  /** The traces of the runs, while they are at rest. @type {object[]} */
  resting = [];
  /** In 3-D. @type {Relief | null} */
  relief = null;

  /**
   * @param {Theme} theme
   * @param {PlotListeners} listeners
   */
  constructor(theme, listeners) {
    this.theme = theme;
    this.listeners = listeners;
  }

  /**
   * Draws `figure` at this size, unless that is what is already there.
   * @param {Figure} figure
   * @param {number} width
   * @param {number} height
   * @param {Scene} scene
   * @param {boolean} turned  Whether a 3-D camera stays where the visitor has turned it.
   */
  show(figure, width, height, scene, turned = true) {
    const { theme } = this;
    const key = [figure.key, theme.key, scene.language, width, height].join();
    if (key === this.key && turned) return;
    if (figure.key !== this.figure?.key) Object.assign(this, { resting: [], ranges: null });
    this.key = key;
    this.figure = { ...theme.resolve(figure), config: configOf(figure, scene, () => this.show(figure, width, height, scene, false)) };
    const { layout } = this.figure;
    Object.assign(layout, { width, height, font: { family: theme.font, size: 12 * theme.scale, color: theme.colour("muted") } });
    for (const side in layout.margin) layout.margin[side] *= theme.scale;
    this.relief = layout.scene ? new Relief(figure) : null;
    if (layout.scene && this.relief) fitScene(layout.scene, this.relief, turned ? cameraOf(this.node) : undefined, [width, height], theme.scale);
    for (const axis of [layout.xaxis, layout.yaxis]) Object.assign(axis?.title ?? {}, { font: { size: 13 * theme.scale } });
    wrapUprightTitle(layout, height, theme);
    if (height < LOW_PIXELS) fitLowPlot(layout);
    this.draw(false);
  }

  /** @param {Ranges} ranges */
  setRanges(ranges) {
    if (JSON.stringify(ranges) === JSON.stringify(this.ranges)) return;
    this.ranges = ranges;
    Plotly.relayout(this.node, { "xaxis.range": [...ranges.x], "yaxis.range": [...ranges.y] });
  }

  /** @param {object[]} traces */
  rest(traces) {
    this.resting = traces;
    this.draw();
    this.node.classList.add("dl-resting");
  }

  /** Hides the resting traces. On a flat plot the style sheet does it, with nothing redrawn. */
  endRest() {
    this.node.classList.remove("dl-resting");
    if (!this.figure?.layout.scene || !this.resting.length) return;
    this.resting = [];
    requestAnimationFrame(() => setTimeout(() => this.node.isConnected && this.draw()));
  }

  draw(keepCamera = true) {
    if (!this.figure) return;
    const { node, ranges, listeners } = this;
    const { data, layout, config } = this.figure;
    if (layout.scene && keepCamera) layout.scene.camera = cameraOf(node) ?? layout.scene.camera;
    if (ranges && layout.xaxis && layout.yaxis) {
      layout.xaxis.range = [...ranges.x];
      layout.yaxis.range = [...ranges.y];
    }
    const fresh = !node.on;
    // A trace without a name inherits that of the last one in its place, and would be hidden as a run is.
    const still = data.map((trace, n) => ({ ...trace, uid: `still${n}` }));
    Plotly.react(node, [...still, ...this.resting], layout, config).then(listeners.redrawn);
    if (!fresh || !node.on) return;
    node.on("plotly_relayouting", listeners.redrawn);
    node.on("plotly_relayout", listeners.redrawn);
    node.on("plotly_hover", ({ points: [p] }) => listeners.hovered([p.x, p.y, p.z]));
    node.on("plotly_unhover", () => listeners.hovered(null));
  }

  destroy() {
    Plotly.purge(this.node);
  }
}
