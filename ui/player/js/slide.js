/** The player's pictures, laid out off screen in the shape of a slide, and saved as images. */

import { Clock } from "./clock.js";
import { element, penOf } from "./dom.js";
import { clamp, format, formatReading } from "./numbers.js";
import { Picture } from "./picture.js";
import { cameraOf } from "./projection.js";
import { SvgPen } from "./svg_pen.js";
import { Theme } from "./theme.js";

/** @import { Player } from "./player.js" */
/** @import { Layout, PanelSpec, PlotNode, Point, Projection, Scene, ToolsSpec } from "./types.js" */
/** @typedef {{x: number, y: number, width: number, height: number}} Area */
/** @typedef {{spec: PanelSpec, area: Area, picture: Picture, background: HTMLImageElement | string, key: string}} Placed  A string is SVG. */

// A GIF is this size, and a PNG twice it. ui/exports/animation.py holds the server to the same.
const [WIDTH, HEIGHT] = [960, 540];
const FRAME_SECONDS = 0.1;
const MOST_FRAMES = 130;
const MARGIN = 18;
const LINE = 24;
const AXIS_TITLE = 14;
const AXIS_MARGINS = 64; // of a panel's width or height, about this much lies beside the axis
const PATIENCE_MS = 60_000;
const COUNTER_WIDTH = 190;
const FEW_RUNS = 6; // the legend of more is set smaller
// Neither Plotly's image nor a program that opens the SVG has the page's font. Laid out for it, labels would collide.
const FONT = 'Arial, Helvetica, "Liberation Sans", sans-serif';

/** A name and a colour for each run, unless the panels' titles already give them. @param {Scene} scene */
export function legendOf({ tracks, panels, texts }) {
  const unnamed = tracks.filter(({ label }) => label && !panels.some(({ title }) => title === label));
  return unnamed.map(({ label, lr, colour }) => {
    const rate = lr > 0 && !label.includes(`${texts.rate_sign} = `) ? `, ${texts.rate_sign} = ${format(lr, 6)}` : "";
    return { text: label + rate, colour };
  });
}

const nextTask = () => new Promise((resolve) => setTimeout(resolve));

export class Slide {
  /** The moment on show, as a PNG. @param {Player} player */
  static async still(player) {
    return new Slide(player, 2).use(async (slide) => {
      await slide.paintMoment(player.clock);
      /** @type {Blob | null} */
      const blob = await new Promise((resolve) => slide.pen.canvas.toBlob(resolve));
      if (!blob) throw new Error("The browser made no PNG");
      return blob;
    });
  }

  /** The same as SVG. Only a 3-D surface and washes of colour are pixels in it. @param {Player} player */
  static async drawing(player) {
    const svg = new SvgPen(WIDTH, HEIGHT);
    await new Slide(player, 2, svg).use((slide) => slide.paintMoment(player.clock));
    return svg.toBlob();
  }

  /**
   * The whole play as PNGs in base64. Each holds only the pixels that have changed.
   * @param {Player} player
   * @param {(share: number) => void} progress
   */
  static async frames(player, progress) {
    return new Slide(player, 1).use(async (slide) => {
      const { clock, pen } = slide;
      const seconds = clock.secondsAt(clock.last);
      const frames = [];
      let before = new Uint32Array(WIDTH * HEIGHT);
      for (clock.play(); ; clock.advance(FRAME_SECONDS)) {
        if (frames.length === MOST_FRAMES - 1) clock.seek(clock.last);
        await slide.paint();
        const image = pen.getImageData(0, 0, WIDTH, HEIGHT);
        const patch = new Uint32Array(image.data.buffer);
        const now = patch.slice();
        for (let i = 0; i < patch.length; i++) if (patch[i] === before[i]) patch[i] = 0;
        before = now;
        pen.putImageData(image, 0, 0);
        frames.push(pen.canvas.toDataURL().split(",")[1]);
        if (clock.ended) return frames;
        progress((frames.length * FRAME_SECONDS) / seconds);
        await nextTask();
      }
    });
  }

  clock = new Clock();

  /**
   * @param {Player} player
   * @param {number} density
   * @param {SvgPen} [svg]  Draws in place of a canvas.
   */
  constructor(player, density, svg) {
    this.scene = player.scene;
    this.density = density;
    this.svg = svg;
    const { caption } = /** @type {ToolsSpec} */ (this.scene.tools);
    this.caption = { ...caption, title: player.whole.lesson?.title || caption.title };
    this.clock.load(this.scene);
    this.root = player.root.appendChild(element("div.dl-slide", { inert: "", style: `font-family:${FONT}` }));
    this.theme = new Theme(this.root);
    this.theme.refresh(player.theme.scale);
    this.pen = svg?.context ?? canvasPen(density);
    this.legend = this.placeLegend();
    const top = (this.legend.at(-1)?.y ?? this.headerEnd) + 0.8 * LINE;
    /** @type {Placed[]} */
    this.placed = arrange(this.scene, top).map(({ spec, area }) => {
      const picture = new Picture(this.theme, { redrawn() {}, hovered() {} });
      const onScreen = player.panels.get(spec.id)?.picture.plot.node;
      const figure = { ...spec.figure, layout: structuredClone(spec.figure.layout) };
      if (onScreen) turnAsSeen(figure.layout, onScreen, spec.views.length > 0);
      this.fitTitles(figure.layout, area);
      picture.node.style.cssText = `width:${area.width}px;height:${area.height}px`;
      this.root.append(picture.node);
      return { spec: { ...spec, figure }, area, picture, background: "", key: "" };
    });
  }

  /**
   * @template T
   * @param {(slide: Slide) => Promise<T>} work
   */
  async use(work) {
    try {
      return await work(this);
    } finally {
      for (const { picture } of this.placed) picture.plot.destroy();
      this.root.remove();
    }
  }

  /** The middle of the last line above the legend. */
  get headerEnd() {
    return MARGIN + LINE / 2 + (this.caption.formula ? 1.15 * LINE : 0);
  }

  /** Each run with its knobs, flowing along under the title, unless a panel's title says as much. */
  placeLegend() {
    const { tracks, panels } = this.scene;
    const size = tracks.length > FEW_RUNS ? 11 : 14;
    let [x, y] = [MARGIN, this.headerEnd + LINE];
    this.font(size);
    return tracks.flatMap(({ label, colour, dashed }, i) => {
      const text = [...new Set([label, this.caption.knobs[i]])].filter(Boolean).join(": ");
      if (!text || panels.some(({ title }) => title === text)) return [];
      const width = this.pen.measureText(text).width + 3 * size;
      if (x > MARGIN && x + width > WIDTH) [x, y] = [MARGIN, y + 1.4 * size];
      x += width;
      return [{ text: `${dashed ? "○" : "●"} ${text}`, colour, size, x: x - width, y }];
    });
  }

  /** A long name on an axis is set smaller, or it would be cut off. @param {Layout} layout @param {Area} area */
  fitTitles({ xaxis, yaxis }, { width, height }) {
    const { scale } = this.theme;
    this.font(AXIS_TITLE, 400);
    for (const { axis, room } of [{ axis: xaxis, room: width }, { axis: yaxis, room: height }]) {
      if (!axis?.title?.text) continue;
      const fitting = (AXIS_TITLE * (room - AXIS_MARGINS * scale)) / this.pen.measureText(axis.title.text).width;
      Object.assign(axis.title, { font: { size: clamp(fitting, 8, AXIS_TITLE * scale) } });
    }
  }

  /** @param {Clock} clock  The player's. */
  paintMoment({ position, slow }) {
    Object.assign(this.clock, { position: Math.ceil(position), slow });
    return this.paint();
  }

  /** Paints the clock's present moment. */
  async paint() {
    const { pen, clock, caption } = this;
    for (const placed of this.placed) await this.takeBackground(placed);
    pen.fillStyle = this.theme.colour("paper");
    pen.fillRect(0, 0, WIDTH, HEIGHT);
    for (const placed of this.placed) {
      const { spec: { title, badge, place }, area } = placed;
      this.paintPicture(placed);
      const verdict = title && badge && clock.ended ? ` · ${badge.text}` : "";
      const main = place === "stage";
      this.write(title + verdict, area.x, area.y - LINE / 2, main ? 15 : 13, main ? "ink" : "muted", { most: area.width });
    }
    const first = MARGIN + LINE / 2;
    this.write(caption.title, MARGIN, first, 24, "ink", { most: WIDTH - 2 * MARGIN - COUNTER_WIDTH });
    this.write(caption.formula, MARGIN, this.headerEnd, 17, "ink", { weight: 400 });
    for (const { text, colour, size, x, y } of this.legend) this.write(text, x, y, size, colour);
    const counter = `${this.scene.clock} ${formatReading(clock.reading)}`;
    this.write(counter, WIDTH - MARGIN, first, 20, "muted", { align: "right", most: COUNTER_WIDTH - MARGIN });
  }

  /** Plotly's image of the figure is taken again only when its view has moved. @param {Placed} placed */
  async takeBackground(placed) {
    const { spec, picture } = placed;
    const { width, height } = placed.area;
    const due = performance.now() + PATIENCE_MS;
    while (!picture.show(spec, [width, height], this.scene, this.clock.time) && !picture.lacksWebGL) {
      if (performance.now() > due) throw new Error("Plotly did not draw the panel");
      await nextTask();
    }
    const key = JSON.stringify([picture.plot.key, picture.plot.ranges]);
    if (key === placed.key) return;
    placed.key = key;
    const format = this.svg ? { format: "svg", imageDataOnly: true } : { format: "png", scale: this.density };
    const image = await Plotly.toImage(picture.plot.node, { ...format, width, height });
    placed.background = this.svg ? image : element("img", { src: image });
    if (typeof placed.background !== "string") await placed.background.decode();
  }

  /** By the time that Plotly has given its image, a 3-D camera has settled. @param {Placed} placed */
  paintPicture({ spec, area, picture, background }) {
    const { pen, scene, clock } = this;
    const { projection } = picture;
    pen.save();
    pen.translate(area.x, area.y);
    pen.beginPath();
    pen.rect(0, 0, area.width, area.height);
    pen.clip();
    if (typeof background === "string") this.svg?.embed(background);
    else pen.drawImage(background, 0, 0, area.width, area.height);
    if (projection && spec.handles.length === 1) this.circle(projection, spec.handles[0].at);
    picture.paintWith(pen, picture.marks(spec.layers, scene.tracks, (track) => clock.cursor(track)));
    pen.restore();
  }

  /**
   * The ring round a start, which on screen is a button and so on neither layer.
   * @param {Projection} projection
   * @param {Point} at
   */
  circle({ toPixel, box }, at) {
    const [left, top] = toPixel(...at);
    if (!(left >= box.left && left <= box.right && top >= box.top && top <= box.bottom)) return;
    Object.assign(this.pen, { strokeStyle: this.theme.colour("ink"), lineWidth: 1.8 });
    this.pen.beginPath();
    this.pen.arc(left, top, 9, 0, 2 * Math.PI);
    this.pen.stroke();
  }

  /** @param {number} size */
  font(size, weight = 600) {
    this.pen.font = `${weight} ${size}px ${this.theme.font}`;
  }

  /**
   * A text that is wider than `most` is set smaller, and then cut.
   * @type {(text: string, x: number, y: number, size: number, colour: string, more?: {align?: string, most?: number, weight?: number}) => void}
   */
  write(text, x, y, size, colour, { align = "left", most = WIDTH - x - MARGIN, weight = 600 } = {}) {
    const { pen } = this;
    this.font(size, weight);
    this.font(size * clamp((0.99 * most) / pen.measureText(text).width, 0.65, 1), weight);
    while (text.length > 1 && pen.measureText(text).width > most) text = `${[...text].slice(0, -2).join("")}…`;
    pen.save();
    Object.assign(pen, { fillStyle: this.theme.colour(colour), textAlign: align, textBaseline: "middle" });
    pen.fillText(text, x, y);
    pen.restore();
  }
}

/** @param {number} density */
function canvasPen(density) {
  const pen = penOf(element("canvas", { width: WIDTH * density, height: HEIGHT * density }), { willReadFrequently: true });
  pen.scale(density, density);
  return pen;
}

/**
 * The main panels side by side; the others in a column beside one, or in a row under several.
 * @param {Scene} scene
 * @param {number} top
 */
function arrange({ panels, layout }, top) {
  const main = layout === "maps" ? panels.slice(0, 1) : panels.filter(({ place }) => place === "stage");
  const rest = panels.filter((panel) => !main.includes(panel));
  const all = { x: MARGIN, y: top, width: WIDTH - 2 * MARGIN, height: HEIGHT - MARGIN / 2 - top };
  const beside = main.length < 3 && rest.length < 3;
  const shares = beside ? [main.length > 1 ? 3.2 : 2.1, 1] : [1.7, 1];
  const [first, second] = rest.length ? divide(all, shares, beside) : [all, all];
  /** @type {(specs: PanelSpec[], area: Area, across: boolean) => {spec: PanelSpec, area: Area}[]} */
  const fill = (specs, area, across) =>
    divide(area, specs.map(({ weight }) => weight), across).map((part, i) => {
      const caption = specs[i].title ? LINE : 0;
      return { spec: specs[i], area: { ...part, y: part.y + caption, height: part.height - caption } };
    });
  return [...fill(main, first, true), ...fill(rest, second, !beside)];
}

/**
 * Cuts an area into parts in these proportions, with a margin between them.
 * @param {Area} area
 * @param {number[]} shares
 * @param {boolean} across
 * @returns {Area[]}
 */
function divide(area, shares, across) {
  const [start, length] = across ? /** @type {const} */ (["x", "width"]) : /** @type {const} */ (["y", "height"]);
  const total = shares.reduce((sum, share) => sum + share, 0);
  let at = area[start];
  return shares.map((share) => {
    const size = Math.floor(((area[length] - MARGIN * (shares.length - 1)) * share) / total);
    at += size + MARGIN;
    return { ...area, [start]: at - size - MARGIN, [length]: size };
  });
}

/**
 * Turns or zooms `layout` as the visitor has left it in `plot`.
 * @param {Layout} layout
 * @param {PlotNode} plot
 * @param {boolean} eases  Whether the clock moves its view.
 */
function turnAsSeen(layout, plot, eases) {
  if (layout.scene) layout.scene.camera = cameraOf(plot) ?? layout.scene.camera;
  const moved = /** @type {const} */ (["xaxis", "yaxis"]).flatMap((name) => {
    const [axis, seen] = [layout[name], plot.layout?.[name]];
    return axis && seen && String(axis.range) !== String(seen.range) ? [{ axis, seen }] : [];
  });
  // Equal scales stretch one axis to fit the panel; only a zoom changes both.
  if (!eases && moved.length === 2) for (const { axis, seen } of moved) axis.range = [...seen.range];
}
