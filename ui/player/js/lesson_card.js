/** Above a player: a link's title, question, answer and goal, and the way through its lesson. */

import { closest, element, icon, setData, setText } from "./dom.js";

/**
 * @import { Player } from "./player.js"
 * @import { Changes, Texts } from "./types.js"
 *
 * @typedef {object} Card  See ui/player/from_link.py.
 * @property {string} title
 * @property {string} question
 * @property {string} answer
 * @property {string} goal  In words.
 * @property {string} place  In its lesson, in words. Empty for a scene that stands alone.
 * @property {string | null} previous  An address, as is `next`.
 * @property {string | null} next
 * @property {Texts} texts
 *
 * @typedef {{met: boolean, text: string, back: Changes | null}} Standing  Against the goal.
 */

const ICONS = { previous: "M14.5 6l-6 6l6 6", next: "M9.5 6l6 6l-6 6", close: "M7 7l10 10M17 7L7 17" };
/** Clickers send one pair or the other. @type {Record<string, "previous" | "next" | undefined>} */
const KEYS = { PageUp: "previous", PageDown: "next", ArrowLeft: "previous", ArrowRight: "next" };

/** @param {() => void} onclick */
const button = (onclick) => element("button", { type: "button", onclick });

export class LessonCard {
  /** @type {Card | null} */
  card = null;
  /** @type {Standing | null} */
  standing = null;
  revealed = false;

  title = element("h1");
  source = element("span.dl-source");
  place = element("span.dl-place");
  question = element("span");
  answer = element("p.dl-revealed", { "data-testid": "answer" });
  wanted = element("span");
  verdict = element("span.dl-badge");
  distance = element("span.dl-distance");
  reveal = button(() => this.showAnswer(!this.revealed));
  back = button(() => this.standing?.back && this.player.send(this.standing.back));
  buttons = {
    previous: button(() => this.go("previous")),
    next: button(() => this.go("next")),
    close: button(() => this.player.send({ leave_link: "" })),
  };
  asking = element("p.dl-question", {}, this.question, this.reveal);
  goal = element("p.dl-goal", { "data-testid": "goal", role: "status" }, this.wanted, this.verdict, this.distance, this.back);

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
    const { previous, next, close } = this.buttons;
    for (const [name, node] of Object.entries(this.buttons)) node.append(icon(ICONS[/** @type {keyof ICONS} */ (name)]));
    const way = element("div.dl-way", {}, this.source, previous, this.place, next, close);
    this.node = element("section.dl-lesson", { "data-testid": "lesson" }, way, this.title, this.asking, this.answer, this.goal);
    const { signal } = player.until;
    addEventListener("keydown", (event) => this.press(event), { capture: true, signal });
    signal.addEventListener("abort", () => this.node.remove());
  }

  update() {
    const { root, whole, outcomeHidden } = this.player;
    const card = (this.card = whole.lesson ?? null);
    if (!card) return this.node.remove();
    if (!this.node.isConnected) root.before(this.node);
    const { texts } = card;
    const standing = (this.standing = outcomeHidden ? null : (whole.goal ?? null));
    this.node.ariaLabel = texts.source;
    this.node.classList.toggle("dl-wordless", !(card.title || card.question || card.answer || card.goal));
    this.node.classList.toggle("dl-big", whole.options.projector);
    setText(this.source, texts.source);
    for (const name of /** @type {const} */ (["title", "place", "question", "answer"])) setText(this[name], card[name]);
    for (const [name, node] of Object.entries(this.buttons)) node.title = node.ariaLabel = texts[name];
    for (const name of /** @type {const} */ (["previous", "next"])) Object.assign(this.buttons[name], { hidden: !card.place, disabled: !card[name] });
    this.buttons.close.hidden = Boolean(card.place) || whole.options.offline || whole.options.alone;
    this.title.hidden = !card.title;
    this.reveal.hidden = !card.answer || outcomeHidden;
    this.asking.hidden = !card.question && this.reveal.hidden;
    this.showAnswer(this.revealed);

    this.goal.hidden = !card.goal;
    setData(this.goal, { met: standing?.met ?? "" });
    setData(this.verdict, { verdict: standing?.met ? "converged" : "" });
    setText(this.wanted, card.goal);
    setText(this.verdict, standing ? texts[standing.met ? "met" : "not_met"] : "");
    setText(this.distance, standing?.text ?? "");
    setText(this.back, texts.back);
    this.verdict.hidden = !standing;
    this.back.hidden = !standing?.back || whole.options.offline;
  }

  /** @param {boolean} revealed */
  showAnswer(revealed) {
    this.revealed = revealed;
    this.answer.hidden = !revealed || this.reveal.hidden;
    this.reveal.ariaExpanded = String(revealed);
    setText(this.reveal, this.card?.texts[revealed ? "hide_answer" : "show_answer"] ?? "");
  }

  /** @param {"previous" | "next"} way */
  go(way) {
    const address = this.card?.[way];
    if (address) (this.player.host.open ?? location.assign.bind(location))(address);
  }

  /** As on a slide, a clicker first brings out what the scene holds back: the run, then the answer. */
  advance() {
    const { clock, transport, outcomeHidden, whole } = this.player;
    if (outcomeHidden || (whole.options.at !== null && !clock.ended)) {
      transport.use(() => (clock.playing || clock.ended ? clock.seek(clock.last) : clock.play()));
    } else if (this.card?.answer && !this.revealed) this.showAnswer(true);
    else this.go("next");
  }

  /** Within the player the arrows remain its own. @param {KeyboardEvent} event */
  press(event) {
    const way = KEYS[event.key];
    if (!way || !this.card?.place || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
    const taken = event.key.startsWith("Page") ? "textarea, .dl-box" : "input, select, textarea, .dl-player";
    if (closest(event, taken)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.repeat) return;
    if (way === "next") this.advance();
    else this.go(way);
  }
}
