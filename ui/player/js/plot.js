/** The still part of a panel: a Plotly figure, drawn again only when it has changed. */

import { element } from "./dom.js";
import { cameraOf } from "./projection.js";

const LOW_PIXELS = 160;

/** On a low plot, the title of the x axis shares a line with its numbers. */
function squeeze(layout) {
  const text = layout.xaxis.title.text;
  if (text.length > 2) return;
  const place = { xref: "paper", yref: "paper", x: 1, y: 0, xanchor: "left", showarrow: false };
  layout.annotations = [...(layout.annotations ?? []), { text, ...place }];
  layout.xaxis.title.text = "";
  Object.assign(layout.margin, { b: 20, r: 16, t: 4 });
}

/** Plotly fits a scene to the height alone, so a narrow plot needs a smaller one. */
function standBack({ aspectratio }, shape) {
  for (const axis in aspectratio) aspectratio[axis] *= Math.min(1, shape / 1.8);
}

export class Plot {
  node = element("div.dl-plot");
  /** The traces of the runs, while they are at rest. */
  resting = [];

  /**
   * @param {import("./theme.js").Theme} theme
   * @param {{redrawn: () => void, hovered: (point: number[] | null) => void}} listeners
   */
  constructor(theme, listeners) {
    this.theme = theme;
    this.listeners = listeners;
  }

  get spatial() {
    return Boolean(this.figure.layout.scene);
  }

  /** Draws `figure` at this size, unless that is what is already there. */
  show(figure, width, height) {
    const key = [figure.key, this.theme.key, width, height].join();
    if (key === this.key) return;
    if (figure.key !== this.figure?.key) Object.assign(this, { resting: [], ranges: null });
    const { data, layout } = this.theme.resolve(figure);
    const size = 12 * this.theme.scale;
    layout.font = { family: this.theme.font, size, color: this.theme.colour("muted") };
    for (const side in layout.margin) layout.margin[side] *= this.theme.scale;
    if (layout.scene) standBack(layout.scene, width / height);
    if (height < LOW_PIXELS && layout.xaxis) squeeze(layout);
    Object.assign(this, { key, figure, data, layout: { ...layout, width, height } });
    this.draw();
  }

  /** Eases a flat view to `ranges`, as {x: [from, to], y: [from, to]}. */
  frame(ranges) {
    if (JSON.stringify(ranges) === JSON.stringify(this.ranges)) return;
    this.ranges = ranges;
    Plotly.relayout(this.node, { "xaxis.range": [...ranges.x], "yaxis.range": [...ranges.y] });
  }

  rest(traces) {
    this.resting = traces;
    this.draw();
    this.node.classList.add("dl-resting");
  }

  /** Hides the resting traces. On a flat plot the style sheet does it, with nothing redrawn. */
  wake() {
    this.node.classList.remove("dl-resting");
    if (!this.spatial || !this.resting.length) return;
    this.resting = [];
    requestAnimationFrame(() => setTimeout(() => this.node.isConnected && this.draw()));
  }

  draw() {
    const { layout, node } = this;
    if (this.spatial) layout.scene.camera = cameraOf(node) ?? layout.scene.camera;
    else if (this.ranges) {
      layout.xaxis.range = [...this.ranges.x];
      layout.yaxis.range = [...this.ranges.y];
    }
    const tools = this.spatial ? ["resetCameraDefault3d"] : ["zoomIn2d", "zoomOut2d", "resetScale2d"];
    const config = {
      displaylogo: false,
      displayModeBar: this.figure.toolbar ? "hover" : false,
      modeBarButtons: [[...tools, "toImage"]],
      scrollZoom: false,
      doubleClick: false,
      showTips: false,
      showAxisDragHandles: false,
    };
    const fresh = !node.on;
    Plotly.react(node, [...this.data, ...this.resting], layout, config).then(this.listeners.redrawn);
    if (!fresh) return;
    node.on("plotly_relayouting", this.listeners.redrawn);
    node.on("plotly_relayout", this.listeners.redrawn);
    node.on("plotly_hover", ({ points: [p] }) => this.listeners.hovered([p.x, p.y, p.z]));
    node.on("plotly_unhover", () => this.listeners.hovered(null));
  }

  destroy() {
    Plotly.purge(this.node);
  }
}
