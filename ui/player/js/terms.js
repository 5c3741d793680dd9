/** Words such as η and "loss" explain themselves on tap. */

import { element, whenChanged } from "./dom.js";
import { clamp } from "./numbers.js";

/**
 * Fills `node` with `text`, making a button of the first mention of each term.
 * @param {Record<string, string>} terms  Definitions by word.
 */
export function setWithTerms(node, text, terms) {
  whenChanged(node, text, () => {
    const words = Object.keys(terms).map((word) => (/^\w/.test(word) ? `\\b${word}\\b` : word));
    const pieces = words.length ? text.split(new RegExp(`(${words.join("|")})`)) : [text];
    const isFirst = (piece, i) => i % 2 === 1 && pieces.indexOf(piece) === i;
    node.replaceChildren(...pieces.flatMap((p, i) => (isFirst(p, i) ? term(p, terms[p]) : [p])));
  });
}

function term(word, definition) {
  const card = element("span.dl-definition", { popover: "auto", role: "note" }, definition);
  const button = element("button.dl-term", { type: "button" }, word);
  button.popoverTargetElement = card;
  button.addEventListener("click", () => {
    const { left, bottom } = button.getBoundingClientRect();
    card.style.left = `${clamp(left - 20, 8, innerWidth - 308)}px`;
    card.style.top = `${bottom + 6}px`;
  });
  return [button, card];
}
