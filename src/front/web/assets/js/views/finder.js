// Finding a file by part of its path, or by any location that `git pamyo` takes.

import { get } from "../api.js";
import { centreIn, fill, h } from "../dom.js";
import { capitalised, count } from "../format.js";
import { field } from "../parts/widgets.js";
import { amendAddress, link } from "../route.js";

const MOST_SHOWN = 200;

/** @typedef {TypedLocation & {problem?: string}} Search */

/**
 * @param {string} repo
 * @param {string[]} files
 * @param {Visit} visit
 */
export function finder(repo, files, { place, signal }) {
  if (files.length === 0) return h("p.aside", "Nothing has been committed yet.");
  const box = h("input", {
    type: "search",
    value: place.find,
    placeholder: "a.c, or src/a.c:100",
    spellcheck: "false",
    autocapitalize: "none",
  });
  const list = h("ul.paths");
  const byFolder = files.toSorted(
    (a, b) => Number(folderOf(a) > folderOf(b)) - Number(folderOf(a) < folderOf(b)),
  );

  const draw = (/** @type {Search} */ { path: wanted, line, end_line, name, problem }) => {
    const part = { line, end: end_line !== line ? end_line : null, name };
    const found = wanted ? bestFirst(files, wanted) : byFolder;
    // With nothing typed, a long list starts near the open file.
    const isLong = !wanted && found.length > MOST_SHOWN;
    const from = isLong ? Math.max(0, found.indexOf(place.path) - 5) : 0;
    const shown = found.slice(from, from + MOST_SHOWN);
    const entry = (/** @type {string} */ path, /** @type {number} */ index) => {
      const [folder, href] = [folderOf(path), link("why", { repo, path, ...part })];
      const attributes = { href, title: path, "aria-current": path === place.path };
      return [
        folder !== folderOf(shown[index - 1] ?? "") && h("li.place", folder || "./"),
        h("li", h("a", attributes, path.slice(folder.length))),
      ];
    };
    // It may have been deleted, or lie in a submodule.
    const unlisted = link("why", {
      repo,
      path: wanted,
      ...part,
      about: !line && !name ? "file" : null,
    });
    fill(
      list,
      shown.map(entry),
      found.length > shown.length &&
        h("li.aside", `${found.length - shown.length} more: type to narrow`),
      found.length === 0 && [
        h("li.aside", problem ? `${capitalised(problem)}.` : "No such file here today."),
        !problem && h("li", h("a", { href: unlisted }, "Look for it in the history")),
      ],
    );
  };

  let drawn = Promise.resolve();
  const search = async () => {
    const text = box.value.trim();
    /** @type {Search} */
    const read = !text
      ? { path: "" }
      : await get("location", { repo, text }, { signal, onEvent() {} }).catch((cause) => ({
          // Most likely it is half typed.
          path: text.replace(/:.*/, "") || text,
          problem: cause.message,
        }));
    if (text === box.value.trim()) draw(read);
  };
  box.addEventListener("input", () => {
    amendAddress({ find: box.value });
    drawn = search().then(() => list.scrollTo(0, 0));
  });
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    await drawn;
    if (box.value.trim() && !signal.aborted) list.querySelector("a")?.click();
  };
  drawn = search().then(() => centreIn(list, list.querySelector("[aria-current=true]")));
  return h(
    "form.finder",
    { onsubmit },
    field("Find a file", box, count(files.length, "file")),
    list,
  );
}

/** @param {string} path */
function folderOf(path) {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/**
 * The files that hold every word: first the very path, then its end, then the file's own name.
 * @param {string[]} files
 * @param {string} wanted
 */
function bestFirst(files, wanted) {
  const folded = (/** @type {string} */ text) => text.normalize().toLowerCase();
  const [whole, words] = [folded(wanted), folded(wanted).split(/\s+/)];
  const last = words.at(-1)?.split("/").at(-1) ?? "";
  const ranked = files.flatMap((file) => {
    const path = folded(file);
    if (!words.every((word) => path.includes(word))) return [];
    const name = path.slice(folderOf(path).length);
    const rank = [
      file === wanted,
      `/${path}`.endsWith(`/${whole}`),
      name.startsWith(`${last}.`),
      name.startsWith(last),
      name.includes(last),
      true,
    ].indexOf(true);
    return [{ file, rank }];
  });
  ranked.sort((a, b) => a.rank - b.rank || a.file.length - b.file.length);
  return ranked.map(({ file }) => file);
}
