// Choosing among the console's folders and repositories.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { distinctNames } from "../format.js";
import { amendAddress, go } from "../route.js";
import { STATUS } from "../status.js";
import { recall, remember } from "../storage.js";
import { action, awaiting, empty } from "./states.js";
import { field, menu } from "./widgets.js";

const LAST = "git-seance.repository";
/**
 * Kept, so that opening another file does not walk the folders again.
 * @type {string[] | null}
 */
let known = null;

/** Whoever comes back from a terminal may have cloned or moved one. */
export function forgetRepositories() {
  known = null;
}

/** @param {Call} call */
export async function repositoriesAfresh(call) {
  return (known = (await get("repositories", {}, call)).repos);
}

/**
 * @param {string} path
 * @param {Call} call
 */
export async function addFolder(path, call) {
  const { folder } = await post("folders", { path }, call);
  forgetRepositories();
  return folder;
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {string} [label]
 * @returns {Remedy}
 */
export function choosingFolder(path, signal, label = "Choose this folder") {
  const apply = (/** @type {Call} */ call) => addFolder(path, call);
  return { label, doing: "Opening the folder", apply, signal };
}

/**
 * For `catch`. After a restart, a link into a folder that was chosen before needs only a click.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {string} [label]
 * @returns {(cause: Problem) => never}
 */
export function offeringFolder(path, signal, label) {
  return (cause) => {
    const isAbsolute = /^([/~]|\w:)/.test(path);
    if (cause.status === STATUS.forbidden && isAbsolute)
      cause.remedy = choosingFolder(path, signal, label);
    throw cause;
  };
}

/**
 * A view of one repository, with a menu of the others. It opens on the one last used.
 * @param {string} view
 * @param {Visit} visit
 * @param {(repo: string, chooser: HTMLElement) => import("../dom.js").Child} draw
 * @param {import("../dom.js").Child} [sample] what to offer when there is no repository
 */
export function withRepository(view, { place, session, signal }, draw, sample) {
  const repositories = async (/** @type {Call} */ call) => known ?? repositoriesAfresh(call);
  return awaiting(signal, "Looking for repositories", repositories, (repos) => {
    const named =
      repos.find((path) => path === `${session.folders?.[0]}/${place.repo}`) ?? place.repo;
    const repo = named ?? repos.find((path) => path === recall(LAST)) ?? repos[0];
    if (!repo) {
      const advice = h("p", "Choose another folder in the graveyard.");
      return empty("No repository in the chosen folders", advice, sample);
    }
    remember(LAST, repo);
    // Otherwise the same address could mean another repository in the next tab.
    amendAddress({ repo });
    const options = [...distinctNames(repos.includes(repo) ? repos : [repo, ...repos])];
    const chooser = menu(options, repo, (chosen) => go(view, { repo: chosen }));
    return draw(repo, field("Repository", chooser));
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
    forgetRepositories();
    return then(samples, call);
  });
  return h("div.sample-button", h("button.button", { type: "button", onclick }, label), status);
}
