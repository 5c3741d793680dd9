/** What happened, in a sentence, with the buttons that would mend it. */

import { buttons } from "./controls.js";
import { element, reconcile, setText, whenChanged } from "./dom.js";
import { listings } from "./listings.js";
import { badge, setBadge, setWithTerms } from "./terms.js";

/** @import { Player } from "./player.js" */
/** @import { Cell, Part, Scene, Sentence } from "./types.js" */
/** @typedef {{cells: (string | Cell)[], heads: string[]}} Row */

export class Story {
  node = element("div.dl-story", { "data-testid": "story" });
  /** @type {Map<string | number, Part<Sentence>>} */
  parts = new Map();

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
  }

  /** @param {Sentence[]} sentences */
  update(sentences) {
    const specs = sentences.map((sentence, id) => ({ ...sentence, id }));
    reconcile(this.parts, specs, () => sentence(this.player, true), () => this.node);
  }
}

/** The results of several runs, one row each. */
export class Results {
  head = element("tr");
  body = element("tbody");
  table = element("table", {}, element("thead", {}, this.head), this.body);
  summary = element("summary");
  node = element("details.dl-results", { "data-testid": "results" }, this.summary, element("div", {}, this.table));
  /** @type {Map<string | number, Part<Row>>} */
  rows = new Map();

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
  }

  /** @param {(Scene["table"] & {fold?: string}) | null} spec */
  update(spec) {
    const { heads = [], rows = [], fold = "" } = spec ?? {};
    this.node.hidden = !spec;
    this.node.classList.toggle("dl-fold", Boolean(fold));
    this.summary.hidden = !fold;
    setText(this.summary, fold);
    if (!fold) this.node.open = true;
    whenChanged(this.head, heads, () => this.head.replaceChildren(...heads.map((text) => element("th", { scope: "col" }, text))));
    reconcile(this.rows, rows.map((cells, id) => ({ cells, id, heads })), () => row(this.player), () => this.body);
  }
}

/**
 * @param {Player} player
 * @returns {Part<Row>}
 */
function row(player) {
  const node = element("tr");
  /** @type {Map<string | number, Part<Cell & {head: string}>>} */
  const parts = new Map();
  /** @type {(spec: Cell) => Part<Cell & {head: string}>} */
  const create = (spec) => ("actions" in spec ? sentenceCell(player) : textCell());
  return {
    node,
    update({ cells, heads }) {
      /** @type {(Cell & {head: string, id: string})[]} */
      const specs = cells.map((given, i) => {
        const cell = typeof given === "string" ? { text: given } : given;
        return { ...cell, head: heads[i], id: `${i} ${"actions" in cell}` };
      });
      reconcile(parts, specs, create, () => node);
    },
  };
}

/**
 * @param {Player} player
 * @returns {Part<Sentence & {head: string}>}
 */
function sentenceCell(player) {
  const { node, update } = sentence(player, false);
  return { node: element("td.dl-wordy", {}, node), update };
}

/** @returns {Part<{text: string, colour?: string, head: string}>} */
function textCell() {
  const node = element("td");
  return {
    node,
    update({ text, colour, head }) {
      node.dataset.head = head;
      setText(node, text);
      node.classList.toggle("dl-keyed", Boolean(colour));
      node.style.setProperty("--colour", colour ? `var(--dl-${colour})` : "");
    },
  };
}

/**
 * @param {Player} player
 * @param {boolean} defined  Whether its verdict and terms explain themselves on tap.
 * @returns {Part<Sentence>}
 */
function sentence(player, defined) {
  const [verdict, words, remedies, code] = [badge(), element("span"), buttons(player), listings()];
  return {
    node: element("div.dl-sentence", {}, element("p", {}, verdict, words), remedies.node, code.node),
    update(spec) {
      setBadge(verdict, spec.badge, defined ? player.scene.meanings : undefined);
      setWithTerms(words, spec.text, defined ? player.scene.terms : {});
      remedies.update({ items: spec.actions, style: "remedies" });
      remedies.node.hidden = !spec.actions.length;
      code.update(spec.listings ?? []);
    },
  };
}
