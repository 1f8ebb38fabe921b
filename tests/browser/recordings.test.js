import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { demo, git, home, HTML, isSound, press, repository, sees, visit } from "./world.js";

const samples = demo();
const ROOM = "https://room.example/";

test("a recorded séance opens from disk, with its citations, autopsy and rites", async (t) => {
  const questions = ["--ask", "Where was I?", "--ask", "Why did you die?"];
  const file = git(
    path.join(samples, "graveyard/oauth-bridge"),
    "seance",
    "export",
    `${home}/site`,
    ...questions,
    "--room",
    ROOM,
  );
  const page = await visit(t, pathToFileURL(file).href, { width: 375 });
  await sees(page, ".recorded", "A recording made on 1 Jun 2024");
  assert.equal(await page.locator(".recorded a").getAttribute("href"), ROOM);
  await sees(page, ".turn .tally", "with sound evidence");
  await press(page, "Evidence C1");
  await sees(page, "dialog", "wip: refresh tokens");
  await sees(page, "dialog .patch .added", /^\+/);
  await press(page, "Close");
  await press(page, "Why did you die?");
  await sees(page, ".turn:nth-child(2) .words", "mid-thought");
  await isSound(page);
  for (const [name, text] of [
    ["Record", "It died holding"],
    ["Autopsy", "Its last moment"],
    ["Rites", "In memory of"],
  ]) {
    await page.getByRole("tab", { name }).click();
    await sees(page, ".panel", text);
    await isSound(page);
  }
  assert.equal(await page.locator("input, .offer .primary").count(), 0);
});

test("a question that was asked twice plays each of its answers", async (t) => {
  const questions = ["Where was I?", "tell me more", "Who wrote you?", "tell me more"];
  const repo = path.join(samples, "graveyard/oauth-bridge");
  const file = git(
    repo,
    "seance",
    "export",
    `${home}/twice`,
    ...questions.flatMap((it) => ["--ask", it]),
  );
  const page = await visit(t, pathToFileURL(file).href);
  for (let left = 3; left > 0; left -= 1) await page.locator(".suggestion").first().click();
  await page.locator(".turn .tally").nth(3).waitFor();
  const words = await page.locator(".turn .words").allTextContents();
  assert.notEqual(words[1], words[3]);
});

test("a recording on a static host keeps markup as text, and holds no secret", async (t) => {
  const key = `ghp_${"a1B2".repeat(9)}`;
  const repo = repository("odd", [[`${HTML} <!--<script> ${key}`, { "README.md": HTML }]]);
  const html = fs.readFileSync(
    git(repo, "seance", "export", `${home}/odd.html`, "--ask", "Where was I?"),
    "utf8",
  );
  assert.ok(!html.includes(key) && !html.includes(home));
  const host = http.createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end(html),
  );
  await once(host.listen(0, "127.0.0.1"), "listening");
  t.after(() => host.close().closeAllConnections());
  const { port } = /** @type {import("node:net").AddressInfo} */ (host.address());
  const page = await visit(t, `http://127.0.0.1:${port}/some/folder/`);
  await sees(page, ".turn .words", `${HTML} <!--<script> [REDACTED]`);
  await isSound(page);
});

test("a recorded case opens from disk, and its search is replayed step by step", async (t) => {
  const repo = path.join(samples, "session-expiry");
  git(repo, "time-of-death", "good", "bad", "--", "sh", "test.sh");
  git(repo, "time-of-death", "replay", "--rev", "fix");
  const file = path.join(home, "case.html");
  fs.writeFileSync(file, git(repo, "time-of-death", "show", "--format", "html", "--room", ROOM));
  assert.ok(!fs.readFileSync(file, "utf8").includes(home));
  const page = await visit(t, pathToFileURL(file).href);
  await sees(page, ".recorded", "Hold a séance of your own");
  await sees(page, ".hunk.fatal", "† fatal");
  await sees(page, ".replay .tag", "fixed");

  const tested = () => page.locator("button.mark").count();
  await page.getByLabel("Checks done").press("Home");
  assert.equal(await tested(), 0);
  for (const check of [1, 2, 3]) {
    await press(page, "Next check");
    await sees(page, ".caption", `Check ${check} of`);
    assert.equal(await tested(), check);
  }
  assert.equal(await page.locator(".strip .culprit").count(), 0);
  await press(page, "Replay the search");
  await page.locator(".mark:has(.culprit)").click();
  await sees(page, "dialog", "Count time in milliseconds");
  assert.equal(await page.locator("form").count(), 0);
});
