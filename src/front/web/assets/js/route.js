// Where the page is, kept after the "#" so that reloading and going back work.

/** @typedef {{[name: string]: string | number | null | undefined}} Place */

/**
 * @param {string} view
 * @param {Place} [place]
 */
export function link(view, place = {}) {
  const given = Object.entries(place).filter(([, value]) => value);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${view}${query && "?"}${query.replaceAll("%2F", "/")}`;
}

export function here() {
  const [view, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view, place: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/**
 * @param {string} view
 * @param {Place} [place]
 */
export function go(view, place) {
  const target = link(view, place);
  if (location.hash === target) dispatchEvent(new Event("hashchange"));
  else location.hash = target;
}

/**
 * Notes a change within the view, without drawing it again.
 * @param {Place} changes
 */
export function amendAddress(changes) {
  const { view, place } = here();
  history.replaceState(null, "", link(view, { ...place, ...changes }));
}
