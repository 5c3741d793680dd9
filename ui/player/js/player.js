/** The player: panels, controls and words around one clock. It plays runs; it computes none. */

import { Channel } from "./channel.js";
import { Clock } from "./clock.js";
import { Controls } from "./controls.js";
import { element, reconcile, setData, setText } from "./dom.js";
import { restoreFigures } from "./figure_cache.js";
import { FileRequests } from "./files.js";
import { Fold } from "./folds.js";
import { EMPTY, showsAnEnd, withoutOutcome } from "./hiding.js";
import { unpack } from "./numbers.js";
import { Panel } from "./panel.js";
import { Problems } from "./problems.js";
import { Readout } from "./readout.js";
import { Stops } from "./stops.js";
import { Results, Story } from "./story.js";
import { setWithTerms } from "./terms.js";
import { Theme } from "./theme.js";
import { Tools } from "./tools.js";
import { reducedMotion, Transport } from "./transport.js";

/** @import { Changes, Host, Scene } from "./types.js" */

const REST_AFTER_MS = 700;
const HOLD_MS = 150;
const CAMERA_MS = 250; // a 3-D camera moves on for a moment after Plotly reports it
const PROJECTOR_SCALE = 1.45;

/** @type {Host} */
const PLAIN_PAGE = { address: () => location.href, embedded: (link) => link, showOutcome() {} };

export class Player {
  clock = new Clock();
  channel = new Channel();
  /** @type {Map<string | number, Panel>} */
  panels = new Map();
  /** @type {Map<string | number, Fold>} */
  folds = new Map();
  /** The scene as it came, and what is on show of it. */
  whole = EMPTY;
  scene = EMPTY;
  /** @type {object | null} */
  packed = null;
  outcomeHidden = false;
  /** How often the visitor had used the transport when these runs began. */
  usesBefore = 0;
  toldMoved = false;
  /** True while autoplay waits for the picture to be drawn and scrolled into view. */
  waiting = false;
  visible = false;
  dragging = false;
  frame = 0;
  restTimer = 0;
  drawUntil = 0;
  /** @type {number | null} */
  lastFrame = null;
  until = new AbortController();

  root = element("div.dl-player", { "data-testid": "player", role: "group", tabindex: 0 });
  places = {
    stage: element("div.dl-panels.dl-at-stage"),
    side: element("div.dl-panels.dl-at-side"),
    below: element("div.dl-panels.dl-at-below"),
  };
  foldList = element("div.dl-folds");
  intro = element("p.dl-intro");
  status = element("p.dl-unseen", { role: "status" });

  /**
   * @param {HTMLElement} parent
   * @param {Host} host
   */
  constructor(parent, host = PLAIN_PAGE) {
    const { root } = this;
    const { stage, side, below } = this.places;
    const notices = element("div.dl-notices");
    Object.assign(root, { player: this });
    this.host = host;
    this.theme = new Theme(root);
    this.stops = new Stops(this);
    this.files = new FileRequests(this);
    this.problems = new Problems(root, notices);
    this.transport = new Transport(this);
    this.side = new Controls(this);
    this.bar = new Controls(this);
    this.story = new Story(this);
    this.results = new Results(this);
    this.readout = new Readout();
    this.tools = new Tools(this);
    const bar = element("div.dl-bar", {}, this.transport.node, this.bar.node);
    this.aside = element("div.dl-side", {}, this.side.node, side);
    this.main = element("div.dl-main", {}, stage, bar, this.tools.legend, notices, this.readout.node, this.story.node);
    const body = element("div.dl-body", {}, this.main, this.aside);
    root.append(this.tools.node, this.intro, body, below, this.results.node, this.foldList, this.status);
    root.append(element("div.dl-busy"));
    parent.append(root);

    root.addEventListener("keydown", (event) => this.transport.press(event));
    document.addEventListener("keydown", (event) => this.takesAllKeys() && this.transport.press(event), { signal: this.until.signal });
    /** @param {IntersectionObserverEntry[]} entries */
    const seen = (entries) => {
      this.visible = entries[entries.length - 1].intersectionRatio >= 0.25;
      this.requestDraw();
    };
    this.observer = new IntersectionObserver(seen, { threshold: 0.25 });
    this.observer.observe(stage);
  }

  /** On a page of its own, and for a clicker at a projector, keys work wherever the focus is. */
  takesAllKeys() {
    const { offline, projector } = this.scene.options;
    if (offline || !projector) return offline;
    const { top, bottom } = this.root.getBoundingClientRect();
    return top < innerHeight / 2 && bottom > innerHeight / 2;
  }

  /** @param {Changes} changes */
  send = (changes, live = false) => {
    this.channel.send(changes, live);
    this.stops.outdate(changes);
    this.root.ariaBusy = "true";
  };

  get stale() {
    return this.channel.stale;
  }

  /** At the start a scene works out its first step in advance, unless the outcome is hidden. */
  get hidesFirstStep() {
    return this.outcomeHidden && !this.clock.position;
  }

  /** Shows a new scene. @param {object} packed  As ui/player/payload.py makes it. */
  update(packed) {
    if (packed === this.packed) return this.show(this.whole, false); // as when the theme has changed
    this.packed = packed;
    const scene = /** @type {Scene} */ (unpack(packed));
    const requested = Boolean(this.channel.answered(scene.answers ?? null));
    restoreFigures(scene.panels);
    if (this.stops.outrun(scene, packed, requested)) this.root.ariaBusy = String(this.stale);
    else this.show(scene, requested);
    if (requested) this.problems.scrollIntoView();
    // A slow request is sent again, and its second answer must not be taken for that of the next.
    if (scene.file && (requested || !this.stale)) this.files.receive(scene.file);
  }

  /**
   * @param {Scene} scene
   * @param {boolean} requested  Whether a control has brought it, so that the theme is as it was.
   */
  show(scene, requested) {
    const before = this.whole;
    const wasDragging = this.dragging;
    this.dragging = scene.link === null;
    // A drag shows whole paths, unless the link keeps the outcome for when it is played.
    const wholePaths = this.dragging && !scene.options.hide;
    if (this.dragging !== wasDragging) this.panels.forEach((panel) => panel.keepPaths(wholePaths && !this.outcomeHidden));
    this.whole = scene;
    this.clock.load(scene);
    if (wholePaths) {
      this.waiting = this.outcomeHidden = false;
      this.clock.seek(this.clock.last);
    } else if (wasDragging || this.startsAnew(before)) this.begin(!before.tracks.length);
    const scale = scene.options.projector ? PROJECTOR_SCALE : 1;
    if (!requested || scale !== this.theme.scale) this.theme.refresh(scale); // it forces a restyle
    this.build();
    this.changed();
    this.draw();
  }

  /** Runs that the visitor has already set going play on when their scene stops waiting. @param {Scene} before */
  startsAnew(before) {
    const { key, paused, options } = this.whole;
    if (key !== before.key || options.hide !== before.options.hide) return true;
    return paused !== before.paused && (paused || !this.clock.position);
  }

  /**
   * Starts new runs: playing, unless the link, the scene or the visitor's system says otherwise.
   * @param {boolean} first
   */
  begin(first) {
    const { options, paused, answer, tracks } = this.whole;
    const at = first ? options.at : null;
    const held = at !== null || options.hide || paused;
    this.outcomeHidden = options.hide || Boolean(answer);
    this.usesBefore = this.transport.uses;
    this.toldMoved = false;
    const opening = at === null || (this.outcomeHidden && showsAnEnd(tracks, at)) ? 0 : at;
    const still = reducedMotion() && !held;
    this.clock.seekReading(still ? Infinity : opening);
    if (still) this.outcomeHidden = false;
    this.waiting = !held && !still;
    setText(this.status, "");
  }

  build() {
    const { root, outcomeHidden } = this;
    const scene = (this.scene = outcomeHidden ? withoutOutcome(this.whole) : this.whole);
    this.problems.offer(scene.problems);
    root.ariaLabel = scene.texts.player;
    root.ariaBusy = String(this.stale);
    if (document.documentElement.lang !== scene.language) document.documentElement.lang = scene.language;
    setData(root, { layout: scene.layout, outcome: outcomeHidden ? "hidden" : "shown" });
    const lines = Math.max(0, ...scene.readouts.map((readout) => readout.lines.length));
    setData(this.main, { lines: lines > 2 ? "many" : lines ? "few" : "none" });
    root.classList.toggle("dl-projector", scene.options.projector);
    root.classList.toggle("dl-alone", scene.options.alone);
    this.intro.classList.toggle("dl-answer", Boolean(scene.answer));
    setWithTerms(this.intro, scene.answer || scene.intro, scene.terms);
    reconcile(this.panels, scene.panels, (spec) => new Panel(this, spec), (spec) => this.places[spec.place]);
    this.side.update(scene.controls);
    this.bar.update(scene.bar);
    reconcile(this.folds, scene.folds, (spec) => new Fold(this, spec), () => this.foldList);
    this.aside.hidden = !scene.controls.length && !this.places.side.children.length;
    this.transport.update(scene);
    this.readout.update(scene.readouts);
    this.story.update(scene.story);
    this.results.update(scene.table);
    this.tools.update(scene);
    this.problems.showUnclaimed();
    this.host.showOutcome(!outcomeHidden);
  }

  /** @param {(clock: Clock) => void} action */
  moveClock(action) {
    this.waiting = false;
    action(this.clock);
    this.changed();
  }

  /** The clock or the scene has changed: the canvas draws the paths again, in place of Plotly. */
  changed() {
    clearTimeout(this.restTimer);
    this.restTimer = 0;
    this.panels.forEach((panel) => panel.endRest());
    this.tellStep();
    this.requestDraw();
  }

  tellStep() {
    setData(this.root, { step: this.clock.reading, playing: this.clock.playing });
  }

  /** Asks for the next few frames to be drawn. */
  requestDraw() {
    const hasCamera = [...this.panels.values()].some((panel) => panel.spec.figure.layout.scene);
    this.drawUntil = hasCamera ? performance.now() + CAMERA_MS : 0;
    if (this.frame || this.until.signal.aborted) return;
    this.lastFrame = null;
    this.frame = requestAnimationFrame(this.tick);
  }

  /** @param {number} now */
  tick = (now) => {
    // Frames of a picture that is about to be replaced would only hold the new one up.
    if (this.stale && now - (this.channel.sentAt ?? 0) < HOLD_MS) {
      this.frame = requestAnimationFrame(this.tick);
      return;
    }
    this.clock.advance(Math.min(0.1, (now - (this.lastFrame ?? now)) / 1000));
    this.lastFrame = now;
    const drawn = this.draw();
    if (drawn && this.waiting && this.visible) this.moveClock((clock) => clock.play());
    const busy = !drawn || this.clock.moving || now < this.drawUntil;
    this.frame = busy ? requestAnimationFrame(this.tick) : 0;
    if (!busy && !this.dragging && !this.waiting) this.restTimer ||= setTimeout(this.rest, REST_AFTER_MS);
  };

  /** Draws the present moment everywhere. Returns false while a figure is still on its way. */
  draw() {
    const { clock, root } = this;
    // A scene with no steps stands at its end from the first, and still waits for Play.
    if (this.outcomeHidden && clock.ended && (clock.last > 0 || this.transport.uses > this.usesBefore)) {
      this.outcomeHidden = false;
      this.build();
    }
    const { once_moved: changes } = this.whole;
    if (clock.position && !this.dragging && !this.toldMoved && Object.keys(changes).length) {
      this.toldMoved = true;
      queueMicrotask(() => this.send(changes)); // not from within `update`
    }
    const drawn = [...this.panels.values()].map((panel) => panel.draw()).every(Boolean);
    this.transport.draw();
    this.readout.draw(clock, this.scene.tracks);
    this.readout.node.classList.toggle("dl-withheld", this.hidesFirstStep);
    this.tellStep();
    if (drawn) setData(root, { lr: this.scene.tracks.map((track) => track.lr).join(",") });
    return drawn;
  }

  rest = () => {
    const { clock, scene } = this;
    // Plotly would put a camera that is still turning back to where it was a moment ago.
    if (this.places.stage.matches(":active") || performance.now() < this.drawUntil) {
      this.restTimer = setTimeout(this.rest, REST_AFTER_MS);
      return;
    }
    this.panels.forEach((panel) => panel.rest());
    const said = clock.ended ? [scene.answer, ...scene.story.map(({ text }) => text)] : [this.readout.node.innerText];
    setText(this.status, [`${scene.clock} ${clock.reading}.`, ...said].join(" "));
  };

  destroy() {
    this.until.abort();
    this.observer.disconnect();
    cancelAnimationFrame(this.frame);
    clearTimeout(this.restTimer);
    clearTimeout(this.channel.timer);
    this.stops.destroy();
    this.panels.forEach((panel) => panel.destroy());
    this.root.remove();
  }
}
