// What the Why view shows is what was asked, and nothing typed there is lost.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import {
  git,
  home,
  isInView,
  isSound,
  press,
  repository,
  secondTab,
  sees,
  serve,
  visit,
} from "./world.js";

const RETRIES = "Raise RETRIES to 7 because the gateway drops six calls in a row.";
const TIMEOUT = "Lower TIMEOUT to 5 because the balancer closes idle sockets after six seconds.";

/** @param {string} name */
function settings(name) {
  return repository(name, [
    ["Begin", { "app.py": "RETRIES = 3\nTIMEOUT = 9\nx()\nx()\n" }],
    [`Retry more\n\n${RETRIES}`, { "app.py": "RETRIES = 7\nTIMEOUT = 9\nx()\nx()\n" }],
    [`Give up sooner\n\n${TIMEOUT}`, { "app.py": "RETRIES = 7\nTIMEOUT = 5\nx()\nx()\n" }],
  ]);
}
const unchanging = settings("unchanging");

test("after an edit on disk, a click gives its own line's reason or a notice", async (t) => {
  const repo = settings("edited");
  const file = path.join(repo, "app.py");
  const prepend = () => fs.writeFileSync(file, `import os\n${fs.readFileSync(file)}`);
  const page = await visit(t, `${(await serve(t, [repo])).url}#/why?path=app.py`);
  await sees(page, "#L2", "TIMEOUT");
  prepend();
  await page.locator("#L2").click();
  await sees(page, ".quote.kept", TIMEOUT);
  await sees(page, ".answer .notice", "line 2 is now line 3");
  await sees(page, "#L3[aria-selected]", "TIMEOUT");

  prepend();
  await page.locator("#L4").click();
  await sees(page, ".answer .notice", "choose the line again");
  assert.equal(await page.locator(".answer .kicker, .code-line[aria-selected]").count(), 0);
});

test("a question is about the highlighted line, and a line that is not there is refused", async (t) => {
  const { url } = await serve(t, [unchanging]);
  const page = await visit(t, `${url}#/why?path=app.py`);
  await page.locator("#L1").click();
  await sees(page, ".quote.kept", RETRIES);
  await page.keyboard.press("ArrowDown");
  await sees(page, ".answer .notice", "the highlight has moved");
  await press(page, "Ask");
  await sees(page, ".quote.kept", TIMEOUT);

  for (const [lines, problem] of [
    ["line=99", /has only 4 lines.*choose one of its lines$/],
    ["line=0", /no line 0/],
    ["line=2&end=5", /has only 4 lines/],
    ["line=two", /not a number/],
  ]) {
    await page.evaluate((hash) => (location.hash = hash), `#/why?path=app.py&${lines}`);
    await sees(page, ".answer .failure", problem);
    assert.equal(await page.locator(".code-line[aria-selected], .failure button").count(), 0);
  }
});

test("a question outlasts choosing a line, a reload, Back and a new tab", async (t) => {
  const page = await visit(t, `${(await serve(t, [unchanging])).url}#/why?path=app.py`);
  const question = "why is TIMEOUT 5? & not 9";
  await page.getByLabel("Your question").fill(question);
  await page.reload();
  await page.locator("#L1").hover();
  await page.mouse.down();
  await page.locator("#L2").hover();
  await page.mouse.up();
  const answerOn = async (/** @type {import("./world.js").Page} */ tab) => {
    await sees(tab, ".answer .asked", question);
    assert.equal(await tab.getByLabel("Your question").inputValue(), question);
    return tab.locator(".reply").textContent();
  };
  const first = await answerOn(page);
  assert.ok(first?.startsWith("Lines 1–2") && first.includes(TIMEOUT), first ?? "");
  assert.match(page.url(), /repo=/);
  await page.reload();
  assert.equal(await answerOn(page), first);
  await page.getByRole("link", { name: "Time of death" }).click();
  await sees(page, "h1", "When did it die?");
  await page.goBack();
  assert.equal(await answerOn(page), first);
  assert.equal(await answerOn(await secondTab(page)), first);
});

test("the finder takes pamyo's locations, knows staged files, and puts the best first", async (t) => {
  const many = [...Array(250).keys()].map((n) => [`net/${n}`, ""]);
  const source = "int a;\nint b;\nint run(void) {\n  return 1;\n}\n";
  const files = { "deep/in/src/net.c": source, "src/a.c": source, "old.c": "int moved;\n" };
  const repo = repository("finder", [
    ["Begin", { ...files, ...Object.fromEntries(many), "gone.c": "x\n" }],
  ]);
  git(repo, "rm", "gone.c");
  git(repo, "commit", "--message", "Drop gone.c because nothing has called it since the rewrite");
  git(repo, "mv", "old.c", "renamed.c");
  fs.writeFileSync(path.join(repo, "staged.c"), "int fresh;\n");
  git(repo, "add", "staged.c");
  const page = await visit(t, `${(await serve(t, [repo])).url}#/why?path=net/240`);
  const find = async (/** @type {string} */ text) => {
    const before = await page.locator(".source").elementHandle();
    await page.getByLabel("Find a file").fill(text);
    await page.keyboard.press("Enter");
    await before?.waitForElementState("hidden");
  };
  await find("net");
  await sees(page, ".source h2", "deep/in/src/net.c");
  for (const [text, subject] of [
    ["src/a.c:2", "Line 2"],
    ["./src/a.c#L1-L2", "Lines 1–2"],
    [`${repo}/src/a.c:4:3: error: no`, "Line 4"],
    ["a.c:run", "Line 3"],
  ]) {
    await find(text);
    await sees(page, ".answer .kicker", subject);
    await sees(page, ".source h2", /^src\/a\.c$/);
  }
  await sees(page, "#L3[aria-selected]", "run");
  await find("./renamed.c:1");
  await sees(page, ".timeline", "old.c:1");
  await find("staged");
  await press(page, "Why this file?");
  await sees(page, ".finding", "This is new");
  await find("gone.c");
  await sees(page, ".reply", /Why the file was deleted.*nothing has called it/);
});

test("where a shallow clone ends, the history does not claim to have begun", async (t) => {
  git(home, "clone", "--depth", "1", `file://${unchanging}`, "cut/short");
  const page = await visit(
    t,
    `${(await serve(t, ["cut"])).url}#/why?repo=short&path=app.py&line=1`,
  );
  await sees(page, ".trail", "already there in");
  assert.deepEqual(await page.locator(".files option").allTextContents(), ["short"]);
});

test("a commit in an answer opens its diff, with secrets hidden", async (t) => {
  const key = `ghp_${"a1B2".repeat(9)}`;
  const repo = repository("diffs", [
    ["Begin", { "z.py": "RETRIES = 3\n" }],
    [RETRIES, { "z.py": "RETRIES = 7\n", "a.py": `key = "${key}"\n`, ".env": "PIN=4711\n" }],
  ]);
  const page = await visit(t, `${(await serve(t, [repo])).url}#/why?path=z.py&line=1`);
  await page.locator(".timeline .commit").first().click();
  await sees(page, "dialog li:first-child .removed", "-RETRIES = 3");
  await sees(page, "dialog", "A secret file, never opened");
  assert.doesNotMatch(await page.locator("dialog").innerText(), new RegExp(`${key}|PIN=`));
});

for (const width of [375, 1000, 1440]) {
  test(`the answer comes into view, and the code stays there, at ${width} px`, async (t) => {
    /** @type {Parameters<typeof repository>[1]} */
    const commits = [...Array(20).keys()].map((n) => [
      `Step ${n}`,
      { "a.py": `LIMIT = ${n}\n${"pass\n".repeat(80)}` },
    ]);
    const { url } = await serve(t, [repository(`long-${width}`, commits)]);
    const page = await visit(t, `${url}#/why?path=a.py`, { width });
    await page.locator("#L1").click();
    await isInView(page, ".answer .kicker");
    await page.locator(".timeline li").last().scrollIntoViewIfNeeded();
    await isInView(page, "#L1");
    await page.locator("#L2").click();
    await sees(page, ".answer .kicker", "Line 2");
    await isInView(page, ".answer .kicker");
    await isSound(page);
  });
}
