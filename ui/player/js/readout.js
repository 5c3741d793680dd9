/** Lines of arithmetic whose blanks are filled with the numbers of the step on show. */

import { element, setData, setText, whenChanged } from "./dom.js";
import { format } from "./numbers.js";

/** @import { Clock } from "./clock.js" */
/** @import { ReadoutSpec, Track } from "./types.js" */

/** @param {number} n */
const subscript = (n) => [...String(n)].map((digit) => "₀₁₂₃₄₅₆₇₈₉"[Number(digit)] ?? digit).join("");

export class Readout {
  node = element("div.dl-readout", { "data-testid": "readout" });
  /** @type {ReadoutSpec[]} */
  readouts = [];
  /** @type {{node: HTMLElement, readout: number, name: string, lowered: string, operand: boolean}[]} */
  blanks = [];

  /** @param {ReadoutSpec[]} readouts */
  update(readouts) {
    this.readouts = readouts;
    const shape = readouts.map(({ lines, colours }) => [lines, colours]);
    whenChanged(this.node, shape, () => {
      this.blanks = [];
      const blocks = readouts.map((spec, n) => element("div", {}, ...spec.lines.map((line) => this.line(line, spec, n))));
      this.node.replaceChildren(...blocks);
    });
  }

  /**
   * @param {string} template
   * @param {ReadoutSpec} spec
   * @param {number} readout
   */
  line(template, { colours, columns }, readout) {
    const pieces = template.split(/\{(\w+)(:sub)?\}/);
    const line = element("p");
    for (let i = 0; i < pieces.length; i += 3) {
      const [text, name, lowered] = pieces.slice(i, i + 3);
      line.append(text);
      if (!(name in columns)) {
        if (name) line.append(`{${name}}`);
        continue;
      }
      const style = colours[name] && `color:var(--dl-${colours[name]})`;
      const node = line.appendChild(element(lowered ? "span" : "b", { style }));
      const operand = /[×−+/·√]\s*$/.test(text) || /^[²³]/.test(pieces[i + 3]);
      this.blanks.push({ node, readout, name, lowered, operand });
    }
    return line;
  }

  /**
   * @param {Clock} clock
   * @param {Track[]} tracks
   */
  draw(clock, tracks) {
    setData(this.node, { stepping: !clock.playing && !clock.ended });
    const rows = this.readouts.map(({ track, of }) => {
      const { from, to } = clock.cursor(tracks[track]);
      return of === "step" ? from : to;
    });
    for (const { node, readout, name, lowered, operand } of this.blanks) {
      const column = this.readouts[readout].columns[name];
      const value = typeof column === "number" ? column : column[rows[readout]];
      const text = lowered ? subscript(value) : format(value, 6);
      setText(node, operand && value < 0 ? `(${text})` : text);
    }
  }
}
