// What is known first is shown first, and what is learnt later replaces it.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { demo, git, holdReports, home, isSound, press, sees, serve, visit } from "./world.js";

const samples = demo();

test("a line's deciding commit is shown before its reason, and stays if that is stopped", async (t) => {
  const { url } = await serve(t, [path.join(samples, "shop")]);
  const page = await visit(t, `${url}#/why?path=orders/payment.py`);
  await sees(page, "#L8", "MAX_RETRIES");
  const release = await holdReports(page, "api/why");
  await page.locator("#L8").click();
  await sees(page, ".trail", "3 → 7");
  await press(page, "Stop");
  await page.locator(".timeline .changed .commit").click();
  await sees(page, "dialog .added", "MAX_RETRIES=7");
  await press(page, "Close");
  assert.equal(await page.locator(".quote, .finding").count(), 0);

  await press(page, "Start again");
  await release();
  await sees(page, ".quote.kept", "the gateway drops up to six calls");
  assert.equal(await page.locator(".timeline").count(), 1);
});

test("tombstones stand while the folder is still being read", async (t) => {
  const { url } = await serve(t, [path.join(samples, "graveyard")]);
  const page = await visit(t, `${url}#/cases`, { width: 375 });
  await sees(page, "h1", "When did it die?");
  const release = await holdReports(page, "api/graveyard");
  await page.getByRole("link", { name: "Graveyard" }).click();
  await sees(page, ".plot:has(.candle)", "oauth-bridge");
  await sees(page, "h1", "Who lies here?");
  await isSound(page);
  const names = async () => (await page.locator(".plot .name").allTextContents()).sort();
  const early = await names();
  await release();
  await sees(page, "h1", "Here lie 6 projects");
  assert.deepEqual(await names(), early);
});

test("the stones take the later verdict, on which the advice to delete rests", async (t) => {
  const folder = fs.mkdtempSync(path.join(home, "weighed-"));
  git(folder, "clone", "-q", path.join(samples, "graveyard/tiny-slug"));
  const page = await visit(t, `${(await serve(t, [folder])).url}#/cases`);
  const gate = new EventEmitter();
  const opened = once(gate, "open");
  await page.route(/sizes=true/, (route) => opened.then(() => route.continue()));
  await page.getByRole("link", { name: "Graveyard" }).click();
  await sees(page, ".lede", "No repository here holds work");
  fs.writeFileSync(path.join(folder, "tiny-slug/draft.md"), "Chapter one.");
  gate.emit("open");
  await sees(page, ".card", "No repository is known to be safe to delete");
  await sees(page, ".plot:has(.candle)", "1 untracked file");
  await sees(page, ".lede", "1 repository holds");
});
