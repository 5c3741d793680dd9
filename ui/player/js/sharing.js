/** The Share box: copies the link, and adds a teacher's options to it. */

import { element, setText } from "./dom.js";
import { showsAnEnd } from "./hiding.js";
import { LessonDraft } from "./lesson_draft.js";
import { LinkTable } from "./link_table.js";
import { LinkWords, readNumber } from "./link_words.js";

/** @import { Player } from "./player.js" */
/** @import { Texts, ToolsSpec } from "./types.js" */

const PARTS = ["page", "rates", "start", "scene", "more"];
const OPTIONS = /^(at|hide|show|only|title|question|answer|goal|goal_for|scene)=/;
const LAST_STEP = 1e12; // as in ui/settings/links.py
const LONGEST_QUERY = 7900; // as in ui/settings/fragments.py

/** A reading of the clock as a person types it, or NaN. @param {string} text */
function readStep(text) {
  const step = readNumber(text);
  return step >= 0 && step <= LAST_STEP ? step : NaN;
}

const checkbox = () => element("input", { type: "checkbox" });
const readOnly = () => element("input.dl-text", { type: "text", readonly: "" });

/** Its inputs last as long as the player does, so the box remembers what was chosen in it. */
export class ShareBox {
  node = element("div.dl-box", { popover: "auto", role: "dialog", "data-testid": "share" });
  status = element("p.dl-status", { role: "status" });
  link = readOnly();
  trial = element("a", { target: "_blank" });
  lengthNote = element("p.dl-caution", { role: "alert" });
  own = new LinkWords();
  snippet = readOnly();
  snippetRow = element("div");
  paused = checkbox();
  step = element("input.dl-number", { type: "text", inputmode: "decimal" });
  stepNote = element("p.dl-caution", { role: "alert" });
  hide = checkbox();
  projector = checkbox();
  only = checkbox();
  parts = PARTS.map(checkbox);
  alone = checkbox();
  /** @type {Texts} */
  words = {};
  /** How often the transport had been used when the box last opened. @type {number | null} */
  uses = null;
  /** @type {Promise<boolean> | undefined} */
  copying = undefined;

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
    this.table = new LinkTable(player, this.copyLink);
    this.draft = new LessonDraft(this);
    this.own.node.addEventListener("change", this.copyLink);
    this.own.node.addEventListener("input", () => {
      this.only.checked = true;
      this.showUncopied();
    });
    // On a page with two players, a student would meet the other one's question first.
    this.hide.addEventListener("change", () => (this.only.checked ||= this.hide.checked));
    for (const box of [this.paused, this.hide, this.only, this.step, ...this.parts]) box.addEventListener("change", this.copyLink);
    this.step.addEventListener("input", () => {
      this.paused.checked = true;
      this.showUncopied();
    });
    this.projector.addEventListener("change", () => player.send({ big: this.projector.checked ? "1" : "0" }));
    this.alone.addEventListener("change", () => {
      for (const box of this.parts) box.checked = !this.alone.checked;
      this.copyLink();
    });
  }

  /** The options start as the address has them. @param {ToolsSpec} tools */
  readAddress({ only }) {
    const given = new URL(this.player.host.address()).searchParams;
    const shown = given.get("show")?.split(",") ?? PARTS;
    this.own.readAddress(given);
    this.paused.checked = given.has("at");
    this.hide.checked = this.player.scene.options.hide;
    this.only.checked = Boolean(only) && given.get("only") === only;
    this.parts.forEach((box, i) => (box.checked = shown.includes(PARTS[i])));
  }

  /**
   * @param {Texts} words
   * @param {ToolsSpec} tools
   */
  fill(words, tools) {
    const { clock, scene, transport } = this.player;
    if (this.uses === null) this.readAddress(tools);
    // A step that was chosen here holds until the visitor goes to another in the player.
    if (!this.paused.checked || this.uses !== transport.uses) this.step.value = String(clock.reading);
    this.uses = transport.uses;
    this.words = words;
    this.projector.checked = scene.options.projector;
    this.step.ariaLabel = scene.clock;
    this.node.ariaLabel = words.button;
    /** @type {(input: HTMLElement, text: string, ...more: HTMLElement[]) => HTMLElement} */
    const row = (input, text, ...more) => element("div.dl-row", {}, element("label", {}, input, text), ...more);
    /** @type {(title: string, ...rows: HTMLElement[]) => HTMLElement} */
    const group = (title, ...rows) => element("fieldset", {}, element("legend", {}, title), ...rows);
    /** @type {(name: "link" | "snippet", onclick: () => void, ...more: HTMLElement[]) => HTMLElement} */
    const copyable = (name, onclick, ...more) => {
      this[name].ariaLabel = words[name];
      return element("div.dl-row.dl-buttons", {}, this[name], element("button", { type: "button", onclick }, words[`copy_${name}`]), ...more);
    };
    this.snippetRow.replaceChildren(copyable("snippet", () => this.copy(this.snippet, words.copied_snippet)));
    setText(this.trial, words.try);
    this.own.fill(words, tools.runs);
    this.draft.fill(words);
    this.node.replaceChildren(
      this.status,
      copyable("link", this.copyLink, this.trial),
      this.lengthNote,
      this.table.node,
      this.own.node,
      this.draft.node,
      group(
        words.class,
        row(this.paused, words.paused.replace("{clock}", scene.clock.toLowerCase()), this.step),
        row(this.hide, words.hide),
        this.stepNote,
        row(this.projector, words.projector),
        ...(tools.only ? [row(this.only, words.only)] : []),
      ),
      group(words.show, ...PARTS.map((part, i) => row(this.parts[i], words[`part.${part}`])), row(this.alone, words.alone)),
      this.snippetRow,
    );
    this.showLink();
  }

  /** The page's address, which always holds the scene, with the box's options in place of its own. */
  address(onePlayer = false) {
    const shown = PARTS.filter((_, i) => this.parts[i].checked);
    const step = readStep(this.step.value);
    const only = this.player.scene.tools?.only;
    const { origin, pathname, search } = new URL(this.player.host.address());
    const query = [
      ...search.slice(1).split("&").filter((pair) => !OPTIONS.test(pair)),
      this.paused.checked && step >= 0 && `at=${step}`,
      this.hide.checked && "hide=1",
      shown.length < PARTS.length && `show=${shown.join(",") || "none"}`,
      only && (onePlayer || this.only.checked || !shown.length) && `only=${only}`,
      ...this.own.pairs(),
    ];
    const fragment = this.table.fragment();
    return `${origin}${pathname}?${query.filter(Boolean).join("&")}${fragment && "#"}${fragment}`;
  }

  /** The scene for a lesson, once all that was changed for it has reached the address. */
  async asScene() {
    const { player } = this;
    await this.table.ready;
    while (player.stale) await new Promise(requestAnimationFrame);
    const { pathname, search, hash } = new URL(this.address(true));
    const about = player.scene.tools?.caption.formula;
    const name = this.own.boxes.title.value.trim() || [document.title.split(" · ")[0], about].filter(Boolean).join(" · ");
    return { link: pathname.slice(pathname.lastIndexOf("/") + 1) + search + hash, name };
  }

  showUncopied() {
    this.showLink();
    setText(this.status, "");
  }

  showLink() {
    const { host, scene, outcomeHidden } = this.player;
    const step = this.paused.checked ? readStep(this.step.value) : 0;
    const tooLate = this.hide.checked && !outcomeHidden && showsAnEnd(scene.tracks, step);
    this.step.ariaInvalid = String(Number.isNaN(step));
    setText(this.stepNote, Number.isNaN(step) ? this.words.bad_step : tooLate ? this.words.too_late : "");
    this.link.value = this.trial.href = this.address();
    setText(this.lengthNote, this.trial.search.length > LONGEST_QUERY ? this.words.too_long : "");
    this.own.show();
    this.table.show(this.words);
    const size = { width: "100%", height: 640, style: "border:0" };
    this.snippet.value = element("iframe", { src: host.embedded(this.link.value), title: document.title, ...size }).outerHTML;
    this.alone.checked = !this.parts.some((box) => box.checked);
    this.snippetRow.hidden = !this.alone.checked;
  }

  copyLink = () => {
    this.showLink();
    this.copy(this.link, this.words.copied_link);
  };

  /**
   * @param {HTMLInputElement} box
   * @param {string} done
   */
  async copy(box, done) {
    // Over plain http there is no navigator.clipboard, and only a selection can be copied.
    const copySelection = () => {
      const focused = document.activeElement;
      box.focus();
      box.select();
      const copied = document.execCommand("copy");
      if (copied && focused instanceof HTMLElement) focused.focus();
      return copied;
    };
    setText(this.status, "");
    const latest = (this.copying = navigator.clipboard?.writeText(box.value).then(() => true, copySelection));
    this.node.ariaBusy = "true";
    const copied = await (latest ?? copySelection());
    if (this.copying === latest) this.node.ariaBusy = "false";
    setText(this.status, copied ? done : this.words.copy_yourself);
  }

  /** A change that was on its way when the box opened, or was made in it, belongs in the link. */
  follow() {
    if (this.node.matches(":popover-open") && this.address() !== this.link.value) this.copyLink();
  }
}
