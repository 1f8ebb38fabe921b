// Numbers, dates and ids as people read them. Dates keep their own time zone, as in git.

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/**
 * @param {number} number
 * @param {string} noun
 * @param {string} [plural]
 */
export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

/** @param {string} date RFC 3339 */
export function month(date) {
  return `${MONTHS[Number(date.slice(5, 7)) - 1]} ${date.slice(0, 4)}`;
}

/** @param {string} date RFC 3339 */
export function day(date) {
  return `${Number(date.slice(8, 10))} ${month(date)}`;
}

/** @param {string} date RFC 3339 */
export function minute(date) {
  return `${day(date)}, ${date.slice(11, 16)}`;
}

/** @param {string} commit */
export function short(commit) {
  return commit.slice(0, 7);
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds < 1) return `${Math.round(milliseconds)} ms`;
  if (seconds < 90) return `${seconds.toFixed(1)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} name a JSON name such as `not_ready` */
export function spaced(name) {
  return name.replaceAll("_", " ");
}

/** @param {(string | false | null | undefined | 0)[]} parts */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** @param {string} path */
export function baseName(path) {
  return distinctNames([path]).get(path) ?? path;
}

/**
 * For each path, the least of its end that tells it from the others.
 * @param {string[]} paths
 * @returns {Map<string, string>}
 */
export function distinctNames(paths) {
  const names = new Map();
  let alike = [...new Set(paths)];
  for (let depth = 1; alike.length > 0; depth += 1) {
    const counts = new Map();
    for (const path of alike) {
      const name = path
        .split(/(?<=[\\/])(?!x[\dA-F]{2})/)
        .slice(-depth)
        .join("");
      names.set(path, name);
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    alike = alike.filter((path) => counts.get(names.get(path)) > 1);
  }
  return names;
}

/**
 * The path by which the server finds a repository, even if its name is not UTF-8.
 * @param {Tombstone} grave
 */
export function exactPath({ escaped_path, path }) {
  return escaped_path ?? path;
}

/** @param {string} text */
export function commaList(text) {
  return text
    .trim()
    .split(/\s*,\s*/)
    .filter(Boolean);
}

/** @param {number} secrets */
export function hidden(secrets) {
  return `${count(secrets, "secret")} hidden`;
}

/** @param {Speaker} speaker */
export function spokenBy(speaker) {
  if (speaker.engine === "built_in") return "built-in engine, no model";
  return speaker.local ? speaker.model : `${speaker.model}, on another machine`;
}

/** @param {string} text whose hyphens are not to end a line */
export function unbroken(text) {
  return text.replaceAll("-", "\u2011");
}
