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
  sees,
  serve,
  tabTo,
  until,
  visit,
} from "./world.js";

const sample = path.join(demo(), "session-expiry");

/**
 * @param {import("./world.js").Page} page
 * @param {string} good
 * @param {string} command
 */
async function describe(page, good, command) {
  await page.getByLabel("Good: it passed").fill(good);
  await page.locator("[name=command]").fill(command);
}

test("one click solves the synthetic case, down to its hunk, a fix and the exports", async (t) => {
  const page = await visit(t, `${(await serve(t, [sample])).url}#/cases`);
  await sees(page, ".card", "No death has been looked into here.");
  await press(page, "Open the synthetic case");
  await sees(page, "h1", "Time of death: 15 Jul 2023, 14:02");
  await sees(page, ".hunk.fatal", "† fatal");
  assert.ok((await page.locator(".hunk:not(.fatal)").count()) > 0);
  assert.ok((await page.locator(".strip .bead.untested").count()) > 0);
  await page.locator(".lede .commit").click();
  await sees(page, "dialog .added", "60 * 1000");
  await press(page, "Close");
  await page.locator(".mark:has(.culprit)").click();
  await sees(page, "dialog .receipt-details", /Exit code\s*1/);
  await press(page, "Close");

  await page.getByLabel("Revision").fill("no-such-branch");
  await press(page, "Replay the fix");
  await sees(page, ".failure", "no-such-branch");
  await page.getByLabel("Revision").fill("fix");
  await press(page, "Replay the fix");
  await sees(page, ".replay .tag.fixed", "fixed");
  await page.getByLabel("The proposed fix").selectOption("A patch");
  await page.locator("textarea").fill("--- a/test.sh\n+++ b/test.sh\n@@ -0,0 +1 @@\n+exit 0\n");
  await press(page, "Replay the fix");
  await sees(page, ".replay:has(.tag.refused)", "test.sh");
  await press(page, "Hold the autopsy");
  await sees(page, ".autopsy", "The output first differs");

  assert.match(await downloaded(page, "Report"), /Count time in milliseconds/);
  assert.match(await downloaded(page, "Bug-report draft"), /sh test\.sh/);
  const data = await downloaded(page, "Data");
  assert.equal(JSON.parse(data).replays.length, 2);
  assert.ok(!data.includes(home));
  assert.match(await downloaded(page, "Recorded page"), /^<!doctype html>/);

  const solved = page.url();
  await page.getByRole("link", { name: "Time of death" }).click();
  await press(page, "Open the synthetic case");
  await page.waitForURL(solved);
});

test("readiness is checked first, and a faulty plan is explained", async (t) => {
  const page = await visit(t, `${(await serve(t, [sample])).url}#/cases`, { width: 375 });
  await describe(page, "nowhere", "sh test.sh");
  await press(page, "Check readiness");
  await sees(page, ".failure", "nowhere");
  await describe(page, "good", "sh 'test.sh");
  await press(page, "Check readiness");
  await sees(page, ".failure", "a quote that is never closed");
  await isSound(page);
  await describe(page, "good", "sh test.sh");
  await press(page, "Check readiness");
  await sees(page, "h1", "tells the two ends apart");
  assert.equal(await page.locator(".receipt").count(), 2);
  await tabTo(page, ".controls .primary");
  await page.keyboard.press("Enter");
  await sees(page, ".hunk.fatal", "† fatal");
  await isSound(page);
});

test("a search is watched, cancelled, resumed, killed with its server, and finished", async (t) => {
  const [gate, runs] = [path.join(home, "gate"), path.join(home, "runs")];
  // Every check after the two ends waits until the gate is opened.
  const check = `echo >>'${runs}'; echo '${HTML.replaceAll("'", "")}'
    [ $(wc -l <'${runs}') -le 2 ] || until [ -e '${gate}' ]; do sleep 0.1; done; [ $(cat n) -lt 5 ]`;
  /** @type {Parameters<typeof repository>[1]} */
  const commits = [...Array(9).keys()].map((n) => [
    `Step ${n} ${HTML}`,
    { n: `${n}\n`, "check.sh": check },
  ]);
  const repo = repository("slow", commits);
  const started = (/** @type {number} */ count) =>
    until(() => fs.existsSync(runs) && fs.readFileSync(runs).length >= count);

  const first = await serve(t, [repo]);
  const page = await visit(t, `${first.url}#/cases`);
  await describe(page, "HEAD~8", "sh check.sh");
  await press(page, "Begin");
  await started(3);
  await sees(page, ".controls", /8 suspects.* testing (the end )?\w{7} Step \d/);
  await press(page, "Cancel");
  await sees(page, "h1", "Interrupted, with 8 suspects left");
  await press(page, "Resume");
  await started(4);
  const { hash } = new URL(page.url());
  await first.stop("SIGKILL");
  await sees(page, ".failure", "The server is not answering");

  fs.writeFileSync(gate, "");
  const second = await serve(t, [repo, "--port", new URL(first.url).port]);
  await page.goto(`${second.url}#/cases`);
  await page.locator(`.saved-case[href='${hash}']`, { hasText: "stopped" }).click();
  await press(page, "Resume");
  await sees(page, ".lede", `Step 5 ${HTML}`);
  await sees(page, ".hunk.fatal", "+5");
  assert.equal(await page.locator(".receipt", { hasText: "ends" }).count(), 2);
  await page.locator(".receipt").first().click();
  await sees(page, "dialog pre", "<img src=x");
  await isSound(page);
  assert.equal(git(repo, "status", "--porcelain"), "");
});

test("a model's autopsy is set apart as a hypothesis, with its invented quote struck", async (t) => {
  const { case: id } = JSON.parse(
    git(sample, "time-of-death", "good", "bad", "--json", "--", "sh", "test.sh"),
  );
  const model = await scriptedModel(t, () => ({
    summary: "The clock now counts milliseconds [H1].",
    hypotheses: [
      { claim: `A leap second did it ${HTML}`, evidence: "H1", quote: "leap seconds are ignored" },
    ],
    next_checks: ["Print the age of a session."],
  }));
  const page = await visit(
    t,
    `${(await serve(t, [sample], model.variables)).url}#/case?case=${id}`,
  );
  await press(page, "Hold the autopsy");
  await sees(page, ".hypothesis .kicker", "A hypothesis");
  await sees(page, ".hypothesis .quote.struck", "leap seconds are ignored");
  await page.reload();
  await page.locator(".hypothesis button.citation").first().click();
  await sees(page, "dialog", "Evidence H1");
  await isSound(page);
});
