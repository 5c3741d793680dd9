/** In the Share box: the scenes of a lesson that is being put together, and the one link that holds them. */

import { element, icon, setText } from "./dom.js";
import { Download } from "./files.js";
import { fromTab, toTab } from "./tab_storage.js";

/**
 * @import { ShareBox } from "./sharing.js"
 * @import { Texts } from "./types.js"
 *
 * @typedef {{link: string, name: string}} DraftScene  Its link starts from the app's root.
 */

const STORED = "descent-lab-lesson";
const ICONS = { up: "M6 14.5l6-6l6 6", down: "M6 9.5l6 6l6-6", remove: "M7 7l10 10M17 7L7 17" };

/** One for all the pages of a tab. @type {DraftScene[] | undefined} */
let scenes;

/** @returns {DraftScene[]} */
const draft = () => (scenes ??= JSON.parse(fromTab(STORED) ?? "[]"));

/** @param {DraftScene[]} changed */
function keep(changed) {
  scenes = changed;
  toTab(STORED, JSON.stringify(changed));
}

export class LessonDraft {
  node = element("details.dl-part", { "data-testid": "draft" });
  summary = element("summary");
  list = element("ol.dl-scenes");
  link = element("input.dl-text", { type: "text", readonly: "" });
  note = element("p.dl-caution", { "aria-live": "polite" });
  result = element("div");
  /** @type {Texts} */
  words = {};

  /** @param {ShareBox} box */
  constructor(box) {
    this.box = box;
    this.download = new Download(box.player);
    this.edit = this.button(async () => this.change(JSON.parse(await this.ask("scenes"))));
    this.node.addEventListener("toggle", () => this.show());
  }

  /** @param {EventListener} onclick */
  button(onclick, text = "") {
    return element("button", { type: "button", onclick }, text);
  }

  /** @param {string} kind */
  wish = (kind) => ({ kind, scenes: draft().map(({ link }) => link) });

  /** @param {string} kind */
  ask = (kind) => this.box.player.files.ask(this.wish(kind)).then(({ blob }) => blob.text());

  /** @param {string} link  From the app's root. */
  whole = (link) => new URL(`./${link}`, this.box.player.host.address()).href;

  /** @param {Texts} words */
  fill(words) {
    this.words = words;
    this.link.ariaLabel = words["lesson.link"];
    setText(this.edit, words["lesson.edit"]);
    const copy = this.button(() => this.link.value && this.box.copy(this.link, words["lesson.copied"]), words["lesson.copy"]);
    const save = async () => ({ name: "descent-lesson.html", blob: (await this.box.player.files.ask(this.wish("lesson_page"))).blob });
    const offline = this.button(() => this.download.start(save), words["lesson.offline"]);
    this.result.replaceChildren(element("div.dl-row.dl-buttons", {}, this.link, copy), element("div.dl-buttons", {}, offline), this.download.node);
    const add = this.button(async (event) => {
      if (/** @type {MouseEvent} */ (event).detail > 1) return;
      const scene = await this.box.asScene();
      this.change([...draft(), scene]);
    }, words["lesson.add"]);
    this.node.replaceChildren(this.summary, this.list, element("div.dl-buttons", {}, add, this.edit), this.result, this.note);
    this.show();
  }

  /** @param {DraftScene[]} changed */
  change(changed) {
    keep(changed);
    setText(this.box.status, ""); // the new link has not been copied
    this.show();
  }

  /**
   * @param {DraftScene} scene
   * @param {number} at
   */
  item({ link, name }, at) {
    const places = { up: at - 1, down: at + 1, remove: null };
    const buttons = Object.entries(places).map(([action, to]) => {
      const node = this.button((event) => {
        if (to === null && /** @type {MouseEvent} */ (event).detail > 1) return; // the next scene has taken its place
        const changed = [...draft()];
        const [moved] = changed.splice(at, 1);
        if (to !== null) changed.splice(to, 0, moved);
        this.change(changed);
        /** @type {HTMLElement} */ (this.list.children[to ?? at]?.querySelector(`[data-action=${action}]:enabled`) ?? this.summary).focus();
      });
      node.dataset.action = action;
      node.title = node.ariaLabel = this.words[`lesson.${action}`].replace("{name}", () => name);
      node.disabled = to !== null && !draft()[to];
      node.append(icon(ICONS[/** @type {keyof ICONS} */ (action)]));
      return node;
    });
    // Only a tab that knows its opener starts with a copy of the draft.
    return element("li", {}, element("a", { href: this.whole(link), target: "_blank", rel: "opener", title: name }, name), ...buttons);
  }

  async show() {
    const { words } = this;
    const shown = draft();
    setText(this.summary, words["lesson.title"] + (shown.length ? ` (${shown.length})` : ""));
    this.list.replaceChildren(...shown.map((scene, at) => this.item(scene, at)));
    this.edit.hidden = shown.length > 0 || !this.box.player.whole.lesson?.place;
    this.result.hidden = !shown.length;
    this.link.value = "";
    const holdsData = shown.some(({ link }) => link.includes("#table="));
    const needsFile = shown.some(({ link }) => /[?&]file=/.test(link));
    setText(this.note, holdsData ? words["lesson.table_inside"] : needsFile ? words["lesson.needs_file"] : "");
    if (!shown.length || !this.node.open) return;
    try {
      const link = await this.ask("lesson_link");
      if (shown === draft()) this.link.value = this.whole(link);
    } catch (error) {
      if (shown === draft()) setText(this.note, /** @type {Error} */ (error).message);
    }
  }
}
