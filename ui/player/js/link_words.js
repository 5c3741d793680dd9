/** In the Share box: the title, question, answer and goal that a teacher adds to a link. */

import { element, setText } from "./dom.js";
import { fromTab, toTab } from "./tab_storage.js";

/** @import { Texts } from "./types.js" */

const LONGEST = { title: 80, question: 250, answer: 400 }; // as in ui/settings/links.py
const ANY_START = ":any_start";
const THOUSANDS = /^[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?$/;

/** A number as a person types it, or NaN. @param {string} text */
export function readNumber(text) {
  const plain = text.normalize("NFKC").replaceAll("−", "-").trim();
  const digits = THOUSANDS.test(plain) ? plain.replace(/[, ']/g, "") : plain;
  return /^-?[\d.]+(e[+-]?\d+)?$/i.test(digits) ? Number(digits) : NaN;
}

/** Whether each kind of goal can have this figure. @type {Record<string, ((figure: number) => boolean) | null>} */
const GOALS = {
  "": null,
  converge: (steps) => Number.isInteger(steps) && steps >= 1 && steps <= 1e9,
  loss: (loss) => Math.abs(loss) <= 1e300,
  diverge: null,
};

export class LinkWords {
  node = element("details.dl-part");
  stored = `descent-lab-words:${location.pathname}`;
  boxes = {
    title: element("input", { type: "text", maxlength: LONGEST.title }),
    question: element("textarea", { rows: 2, maxlength: LONGEST.question }),
    answer: element("textarea", { rows: 2, maxlength: LONGEST.answer }),
  };
  kind = element("select");
  figure = element("input.dl-number", { type: "text", inputmode: "decimal" });
  anyStart = element("input", { type: "checkbox" });
  startRow = element("label");
  note = element("p.dl-caution", { role: "alert" });
  /** @type {Texts} */
  words = {};

  constructor() {
    this.kind.append(...Object.keys(GOALS).map((kind) => new Option("", kind)));
    this.kind.addEventListener("input", () => (this.figure.value = this.kind.value === "loss" ? "0.01" : "50"));
    this.node.addEventListener("input", () => toTab(this.stored, this.pairs().join("&")));
  }

  /**
   * Where the address has no words, those last typed on this page come back, and are shown.
   * @param {URLSearchParams} address
   */
  readAddress(address) {
    const hasWords = [...Object.keys(this.boxes), "goal"].some((name) => address.has(name));
    const given = hasWords ? address : new URLSearchParams(fromTab(this.stored) ?? "");
    this.node.open ||= !hasWords && given.size > 0;
    for (const [name, box] of Object.entries(this.boxes)) box.value = given.get(name) ?? "";
    const goal = given.get("goal") ?? "";
    [this.kind.value, this.figure.value = ""] = goal.replace(ANY_START, "").split(":");
    this.anyStart.checked = goal.endsWith(ANY_START);
  }

  /**
   * @param {Texts} words
   * @param {boolean} hasRuns  Whether there is anything to judge a goal by.
   */
  fill(words, hasRuns) {
    this.words = words;
    for (const option of this.kind.options) setText(option, words[`goal.${option.value || "none"}`]);
    this.kind.ariaLabel = words["goal.name"];
    this.figure.ariaLabel = words["goal.figure"];
    this.startRow.replaceChildren(this.anyStart, words["goal.any_start"]);
    const goal = [element("div.dl-row", {}, element("span", {}, words["goal.name"]), this.kind, this.figure), this.startRow, this.note];
    this.node.replaceChildren(
      element("summary", {}, words.words),
      ...Object.entries(this.boxes).map(([name, box]) => element("label.dl-worded", {}, words[name], box)),
      ...(hasRuns ? goal : []),
    );
  }

  /** As a link spells it. Empty for none, and null while its figure will not do. */
  goal() {
    const [kind, figure] = [this.kind.value, readNumber(this.figure.value)];
    if (GOALS[kind] && !GOALS[kind](figure)) return null;
    return kind && `${kind}${GOALS[kind] ? `:${String(figure).replace("+", "")}` : ""}${this.anyStart.checked ? ANY_START : ""}`;
  }

  /** The parts of a query. */
  pairs() {
    const typed = Object.entries(this.boxes).filter(([, box]) => box.value.trim());
    const goal = this.goal();
    return [...typed.map(([name, box]) => String(new URLSearchParams({ [name]: box.value.trim() }))), ...(goal ? [`goal=${goal}`] : [])];
  }

  show() {
    const refused = this.goal() === null;
    this.figure.hidden = !GOALS[this.kind.value];
    this.figure.ariaInvalid = String(refused);
    this.startRow.hidden = !this.kind.value;
    setText(this.note, refused ? this.words[`goal.bad_${this.kind.value}`] : "");
  }
}
