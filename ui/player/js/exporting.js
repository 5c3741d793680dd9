/** The Export box. Pictures are captured here; every other file is made by the server. */

import { element } from "./dom.js";
import { Download } from "./files.js";
import { Slide } from "./slide.js";

/** @import { Player } from "./player.js" */
/** @import { Texts, ToolsSpec } from "./types.js" */

export class ExportBox {
  node = element("div.dl-box", { popover: "auto", role: "dialog", "data-testid": "export" });

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
    this.download = new Download(player);
  }

  /**
   * @param {Texts} words
   * @param {ToolsSpec} tools
   */
  fill(words, { page, runs, ownData }) {
    const offered = { png: true, svg: true, gif: this.player.clock.last > 0, html: true, csv: runs, script: runs };
    /** @param {string} kind */
    const named = async (kind) => {
      const { ending, blob } = await this.make(kind, words);
      return { name: `descent-${page.replaceAll("_", "-")}.${ending}`, blob };
    };
    /** @param {string} kind */
    const choice = (kind) =>
      element(
        "button.dl-choice",
        { type: "button", "data-kind": kind, onclick: () => this.download.start(() => named(kind)) },
        element("b", {}, words[`${kind}.name`]),
        element("span", {}, words[`${kind}.about`]),
      );
    this.node.ariaLabel = words.button;
    if (!this.download.busy) this.download.tell(false, "");
    this.node.replaceChildren(
      ...Object.entries(offered).flatMap(([kind, on]) => (on ? [choice(kind)] : [])),
      element("p.dl-caution", { hidden: ownData ? null : "" }, words.own_data),
      this.download.node,
    );
  }

  /**
   * @param {string} kind
   * @param {Texts} words
   */
  async make(kind, words) {
    const { player, download } = this;
    if (kind === "png") return { ending: kind, blob: await Slide.still(player) };
    if (kind === "svg") return { ending: kind, blob: await Slide.drawing(player) };
    if (kind !== "gif") return player.files.ask({ kind });
    const frames = await Slide.frames(player, (share) => (download.progress.value = share));
    download.tell(true, words.encoding);
    return player.files.ask({ kind, frames });
  }
}
