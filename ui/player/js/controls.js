/** The controls beside the picture. ui/scenes/controls.py describes each kind. */

import { element, reconcile, setText, whenChanged } from "./dom.js";
import { Download } from "./files.js";
import { area } from "./listings.js";
import { Slider } from "./slider.js";
import { badge, setBadge, setWithTerms } from "./terms.js";

/** @import { Player } from "./player.js" */
/** @import { Button, ButtonRow, ButtonsSpec, Control, FieldSpec, Part, SelectSpec, SliderSpec } from "./types.js" */

export class Controls {
  node = element("div.dl-controls");
  /** @type {Map<string | number, Part<Control>>} */
  parts = new Map();

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
  }

  /** @param {Control[]} specs */
  update(specs) {
    reconcile(this.parts, specs, (spec) => create(this.player, spec), () => this.node);
  }
}

/**
 * A control's id holds its kind, so a part is only ever given specs of the kind that made it.
 * @param {Player} player
 * @param {Control} spec
 * @returns {Part<Control>}
 */
function create(player, spec) {
  if (spec.kind === "slider") return slider(player, spec);
  if (spec.kind === "select") return select(player, spec);
  if (spec.kind === "area") return area(player);
  if (spec.kind === "field") return field(player);
  /** @type {Part<ButtonsSpec>} */
  const row = buttons(player);
  return row;
}

/**
 * A text box that keeps what was typed while it is being edited, or has been refused.
 * @param {Player} player
 * @param {string} classes
 */
function entry(player, classes) {
  const input = element(`input.${classes}`, { type: "text", autocomplete: "off", spellcheck: "false" });
  const problem = element("p.dl-problem", { role: "alert", hidden: "" });
  let [name, editing] = ["", false];
  input.addEventListener("input", () => (editing = true));
  input.addEventListener("blur", () => (editing = false));
  input.addEventListener("change", () => {
    editing = false;
    player.send({ [name]: input.value });
  });
  /**
   * @param {Control} spec
   * @param {string} text
   */
  const update = (spec, text) => {
    name = spec.set;
    const refusal = player.problems.claim(name);
    input.ariaLabel = spec.description ?? spec.label;
    input.ariaInvalid = String(Boolean(refusal));
    problem.hidden = !refusal;
    setText(problem, refusal?.text ?? "");
    if (!refusal && !editing && !player.stale) input.value = text;
    if (refusal && !editing && typeof refusal.position === "number") {
      input.focus({ preventScroll: true });
      input.setSelectionRange(refusal.position - 1, refusal.position);
    }
  };
  return { input, problem, update };
}

/**
 * @param {Player} player
 * @param {SliderSpec} spec
 * @returns {Part<SliderSpec>}
 */
function slider(player, spec) {
  const box = entry(player, "dl-number");
  const track = new Slider(player, spec, (value) => (box.input.value = String(value)));
  const name = element("span.dl-name");
  const verdict = badge();
  const sign = element("span.dl-sign", { "aria-hidden": "true" });
  const toggle = element("input.dl-switch", { type: "checkbox" });
  toggle.addEventListener("change", () => spec.switch && player.send({ [spec.switch.set]: toggle.checked ? "1" : "0" }));
  const row = element("div.dl-row", {}, toggle, name, verdict, sign, box.input);
  const node = element("div.dl-control.dl-ranged", {}, row, track.node, box.problem);
  return {
    node,
    update(next) {
      spec = next;
      if (spec.rate) track.input.dataset.testid = "lr";
      node.style.setProperty("--colour", `var(--dl-${spec.colour})`);
      node.classList.toggle("dl-off", spec.switch?.on === false);
      node.classList.toggle("dl-dashed", Boolean(spec.dashed));
      setText(sign, player.scene.texts.rate_sign);
      sign.hidden = !spec.rate || spec.label.split(" ").includes(player.scene.texts.rate_sign);
      toggle.hidden = !spec.switch;
      toggle.ariaLabel = name.title = spec.label;
      if (!player.stale) toggle.checked = Boolean(spec.switch?.on);
      setWithTerms(name, spec.label, player.scene.terms);
      setBadge(verdict, spec.badge);
      const value = Number(spec.value.toPrecision(10));
      box.update(spec, value && Math.abs(value) < 1e-3 && String(value).length > 7 ? value.toExponential() : String(value));
      box.input.readOnly = player.scene.options.offline;
      track.update(spec);
    },
  };
}

/**
 * @param {Player} player
 * @returns {Part<FieldSpec>}
 */
function field(player) {
  const box = entry(player, "dl-text");
  const name = element("span.dl-name");
  const row = element("div.dl-row", {}, name, box.input);
  return {
    node: element("div.dl-control", {}, row, box.problem),
    update(spec) {
      setWithTerms(name, spec.label, player.scene.terms);
      box.input.placeholder = spec.placeholder;
      box.input.classList.toggle("dl-number", spec.short);
      box.update(spec, spec.value);
    },
  };
}

/**
 * A row of buttons, each of which makes some changes or asks for a file.
 * @param {Player} player
 * @returns {Part<ButtonRow>}
 */
export function buttons(player) {
  const name = element("span.dl-name");
  const list = element("div.dl-buttons", { role: "group" });
  const remark = element("p.dl-note");
  const download = new Download(player);
  const node = element("div.dl-control", {}, name, list, remark);
  /** @type {Map<string | number, Part<Button>>} */
  const parts = new Map();
  /**
   * @param {Button} item
   * @param {MouseEvent} event
   */
  const press = ({ set, file, watch }, event) => {
    if (file) {
      node.append(download.node);
      download.start(async () => ({ name: file, blob: (await player.files.ask({ kind: "file", name: file })).blob }));
    }
    // By the second click of a double click, another button may have taken this one's place.
    if (!set || event.detail > 1) return;
    player.send(set);
    if (watch && player.places.stage.getBoundingClientRect().top < 0) player.root.scrollIntoView();
  };
  return {
    node,
    update({ label = "", description, style = "chips", items, note = "" }) {
      setText(name, label);
      setText(remark, note);
      name.hidden = !label;
      list.ariaLabel = description ?? label;
      list.dataset.style = style;
      reconcile(parts, items.map((item, id) => ({ ...item, id })), (item) => button(item, press), () => list);
    },
  };
}

/**
 * @param {Button} item
 * @param {(item: Button, event: MouseEvent) => void} press
 * @returns {Part<Button>}
 */
function button(item, press) {
  const node = element("button", { type: "button" });
  node.addEventListener("click", (event) => press(item, event));
  return {
    node,
    update(next) {
      item = next;
      node.ariaPressed = item.pressed?.toString() ?? null;
      node.title = item.hint ?? (item.image ? item.label : "");
      whenChanged(node, [item.label, item.image], () =>
        node.replaceChildren(item.image ? element("img", { src: item.image, alt: item.label }) : item.label),
      );
    },
  };
}

/**
 * @param {Player} player
 * @param {SelectSpec} spec
 * @returns {Part<SelectSpec>}
 */
function select(player, spec) {
  const name = element("span.dl-name");
  const list = element("select");
  list.addEventListener("change", () => player.send({ [spec.set]: list.value }));
  return {
    node: element("label.dl-control.dl-row", {}, name, list),
    update(next) {
      spec = next;
      setText(name, spec.label);
      name.hidden = !spec.label;
      list.ariaLabel = spec.description ?? spec.label;
      whenChanged(list, spec.options, () =>
        list.replaceChildren(...spec.options.map(([value, text]) => new Option(text, value))),
      );
      if (!player.stale) list.value = spec.value;
    },
  };
}
