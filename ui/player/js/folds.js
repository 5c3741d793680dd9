/** Controls folded away under the picture. */

import { Controls } from "./controls.js";
import { element, reconcile, setText } from "./dom.js";

export class Fold {
  summary = element("summary");
  columns = element("div.dl-groups");
  node = element("details.dl-fold", {}, this.summary, this.columns);
  groups = new Map();

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    this.node.addEventListener("toggle", () => this.update(this.spec));
  }

  update(spec) {
    this.spec = spec;
    setText(this.summary, spec.title);
    if (this.node.open) reconcile(this.groups, spec.groups, () => this.group(), () => this.columns);
  }

  group() {
    const [legend, controls] = [element("legend"), new Controls(this.player)];
    const update = (spec) => {
      setText(legend, spec.title);
      controls.update(spec.controls);
    };
    return { node: element("fieldset", {}, legend, controls.node), update };
  }
}
