/** The Export box. Pictures are captured here; every other file is made by the server. */

import { element, setText } from "./dom.js";
import { bytesOf } from "./numbers.js";
import { Slide } from "./slide.js";

const PATIENCE_MS = 90_000;

export class ExportBox {
  node = element("div.dl-box", { popover: "auto", role: "dialog", "data-testid": "export" });
  status = element("p.dl-status", { role: "status" });
  progress = element("progress", { hidden: "" });
  busy = false;

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
  }

  fill(words) {
    const { clock, scene } = this.player;
    const { runs } = scene.tools;
    const offered = { png: true, gif: clock.last > 0, html: true, csv: runs, script: runs };
    const choice = (kind) =>
      element(
        "button.dl-choice",
        { type: "button", "data-kind": kind, onclick: () => this.start(kind) },
        element("b", {}, words[`${kind}.name`]),
        element("span", {}, words[`${kind}.about`]),
      );
    this.words = words;
    this.node.ariaLabel = words.button;
    if (!this.busy) setText(this.status, "");
    this.node.replaceChildren(
      ...Object.keys(offered).filter((kind) => offered[kind]).map(choice),
      element("p.dl-caution", { hidden: scene.tools.ownData ? null : "" }, words.own_data),
      this.progress,
      this.status,
    );
  }

  async start(kind) {
    if (this.busy) return;
    this.work(true, this.words.working);
    try {
      const { ending, blob } = await this.make(kind);
      const name = `descent-${this.player.scene.tools.page.replaceAll("_", "-")}.${ending}`;
      const href = URL.createObjectURL(blob);
      element("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
      this.work(false, this.words.saved.replace("{name}", name));
    } catch (error) {
      this.work(false, error.problem ?? this.words.failed);
      if (!error.problem) throw error;
    }
  }

  work(busy, text) {
    this.busy = busy;
    this.node.classList.toggle("dl-working", busy);
    this.progress.hidden = !busy;
    this.progress.ariaLabel = text;
    this.progress.removeAttribute("value");
    setText(this.status, text);
  }

  async make(kind) {
    if (kind === "png") return { ending: kind, blob: await Slide.still(this.player) };
    if (kind !== "gif") return this.ask({ kind });
    const frames = await Slide.film(this.player, (share) => (this.progress.value = share));
    this.work(true, this.words.encoding);
    return this.ask({ kind, frames });
  }

  async ask(wish) {
    const { ending, base64, problem } = await new Promise((resolve) => {
      const timer = setTimeout(() => resolve({ problem: this.words.failed }), PATIENCE_MS);
      this.receive = (file) => (clearTimeout(timer), resolve(file));
      this.player.send({ export: JSON.stringify(wish) });
    });
    if (problem) throw { problem };
    return { ending, blob: new Blob([bytesOf(base64)]) };
  }

  /** Takes the server's answer. Does nothing unless a file has been asked for. */
  receive() {}
}
