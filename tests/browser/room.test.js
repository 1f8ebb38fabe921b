import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { forge } from "./forge.js";
import { scriptedModel } from "./model.js";
import { git, home, HTML, isSound, press, repository, sees, serve, until, visit } from "./world.js";

const { host, cert, requests } = await forge();
const app = repository("forge/owner/app", [
  [
    "Begin the kite planner",
    { "README.md": "# app\n\nPlans kite flights by the wind.\n", "old.txt": "first words\n" },
  ],
  [`wip: gusts ${HTML}`, { "wind.py": "# TODO: handle gusts\n", "old.txt": "later words\n" }],
]);
const outer = repository("forge/owner/outer", [
  ["Begin", { ".gitmodules": `[submodule "s"]\npath = s\nurl = https://${host}/owner/inner\n` }],
]);
git(outer, "update-index", "--add", "--cacheinfo", `160000,${git(app, "rev-parse", "HEAD")},s`);
git(outer, "commit", "--message", "Add a submodule");
repository("forge/owner/empty", []);
repository("forge/owner/heavy", [["Add noise", { noise: randomBytes(1_500_000) }]]);
repository("forge/owner/airy", [["Add zeros", { zeros: Buffer.alloc(8_000_000) }]]);

/**
 * @param {import("./world.js").Test} t
 * @param {string[]} [flags]
 * @param {import("./world.js").Variables} [more]
 */
async function room(t, flags = [], more = {}) {
  const cache = fs.mkdtempSync(path.join(home, "cache-"));
  const server = await serve(t, ["--public", "--allow-host", host, ...flags], {
    GIT_SSL_CAINFO: cert,
    XDG_CACHE_HOME: cache,
    ...more,
  });
  /** @type {(route: string, body?: object, headers?: object) => Promise<{status: number, text: string}>} */
  const call = async (route, body, headers) => {
    const all = { "Content-Type": "application/json", ...headers };
    const reply = await fetch(`${server.url}api/${route}`, {
      method: body ? "POST" : "GET",
      headers: all,
      body: JSON.stringify(body),
    });
    return { status: reply.status, text: await reply.text() };
  };
  /** @type {(name: string, headers?: object) => ReturnType<typeof call>} */
  const summon = (name, headers) => call("summon", { url: `https://${host}/${name}` }, headers);
  const inside = (/** @type {string} */ folder) =>
    fs.readdirSync(folder).map((name) => path.join(folder, name));
  const clones = () => inside(path.join(cache, "git-seance/room")).flatMap(inside).flatMap(inside);
  return { ...server, call, summon, clones };
}

test("a visitor pastes an address, and its ghost speaks through the room's model", async (t) => {
  const model = await scriptedModel(t, () => "I was busy with gusts [C1]. I flew [C77].");
  const { url, clones } = await room(t, [], {
    ...model.variables,
    HOME: path.join(home, "forge"),
    EMAIL: "keeper@example.invalid",
  });
  const page = await visit(t, url, { width: 375 });
  await page.getByLabel("The address").fill(`http://${host}/owner/app`);
  await press(page, "Summon");
  await sees(page, ".failure", "Only https");
  await isSound(page);
  await page.getByLabel("The address").fill(`https://${host}/owner/app.git`);
  await press(page, "Summon");
  await sees(page, ".finding", "Abandoned mid-thought");
  await sees(page, ".card", "handle gusts");
  await sees(page, ".card", HTML);
  await page.getByRole("tab", { name: "Séance" }).click();
  await press(page, "Why did you die?");
  await sees(page, ".turn .citation.phantom", "C77");
  await page.locator(".turn button.citation").click();
  await sees(page, "dialog", "wip: gusts");
  await sees(page, "dialog .added", "+# TODO: handle gusts");
  await sees(page, "dialog", "The room keeps only the latest version");
  await press(page, "Close");
  await page.getByRole("tab", { name: "Rites" }).click();
  await press(page, "Lay it to rest");
  await sees(page, ".offer", "Download");
  assert.equal(
    await page
      .getByText(/Save as|this disk|Time of death$/)
      .and(page.locator("button, h2, a"))
      .count(),
    0,
  );
  await isSound(page);

  const missing = git(clones()[0], "rev-list", "--objects", "--all", "--missing=print").match(
    /^\?.*/gm,
  );
  assert.deepEqual(missing, [`?${git(app, "rev-parse", "HEAD~:old.txt")}`]);
});

test("only the latest clones are kept, and a link to a lost one leads back to the gate", async (t) => {
  const { url, summon, clones, stop } = await room(t, ["--max-clones", "2"]);
  for (const name of ["app", "outer", "empty"])
    assert.equal((await summon(`owner/${name}`)).status, 200);
  assert.deepEqual(
    clones()
      .map((it) => path.basename(it))
      .sort(),
    ["empty.git", "outer.git"],
  );
  assert.ok(!requests.some((request) => request.url?.includes("inner")));
  const page = await visit(t, `${url}#/grave?repo=${host}/owner/app`);
  await press(page, "Summon");
  await sees(page, "h1", "app");
  for (const name of ["outer", "empty"]) await summon(`owner/${name}`);
  await page.getByRole("tab", { name: "Séance" }).click();
  await press(page, "Who wrote you?");
  await press(page, "Summon it again");
  await sees(page, ".turn .words", "Test Author");
  await stop();
  assert.deepEqual(clones(), []);
});

test("the routes for local folders, checks and writing do not exist", async (t) => {
  const { call } = await room(t);
  for (const route of [
    "graveyard",
    "repositories",
    "files",
    "file",
    "cases",
    "case",
    "case/export",
    `record?repo=${app}`,
  ]) {
    assert.equal((await call(route)).status, 404, route);
  }
  for (const route of [
    "folders",
    "demo",
    "why",
    "obituary",
    "cases",
    "case/resume",
    "case/replay",
    "ask",
  ]) {
    assert.equal((await call(route, { repo: app, question: "Who?" })).status, 404, route);
  }
  assert.equal((await call("summon", { url: "x".repeat(20_000) })).status, 413);
  assert.equal((await call("summon", {}, { Origin: "https://elsewhere.example" })).status, 403);
});

test("no redirect is followed, no credential is sent, and no other host is tried", async (t) => {
  const keeper = fs.mkdtempSync(path.join(home, "keeper-"));
  fs.writeFileSync(path.join(keeper, ".netrc"), "machine 127.0.0.1 login me password secret\n");
  fs.writeFileSync(
    path.join(keeper, ".gitconfig"),
    "[http]\nextraHeader = Authorization: secret\nfollowRedirects = true\n",
  );
  const { summon } = await room(t, [], { HOME: keeper, GIT_ASKPASS: "echo" });
  requests.length = 0;
  assert.match((await summon("moved/app")).text, /has moved/);
  assert.match((await summon("private/app")).text, /no public repository/);
  assert.deepEqual(
    requests.map(({ url, headers }) => [url?.split("/")[1], headers.authorization]),
    [
      ["moved", undefined],
      ["private", undefined],
    ],
  );
  assert.match((await summon("owner/absent")).text, /no public repository/);

  const { call } = await room(t);
  requests.length = 0;
  const sameServerByAnotherName = `https://${host.replace("127.0.0.1", "localhost")}/owner/app`;
  assert.match((await call("summon", { url: sameServerByAnotherName })).text, /clones only from/);
  assert.equal(requests.length, 0);
});

test("a clone that is too large, packed or unpacked, is refused and leaves nothing", async (t) => {
  const { summon, clones } = await room(t, ["--max-clone-mb", "1"]);
  for (const name of ["heavy", "airy"])
    assert.match((await summon(`owner/${name}`)).text, /larger than 1 MB/);
  assert.deepEqual(clones(), []);
});

test("a stalled clone holds its seat until its time is up, and then hangs up", async (t) => {
  const { summon, clones } = await room(t, ["--max-clone-seconds", "5", "--max-jobs", "1"]);
  const stalled = summon("stalled/app");
  const isStalled = (/** @type {typeof requests[0]} */ request) =>
    request.url?.startsWith("/stalled");
  await until(() => requests.some(isStalled));
  assert.equal((await summon("owner/app")).status, 503);
  assert.match((await stalled).text, /more than 5 s/);
  await until(() => requests.filter(isStalled).every(({ socket }) => socket.destroyed));
  assert.deepEqual(clones(), []);
});

test("each visitor and the day are limited, and only a configured proxy is believed", async (t) => {
  /** @type {(flags: string[], visitors: number[]) => Promise<number[]>} */
  const statuses = async (flags, visitors) => {
    const { summon } = await room(t, ["--visitor-limit", "1", "--daily-limit", "2", ...flags]);
    const seen = [];
    for (const last of visitors)
      seen.push((await summon("owner/empty", { "X-Forwarded-For": `192.0.2.${last}` })).status);
    return seen;
  };
  assert.deepEqual(await statuses([], [1, 2]), [200, 429]);
  assert.deepEqual(
    await statuses(["--trusted-proxy", "127.0.0.1"], [1, 1, 2, 3]),
    [200, 429, 200, 429],
  );
});

test("a mistyped address costs no quota, though guessing at names soon does", async (t) => {
  const { summon, call } = await room(t, ["--visitor-limit", "1"]);
  const events = { Accept: "application/x-ndjson" };
  assert.equal((await call("summon", { url: "not an address" })).status, 400);
  assert.match((await summon("owner/ap", events)).text, /no public repository/);
  assert.equal((await summon("owner/app")).status, 200);
  assert.equal((await summon("owner/app")).status, 429);

  const guesser = await room(t, ["--visitor-limit", "1"]);
  const guess = async () => (await guesser.call("rest", { repo: "absent" })).status;
  for (let misses = 0; misses <= 20; misses += 1) assert.equal(await guess(), 404);
  assert.equal(await guess(), 429);
});

test("visitors learn neither the room's folders nor its model server", async (t) => {
  const { summon, call, log } = await room(t, [], { SEANCE_MODEL: "gemma3:4b" });
  const events = { Accept: "application/x-ndjson" };
  const asked = { repo: `${host}/owner/app`, question: "Where was I?" };
  const replies = [await summon("owner/app", events), await call("session")];
  for (const route of ["ask", "autopsy", "resurrect", "rest"])
    replies.push(await call(route, asked, events));
  for (const { status, text } of replies) {
    assert.equal(status, 200);
    assert.ok(![home, "127.0.0.1:0", '"event":"error"'].some((it) => text.includes(it)), text);
  }
  assert.match(log(), /127\.0\.0\.1:0/);
});
