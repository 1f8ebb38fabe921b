// A search means what was typed, and a saved case is never out of sight.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import {
  downloaded,
  git,
  home,
  isSound,
  press,
  repository,
  secondTab,
  sees,
  serve,
  variables,
  visit,
} from "./world.js";

/**
 * `n` is 1, 2, 3 and 4 in turn, and 1 again on the branch `fix`.
 * @param {string} name
 */
function counter(name) {
  const repo = repository(
    name,
    [1, 2, 3, 4, 1].map((n) => [`Count ${n}`, { "n.txt": `${n}\n` }]),
  );
  git(repo, "branch", "fix");
  git(repo, "reset", "--hard", "HEAD~");
  return repo;
}

/**
 * @param {import("./world.js").Page} page
 * @param {string} command
 */
async function begin(page, command) {
  await page.getByLabel("Good: it passed").fill("HEAD~3");
  await page.locator("[name=command]").fill(command);
  await press(page, "Begin");
}

test("a check is run as a shell would, and a failed search is edited and tried again", async (t) => {
  fs.writeFileSync(path.join(home, "low.sh"), 'grep -q "[12]" "$1"\n');
  const page = await visit(t, `${(await serve(t, [counter("shell")])).url}#/cases`);
  await page.getByText("More options").click();
  await page.getByLabel("Runs of each commit").fill("2");
  await page.reload();
  await begin(page, "echo start; no-such-program n.txt");
  await sees(page, ".notice.hint", "“Set-up command”");
  assert.doesNotMatch(await page.locator(".case").innerText(), /--[a-z]|git time-of-death/);

  const other = await secondTab(page);
  await press(other, "Edit and search again");
  assert.equal(
    await other.locator("[name=command]").inputValue(),
    "echo start; no-such-program n.txt",
  );
  assert.equal(await other.getByLabel("Runs of each commit").inputValue(), "2");
  await begin(other, "echo start; sh ~/low.sh *.txt");
  await sees(other, ".lede", "Count 3");
  await other.goBack();
  assert.equal(await other.locator("[name=command]").inputValue(), "echo start; sh ~/low.sh *.txt");
});

test("the form finds a good commit itself, and follows a number", async (t) => {
  const page = await visit(t, `${(await serve(t, [counter("unaided")])).url}#/cases`);
  await page.locator("[name=command]").fill("grep -q '[12]' n.txt");
  await press(page, "Begin");
  await sees(page, ".lede", "Count 3");

  await press(page, "Edit and search again");
  await begin(page, "grep -q '[12]' n.txt && echo size 100 || echo size 900");
  await sees(page, ".notice.hint", "“A number to follow”");
  await isSound(page);
  await press(page, "Edit and search again");
  await page.getByText("More options").click();
  await page.getByLabel("A number to follow").fill(String.raw`size (\d+)`);
  await press(page, "Begin");
  await sees(page, ".lede", "Count 3");
  await press(page, "Edit and search again");
  assert.equal(await page.getByLabel("A number to follow").inputValue(), String.raw`size (\d+)`);
});

test("a case that is judged by eye offers no button that only a terminal could follow", async (t) => {
  const repo = counter("by-eye");
  spawnSync("git-time-of-death", ["HEAD~3", "--manual"], {
    cwd: repo,
    env: variables,
    input: "bad\n",
  });
  const page = await visit(t, `${(await serve(t, [repo])).url}#/cases`);
  await page.locator(".saved-case", { hasText: "by-eye" }).click();
  await sees(page, ".notice", "it goes on in a terminal");
  assert.equal(await page.locator(".controls button:visible").count(), 0);
});

test("a case outlasts a restart and its repository's move, and can be led back to it", async (t) => {
  const repo = counter("chosen/app");
  const start = path.join(home, "start");
  fs.mkdirSync(start);
  const state = { XDG_STATE_HOME: path.join(home, "moving-state") };
  const first = await serve(t, [start], state);
  const page = await visit(t, `${first.url}#/graveyard?dir=${path.dirname(repo)}`);
  await press(page, "Choose this folder");
  await sees(page, ".plot", "app");
  await page.getByRole("link", { name: "Time of death" }).click();
  await begin(page, "grep -q '[12]' n.txt");
  await sees(page, ".hunk.fatal", "+3");
  await first.stop();

  const { url } = await serve(t, [start, "--port", new URL(first.url).port], state);
  await page.goto(`${url}#/cases`);
  await page.locator(".saved-case", { hasText: "Count 3" }).click();
  await sees(page, ".whereabouts", "has not been chosen in this run");
  await sees(page, ".hunk.fatal", "+3");
  assert.equal(await page.locator("form").count(), 0);
  assert.match(await downloaded(page, "Recorded page"), /Count 3/);
  await press(page, "Choose this folder");
  await sees(page, "button", "Replay the fix");

  fs.renameSync(repo, path.join(start, "moved"));
  await page.getByRole("link", { name: "Time of death" }).click();
  await page.locator(".saved-case", { hasText: "Count 3" }).click();
  await sees(page, ".whereabouts", "no longer at");
  assert.match(await downloaded(page, "Report"), /Count 3/);
  assert.match(await downloaded(page, "Recorded page"), /Count 3/);
  await page.getByLabel("Where it is now").selectOption("moved");
  await page.getByLabel("Revision").fill("fix");
  await press(page, "Replay the fix");
  await sees(page, ".replay .tag.fixed", "fixed");
});

test("a replay that is running or was cut off says so in every tab", async (t) => {
  const [repo, hold] = [counter("replayed"), path.join(home, "hold")];
  const check = `while [ -e '${hold}' ]; do sleep 0.1; done; grep -q '[12]' n.txt`;
  const found = git(
    repo,
    "time-of-death",
    "HEAD~3",
    "HEAD",
    "--json",
    "--timeout",
    "10m",
    "--",
    "sh",
    "-c",
    check,
  );
  const page = await visit(
    t,
    `${(await serve(t, [repo])).url}#/case?case=${JSON.parse(found).case}`,
  );
  const other = await secondTab(page);
  await other.getByLabel("The proposed fix").selectOption("A patch");
  await other.locator("textarea").fill("half a patch");

  fs.writeFileSync(hold, "");
  await page.getByLabel("Revision").fill("fix");
  await press(page, "Replay the fix");
  await sees(other, ".notice", "A replay is running");
  await press(other, "Cancel");
  for (const tab of [page, other]) await sees(tab, ".notice", "A replay was cut off");
  await other.reload();
  assert.equal(await other.locator("textarea").inputValue(), "half a patch");
  await other.getByRole("link", { name: "Time of death" }).click();
  await sees(other, ".saved-case", "A replay was cut off");

  const terminal = spawn("git-time-of-death", ["resume"], {
    cwd: repo,
    env: variables,
    stdio: "ignore",
  });
  const ended = once(terminal, "exit");
  t.after(() => terminal.kill());
  await sees(page, ".controls", /Replaying a fix.*in another process/);
  assert.equal(await page.getByRole("button", { name: "Cancel" }).count(), 0);
  fs.rmSync(hold);
  await ended;
  await other.evaluate(() => dispatchEvent(new Event("focus")));
  await other.locator(".saved-case", { hasText: "A replay" }).waitFor({ state: "detached" });
  await sees(page, ".replay .tag.fixed", "fixed");
});
