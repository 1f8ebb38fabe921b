// A tombstone: its outline and emblem follow the cause of death, and its moss the years of silence.

import { drawing, h, svg } from "../dom.js";
import { count, day, month, unbroken } from "../format.js";
import { ghost } from "./ghost.js";
import { seededRandom, times } from "./random.js";

const ROUND = "M18 284V112a92 92 0 0 1 184 0V284z";
const GOTHIC = "M18 284V122C18 66 68 32 110 10c42 22 92 56 92 112V284z";
const SHOULDERED = "M18 284V80q0-6 6-6h18a69 62 0 0 1 136 0h18q6 0 6 6V284z";
const BROKEN = "M18 284V112a92 92 0 0 1 112-90l7 19 19 3 5 23 21 7 7 19 13 8V284z";
const OGEE = "M18 284V72c44 0 48-52 92-52s48 52 92 52V284z";
const CLIPPED = "M18 284V62l36-36h112l36 36V284z";
/** For the commonest cause, so that a row of them is not all alike. */
const PLAIN = [ROUND, GOTHIC, SHOULDERED, OGEE];
const SIGNPOST = "M14 42l96-22 96 22V252H170v36H156V252H64v36H50V252H14z";

/** @type {{[causeOrStatus: string]: [outline: string | null, emblem: string]}} */
const CARVINGS = {
  "abandoned mid-thought": [BROKEN, "M4 5h16v11h-9l-4 4v-4H4zM8 10.5h.1M12 10.5h.1M16 10.5h.1"],
  "finished then forgotten": [GOTHIC, "M12 3a9 9 0 1 0 .01 0M8 12l3 3 5-6"],
  "blocked by a bug": [
    CLIPPED,
    "M8 10a4 4 0 0 1 8 0v5a4 4 0 0 1-8 0zM12 11v8M8 11h8M8 14H4m12 0h4M8 10 5 8m11 2 3-2M8.5 17 5 20m10.5-3 3.5 3M10 6 8.5 3M14 6l1.5-3",
  ],
  "the hackathon ended": [CLIPPED, "M13 2 5 14h6l-1 8 9-13h-6z"],
  "swallowed by scope": [
    OGEE,
    "M12 12a1.5 1.5 0 0 1 3 0 3.5 3.5 0 0 1-7 0 5.5 5.5 0 0 1 11 0 7.5 7.5 0 0 1-15 0 9 9 0 0 1 8-9",
  ],
  "never got past setup": [SHOULDERED, "M12 3l8 4v10l-8 4-8-4V7zM4 7l8 4 8-4M12 11v10"],
  "replaced by a newer idea": [OGEE, "M9 17c0-3-3-4-3-8a6 6 0 0 1 12 0c0 4-3 5-3 8zM10 21h4"],
  "slow fade": [SHOULDERED, "M6 3h12M6 21h12M7 3c0 8 10 10 10 18M17 3c0 8-10 10-10 18"],
  "quietly forgotten": [null, "M20 15A9 9 0 0 1 9 4a9 9 0 1 0 11 11z"],
  stillborn: [ROUND, "M12 3c4 0 7 7 7 11a7 7 0 0 1-14 0c0-4 3-11 7-11z"],
  alive: [SIGNPOST, "M12 21v-9c0-4 3-7 8-7 0 5-3 7-8 7m0 3c-5 0-8-2-8-7 5 0 8 3 8 7"],
  unreadable: [BROKEN, "M8 8a4 4 0 1 1 6 3.5c-1.5 1-2 2-2 3.5m0 4v.1"],
};

/** @param {Tombstone} grave */
export function stone(grave) {
  const pick = seededRandom(grave.name);
  const [shape, emblem] = CARVINGS[grave.cause ?? grave.status] ?? CARVINGS["quietly forgotten"];
  const outline = shape ?? PLAIN[Math.floor(pick(0, PLAIN.length - 0.1))];
  const isAlive = grave.status === "alive";
  const longest = Math.max(...grave.name.split(/[-\s]/).map((word) => word.length));
  const size = Math.max(7, Math.min(11.5, Math.max(9, 122 / grave.name.length), 118 / longest));
  return h(
    `div.stone.${grave.status}`,
    { "--lean": `${pick(-2.2, 2.2)}deg`, "--name-size": `${size}cqw` },
    grave.status === "dead" && ghost(),
    h(
      "div.slab",
      drawing(
        "rock",
        "0 0 220 300",
        svg("path.side", { d: outline, transform: "translate(-7 4)" }),
        svg("path", { d: outline, fill: isAlive ? "url(#timber)" : "url(#granite)" }),
        svg("path", { d: outline, fill: "none", stroke: "url(#moonlit)", "stroke-width": 1.5 }),
        !isAlive && weathering(outline, grave.silent_days ?? 0, pick),
        svg("path.emblem", { d: emblem, transform: "translate(95 46) scale(1.25)" }),
      ),
      h(
        "div.inscription",
        h("span.name", grave.name),
        h("span.dates", lifespan(grave)),
        h("span.last-words", grave.last_words ? `“${grave.last_words}”` : grave.reason),
        h("span.cause", unbroken(fate(grave))),
      ),
    ),
    turf(isAlive, pick),
    grave.risk === "at_risk" && candle(),
  );
}

/** @param {Tombstone} grave */
export function lifespan({ born, died, status }) {
  if (!born) return status === "stillborn" ? "never had a commit" : "";
  if (!died) return `since ${month(born)}`;
  if (day(born) === day(died)) return day(born);
  if (month(born) === month(died)) return `${Number(born.slice(8, 10))} – ${day(died)}`;
  return `${month(born)} – ${month(died)}`;
}

/** @param {Tombstone} grave */
export function silence({ silent_days: days }) {
  if (days === null) return "";
  if (days < 60) return count(days, "day");
  return days < 730
    ? count(Math.floor(days / 30.44), "month")
    : count(Math.floor(days / 365.25), "year");
}

/**
 * A clone's silence says nothing of the project that it was cloned from.
 * @param {Tombstone} grave
 */
export function fate({ owner, cause, status }) {
  if (owner === "other") return "somebody else’s";
  return (
    cause ??
    { alive: "still breathing", dead: "silent", stillborn: status, unreadable: status }[status]
  );
}

export function candle() {
  return drawing(
    "candle",
    "0 0 100 100",
    svg("circle.glow", { cx: 50, cy: 52, r: 50, fill: "url(#candlelight)" }),
    svg("path", { d: "M44 86V62q3-2 6-1t6-1V86z", fill: "#eadcbb" }),
    svg("path", { d: "M44 62v9q2 3 3 0v-4q2 2 3-1v-5z", fill: "#fff6dd" }),
    svg("path.flame", { d: "M50 42c5 7 6 11 4 15a4.5 4.5 0 0 1-8 0c-2-4 2-8 4-15z" }),
  );
}

/**
 * @param {string} outline
 * @param {number} silentDays
 * @param {ReturnType<typeof seededRandom>} pick
 */
function weathering(outline, silentDays, pick) {
  const years = Math.min(silentDays / 365, 8);
  const moss = () => {
    const height = pick(0, 1) ** 2.5;
    const cx = 22 + pick(0, 70) * (1 - height) ** 2;
    return svg("circle", { cx, cy: 278 - height * (20 + years * 14), r: pick(1, 4) });
  };
  const crack = `M202 ${pick(200, 240)}l-11 5-3 9-9 3m9-3 2 10`;
  return [
    svg("path.border", { d: outline, transform: "translate(9.9 12) scale(.91 .925)" }),
    years > 1 && svg("path.crack", { d: crack }),
    svg("g.moss", times(Math.round(years * 7), moss)),
  ];
}

/**
 * @param {boolean} isAlive
 * @param {ReturnType<typeof seededRandom>} pick
 */
function turf(isAlive, pick) {
  const blade = () => {
    const [x, lean, tall] = [pick(0, 216), pick(-8, 8), pick(8, 22)];
    return `M${x} 298q0 ${-tall / 2} ${lean} ${-tall}q${2 - lean} ${tall / 2} ${3.5 - lean} ${tall}z`;
  };
  return drawing(
    "turf",
    "0 0 220 300",
    !isAlive && svg("path.plinth", { d: "M6 296v-14l5-5h198l5 5v14z" }),
    !isAlive && svg("path.ledge", { d: "M6 282l5-5h198l5 5z" }),
    svg("path.grass", { d: times(26, blade).join("") }),
    svg("path.earth", { d: `${times(30, blade).join("")}M-14 302q124-22 248 0z` }),
  );
}
