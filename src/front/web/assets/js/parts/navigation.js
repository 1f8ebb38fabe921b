// The links to the console's three sections.

import { h } from "../dom.js";
import { link } from "../route.js";
import { keepInTab, keptInTab } from "../storage.js";

const SECTIONS = { graveyard: "Graveyard", why: "Why", cases: "Time of death" };
const FOLDER = "folder";

const links = Object.entries(SECTIONS).map(([view, label]) =>
  h("a", { href: link(view), "data-section": view }, label),
);

export function navigation() {
  return h("nav", { "aria-label": "Views" }, links);
}

/**
 * @param {string} section
 * @param {string | undefined} repo the one in view, which a new tab may have opened on
 * @param {string[]} folders
 */
export function markSection(section, repo, folders) {
  links.forEach((it) => it.setAttribute("aria-current", `${it.dataset.section === section}`));
  setCurrentFolder(
    keptInTab(FOLDER) ?? folders.findLast((it) => repo && `${repo}/`.startsWith(`${it}/`)),
  );
}

/**
 * The Graveyard link leads back to it.
 * @param {string | undefined} dir
 */
export function setCurrentFolder(dir) {
  keepInTab(FOLDER, dir);
  links[0].href = link("graveyard", { dir });
}
