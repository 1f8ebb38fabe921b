// A real git server over https on loopback: git's own http-backend, behind a throwaway certificate.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { after } from "node:test";
import { home, variables } from "./world.js";

/**
 * Serves `forge/OWNER/NAME` under the home folder. The owners `moved`, `private` and `stalled`
 * answer as their names say.
 */
export async function forge() {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => path.join(home, name));
  const request =
    "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=forge -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  /** @type {import("node:http").IncomingMessage[]} */
  const requests = [];
  const server = https.createServer(
    { key: fs.readFileSync(key), cert: fs.readFileSync(cert) },
    (request, response) => {
      requests.push(request);
      const [, owner] = String(request.url).split("/");
      if (owner === "moved")
        response.writeHead(301, { Location: request.url?.replace("moved", "owner") }).end();
      else if (owner === "private") response.writeHead(401, { "WWW-Authenticate": "Basic" }).end();
      else if (owner !== "stalled") backend(request, response);
    },
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close().closeAllConnections());
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { host: `127.0.0.1:${port}`, cert, requests };
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
async function backend(request, response) {
  const [place, query = ""] = String(request.url).split("?");
  const env = {
    ...variables,
    GIT_PROJECT_ROOT: path.join(home, "forge"),
    GIT_HTTP_EXPORT_ALL: "1",
    PATH_INFO: place.replace(".git/", "/"),
    QUERY_STRING: query,
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers["content-type"],
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    GIT_PROTOCOL: String(request.headers["git-protocol"] ?? ""),
  };
  const git = spawn("git", ["-c", "uploadpack.allowFilter", "http-backend"], {
    env,
    stdio: ["pipe", "pipe", "ignore"],
  });
  // It may refuse the request without reading it.
  request.pipe(git.stdin).on("error", () => {});
  const reply = await buffer(git.stdout);
  const end = reply.indexOf("\r\n\r\n");
  const lines = reply.subarray(0, end).toString().split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  response.writeHead(parseInt(Status), headers).end(reply.subarray(end + 4));
}
