// Talking to the server. Every call streams events, and ends when its signal is aborted.

import { STATUS } from "./status.js";
import { recall, remember } from "./storage.js";

const TOKEN = "git-seance.token";
let token = "";

/** Takes the token out of the address, where it would be bookmarked or shared. */
export async function signIn() {
  const query = new URLSearchParams(location.search);
  history.replaceState(null, "", location.pathname + location.hash);
  token = query.get("token") ?? "";
  if (query.has("ticket")) {
    const reply = await fetch("ticket", posting({ ticket: query.get("ticket") }, {}));
    token = reply.ok ? (await reply.json()).token : "";
  }
  if (token) remember(TOKEN, token);
}

/**
 * @template {keyof GetRoutes} Route
 * @param {Route} route
 * @param {{[name: string]: string | null | undefined}} query those with no value are left out
 * @param {Call} [call]
 * @returns {Promise<GetRoutes[Route]>}
 */
export function get(route, query, call) {
  const given = Object.entries(query).flatMap(([name, it]) =>
    typeof it === "string" ? [[name, it]] : [],
  );
  return send(`api/${route}?${new URLSearchParams(given)}`, { headers: headers() }, call);
}

/**
 * @template {keyof PostRoutes} Route
 * @param {Route} route
 * @param {object} body
 * @param {Call} [call]
 * @returns {Promise<PostRoutes[Route]>}
 */
export function post(route, body, call) {
  return send(`api/${route}`, posting(body, headers()), call);
}

function headers() {
  // After a restart, the new token reaches older tabs through storage.
  const bearer = recall(TOKEN) ?? token;
  return { Accept: "application/x-ndjson", ...(bearer && { Authorization: `Bearer ${bearer}` }) };
}

/**
 * @param {object} body
 * @param {{[name: string]: string}} others
 */
function posting(body, others) {
  const all = { ...others, "Content-Type": "application/json" };
  return { method: "POST", headers: all, body: JSON.stringify(body) };
}

/**
 * @param {string} address
 * @param {RequestInit} request
 * @param {Call} [call]
 */
async function send(address, request, call) {
  try {
    const reply = await fetch(address, { ...request, signal: call?.signal });
    if (!reply.ok || !reply.body) {
      const answer = await reply.json().catch(() => ({}));
      throw refusal(
        answer.error ?? { status: reply.status, message: `the server answered ${reply.status}` },
      );
    }
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      const lines = read.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const event of lines.map((line) => JSON.parse(line))) {
        if (event.event === "report") return event.report;
        if (event.event === "error") throw refusal(event.error);
        call?.onEvent(event);
      }
    }
  } catch (cause) {
    // A TypeError is how fetch says that the connection failed.
    if (!(cause instanceof TypeError)) throw cause;
  }
  throw refusal({
    status: STATUS.unreachable,
    message: "the server is not answering",
    hints: ["if it was stopped, run 'git seance serve' again and open the address that it prints"],
  });
}

/** @param {Problem} problem */
function refusal(problem) {
  return Object.assign(new Error(problem.message), problem);
}
