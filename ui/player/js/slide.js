/** The player's own panels, laid out off screen in the shape of a slide, and photographed. */

import { Clock } from "./clock.js";
import { element } from "./dom.js";
import { format } from "./numbers.js";
import { Panel } from "./panel.js";
import { cameraOf, projectionOf } from "./projection.js";
import { Theme } from "./theme.js";

// A GIF is this size, and a PNG twice it. ui/exports/animation.py holds the server to the same.
const [WIDTH, HEIGHT] = [960, 540];
const FRAME_SECONDS = 0.1;
const MOST_FRAMES = 130;
const MARGIN = 18;
const LINE = 24;
const SCALE = 1.05;
const PATIENCE_MS = 60_000;

/** A name and a colour for each run, unless the panels' titles already give them. */
export function legendOf({ tracks, panels }) {
  const unnamed = tracks.filter(({ label }) => label && !panels.some(({ title }) => title === label));
  return unnamed.map(({ label, lr, colour }) => {
    const rate = lr > 0 && !label.includes("η") ? `, η = ${format(lr, 3)}` : "";
    return { text: label + rate, colour };
  });
}

const breathe = () => new Promise((resolve) => setTimeout(resolve));

/** A panel whose canvas has the slide's density, whatever the screen's. */
class Plate extends Panel {
  clear() {
    const { density } = this.player;
    const [width, height] = this.size.map((length) => length * density);
    const pen = Object.assign(this.canvas, { width, height }).getContext("2d");
    pen.scale(density, density);
    return pen;
  }
}

export class Slide {
  /** The moment on show, as a PNG. */
  static async still(player) {
    const { position, slow } = player.clock;
    return new Slide(player, 2).use(async (slide) => {
      Object.assign(slide.clock, { position: Math.ceil(position), slow });
      await slide.shoot();
      return new Promise((resolve) => slide.pen.canvas.toBlob(resolve));
    });
  }

  /** The whole play as PNGs in base64. Each holds only the pixels that have changed. */
  static async film(player, progress) {
    return new Slide(player, 1).use(async (slide) => {
      const { clock, pen } = slide;
      const seconds = clock.secondsAt(clock.last);
      const frames = [];
      let before = new Uint32Array(WIDTH * HEIGHT);
      for (clock.play(); ; clock.advance(FRAME_SECONDS)) {
        if (frames.length === MOST_FRAMES - 1) clock.seek(clock.last);
        await slide.shoot();
        const image = pen.getImageData(0, 0, WIDTH, HEIGHT);
        const patch = new Uint32Array(image.data.buffer);
        const now = patch.slice();
        for (let i = 0; i < patch.length; i++) if (patch[i] === before[i]) patch[i] = 0;
        before = now;
        pen.putImageData(image, 0, 0);
        frames.push(pen.canvas.toDataURL().split(",")[1]);
        if (clock.ended) return frames;
        progress((frames.length * FRAME_SECONDS) / seconds);
        await breathe();
      }
    });
  }

  // To its panels a slide is a player that takes no orders.
  clock = new Clock();
  send() {}
  stir() {}

  /** @param {import("./player.js").Player} player */
  constructor(player, density) {
    this.scene = player.scene;
    this.density = density;
    this.clock.load(this.scene.tracks, this.scene.beats);
    this.root = player.root.appendChild(element("div.dl-slide", { inert: "" }));
    this.theme = new Theme(this.root);
    this.theme.refresh(Math.max(SCALE, player.theme.scale));
    const canvas = element("canvas", { width: WIDTH * density, height: HEIGHT * density });
    this.pen = canvas.getContext("2d", { willReadFrequently: true });
    this.pen.scale(density, density);
    this.pen.textBaseline = "middle";
    this.views = this.arrange(this.placeKeys()).map(({ spec, box }) => {
      const panel = new Plate(this);
      const figure = asSeen(spec.figure, player.panels.get(spec.id).plot.node, spec.views.length);
      panel.update({ ...spec, figure, controls: [], handles: [], pick: null });
      panel.frame.style.cssText = `width:${box.width}px;height:${box.height}px`;
      this.root.append(panel.frame);
      return { panel, box, ring: spec.handles.length === 1 && spec.handles[0].at };
    });
  }

  async use(work) {
    try {
      return await work(this);
    } finally {
      for (const { panel } of this.views) panel.destroy();
      this.root.remove();
    }
  }

  /** Flows the legend along the top, clear of the counter. Returns where the panels may begin. */
  placeKeys() {
    let [x, y] = [MARGIN, MARGIN + LINE / 2];
    this.font(15);
    this.keys = legendOf(this.scene).map((key) => {
      const width = this.pen.measureText(key.text).width + 34;
      if (x > MARGIN && x + width > WIDTH - 170) [x, y] = [MARGIN, y + LINE];
      x += width;
      return { ...key, x: x - width, y };
    });
    return y + LINE;
  }

  /** The main panels side by side; the others in a column beside one, or in a row under several. */
  arrange(top) {
    const { panels, layout } = this.scene;
    const main = layout === "maps" ? panels.slice(0, 1) : panels.filter(({ place }) => place === "stage");
    const rest = panels.filter((panel) => !main.includes(panel));
    const all = { x: MARGIN, y: top, width: WIDTH - 2 * MARGIN, height: HEIGHT - MARGIN / 2 - top };
    const beside = main.length < 3 && rest.length < 3;
    const shares = beside ? [main.length > 1 ? 3.2 : 2.1, 1] : [1.7, 1];
    const [first, second] = rest.length ? divide(all, shares, beside) : [all];
    const fill = (specs, box, across) =>
      divide(box, specs.map(({ weight }) => weight), across).map((part, i) => {
        const caption = specs[i].title ? LINE : 0;
        return { spec: specs[i], box: { ...part, y: part.y + caption, height: part.height - caption } };
      });
    return [...fill(main, first, true), ...fill(rest, second, !beside)];
  }

  /** Paints the clock's present moment. */
  async shoot() {
    const { pen, clock } = this;
    for (const view of this.views) await this.develop(view);
    pen.fillStyle = this.theme.colour("paper");
    pen.fillRect(0, 0, WIDTH, HEIGHT);
    for (const { panel, box, ground, ring } of this.views) {
      for (const layer of [ground, panel.canvas]) pen.drawImage(layer, box.x, box.y, box.width, box.height);
      if (ring) this.circle(projectionOf(panel.plot.node), ring, box);
      const { title, badge, place } = panel.spec;
      const verdict = title && badge && clock.ended ? ` · ${badge.text}` : "";
      const [size, colour] = place === "stage" ? [16, "ink"] : [14, "muted"];
      this.write(title + verdict, box.x, box.y - LINE / 2, size, colour, { most: box.width });
    }
    for (const { text, colour, x, y } of this.keys) this.write(`● ${text}`, x, y, 15, colour);
    const count = Number.isInteger(clock.reading) ? clock.reading.toLocaleString("en") : format(clock.reading, 3);
    this.write(`${this.scene.clock} ${count}`, WIDTH - MARGIN, MARGIN + LINE / 2, 22, "ink", { align: "right" });
  }

  /** Draws a panel. Plotly's picture of it is taken again only when its view has moved. */
  async develop(view) {
    const { panel, box } = view;
    const due = performance.now() + PATIENCE_MS;
    panel.size = [box.width, box.height];
    while (!panel.draw()) {
      if (performance.now() > due) throw new Error("Plotly did not draw the panel");
      await breathe();
    }
    const key = JSON.stringify([panel.plot.key, panel.plot.ranges]);
    if (key === view.key) return;
    const { width, height } = box;
    const src = await Plotly.toImage(panel.plot.node, { format: "png", width, height, scale: this.density });
    Object.assign(view, { key, ground: element("img", { src }) });
    await view.ground.decode();
    panel.draw(); // by now a 3-D camera has settled
  }

  /** The ring round a start, which on screen is a button and so on neither layer. */
  circle({ toPixel, box }, at, { x, y }) {
    const [left, top] = toPixel(...at);
    if (!(left >= box.left && left <= box.right && top >= box.top && top <= box.bottom)) return;
    Object.assign(this.pen, { strokeStyle: this.theme.colour("ink"), lineWidth: 1.8 });
    this.pen.beginPath();
    this.pen.arc(x + left, y + top, 9, 0, 2 * Math.PI);
    this.pen.stroke();
  }

  font(size) {
    this.pen.font = `600 ${size}px ${this.theme.font}`;
  }

  write(text, x, y, size, colour, { align = "left", most = WIDTH } = {}) {
    this.font(size);
    Object.assign(this.pen, { fillStyle: this.theme.colour(colour), textAlign: align });
    this.pen.fillText(text, x, y, most);
  }
}

/** Cuts a box into parts in these proportions, with a margin between them. */
function divide(box, shares, across) {
  const [start, length] = across ? ["x", "width"] : ["y", "height"];
  const total = shares.reduce((sum, share) => sum + share, 0);
  let at = box?.[start];
  return shares.map((share) => {
    const size = Math.floor(((box[length] - MARGIN * (shares.length - 1)) * share) / total);
    at += size + MARGIN;
    return { ...box, [start]: at - size - MARGIN, [length]: size };
  });
}

/** `figure`, turned or zoomed as the visitor has left it in `plot`. */
function asSeen(figure, plot, eases) {
  const layout = structuredClone(figure.layout);
  if (layout.scene) layout.scene.camera = cameraOf(plot) ?? layout.scene.camera;
  const axes = ["xaxis", "yaxis"];
  // Equal scales stretch one axis to fit the panel; only a zoom changes both.
  const moved = (axis) => layout[axis]?.range && plot.layout && String(plot.layout[axis].range) !== String(layout[axis].range);
  if (!eases && axes.every(moved)) for (const axis of axes) layout[axis].range = [...plot.layout[axis].range];
  return { ...figure, layout };
}
