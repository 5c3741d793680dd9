/** Small helpers for building the page. All text goes in as text, never as markup. */

/**
 * @param {string} spec  A tag with classes, as in "div.dl-row.wide".
 * @param {Record<string, any>} [attributes]  `onclick` and the like are listeners.
 * @param {...(Node|string)} children
 * @returns {any}
 */
export function element(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

/** These write only what has changed: a write makes the browser restyle, even if it is the same. */
export function setText(node, text) {
  const { firstChild, lastChild } = node;
  if (!text || !(firstChild instanceof Text) || firstChild !== lastChild) {
    if (node.textContent !== text) node.textContent = text;
  } else if (firstChild.data !== text) firstChild.data = text;
}

export function setData(node, marks) {
  for (const [name, value] of Object.entries(marks)) {
    if (node.dataset[name] !== String(value)) node.dataset[name] = value;
  }
}

/** Calls `build` only if `spec` differs from the one that `node` was last built from. */
export function whenChanged(node, spec, build) {
  const signature = JSON.stringify(spec);
  if (node.signature === signature) return;
  node.signature = signature;
  build();
}

/**
 * Keeps one part for each spec, in order. A part that stays keeps its focus and its drag.
 * @param {Map<string, any>} parts  Each has `node`, `update(spec)` and perhaps `destroy()`.
 * @param {{id: string}[]} specs
 * @param {(spec: any) => any} create
 * @param {(spec: any) => HTMLElement} homeOf
 */
export function reconcile(parts, specs, create, homeOf) {
  const wanted = new Set(specs.map((spec) => spec.id));
  for (const [id, part] of parts) {
    if (wanted.has(id)) continue;
    part.destroy?.();
    part.node.remove();
    parts.delete(id);
  }
  const filled = new Map();
  for (const spec of specs) {
    if (!parts.has(spec.id)) parts.set(spec.id, create(spec));
    const part = parts.get(spec.id);
    const home = homeOf(spec);
    const index = filled.get(home) ?? 0;
    if (home.children[index] !== part.node) home.insertBefore(part.node, home.children[index]);
    filled.set(home, index + 1);
    part.update(spec);
  }
}

/** A 24-pixel icon from SVG path data. */
export function icon(path) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(space, "path")).setAttribute("d", path);
  return svg;
}
