/** What happened, in a sentence, with the buttons that would mend it. */

import { buttons } from "./controls.js";
import { element, reconcile, setText, whenChanged } from "./dom.js";
import { badge, setBadge, setWithTerms } from "./terms.js";

export class Story {
  node = element("div.dl-story.dl-outcome", { "data-testid": "story" });
  parts = new Map();

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
  }

  update(sentences) {
    const specs = sentences.map((sentence, id) => ({ ...sentence, id }));
    reconcile(this.parts, specs, () => sentence(this.player), () => this.node);
  }
}

/** The results of several runs, one row each. */
export class Results {
  head = element("tr");
  body = element("tbody");
  table = element("table", {}, element("thead", {}, this.head), this.body);
  node = element("div.dl-results.dl-outcome", { "data-testid": "results" }, this.table);
  rows = new Map();

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
  }

  update(spec) {
    this.node.hidden = !spec;
    if (!spec) return;
    whenChanged(this.head, spec.heads, () =>
      this.head.replaceChildren(...spec.heads.map((text) => element("th", { scope: "col" }, text))),
    );
    const rows = spec.rows.map((cells, id) => ({ cells, id, heads: spec.heads }));
    reconcile(this.rows, rows, () => this.row(), () => this.body);
  }

  row() {
    const [node, parts] = [element("tr"), new Map()];
    const update = ({ cells, heads }) => {
      const specs = cells.map((cell, i) => ({
        ...(typeof cell === "string" ? { text: cell } : cell),
        head: heads[i],
        id: `${i} ${Boolean(cell.actions)}`,
      }));
      reconcile(parts, specs, (spec) => this.cell(spec), () => node);
    };
    return { node, update };
  }

  cell({ actions }) {
    if (actions) {
      const { node, update } = sentence(this.player, {});
      return { node: element("td.dl-wordy", {}, node), update };
    }
    const node = element("td");
    const update = ({ text, colour, head }) => {
      node.dataset.head = head;
      setText(node, text);
      node.classList.toggle("dl-keyed", Boolean(colour));
      node.style.setProperty("--colour", colour ? `var(--dl-${colour})` : "");
    };
    return { node, update };
  }
}

function sentence(player, terms) {
  const [verdict, words, remedies] = [badge(), element("span"), buttons(player)];
  const update = (spec) => {
    setBadge(verdict, spec.badge, terms ? null : player.scene.meanings);
    setWithTerms(words, spec.text, terms ?? player.scene.terms);
    remedies.update({ items: spec.actions, style: "remedies" });
    remedies.node.hidden = !spec.actions.length;
  };
  const text = element("p", {}, verdict, words);
  return { node: element("div.dl-sentence", {}, text, remedies.node), update };
}
