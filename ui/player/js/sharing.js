/** The Share box: copies the link, and adds a teacher's options to it. */

import { element, setText } from "./dom.js";

const PARTS = ["page", "rates", "start", "scene", "more"];
const OPTIONS = /^(at|hide|show|only|embed|embed_options)=/;

export class ShareBox {
  node = element("div.dl-box", { popover: "auto", role: "dialog", "data-testid": "share" });

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
  }

  get isOpen() {
    return this.node.matches(":popover-open");
  }

  /** Fills the box from the address and the step on show. */
  fill(words) {
    const { clock, scene } = this.player;
    const given = new URLSearchParams(location.search);
    const tick = (checked, onchange = this.copyLink) =>
      Object.assign(element("input", { type: "checkbox", onchange }), { checked });
    const row = (input, text, ...more) => element("div.dl-row", {}, element("label", {}, input, text), ...more);
    const copyable = (name, onclick) => {
      const box = element("input.dl-text", { type: "text", readonly: "", "aria-label": words[name] });
      const button = element("button", { type: "button", onclick }, words[`copy_${name}`]);
      return [box, element("div.dl-row.dl-buttons", {}, box, button)];
    };
    this.words = words;
    this.status = element("p.dl-status", { role: "status" });
    let linkRow;
    [this.link, linkRow] = copyable("link", this.copyLink);
    [this.snippet, this.snippetRow] = copyable("snippet", () => this.copy(this.snippet, words.copied_snippet));
    this.paused = tick(given.has("at"));
    this.step = element("input.dl-number", {
      type: "text",
      inputmode: "decimal",
      value: given.get("at") ?? clock.reading,
      "aria-label": scene.clock,
      onchange: () => ((this.paused.checked = true), this.copyLink()),
    });
    this.veiled = tick(given.get("hide") === "1");
    this.only = tick(Boolean(scene.tools.only) && given.get("only") === scene.tools.only);
    this.projector = tick(scene.options.projector, () => this.player.send({ big: this.projector.checked ? "1" : "0" }));
    const shown = given.get("show")?.split(",") ?? PARTS;
    this.parts = PARTS.map((part) => tick(shown.includes(part)));
    this.alone = tick(false, () => {
      for (const box of this.parts) box.checked = !this.alone.checked;
      this.copyLink();
    });
    const group = (title, ...rows) => element("fieldset", {}, element("legend", {}, title), ...rows);
    const onlyRow = Object.assign(row(this.only, words.only), { hidden: !scene.tools.only });
    this.node.ariaLabel = words.button;
    this.node.replaceChildren(
      this.status,
      linkRow,
      element("p.dl-caution", { hidden: scene.tools.ownData ? null : "" }, words.own_data),
      group(
        words.class,
        row(this.paused, words.paused.replace("{clock}", scene.clock.toLowerCase()), this.step),
        row(this.veiled, words.hide),
        row(this.projector, words.projector),
        onlyRow,
      ),
      group(words.show, ...PARTS.map((part, i) => row(this.parts[i], words[`part.${part}`])), row(this.alone, words.alone)),
      this.snippetRow,
    );
  }

  /** The address, which always holds the state, with the box's options in place of its own. */
  address() {
    const shown = PARTS.filter((_, i) => this.parts[i].checked);
    const step = Number(this.step.value.replace(/[０-９．]/g, (sign) => sign.normalize("NFKC")).trim() || NaN);
    const valid = step >= 0 && step <= 1e12;
    const { only } = this.player.scene.tools;
    this.step.ariaInvalid = String(!valid);
    this.alone.checked = !shown.length;
    const query = [
      ...location.search.slice(1).split("&").filter((pair) => !OPTIONS.test(pair)),
      this.paused.checked && valid && `at=${step}`,
      this.veiled.checked && "hide=1",
      shown.length < PARTS.length && `show=${shown.join(",") || "none"}`,
      only && (this.only.checked || !shown.length) && `only=${only}`,
    ];
    return `${location.origin}${location.pathname}?${query.filter(Boolean).join("&")}`;
  }

  copyLink = () => {
    this.link.value = this.address();
    const size = { width: "100%", height: 640, style: "border:0" };
    const frame = element("iframe", { src: `${this.link.value}&embed=true`, title: document.title, ...size });
    this.snippet.value = frame.outerHTML;
    this.snippetRow.hidden = !this.alone.checked;
    return this.copy(this.link, this.words.copied_link);
  };

  async copy(box, done) {
    // Over plain http there is no navigator.clipboard, and only a selection can be copied.
    const copySelection = () => {
      const focused = document.activeElement;
      box.focus();
      box.select();
      const copied = document.execCommand("copy");
      if (copied) focused?.focus();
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
    if (this.isOpen && this.address() !== this.link.value) this.copyLink();
  }
}
