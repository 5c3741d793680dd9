/** Files that the server makes. Each comes back inside the visitor's own connection, and has no address. */

import { element, setText } from "./dom.js";
import { bytesOf } from "./numbers.js";

/** @import { Player } from "./player.js" */
/** @import { FileAnswer } from "./types.js" */
/** @typedef {{kind: string, name?: string, number?: number, frames?: string[], scenes?: string[]}} Wish  See ui/exports/files.py. */

const PATIENCE_MS = 90_000;

/** Why there is no file, in words for the visitor. */
class NoFile extends Error {}

export class FileRequests {
  /** Takes the server's answer. Does nothing unless a file has been asked for. @type {(answer: FileAnswer) => void} */
  receive = () => {};
  /** @type {Promise<unknown>} */
  latest = Promise.resolve();

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
  }

  /** Asks for a file, part by part. The server makes one at a time. @param {Wish} wish */
  ask(wish) {
    const collect = async () => {
      const parts = [];
      for (let answer = await this.request(wish); ; answer = await this.request({ kind: "part", number: answer.next })) {
        if (answer.base64 === undefined) throw new NoFile(answer.problem ?? this.player.scene.texts.failed);
        parts.push(new Blob([bytesOf(answer.base64)]));
        if (!answer.next) return { ending: answer.ending, blob: new Blob(parts) };
      }
    };
    return (this.latest = this.latest.then(collect, collect));
  }

  /**
   * @param {Wish} wish
   * @returns {Promise<FileAnswer>}
   */
  request(wish) {
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve({}), PATIENCE_MS);
      this.receive = (answer) => (clearTimeout(timer), resolve(answer));
      this.player.send({ export: JSON.stringify(wish) });
    });
  }
}

/** Has the browser save a file, and says how that is going. */
export class Download {
  status = element("p.dl-status", { role: "status" });
  progress = element("progress", { hidden: "" });
  node = element("div.dl-download", {}, this.progress, this.status);
  busy = false;

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
  }

  /** @param {() => Promise<{name: string, blob: Blob}>} make */
  async start(make) {
    if (this.busy) return;
    const { texts } = this.player.scene;
    this.tell(true, texts.working);
    try {
      const { name, blob } = await make();
      const href = URL.createObjectURL(blob);
      element("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
      this.tell(false, texts.saved.replace("{name}", () => name));
    } catch (error) {
      this.tell(false, error instanceof NoFile ? error.message : texts.failed);
      if (!(error instanceof NoFile)) throw error;
    }
  }

  /**
   * @param {boolean} busy
   * @param {string} text
   */
  tell(busy, text) {
    this.busy = busy;
    this.node.parentElement?.classList.toggle("dl-working", busy);
    this.progress.hidden = !busy;
    this.progress.ariaLabel = text;
    this.progress.removeAttribute("value");
    setText(this.status, text);
  }
}
