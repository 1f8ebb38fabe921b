// The night behind every view: stars, a moon, hills, and a dead tree that is a commit graph.

import { drawing, h, svg } from "../dom.js";
import { seededRandom, times } from "./random.js";

export function night() {
  return h("div.night", stars(), moon(), h("div.cloud"), h("div.cloud.low"), land(), h("div.fog"));
}

/** Gradients that all the drawings share. */
export function gradients() {
  /** @type {(kind: string, id: string, stops: string[], to?: object) => SVGElement} */
  const paint = (kind, id, stops, to) =>
    svg(
      `${kind}Gradient`,
      { id, ...to },
      stops.map((colour, index) =>
        svg("stop", { offset: index / (stops.length - 1), "stop-color": colour }),
      ),
    );
  const down = { x2: 0, y2: 1 };
  return drawing(
    "paints",
    "0 0 1 1",
    paint("linear", "granite", ["#4d5979", "#333d5a", "#212940"], { x1: 0.9, x2: 0.2, y2: 1 }),
    paint("linear", "timber", ["#31504a", "#1e3433"], down),
    paint("linear", "moonlit", ["#c6d3f5", "#c6d3f522", "#c6d3f500"], { x1: 1, x2: 0.2, y2: 0.7 }),
    paint("linear", "shroud", ["#f2fffa", "#bdf3e1dd", "#7fd9bd22"], down),
    paint("linear", "far", ["#19224a", "#111730"], down),
    paint("linear", "near", ["#0e1327", "#0b0f1d"], down),
    paint("radial", "candlelight", ["#ffc36b88", "#ff9d3c22", "#ff9d3c00"]),
    paint("radial", "pearl", ["#fffbea", "#f3ecd2", "#d9d2b8"], { cx: 0.6, cy: 0.38, r: 0.7 }),
  );
}

function stars() {
  const pick = seededRandom("stars");
  const star = () =>
    svg("circle", {
      cx: `${pick(0, 100)}%`,
      cy: `${pick(0, 1) ** 1.4 * 75}%`,
      r: pick(0.3, 1.15),
      opacity: pick(0.25, 0.9),
    });
  return times(3, () => svg("svg.stars", { "aria-hidden": "true" }, times(42, star)));
}

function moon() {
  const craters = [
    [34, 36, 9],
    [60, 62, 13],
    [66, 28, 5],
    [30, 66, 5],
    [48, 82, 3],
  ];
  return drawing(
    "moon",
    "0 0 100 100",
    svg("circle", { cx: 50, cy: 50, r: 50, fill: "url(#pearl)" }),
    craters.map(([cx, cy, r]) => svg("circle", { cx, cy, r, fill: "#8d866b", opacity: 0.13 })),
  );
}

function land() {
  const path = (/** @type {string} */ d, /** @type {string} */ fill) => svg("path", { d, fill });
  return drawing(
    "land",
    "0 0 2400 340",
    { preserveAspectRatio: "xMidYMax slice" },
    svg(
      "g.chapel",
      path(
        "M1452 262v-44l20-16v-30h-3l15-44v-6h-4v-2h4v-5h2v5h4v2h-4v6l15 44h-3v30h34l20 19h-4v41z",
        "#131a36",
      ),
      path(
        "M1482 190v-8a3 3 0 0 1 6 0v8zM1508 238v-8a2.5 2.5 0 0 1 5 0v8zM1524 238v-8a2.5 2.5 0 0 1 5 0v8z",
        "#e9ad5b",
      ),
    ),
    path("M0 250C300 215 520 290 820 282S1250 238 1500 244 2000 280 2400 226V340H0z", "url(#far)"),
    path(markers(), "#0e1327"),
    path(
      "M0 300C400 280 700 322 1100 316S1560 276 1800 280 2200 312 2400 296V340H0z",
      "url(#near)",
    ),
    tree(),
    svg("path", { d: railings(), stroke: "#0b0f1d", "stroke-width": 2, fill: "#0b0f1d" }),
    path("M0 330C500 322 900 336 1300 330S2000 320 2400 330V341H0z", "#0b0f1d"),
  );
}

/** Small stones and crosses along the near hill. */
function markers() {
  const pick = seededRandom("markers");
  const marker = (/** @type {number} */ index) => {
    const x = 1190 + index * 41 + pick(-10, 10);
    const y = 318 - Math.min(index, 13) * 2.7;
    const tall = pick(12, 20);
    return index % 3 === 1
      ? `M${x} ${y}v${-tall}h-6v-4h6v-7h4v7h6v4h-6v${tall}z`
      : `M${x} ${y}v${-tall}a6 6 0 0 1 12 0v${tall}z`;
  };
  return times(17, marker).join("");
}

function railings() {
  const bar = (/** @type {number} */ index) => {
    const top = 308 + Math.abs((index % 12) - 6) * -1.1;
    return `M${index * 13} 336V${top}l-1.5 1 1.5-6 1.5 6-1.5-1`;
  };
  return `${times(185, bar).join("")}M0 316H2400`;
}

function tree() {
  const pick = seededRandom("a dead tree");
  /** @type {SVGElement[]} */
  const parts = [];
  /** @type {(x: number, y: number, angle: number, length: number, width: number) => void} */
  const grow = (x, y, angle, length, width) => {
    const [across, up] = [Math.sin(angle) * length, -Math.cos(angle) * length];
    const bend = pick(-0.22, 0.22);
    const d = `M${x} ${y}q${across / 2 - up * bend} ${up / 2 + across * bend} ${across} ${up}`;
    parts.push(svg("path", { d, "stroke-width": width }));
    if (width < 1.3) {
      if (pick(0, 1) < 0.3) parts.push(svg("circle", { cx: x + across, cy: y + up, r: 2.2 }));
      return;
    }
    for (const turn of [pick(-0.72, -0.25), pick(0.2, 0.62)]) {
      grow(x + across, y + up, angle + turn, length * pick(0.62, 0.84), width * pick(0.56, 0.7));
    }
  };
  grow(1760, 320, -0.1, 84, 16);
  return svg("g.tree", parts);
}
