// A scripted Ollama on loopback, for the lies and stalls that a real model will not give on cue.

import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

/** @typedef {{messages: {content: string}[], format?: {properties: object}}} Chat */

/**
 * @param {import("node:test").TestContext} test
 * @param {(chat: Chat) => string | object} script a reply that ends in "…" never finishes, and an empty one never begins
 * @param {string} [name] as the server lists it
 */
export async function scriptedModel(test, script, name = "scripted:latest") {
  /** @type {Chat[]} */
  const chats = [];
  let [hangUps, isHung] = [0, false];
  const server = http.createServer(async (request, response) => {
    const send = (/** @type {object} */ line) => response.write(`${JSON.stringify(line)}\n`);
    if (isHung) return;
    if (request.url !== "/api/chat") {
      send({ models: [{ name }] });
      return response.end();
    }
    const chat = /** @type {Chat} */ (await json(request));
    chats.push(chat);
    const reply = script(chat);
    if (reply === "") return response.on("close", () => (hangUps += 1));
    const content = typeof reply === "string" ? reply : JSON.stringify(reply);
    send({ message: { content }, done: false });
    if (content.endsWith("…")) return response.on("close", () => (hangUps += 1));
    send({ message: { content: "" }, done: true, done_reason: "stop" });
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  test.after(stop);
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    variables: { OLLAMA_HOST: `127.0.0.1:${port}`, SEANCE_MODEL: "scripted" },
    chats,
    hangUps: () => hangUps,
    /** From now on it takes each request and answers none. */
    hang: () => (isHung = true),
    stop,
  };
}
