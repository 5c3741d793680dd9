/** The scene that Python sends (ui/scenes, ui/player/payload.py), and the marks that are drawn. */

import type { Card, Standing } from "./lesson_card.js";
import type { OwnFile } from "./link_table.js";
import type { Brush } from "./paint.js";

/** x, y and, on a surface, z, in data units. */
export type Point = number[];
export type Pixel = [number, number];
/** From and to. */
export type Span = number[];
/** Settings by name, spelled as in a link. */
export type Changes = Record<string, string>;
export type Texts = Record<string, string>;

/** What the page around a player does for it. */
export interface Host {
  /** The address, with the scene in it, that others should open. */
  address(): string;
  /** The address for an iframe that shows `link`. */
  embedded(link: string): string;
  /** Goes to another scene of the lesson. Without it, the browser does. */
  open?(address: string): void;
  /** What the page says beside the player may give the outcome away too. */
  showOutcome(shown: boolean): void;
}

export interface Scene {
  /** Changes when the runs do. */
  key: string;
  tracks: Track[];
  panels: PanelSpec[];
  intro: string;
  /** Stands in for `intro` while the outcome is hidden. */
  prompt: string;
  answer: string;
  story: Sentence[];
  controls: Control[];
  bar: Control[];
  readouts: ReadoutSpec[];
  table: { heads: string[]; rows: (string | Cell)[][] } | null;
  folds: FoldSpec[];
  clock: string;
  beats: boolean;
  pace: number | null;
  paused: boolean;
  once_moved: Changes;
  layout: string;
  legend: boolean;
  language: string;
  texts: Texts;
  meanings: Texts;
  terms: Texts;
  options: { at: number | null; hide: boolean; projector: boolean; alone: boolean; offline: boolean };
  problems: Record<string, { text: string; position: number | null }>;
  /** The stops of each slider: ascending, with commas. */
  values?: Texts;
  lesson?: Card | null;
  goal?: Standing | null;
  // The rest come only from a server.
  ownFile?: OwnFile | null;
  /** The id of the last request that this scene answers. */
  answers?: string | null;
  /** Null in the middle of a drag. */
  link?: string | null;
  tools?: ToolsSpec | null;
  words?: { share: Texts; export: Texts };
  file?: FileAnswer;
  /** The name under which to ask for stops, and whether the server is too `busy` to send them ahead. */
  ahead?: { player: string; busy: boolean };
  /** In a file: the stops of its sliders, as base64. See parcels.js. */
  stops?: string;
}

/** See ui/exports/captions.py. */
export interface Caption { title: string; formula: string; knobs: string[] }
export interface ToolsSpec { page: string; ownData: boolean; only: string | null; runs: boolean; caption: Caption }
/** `next` is the number of the part that follows this one. */
export interface FileAnswer { ending?: string; base64?: string; next?: number; problem?: string }

/** One run on the shared clock. */
export interface Track {
  label: string;
  /** The name of a colour in the style sheet. */
  colour: string;
  /** 1 for dashes, 2 for dots. */
  dashed: number;
  lr: number;
  /** The clock's reading at each record. */
  times: Float64Array;
}

/** Where a track is now: between records `from` and `to`. */
export interface Cursor {
  from: number;
  to: number;
  /** How much of that move is made, 0 to 1. */
  moved: number;
  /** How much of the step's three beats has passed, 0 to 1. */
  phase: number;
  done: boolean;
}

export interface Badge { verdict: string; text: string }
export interface Sentence { text: string; badge: Badge | null; actions: Button[]; listings?: Listing[]; harmless?: boolean }
export interface Listing { title: string; text: string; tone: string }
export type Cell = Sentence | { text: string; colour?: string };

export interface ReadoutSpec {
  track: number;
  lines: string[];
  columns: Record<string, Float64Array | number>;
  colours: Texts;
  of: "step" | "point";
}

// Controls: see ui/scenes/controls.py.

interface Labelled { id: string; set: string; label: string; description?: string }
export interface SliderSpec extends Labelled {
  kind: "slider";
  value: number;
  span: Span;
  /** Pairs of a share of the track and the value there. */
  knots: number[][];
  bands: { name: string; until: number; text: string }[];
  snaps: number[];
  marks?: { at: number; text: string }[];
  colour: string;
  log?: boolean;
  whole?: boolean;
  rate?: boolean;
  dashed?: number;
  badge?: Badge | null;
  switch?: { set: string; on: boolean } | null;
}
export interface FieldSpec extends Labelled { kind: "field"; value: string; short: boolean; placeholder: string }
export interface AreaSpec extends Labelled { kind: "area"; value: string; note: string; placeholder: string; replaces: boolean; most: number }
export interface SelectSpec extends Labelled { kind: "select"; value: string; options: string[][] }
export interface ButtonRow { items: Button[]; label?: string; description?: string; style?: string; note?: string }
export type ButtonsSpec = Labelled & ButtonRow & { kind: "buttons" };
export interface Button {
  label: string;
  set?: Changes;
  file?: string;
  pressed?: boolean;
  hint?: string;
  image?: string;
  watch?: boolean;
}
export type Control = SliderSpec | FieldSpec | AreaSpec | SelectSpec | ButtonsSpec;
export interface Group { id: number; title: string; controls: Control[] }
export interface FoldSpec { id: string; title: string; groups: Group[]; harmless: boolean }

// Panels and their layers: see ui/scenes/scene.py and layers.py.

export interface PanelSpec {
  id: string;
  figure: Figure;
  layers: Layer[];
  description: string;
  place: "stage" | "side" | "below";
  weight: number;
  title: string;
  note: string;
  badge: Badge | null;
  controls: Control[];
  pick: PickSpec | null;
  handles: HandleSpec[];
  views: (Ranges & { at: number; harmless?: boolean })[];
  harmless: boolean;
  /** Set by hiding.js: nothing is drawn. */
  covered?: boolean;
}
export interface Ranges { x: Span; y: Span }
export interface Settable { set: string; axes: string; at?: Point; points?: Point[] }
export interface PickSpec extends Settable { drag: boolean }
export interface HandleSpec extends Settable { id: string; at: Point; label: string }

interface Moving { track: number; colour?: string }
export interface PathLayer extends Moving {
  kind: "path";
  x?: Float64Array;
  y: Float64Array;
  z?: Float64Array;
  dots: boolean;
  /** Only the dots, with no line between them. */
  apart?: boolean;
  hops: number;
  label?: string;
  value?: string;
  values?: Float64Array;
  alpha?: number;
  dashed?: number;
}
/** `weights` has a row for each record. */
export interface Network { sizes: number[]; activation: string; weights: Float64Array }
/** A network, and a row of points for each of its inputs. */
interface Fed { network: Network; inputs: Float64Array }
export interface RegionsLayer extends Moving, Fed { kind: "regions"; across: Span; up: Span; colours: string[] }
export interface DiagramLayer extends Moving, Fed {
  kind: "diagram";
  curves: boolean;
  names: string[];
  shown: number[][];
  gradients: Float64Array;
  label: string;
  marked: number[][];
  fading: { sizes: number[]; faint: number[]; label: string } | null;
  evidence: string;
}
export type ModelLayer = Predictions & (Fed | { basis: Float64Array; weights: Float64Array });
interface Predictions extends Moving {
  kind: "model";
  x: Float64Array;
  times?: Float64Array;
  plus?: Float64Array;
  style: "line" | "dots" | "gaps" | "squares";
  actual?: Float64Array;
  logistic?: boolean;
  own?: Float64Array;
  classes?: number;
}
export interface ShapeLayer extends Moving { kind: "shape"; x: Float64Array; y: Float64Array; style: "line" | "rings"; size: number }
export interface ArrivalLayer extends Moving { kind: "arrival"; at: Point; label: string }
export interface BeatsLayer extends Moving { kind: "beats"; x: Float64Array; y: Float64Array; slope: Float64Array; labels: Texts }
export interface StepPart { dx: Float64Array; dy: Float64Array; colour: string; label: string }
export interface ArrowsLayer extends Moving { kind: "arrows"; x: Float64Array; y: Float64Array; parts: StepPart[]; sum: StepPart; scaled: string }
interface Still { label: string; colour: string; harmless?: boolean }
export type StillLayer = Still & ({ kind: "target"; at: Point } | { kind: "level"; y: number } | { kind: "notice" } | ({ kind: "points" } & Omit<Dots, "track">));
export type MovingLayer = PathLayer | ModelLayer | ShapeLayer | ArrivalLayer | BeatsLayer | ArrowsLayer | RegionsLayer | DiagramLayer;
export type Layer = MovingLayer | StillLayer;

// Marks. Sizes are line widths or radii, in pixels.

export interface Style { colour: string; alpha?: number }
export interface Points {
  x: ArrayLike<number>;
  y: ArrayLike<number>;
  z?: ArrayLike<number>;
  /** How many of the points are on show. */
  count?: number;
  /** The clock's reading at each point; NaN where the point is no record. */
  times?: ArrayLike<number>;
  size: number;
  /** Set on the marks that become Plotly traces at rest. */
  track?: Track;
}
/** `at` is its moving tip, and `dots` the radius of the dot at each point. */
export interface Line extends Points { at?: Point; dots?: number; dashed?: number }
export interface Dots extends Points { hollow?: boolean }
/** With `from`, the path has left the picture at `at`, coming from there. `text` is for outside. */
export interface Head { at: Point; size: number; text?: string; from?: Point }
export interface Label { at: Point; text: string; below?: boolean }
export interface Segment { at: Point; to: Point; size?: number }
export type RunMark = Style & (({ kind: "line" } & Line) | ({ kind: "dots" } & Dots));
export type Mark =
  | RunMark
  | (Style & { kind: "head" } & Head)
  | (Style & { kind: "label" } & Label)
  | (Style & { kind: "target"; at: Point })
  | (Style & { kind: "drawing"; draw(brush: Brush): void })
  | (Style & { kind: "arrow" | "gap" | "square" } & Segment);

export interface Box { left: number; top: number; right: number; bottom: number }
export interface Projection {
  /** False on a 3-D surface. */
  flat: boolean;
  /** In pixels. */
  box: Box;
  /** Of each axis, in data units. */
  ranges: Span[];
  /** In 3-D, the direction of the eye, in data units. */
  toEye?: Point;
  /** NaN where there is no pixel. */
  toPixel(...point: number[]): Pixel;
  toData(px: number, py: number, near?: Point): Point;
}

// As much of plotly.js as the player uses. Fields that start with _ are private to it.

export interface Figure { key: string; data: object[]; layout: Layout; toolbar: boolean }
interface Axis { range: Span; title: { text: string } }
export interface Layout {
  xaxis?: Axis;
  yaxis?: Axis;
  scene?: { aspectratio: Record<string, number>; camera: object } & Record<`${string}axis`, Axis>;
  /** Of a 3-D figure's axes, which the player writes. */
  meta?: { names: string[]; numbered: boolean[] };
  margin: Record<string, number>;
  annotations?: object[];
  font?: object;
  width?: number;
  height?: number;
}
export interface DrawnAxis {
  range: Span;
  _offset: number;
  _length: number;
  _m: number;
  _b: number;
  c2l(value: number): number | undefined;
  r2c(value: number): number;
  p2c(pixel: number): number;
}
export interface DrawnScene extends Record<"xaxis" | "yaxis" | "zaxis", { range: Span }> {
  _scene?: {
    glplot?: { cameraParams: Record<"model" | "view" | "projection", number[]> };
    dataScale: number[];
    getCamera(): object;
  };
}
export interface PlotNode extends HTMLDivElement {
  layout?: Layout;
  _fullLayout?: { width: number; height: number; xaxis?: DrawnAxis; yaxis?: DrawnAxis; scene?: DrawnScene };
  on?(event: string, listener: (event: { points: Record<"x" | "y" | "z", number>[] }) => void): void;
}

declare global {
  interface HTMLElement {
    showPopover(options: { source: HTMLElement }): void;
  }
  const Plotly: {
    Icons: { home: object };
    react(node: PlotNode, data: object[], layout: Layout, config: object): Promise<unknown>;
    relayout(node: PlotNode, changes: object): Promise<unknown>;
    toImage(node: PlotNode, options: object): Promise<string>;
    purge(node: PlotNode): void;
  };
}

// Building the page: see dom.js.

type Tag<T> = T extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[T] : never;
export type ElementOf<S> = S extends `${infer T}.${string}` ? Tag<T> : Tag<S>;
/** A piece of the page that follows a spec. */
export interface Part<S> { node: HTMLElement; update(spec: S): void; destroy?(): void }
