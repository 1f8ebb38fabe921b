// Building elements. A string only ever becomes a text node, so no text can turn into markup.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {{[name: string]: string | number | boolean | null | undefined | ((event: any) => unknown)}} Attributes */

const SVG = "http://www.w3.org/2000/svg";
// Controls, and the marks that reorder text so that it reads as something else.
const UNSAFE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/**
 * `h("a.button.quiet", { href }, "Open")`. An attribute named `on…` is a listener, and one named
 * `--…` a custom property.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} selector
 * @param {...(Attributes | Child)} parts
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return applyParts(document.createElement(/** @type {Tag} */ (tag)), classes, parts);
}

/**
 * As `h`, for drawings.
 * @param {string} selector
 * @param {...(Attributes | Child)} parts
 */
export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return applyParts(document.createElementNS(SVG, tag), classes, parts);
}

/**
 * A decorative drawing.
 * @param {string} name its class
 * @param {string} viewBox
 * @param {...(Attributes | Child)} parts
 */
export function drawing(name, viewBox, ...parts) {
  return svg(`svg.${name}`, { viewBox, "aria-hidden": "true" }, ...parts);
}

/**
 * Replaces an element's content.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  add(element, children);
}

/**
 * @param {Element} element
 * @param {Child} child
 */
export function add(element, child) {
  if (Array.isArray(child)) child.forEach((each) => add(element, each));
  else if (child instanceof Node) element.append(child);
  else if (child || child === 0) element.append(neutralise(String(child)));
}

/**
 * Scrolls a list, once it is on the page, without moving the page.
 * @param {HTMLElement} list
 * @param {Element | null} item
 */
export function centreIn(list, item) {
  const scroll = () => {
    const below = (item ?? list).getBoundingClientRect().top - list.getBoundingClientRect().top;
    list.scrollTop += below - list.clientHeight / 2;
  };
  // Twice, since the blocks that come into sight are only then given their true height.
  requestAnimationFrame(() => {
    scroll();
    requestAnimationFrame(scroll);
  });
}

export function prefersReducedMotion() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

/**
 * Arrow keys, Home and End move through a row of controls that is one stop for Tab.
 * @param {HTMLElement} group
 * @param {(control: HTMLElement) => void} [onArrive]
 */
export function rovingFocus(group, onArrive) {
  const controls = () => [...group.querySelectorAll("button")];
  const rest = (/** @type {EventTarget | null} */ at) =>
    controls().forEach((control) => (control.tabIndex = control === at ? 0 : -1));
  rest(group.querySelector("[aria-selected=true], [aria-current=true]") ?? controls()[0]);
  group.addEventListener("focusin", (event) => rest(event.target));
  group.addEventListener("keydown", (event) => {
    const all = controls();
    const at = all.findIndex((control) => control === event.target);
    const steps = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: all.length - 1 };
    const next = all[steps[/** @type {keyof steps} */ (event.key)]];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    next.focus();
    onArrive?.(next);
  });
  return group;
}

/** @param {string} text */
function neutralise(text) {
  const named = (/** @type {string} */ mark) =>
    `‹U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`;
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, named);
}

/**
 * @template {HTMLElement | SVGElement} Built
 * @param {Built} element
 * @param {string[]} classes
 * @param {(Attributes | Child)[]} parts
 */
function applyParts(element, classes, parts) {
  for (const name of classes) if (name) element.classList.add(name);
  for (const part of parts) {
    if (!part || typeof part !== "object" || part instanceof Node || Array.isArray(part)) {
      add(element, part);
      continue;
    }
    for (const [name, value] of Object.entries(part)) {
      if (typeof value === "function") element.addEventListener(name.slice(2), value);
      else if (value === null || value === undefined) continue;
      else if (name.startsWith("--")) element.style.setProperty(name, String(value));
      else if (name.startsWith("aria-")) element.setAttribute(name, String(value));
      else if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  return element;
}
