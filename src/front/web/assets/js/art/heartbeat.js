// The heartbeat trace: it beats for commits, flatlines at the death, and twitches under speech.

import { drawing, h, prefersReducedMotion, svg } from "../dom.js";
import { count, day, minute } from "../format.js";
import { times } from "./random.js";
import { silence } from "./stone.js";

const WIDTH = 1000;
const BASE = 66;
const MOST_BEATS = 40;

/** @typedef {{at: number, strength: number}} Beat both from 0 to 1 */

/** @param {GraveRecord} record */
export function heartbeat(record) {
  const isAlive = record.status === "alive";
  // The silence is not to scale: most lives would be a single line at the edge.
  const end = isAlive ? 0.78 : 0.6;
  const newest = record.latest.at(0);
  const { beats, from } = beatsOf(record);
  const flat = `M${end * WIDTH} ${BASE}H${WIDTH}`;
  const tail = svg("path.tail", { d: flat });
  const commits = count(record.counts.commits, "commit");
  const ending = record.died ? `flat since ${minute(record.died)}` : "still beating";
  const element = h(
    `figure.heartbeat.${record.status}`,
    { "--end": `${end * 100}%`, role: "img", "aria-label": `Heartbeat: ${commits}, ${ending}` },
    h(
      "div.scope",
      drawing(
        "trace",
        `0 0 ${WIDTH} 100`,
        { preserveAspectRatio: "none" },
        svg("path.life", { d: trace(beats, end * WIDTH) }),
        tail,
      ),
      h("div.sweep"),
      record.died && h("div.death", `† ${minute(record.died)}`),
      isAlive && newest && h("div.death.pause", `last commit ${day(newest.date)}`),
    ),
    h(
      "figcaption",
      h("span", from),
      h("span", isAlive ? "today" : `silent for ${silence(record)}`),
    ),
  );

  let energy = 0;
  let heights = times(70, () => 0);
  const shudder = () => {
    heights = [...heights.slice(1), (Math.random() * 2 - 1.2) ** 3 * 30 * energy];
    energy = energy < 0.02 ? 0 : energy * 0.9;
    const step = ((1 - end) * WIDTH) / heights.length;
    const points = heights.map((height, index) => {
      const eased = Math.sin((Math.PI * index) / (heights.length - 1));
      return `L${end * WIDTH + (index + 1) * step} ${BASE + height * eased}`;
    });
    const isMoving = heights.some(Boolean) && element.isConnected;
    tail.setAttribute("d", isMoving ? `M${end * WIDTH} ${BASE}${points.join("")}` : flat);
    element.classList.toggle("twitching", isMoving);
    if (isMoving) setTimeout(shudder, 24);
  };
  const twitch = () => {
    energy = 1;
    if (!prefersReducedMotion() && !element.classList.contains("twitching")) shudder();
  };
  return { element, twitch };
}

/**
 * A short life fills only one or two of the record's stretches, so it is drawn commit by commit.
 * @param {GraveRecord} record
 * @returns {{beats: Beat[], from: string}}
 */
function beatsOf({ heartbeat: stretches, latest, counts, born }) {
  const life = stretches.slice(0, stretches.findLastIndex((it) => it.commits > 0) + 1);
  const from = born ? `born ${day(born)}` : "no pulse was ever found";
  if (latest.length === counts.commits || life.length < 5) {
    const moments = latest.map((commit) => Date.parse(commit.date)).sort((a, b) => a - b);
    const span = Math.max(1, (moments.at(-1) ?? 0) - moments[0]);
    const beats = moments.map((moment, index) => ({
      // Half by time and half by order, so that a burst of commits stays legible.
      at:
        moments.length > 1 ? ((moment - moments[0]) / span + index / (moments.length - 1)) / 2 : 1,
      strength: 0.85,
    }));
    return {
      beats,
      from: latest.length < counts.commits ? `its last ${latest.length} commits` : from,
    };
  }
  const each = Math.ceil(life.length / MOST_BEATS);
  const sums = times(Math.ceil(life.length / each), (index) =>
    life.slice(index * each, (index + 1) * each).reduce((sum, it) => sum + it.commits, 0),
  );
  const beats = sums.map((sum, index) => ({
    at: index / (sums.length - 1),
    strength: Math.sqrt(sum / Math.max(...sums)),
  }));
  return { beats: beats.filter((beat) => beat.strength > 0), from };
}

/**
 * @param {Beat[]} beats
 * @param {number} length
 */
function trace(beats, length) {
  const gaps = beats.slice(1).map((beat, index) => (beat.at - beats[index].at) * (length - 60));
  const unit = Math.min(36, ...gaps) / 12;
  const strokes = beats.map(({ at, strength }) => {
    const tall = 58 * strength;
    return (
      `H${14 + at * (length - 60)}q${unit} ${-tall / 6} ${2 * unit} 0h${unit}l${unit / 2} ${tall / 8}` +
      `l${unit} ${-tall * 1.125}l${unit * 1.2} ${tall * 1.42}l${unit * 0.8} ${-tall * 0.42}` +
      `h${unit}q${unit * 1.5} ${-tall / 3.5} ${3 * unit} 0`
    );
  });
  return `M0 ${BASE}${strokes.join("")}H${length}`;
}
