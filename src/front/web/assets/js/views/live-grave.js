// A grave whose ghost is on the server: in the console, or in the public room.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { exactPath } from "../format.js";
import { offeringFolder } from "../parts/repositories.js";
import { askingModel, bySpeaker } from "../parts/speaker.js";
import { awaiting, notice } from "../parts/states.js";
import { go, here, link } from "../route.js";
import { STATUS } from "../status.js";
import { keepInTab, keptInTab } from "../storage.js";
import { grave } from "./grave.js";

/** @param {Visit} visit */
export function graveView(visit) {
  const { place, session, signal } = visit;
  const { repo = "" } = place;
  if (session.room) {
    const work = (/** @type {Call} */ call) =>
      get("record", { repo }, call).catch((cause) => {
        // A shared link may outlive the room's clone.
        if (cause.status === STATUS.notFound) location.replace(link("", { repo }));
        throw cause;
      });
    return awaiting(signal, "Opening the grave", work, (it) =>
      grave(it, inRoom(it, visit), signal),
    );
  }
  const work = (/** @type {Call} */ call) =>
    get("record", { repo }, call).catch(offeringFolder(repo, signal));
  return awaiting(signal, "Opening the grave", work, (record) => [
    changeNotice(record, signal),
    grave(record, inConsole(record, visit), signal),
  ]);
}

/**
 * @param {GraveRecord} record
 * @param {Visit} visit
 * @returns {GhostSource}
 */
function inConsole(record, visit) {
  const repo = exactPath(record);
  /** @type {GhostSource["save"]} */
  const save = (markdown, replace, call) => post("obituary", { repo, markdown, replace }, call);
  return {
    ...onServer(repo, visit, (cause) => Promise.reject(cause)),
    kind: "console",
    archive(out, call) {
      // A console that was started inside a repository has no folder to put its archive in.
      const folder = out.replace(/[^/\\]*\.(tar|zst)$/, "");
      const offer = offeringFolder(folder, visit.signal, "Choose that folder, and archive");
      return post("archive", { repo, out }, call).catch(offer);
    },
    save: record.bare ? undefined : save,
  };
}

/**
 * @param {GraveRecord} record
 * @param {Visit} visit
 * @returns {GhostSource}
 */
function inRoom({ path: repo }, visit) {
  const apply = (/** @type {Call} */ call) => post("summon", { url: repo }, call);
  const remedy = { label: "Summon it again", doing: "Digging it up", apply, signal: visit.signal };
  const source = onServer(repo, visit, (cause) =>
    Promise.reject(cause.status === STATUS.notFound ? Object.assign(cause, { remedy }) : cause),
  );
  // A visitor cannot fetch what the room's clone lacks.
  const explained = (/** @type {FileChange} */ file) =>
    file.note?.includes("partial clone")
      ? { ...file, note: "the room keeps only the latest version of each file" }
      : file;
  /** @type {CommitReader} */
  const commit = async (...asked) => {
    const diff = await source.commit(...asked);
    return { ...diff, files: diff.files.map(explained) };
  };
  return { ...source, kind: "room", commit };
}

/**
 * @param {string} repo
 * @param {Visit} visit
 * @param {(cause: Problem) => Promise<never>} refused
 * @returns {Omit<GhostSource, "kind">}
 */
function onServer(repo, { session, signal }, refused) {
  const storageKey = `ghost ${repo}`;
  const conversation =
    keptInTab(storageKey) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  keepInTab(storageKey, conversation);
  /** @type {<Route extends "ask" | "autopsy" | "resurrect" | "rest">(route: Route, call: Call, more?: object) => Promise<PostRoutes[Route]>} */
  const speak = (route, call, more) =>
    askingModel(call, (it) => post(route, { repo, ...more }, it)).catch(refused);
  const plainly = "No model is speaking, so the ghost answers plainly from its evidence.";
  return {
    storageKey,
    questions: session.suggestions,
    remark: bySpeaker(signal, (model) => model === null && plainly),
    evidence: (id, call) => get("evidence", { repo, id }, call).catch(refused),
    commit: (commit, call, path) => get("commit", { repo, commit, path }, call).catch(refused),
    async ask({ question }, call) {
      const follows = Boolean(keptInTab(conversation));
      const answer = await speak("ask", call, { question, conversation, follows });
      keepInTab(conversation, true);
      return answer;
    },
    autopsy: (call) => speak("autopsy", call),
    resurrect: (call) => speak("resurrect", call),
    rest: (call) => speak("rest", call),
  };
}

/**
 * Whoever comes back from an editor or a terminal may have changed the repository. Reading its
 * record again also brings the ghost up to date.
 * @param {GraveRecord} shown
 * @param {AbortSignal} signal
 */
function changeNotice(shown, signal) {
  const element = h("div.changed-notice", { role: "status" });
  /** @type {(record: GraveRecord) => string} */
  const state = ({ head, branch, uncommitted, stashes, unmerged, risk }) =>
    JSON.stringify([head, branch, uncommitted, stashes, unmerged, risk]);
  const again = h("button.link", { onclick: () => go("grave", here().place) }, "Show it afresh");
  let reading = new AbortController();
  const compare = async () => {
    reading.abort();
    reading = new AbortController();
    const call = { signal: AbortSignal.any([signal, reading.signal]), onEvent() {} };
    // The user's own next request will say what has gone wrong.
    const now = await get("record", { repo: exactPath(shown) }, call).catch(() => shown);
    if (state(now) !== state(shown))
      fill(element, notice("warning", ["this repository has changed since it was read. ", again]));
  };
  addEventListener("focus", compare, { signal });
  return element;
}
