// Randomness that repeats, so that a stone leans the same way on every visit.

/**
 * @param {string} seed
 * @returns {(least: number, most: number) => number}
 */
export function seededRandom(seed) {
  let state = 2166136261;
  for (const letter of seed) state = Math.imul(state ^ letter.charCodeAt(0), 16777619);
  return (least, most) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    const unit = ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
    return Math.round((least + unit * (most - least)) * 100) / 100;
  };
}

/**
 * @template Made
 * @param {number} length
 * @param {(index: number) => Made} make
 */
export function times(length, make) {
  return Array.from({ length }, (_, index) => make(index));
}
