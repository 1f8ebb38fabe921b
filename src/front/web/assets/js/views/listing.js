// A file's lines. A click, a drag or Enter chooses; arrow keys move, and Shift extends.

import { centreIn, h } from "../dom.js";

/** Lines are laid out a block at a time, so that a long file opens at once. */
const BLOCK = 100;
/** @type {{[key: string]: number}} */
const STEPS = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -20,
  PageDown: 20,
  Home: -Infinity,
  End: Infinity,
};

/**
 * @param {string[]} lines
 * @param {(first: number, last: number) => void} onMove
 * @param {() => void} onChoose
 */
export function listing(lines, onMove, onChoose) {
  const rows = lines.map((text, index) =>
    h(
      "div.code-line",
      { role: "option", id: `L${index + 1}`, "data-line": index + 1 },
      h("code", text),
    ),
  );
  const element = h("div.listing", {
    role: "listbox",
    tabindex: 0,
    "aria-label": "Lines",
    "aria-multiselectable": true,
  });
  for (let start = 0; start < rows.length; start += BLOCK) {
    element.append(h("div.block", { role: "presentation" }, rows.slice(start, start + BLOCK)));
  }
  // Counted from 1; 0 when nothing is highlighted.
  let [anchor, cursor] = [0, 0];
  const span = () => /** @type {const} */ ([Math.min(anchor, cursor), Math.max(anchor, cursor)]);
  const highlight = (/** @type {number} */ from, /** @type {number} */ to) => {
    element
      .querySelectorAll("[aria-selected]")
      .forEach((row) => row.removeAttribute("aria-selected"));
    [anchor, cursor] = [from, to];
    if (!cursor) return element.removeAttribute("aria-activedescendant");
    const [first, last] = span();
    rows.slice(first - 1, last).forEach((row) => row.setAttribute("aria-selected", "true"));
    element.setAttribute("aria-activedescendant", `L${cursor}`);
  };
  const move = (/** @type {number} */ to, /** @type {boolean} */ extend) => {
    const line = Math.max(1, Math.min(to, rows.length));
    highlight((extend && anchor) || line, line);
    onMove(...span());
  };

  element.addEventListener("mousedown", (down) => {
    const start = lineAt(down);
    if (!start || down.button !== 0) return;
    // The browser's own selection is left alone, so that code can still be copied.
    getSelection()?.removeAllRanges();
    const released = new AbortController();
    let isRange = false;
    const onDrag = (/** @type {MouseEvent} */ event) => {
      const line = lineAt(event);
      if (!line || line === (isRange ? cursor : start)) return;
      if (!isRange) move(start, down.shiftKey);
      isRange = true;
      move(line, true);
    };
    const onRelease = () => {
      released.abort();
      if (!isRange && !getSelection()?.isCollapsed) return;
      if (!isRange) move(start, down.shiftKey);
      onChoose();
    };
    element.addEventListener("mousemove", onDrag, { signal: released.signal });
    addEventListener("mouseup", onRelease, { signal: released.signal });
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && !Object.hasOwn(STEPS, event.key)) return;
    event.preventDefault();
    move(cursor + (STEPS[event.key] ?? 0), event.shiftKey || event.key === "Enter");
    rows[cursor - 1].scrollIntoView({ block: "nearest" });
    if (event.key === "Enter") onChoose();
  });

  return {
    element,
    /** Highlights these lines if the file has them, and otherwise none. */
    show(first = 0, last = first) {
      const isThere = first >= 1 && last <= rows.length;
      highlight(isThere ? first : 0, isThere ? last : 0);
      if (isThere) centreIn(element, rows[first - 1]);
    },
  };
}

/** @param {MouseEvent} event */
function lineAt({ target }) {
  const row = target instanceof Element ? target.closest(".code-line") : null;
  return Number(row?.getAttribute("data-line"));
}
