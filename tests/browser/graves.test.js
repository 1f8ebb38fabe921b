import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { scriptedModel } from "./model.js";
import {
  demo,
  downloaded,
  git,
  home,
  HTML,
  isSound,
  press,
  repository,
  secondTab,
  sees,
  serve,
  tabTo,
  until,
  visit,
} from "./world.js";

const yard = path.join(demo(), "graveyard");
const grave = (/** @type {string} */ tab) => `#/grave?repo=${yard}/oauth-bridge&tab=${tab}`;

/**
 * @param {import("./world.js").Page} page
 * @param {string} question
 */
async function ask(page, question) {
  await page.getByLabel("Your question").fill(question);
  await page.keyboard.press("Enter");
}

test("the tour shows once, can be dismissed, and can be replayed to its end", async (t) => {
  const page = await visit(t, (await serve(t, [yard])).url, { firstVisit: true });
  await press(page, "Dismiss");
  await page.reload();
  await sees(page, "h1", "Here lie 6 projects");
  assert.equal(await page.locator("dialog").count(), 0);
  assert.ok(!page.url().includes("token"));
  await press(page, "Tour");
  for (const name of ["Next", "Next", "Next", "Begin"]) await press(page, name);
  await page.locator("dialog").waitFor({ state: "detached" });
});

test("tombstones are filtered, sorted and listed, and the choice survives a reload", async (t) => {
  const page = await visit(t, (await serve(t, [yard])).url);
  const names = () => page.locator(".plot .name").allTextContents();
  await sees(page, ".plot:has(.candle)", "oauth-bridge");
  await page.getByLabel("Sort by").selectOption("Longest silence");
  assert.equal((await names())[0], "tiny-slug");
  await page.getByRole("radio", { name: "At risk" }).check();
  assert.ok(!(await names()).includes("tiny-slug"));
  await page.getByLabel("Living").check();
  assert.deepEqual(await names(), ["reading-list"]);
  await page.getByLabel("Filter").fill("hackathon");
  await sees(page, ".empty", "Nobody by that description");
  await page.getByLabel(/^All/).check();
  await page.getByLabel("Ledger").check();
  await page.reload();
  await sees(page, ".ledger", "the hackathon ended");
  assert.deepEqual(await page.locator(".ledger tbody th").allTextContents(), ["snack-radar"]);
});

test("an empty folder leads on to a chosen one, and no other is read", async (t) => {
  fs.mkdirSync(path.join(home, "empty"));
  const { url } = await serve(t, ["empty"]);
  const page = await visit(t, `${url}#/graveyard?dir=${yard}`);
  await sees(page, ".failure", "outside the chosen folders");
  assert.deepEqual(await page.locator(".failure button").allTextContents(), ["Choose this folder"]);
  await page.getByRole("link", { name: "Graveyard" }).click();
  await sees(page, ".empty", "An empty field");
  await press(page, "Choose a folder");
  await page.getByLabel("Another folder").fill("~/nowhere");
  await press(page, "Open");
  await sees(page, "dialog .failure", "Cannot open");
  await page.getByLabel("Another folder").fill("~/demo/graveyard");
  await press(page, "Open");
  await page.locator(".plot a").first().click();
  await sees(page, ".kicker", "Here lies");
  for (const tab of [page, await secondTab(page)]) {
    await tab.getByRole("link", { name: "Graveyard" }).click();
    await sees(tab, "h1", "Here lie 6 projects");
  }
});

for (const width of [375, 1440]) {
  test(`a grave is opened and questioned by keyboard alone at ${width} px`, async (t) => {
    const page = await visit(t, (await serve(t, [yard])).url, { width });
    await tabTo(page, ".plot a[href$=oauth-bridge]");
    await isSound(page);
    await page.keyboard.press("Enter");
    await sees(page, ".card", "half of logging out");
    await sees(page, ".heartbeat .death", "14 Nov 2022");
    await isSound(page);
    await tabTo(page, "#tab-record");
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("Enter");
    await sees(page, ".certificate h2", /Abandoned mid.thought/);
    await isSound(page);
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("Enter");
    await sees(page, ".ghost-side", "No model is speaking");
    await tabTo(page, ".asking input");
    await page.keyboard.type("Where was I?\n");
    await sees(
      page,
      ".turn .tally",
      /sentences with sound evidence · \d+ secrets? hidden · built-in/,
    );
    await tabTo(page, ".turn [aria-label='Evidence C1']");
    await page.keyboard.press("Enter");
    await sees(page, "dialog", "wip: refresh tokens");
    await sees(page, "dialog .patch .added", /^\+/);
    await isSound(page);
    await page.keyboard.press("Escape");
    await sees(page, ".citation:focus", "C1");
    assert.equal(await page.evaluate(() => document.getAnimations().length), 0);
  });
}

test("a model's citations are real, loose or phantom, and it is told of earlier turns", async (t) => {
  const lie =
    "My last commit was about refresh tokens [C1]. I had 9000 paying users [C2]. I was sold [C999].";
  const model = await scriptedModel(t, () => lie);
  const page = await visit(t, (await serve(t, [yard], model.variables)).url + grave("seance"));
  await ask(page, "Where was I?");
  await sees(page, ".turn .tally", /1 of 3 sentences .* scripted/);
  const style = (/** @type {string} */ verdict) =>
    page.locator(`.turn .citation.${verdict}`).evaluate((it) => {
      const { color, textDecorationLine, borderStyle } = getComputedStyle(it);
      return [it.localName, color, textDecorationLine, borderStyle];
    });
  assert.deepEqual(await style("phantom"), ["s", "rgb(255, 143, 200)", "line-through", "solid"]);
  assert.equal((await style("loose"))[3], "dashed");
  await sees(page, ".doubt", "C999 is a phantom memory");
  await ask(page, "And then?");
  await page.locator(".turn .tally").nth(1).waitFor();
  assert.ok(model.chats[1].messages.some(({ content }) => content.includes("Where was I?")));
});

test("the flat line twitches under speech, and Stop or a closed tab ends the request", async (t) => {
  const model = await scriptedModel(
    t,
    () => `I remember refresh tokens [C1]. ${"And more. ".repeat(150)}…`,
  );
  const { url } = await serve(t, [yard], model.variables);
  const page = await visit(t, url + grave("seance"), { motion: true });
  await page.locator(".tail").evaluate((tail) => {
    new MutationObserver(() => tail.closest("figure")?.setAttribute("data-moved", "")).observe(
      tail,
      { attributes: true },
    );
  });
  await ask(page, "Where was I?");
  await page.locator(".heartbeat[data-moved]").waitFor();
  await page.locator(".turn .citation").dispatchEvent("click");
  await sees(page, "dialog", "wip: refresh tokens");
  await press(page, "Close");
  await ask(page, "");
  await ask(page, "Go on");
  await sees(page, ".turn", "Waiting for its turn");
  assert.equal(model.hangUps(), 0);
  await press(page, "Stop");
  await sees(page, ".turn .tally", "Stopped.");
  await until(() => model.hangUps() === 1);
  await until(() => model.chats.length === 2);
  await page.close();
  await until(() => model.hangUps() === 2);
});

test("a model that is down gives a warning, and then the built-in answer", async (t) => {
  const page = await visit(
    t,
    (await serve(t, [yard], { SEANCE_MODEL: "gemma3:4b" })).url + grave("seance"),
  );
  await ask(page, "Where was I?");
  await sees(page, ".turn .tally", "built-in engine");
  await sees(page, ".turn .notice.warning", "127.0.0.1:0");
  await press(page, "No model");
  await sees(page, "dialog", "Everything works without one");
});

test("both rites are held, and the obituary is saved only after a confirmation", async (t) => {
  const file = path.join(yard, "oauth-bridge/OBITUARY.md");
  t.after(() => fs.rmSync(file, { force: true }));
  const page = await visit(t, (await serve(t, [yard])).url + grave("rites"), { width: 375 });
  await press(page, "Resurrect it");
  await sees(page, ".offer", "The first commit of its second life");
  assert.equal(await page.locator(".steps > li").count(), 3);
  await press(page, "Lay it to rest");
  await press(page, "Save as OBITUARY.md");
  await press(page, "Cancel");
  const markdown = await downloaded(page, "Download");
  assert.ok(!fs.existsSync(file));

  fs.writeFileSync(file, "mine");
  await press(page, "Save as OBITUARY.md");
  await press(page, "Save it");
  await sees(page, "dialog", "Replace OBITUARY.md?");
  assert.equal(fs.readFileSync(file, "utf8"), "mine");
  await press(page, "Replace it");
  await sees(page, ".saved", file);
  assert.equal(fs.readFileSync(file, "utf8"), markdown);
  await isSound(page);
});

test("HTML in a commit message, a file and a model's reply stays text", async (t) => {
  const repo = repository("odd/<i>name", [
    [`${HTML}\n\n${HTML}`, { "README.md": HTML, "a.py": `# TODO: ${HTML}\u202e\n` }],
  ]);
  fs.writeFileSync(path.join(repo, "<u>.txt"), HTML);
  const model = await scriptedModel(t, ({ format }) => (format ? "not JSON" : `${HTML} [C1]`));
  const page = await visit(
    t,
    `${(await serve(t, ["odd"], model.variables)).url}#/graveyard?show=all`,
    { width: 375 },
  );
  await sees(page, ".last-words", HTML);
  await isSound(page);
  await page.locator(".plot a").click();
  await sees(page, "h1", "<i>name");
  await sees(page, ".rows li", `${HTML}‹U+202E›`);
  await page.getByRole("tab", { name: "Autopsy" }).click();
  await sees(page, ".certificate", "<img");
  await page.getByRole("tab", { name: "Séance" }).click();
  await ask(page, HTML);
  await sees(page, ".turn .words", HTML);
  await page.locator(".turn .citation").click();
  await sees(page, "dialog pre", HTML);
  await isSound(page);
});

test("after a restart an old tab says what happened, and the new address revives it", async (t) => {
  const first = await serve(t, [yard]);
  const page = await visit(t, first.url);
  await sees(page, "h1", "Here lie");
  assert.equal(await first.stop("SIGINT"), 0);
  await page.locator(".plot a").first().click();
  await sees(page, ".failure", "The server is not answering");
  const second = await serve(t, [yard, "--port", new URL(first.url).port]);
  await press(page, "Try again");
  await sees(page, ".failure", "The token is missing or out of date");
  const other = await page.context().newPage();
  await other.goto(second.url);
  await sees(other, "h1", "Here lie");
  await press(page, "Try again");
  await sees(page, ".kicker", "Here lies");
});

test("sizes are shown, the verdict is fresh, and a grave can be archived", async (t) => {
  const folder = fs.mkdtempSync(path.join(home, "clearing-"));
  const repo = path.join(folder, "tiny-slug");
  git(folder, "clone", "-q", path.join(yard, "tiny-slug"));
  const page = await visit(t, (await serve(t, [folder])).url);
  await sees(page, ".size", "kB");
  await sees(page, ".card", "Deleting 1 safe repository would lose nothing");
  await sees(page, ".card li", /tiny-slug.*kB/);
  await page.locator(".plot a").click();
  await sees(page, ".card", "Nothing: a remote holds everything");
  fs.appendFileSync(path.join(repo, ".git/info/exclude"), "draft.md\n");
  fs.writeFileSync(path.join(repo, "draft.md"), "Chapter one.");
  await page.getByRole("tab", { name: "Séance" }).click();
  await ask(page, "Is it safe to delete you?");
  await sees(page, "main", "1 ignored file");
  await page.getByRole("tab", { name: "Record" }).click();
  await press(page, "Archive it");
  await sees(page, ".archive", "every file matches");
  assert.ok(fs.existsSync(`${repo}.tar.zst`));
});

test("an archive is written outside the chosen folders only once its folder is chosen", async (t) => {
  const repo = repository("alone/app", [["Begin", { "a.txt": "a\n" }]]);
  const page = await visit(t, `${(await serve(t, [repo])).url}#/grave`, { width: 375 });
  await press(page, "Archive it");
  await sees(page, ".archive .failure", "outside the chosen folders");
  assert.ok(!fs.existsSync(`${repo}.tar.zst`));
  await press(page, "Choose that folder, and archive");
  await sees(page, ".archive", "every file matches");
  assert.ok(fs.existsSync(`${repo}.tar.zst`));
  await isSound(page);
});

test("a conversation and a half-typed question outlast Back and a reload", async (t) => {
  const page = await visit(t, (await serve(t, [yard])).url + grave("seance"));
  await ask(page, "Where was I?");
  await sees(page, ".turn .tally", "built-in engine");
  const said = await page.locator(".transcript").innerText();
  await page.getByLabel("Your question").fill("and wh");
  await page.getByRole("link", { name: "Find what broke it" }).click();
  await sees(page, "h1", "When did it die?");
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    assert.equal(await page.locator(".transcript").innerText(), said);
    assert.equal(await page.getByLabel("Your question").inputValue(), "and wh");
  }
  await page.locator(".turn button.citation").first().click();
  await sees(page, "dialog", "Evidence");
});

test("a ghost says when it no longer recalls the conversation on the page", async (t) => {
  const repo = repository("forgetful", [["Begin", { "a.txt": "a\n" }]]);
  const page = await visit(t, `${(await serve(t, [repo])).url}#/grave?tab=seance`);
  const notesAfter = async (/** @type {string} */ question) => {
    const turn = page.locator(".turn").nth(await page.locator(".turn").count());
    await ask(page, question);
    await turn.locator(".tally").waitFor();
    return turn.getByText("does not recall").count();
  };
  assert.deepEqual([await notesAfter("Where was I?"), await notesAfter("tell me more")], [0, 0]);
  fs.writeFileSync(path.join(repo, "b.txt"), "b\n");
  assert.deepEqual([await notesAfter("tell me more"), await notesAfter("Where was I?")], [1, 0]);
});

test("an obituary is saved after another tab has seen the repository change", async (t) => {
  const repo = repository("twice/app", [["Begin", { "a.txt": "a\n" }]]);
  git(home, "clone", "--bare", repo, "twice/bare.git");
  const page = await visit(t, `${(await serve(t, ["twice"])).url}#/grave?repo=app&tab=rites`);
  await press(page, "Lay it to rest");
  await sees(page, ".offer", "In memory of");
  fs.writeFileSync(path.join(repo, "a.txt"), "b\n");
  const other = await secondTab(page);
  await sees(other, "h1", "app");
  await press(page, "Save as OBITUARY.md");
  await press(page, "Save it");
  await sees(page, ".saved", "OBITUARY.md");
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await press(page, "Show it afresh");
  await page.locator("#tab-record").click();
  await sees(page, ".change", "a.txt");

  await other.evaluate(() => (location.hash = "#/grave?repo=bare.git&tab=rites"));
  await sees(other, "h1", "bare");
  await press(other, "Lay it to rest");
  await sees(other, ".offer", "Download");
  assert.equal(await other.getByText("Save as").count(), 0);
});

test("folders of one name are told apart, and those whose names are not UTF-8 open", async (t) => {
  for (const name of ["work/app", "play/app"]) repository(`alike/${name}`, [[`In ${name}`, {}]]);
  // Only Linux lets a name be any bytes. These two read alike once those are replaced.
  const bytes = process.platform === "linux" ? [0xe8, 0xe9] : [];
  for (const byte of bytes) {
    const made = repository("alike/caf", [[`Byte ${byte}`, { "a.txt": `${byte}\n` }]]);
    fs.renameSync(made, Buffer.concat([Buffer.from(made), Buffer.from([byte])]));
  }
  const page = await visit(t, (await serve(t, ["alike"])).url);
  for (const name of ["work/app", "play/app"]) await sees(page, ".plot .place", name);
  for (const byte of bytes) {
    await page.locator(".plot a", { hasText: `Byte ${byte}` }).click();
    await sees(page, ".card", `Byte ${byte}`);
    await page.getByRole("link", { name: "Ask a line why" }).click();
    await page.getByRole("link", { name: "a.txt" }).click();
    await page.locator("#L1").click();
    await sees(page, ".timeline", `Byte ${byte}`);
    await page.getByRole("link", { name: "Graveyard" }).click();
  }
});
