// Choosing among the console's folders and repositories.

import { get, post, recall, remember } from "../api.js";
import { h } from "../dom.js";
import { baseName } from "../format.js";
import { go } from "../route.js";
import { action, awaiting, empty } from "./states.js";
import { field, menu } from "./widgets.js";

const LAST = "git-seance.repository";
/**
 * Kept, so that opening another file does not walk the folders again.
 * @type {{repos: string[]} | null}
 */
let known = null;

/**
 * @param {string} path
 * @param {Call} call
 */
export async function addFolder(path, call) {
  const { folder } = await post("folders", { path }, call);
  known = null;
  return folder;
}

/**
 * A view of one repository, with a menu of the others. It opens on the one last used.
 * @param {string} view
 * @param {Visit} visit
 * @param {(repo: string, chooser: HTMLElement) => import("../dom.js").Child} draw
 * @param {import("../dom.js").Child} sample what to offer when there is no repository
 */
export function withRepository(view, { place, signal }, draw, sample) {
  const work = async (/** @type {Call} */ call) => (known ??= await get("repositories", {}, call));
  return awaiting(signal, "Looking for repositories", work, ({ repos }) => {
    const repo = place.repo ?? repos.find((path) => path === recall(LAST)) ?? repos[0];
    if (!repo) {
      return empty(
        "No repository in the chosen folders",
        h("p", "Choose another folder in the graveyard."),
        sample,
      );
    }
    remember(LAST, repo);
    const all = repos.includes(repo) ? repos : [repo, ...repos];
    const names = all.map(baseName);
    /** @type {[string, string][]} */
    const options = all.map((path, index) => {
      const isUnique = names.indexOf(names[index]) === names.lastIndexOf(names[index]);
      return [path, isUnique ? names[index] : `${names[index]} (${path})`];
    });
    return draw(
      repo,
      field(
        "Repository",
        menu(options, repo, (chosen) => go(view, { repo: chosen })),
      ),
    );
  });
}

/**
 * Builds the synthetic samples, and goes on to one of them.
 * @param {string} label
 * @param {AbortSignal} signal
 * @param {(samples: Samples, call: Call) => unknown} then
 */
export function sampleButton(label, signal, then) {
  const status = h("div");
  const onclick = action(status, signal, "Building the synthetic samples", async (call) => {
    const samples = await post("demo", {}, call);
    known = null;
    return then(samples, call);
  });
  return h("div.sample-button", h("button.button", { type: "button", onclick }, label), status);
}
