/** The Share and Export buttons at the player's top right, a link's words, and the legend that stands in for controls. */

import { closest, element, icon, setText, whenChanged } from "./dom.js";
import { ExportBox } from "./exporting.js";
import { LessonCard } from "./lesson_card.js";
import { clamp } from "./numbers.js";
import { ShareBox } from "./sharing.js";
import { legendOf } from "./slide.js";

/** @import { Player } from "./player.js" */
/** @import { Scene } from "./types.js" */

const ICONS = {
  share: "M10 14l4-4M8.5 11.5l-3 3a3 3 0 0 0 4 4l3-3M15.5 12.5l3-3a3 3 0 0 0-4-4l-3 3",
  export: "M12 4v11M7.5 10.5l4.5 4.5l4.5-4.5M5 19.5h14",
};

/** The server sends these with a page or a language, and not with every change. @type {Scene["words"]} */
let words;

export class Tools {
  node = element("div.dl-tools");
  legend = element("p.dl-legend");

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
    this.card = new LessonCard(player);
    this.boxes = { share: new ShareBox(player), export: new ExportBox(player) };
    this.buttons = { share: this.button("share"), export: this.button("export") };
    // The player's keys, such as Home and End, must not act from inside a box.
    this.node.addEventListener("keydown", (event) => closest(event, ".dl-box") && event.stopPropagation());
  }

  /** @param {"share" | "export"} name */
  button(name) {
    const box = this.boxes[name];
    const button = element("button", { type: "button", "aria-haspopup": "dialog" }, icon(ICONS[name]), element("span"));
    button.popoverTargetElement = box.node;
    button.addEventListener("click", (event) => {
      const { tools } = this.player.scene;
      if (box.node.matches(":popover-open") || !words || !tools) return;
      event.preventDefault(); // it must be on show now, while the click still allows copying
      box.fill(words[name], tools);
      box.node.showPopover({ source: button });
      const { right, bottom } = this.node.getBoundingClientRect();
      const { offsetWidth, offsetHeight } = box.node;
      box.node.style.left = `${clamp(right - offsetWidth, 8, innerWidth - offsetWidth - 8)}px`;
      box.node.style.setProperty("--top", `${Math.max(8, Math.min(bottom + 4, innerHeight - offsetHeight - 56))}px`);
      if (box instanceof ShareBox) box.copyLink();
    });
    this.node.append(button, box.node);
    return button;
  }

  /** @param {Scene} scene */
  update(scene) {
    this.card.update();
    const keys = scene.legend ? legendOf(scene) : [];
    this.legend.hidden = !keys.length;
    whenChanged(this.legend, keys, () =>
      this.legend.replaceChildren(...keys.map(({ text, colour }) => element("span.dl-keyed", { style: `--colour:var(--dl-${colour})` }, text))),
    );
    words = scene.words ?? words;
    this.node.hidden = !scene.tools || !words;
    if (!scene.tools || !words) return;
    for (const name of /** @type {const} */ (["share", "export"])) {
      const button = this.buttons[name];
      setText(button.children[1], (button.title = button.ariaLabel = words[name].button));
    }
    this.buttons.export.hidden = this.player.outcomeHidden;
    if (scene.words) this.node.classList.toggle("dl-lifted", !this.card.card && this.underHeading());
    this.boxes.share.follow();
  }

  /** Right under a heading, the buttons move up beside it and take no room at all. */
  underHeading() {
    const { top } = this.player.root.getBoundingClientRect();
    const headings = [...document.querySelectorAll(".dl-heading, .dl-subheading")];
    return headings.some((heading) => Math.abs(top - heading.getBoundingClientRect().bottom) < 24);
  }
}
