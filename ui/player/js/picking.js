/** Setting a point by hand: a click or drag on the picture, and ringed handles. */

import { element, reconcile } from "./dom.js";
import { clamp } from "./numbers.js";

const CLICK_PIXELS = 5;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Picker {
  node = element("div.dl-handles");
  handles = new Map();
  /** The point of a 3-D surface that is under the pointer. */
  hovered = null;
  /** True while a point is held: the view must not ease away under it. */
  holding = false;

  /**
   * @param {HTMLElement} frame
   * @param {() => import("./types.js").Projection} projection
   * @param {(changes: import("./types.js").Changes, live?: boolean) => void} send
   */
  constructor(frame, projection, send) {
    Object.assign(this, { frame, projection, send });
    frame.addEventListener("pointerdown", (event) => this.press(event), true);
  }

  update({ pick, handles }) {
    this.pick = pick;
    this.frame.classList.toggle("dl-pickable", Boolean(pick));
    reconcile(this.handles, handles, () => this.handle(), () => this.node);
  }

  /** Moves the handles to where their points are now drawn. */
  place({ toPixel, box }) {
    for (const { node, spec, held } of this.handles.values()) {
      const [x, y] = held ?? toPixel(...spec.at);
      node.hidden = !(x >= box.left - 1 && x <= box.right + 1 && y >= box.top && y <= box.bottom);
      node.style.translate = `${x}px ${y}px`;
    }
  }

  handle() {
    const node = element("button.dl-handle", { type: "button", hidden: "" });
    const handle = {
      node,
      update(spec) {
        handle.spec = spec;
        node.title = node.ariaLabel = spec.label;
      },
    };
    node.addEventListener("pointerdown", (event) => this.follow(event, handle.spec, true, handle));
    node.addEventListener("keydown", (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      event.stopPropagation();
      const [x, y] = this.projection().toPixel(...handle.spec.at);
      const [dx, dy] = ARROWS[event.key];
      this.set(handle.spec, [x + 10 * dx, y + 10 * dy], false);
    });
    return handle;
  }

  press(event) {
    if (!this.pick || event.button || event.target.closest(".dl-handle, .modebar")) return;
    const projection = this.projection();
    if (!projection) return;
    const { box, flat } = projection;
    const [x, y] = this.pixel(event);
    if (x < box.left || x > box.right || y < box.top || y > box.bottom) return;
    // A finger that moves is scrolling the page, and a drag in 3-D turns the camera.
    this.follow(event, this.pick, this.pick.drag && flat && event.pointerType !== "touch");
  }

  follow(down, target, drags, handle) {
    const until = new AbortController();
    const listen = (name, act) => addEventListener(name, act, { signal: until.signal, capture: true });
    let moved = false;
    this.holding = drags;
    listen("pointermove", (event) => {
      moved ||= Math.hypot(event.x - down.x, event.y - down.y) > CLICK_PIXELS;
      if (!moved || !drags) return;
      if (handle && target.axes === "xy" && this.projection().flat) handle.held = this.pixel(event);
      this.set(target, this.pixel(event), true);
    });
    const release = (event) => {
      until.abort();
      this.holding = false;
      if (handle) handle.held = null;
      // A handle is wide enough for a finger, so a mouse that clicks on it may mean a place nearby.
      const precise = !handle || (event.pointerType === "mouse" && target.set === this.pick?.set);
      const chosen = moved ? drags : precise && event.type === "pointerup";
      if (chosen) this.set(target, this.pixel(event), false);
    };
    listen("pointerup", release);
    listen("pointercancel", release);
  }

  pixel({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  set({ set, axes, at }, [px, py], live) {
    const { flat, toData, range } = this.projection();
    const point = flat || at ? toData(px, py, at) : this.hovered;
    if (!point) return;
    const beside = flat && toData(px + 1, py + 1);
    const spell = (axis) => {
      const i = "xy".indexOf(axis);
      const [low, high] = [...range[axis]].sort((a, b) => a - b);
      // No more digits than a pixel can tell apart: they end up in the link.
      const grain = beside ? Math.abs(beside[i] - point[i]) : (high - low) / 500;
      const unit = 10 ** Math.floor(Math.log10(grain));
      return Number((Math.round(clamp(point[i], low, high) / unit) * unit).toPrecision(14));
    };
    this.send({ [set]: [...axes].map(spell).join(",") }, live);
  }
}
