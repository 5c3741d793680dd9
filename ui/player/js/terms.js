/** Words such as η and "loss" explain themselves on tap. */

import { element, whenChanged } from "./dom.js";
import { clamp } from "./numbers.js";

/** @import { Badge, Texts } from "./types.js" */

/**
 * Fills `node` with `text`, making a button of the first mention of each term.
 * @param {HTMLElement} node
 * @param {string} text
 * @param {Texts} terms  Definitions by word.
 */
export function setWithTerms(node, text, terms) {
  whenChanged(node, text, () => {
    const longestFirst = Object.keys(terms).sort((a, b) => b.length - a.length);
    const words = longestFirst.map((word) => (/^\w/.test(word) ? `\\b${word}(?!\\w)` : word));
    const pieces = words.length ? text.split(new RegExp(`(${words.join("|")})`)) : [text];
    /** @type {(piece: string, i: number) => Node | string} */
    const shown = (piece, i) => {
      if (i % 2 === 0 || pieces.indexOf(piece) !== i) return piece;
      // A line may break beside a button, and would then start with a comma or end with a bracket.
      const [mark = ""] = pieces[i + 1].match(/^[,.:;)，。：；、）]+/) ?? [];
      const [opening = ""] = pieces[i - 1].match(/[(（]$/) ?? [];
      pieces[i + 1] = pieces[i + 1].slice(mark.length);
      pieces[i - 1] = pieces[i - 1].slice(0, -opening.length || undefined);
      return element("span", { style: "white-space: nowrap" }, opening, ...term(piece, terms[piece]), mark);
    };
    const made = pieces.map(shown);
    node.replaceChildren(...made.map((node, i) => (i % 2 ? node : pieces[i])));
  });
}

/**
 * A verdict as a coloured pill. With `meanings` it explains itself too.
 * @param {HTMLElement} node
 * @param {Badge | null | undefined} spec
 * @param {Texts} [meanings]
 */
export function setBadge(node, spec, meanings) {
  node.hidden = !spec;
  node.dataset.verdict = spec?.verdict ?? "";
  const text = spec?.text ?? "";
  setWithTerms(node, text, spec && meanings ? { [text]: meanings[spec.verdict] } : {});
}

export const badge = () => element("span.dl-badge", { hidden: "" });

/**
 * @param {string} word
 * @param {string} definition
 * @returns {(Node | string)[]}
 */
function term(word, definition) {
  const card = element("span.dl-definition", { popover: "auto", role: "note" });
  const button = element("button.dl-term", { type: "button" }, word);
  button.popoverTargetElement = card;
  button.addEventListener("click", () => {
    card.textContent = definition;
    const { left, top, bottom } = button.getBoundingClientRect();
    card.style.left = `${clamp(left - 20, 8, innerWidth - 308)}px`;
    card.style.top = bottom < innerHeight - 150 ? `${bottom + 6}px` : "auto";
    card.style.bottom = bottom < innerHeight - 150 ? "auto" : `${innerHeight - top + 6}px`;
    addEventListener("scroll", () => card.togglePopover(false), { capture: true, once: true });
  });
  return [button, card];
}
