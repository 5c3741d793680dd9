/** In the Share box: what a link holds of the visitor's own table, and their choice to put all of it in. */

import { element, setText } from "./dom.js";

/**
 * @import { Player } from "./player.js"
 * @import { Texts } from "./types.js"
 *
 * @typedef {object} OwnFile  See `for_sharing` in ui/uploads/awaiting.py.
 * @property {number} id  Changes with the table.
 * @property {string} names  The columns in use, as they follow a link's #.
 * @property {string} choice  The checkbox's words.
 * @property {boolean} linked  The table came in a link.
 * @property {boolean} awaited  The page still waits for it.
 */

export class LinkTable {
  choice = element("input", { type: "checkbox" });
  label = element("span");
  row = element("label", {}, this.choice, this.label);
  note = element("p.dl-caution", { "aria-live": "polite" });
  node = element("div", {}, this.row, this.note);
  /** The table as a link spells it, while it is to go in. */
  packed = "";
  problem = "";
  /** Of the table for which the choice was made. @type {number | undefined} */
  id = undefined;
  /** Ends when the server has packed the table. @type {Promise<unknown>} */
  ready = Promise.resolve();

  /**
   * @param {Player} player
   * @param {() => void} changed
   */
  constructor(player, changed) {
    this.player = player;
    this.changed = changed;
    this.choice.addEventListener("change", (event) => {
      event.stopPropagation();
      this.choose();
    });
  }

  choose() {
    const { id } = this;
    this.packed = this.problem = "";
    if (!this.choice.checked) return this.changed();
    const asked = this.player.files.ask({ kind: "table" }).then(({ blob }) => blob.text());
    this.ready = asked
      .then((packed) => (this.packed = this.choice.checked && id === this.id ? packed : ""))
      .catch((error) => ([this.problem, this.choice.checked] = [error.message, false]))
      .then(this.changed);
  }

  /** A choice holds for one table. One that came in a link stays in it. */
  follow() {
    const file = this.player.whole.ownFile;
    if (file?.id === this.id) return;
    this.id = file?.id;
    this.packed = this.problem = "";
    this.choice.checked = Boolean(file?.linked);
    if (file?.linked) this.choose();
  }

  /** What follows the link's #. */
  fragment() {
    this.follow();
    return this.packed ? `table=${this.packed}` : (this.player.whole.ownFile?.names ?? "");
  }

  /** @param {Texts} words */
  show(words) {
    const file = this.player.whole.ownFile;
    this.node.hidden = !file;
    if (!file) return;
    this.row.hidden = file.awaited;
    setText(this.label, file.choice);
    const holds = this.packed ? "table_inside" : file.names ? "names_inside" : "settings_inside";
    setText(this.note, this.problem || words[holds]);
  }
}
