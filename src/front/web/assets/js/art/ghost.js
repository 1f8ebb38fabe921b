// The ghost.

import { drawing, svg } from "../dom.js";

const SHROUD =
  "M50 6C27 6 16 24 16 46c0 12-3 17-10 25 4 3 8 2 11 0-1 14-2 26-6 39 7 1 11-3 14-8 2 7 6 11 11 13 " +
  "4-3 7-8 8-13 3 6 8 10 14 11 3-4 5-9 5-14 5 6 13 9 22 7-4-11-3-23-2-35 4 2 8 2 11-1-7-7-10-12-10-24C84 24 73 6 50 6z";

export function ghost() {
  return drawing(
    "ghost",
    "0 0 100 120",
    svg("path", { d: SHROUD, fill: "url(#shroud)" }),
    svg(
      "g.eyes",
      [39, 61].map((cx) => svg("ellipse", { cx, cy: 42, rx: 4.4, ry: 6.6 })),
    ),
    svg("ellipse.mouth", { cx: 50, cy: 58, rx: 3.6, ry: 4.6 }),
  );
}
