// A scripted Ollama on loopback, for the lies and stalls that a real model will not give on cue.

import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

/** @typedef {{messages: {content: string}[], format?: {properties: object}}} Chat */

/**
 * @param {import("node:test").TestContext} test
 * @param {(chat: Chat) => string | object} script a reply that ends in "…" never finishes
 */
export async function scriptedModel(test, script) {
  /** @type {Chat[]} */
  const chats = [];
  let hangUps = 0;
  const server = http.createServer(async (request, response) => {
    const send = (/** @type {object} */ line) => response.write(`${JSON.stringify(line)}\n`);
    if (request.url !== "/api/chat") {
      send({ models: [{ name: "scripted:latest" }] });
      return response.end();
    }
    const chat = /** @type {Chat} */ (await json(request));
    chats.push(chat);
    const reply = script(chat);
    const content = typeof reply === "string" ? reply : JSON.stringify(reply);
    send({ message: { content }, done: false });
    if (content.endsWith("…")) return response.on("close", () => (hangUps += 1));
    send({ message: { content: "" }, done: true, done_reason: "stop" });
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    variables: { OLLAMA_HOST: `127.0.0.1:${port}`, SEANCE_MODEL: "scripted" },
    chats,
    hangUps: () => hangUps,
  };
}
