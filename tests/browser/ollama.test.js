import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { demo, isSound, press, sees, serve, visit } from "./world.js";

test("a real model speaks through the console", async (t) => {
  const host = process.env.SEANCE_TEST_OLLAMA;
  assert.ok(host, "this needs a real Ollama: run 'scripts/with ollama scripts/checks/browser'");
  const repo = path.join(demo(), "graveyard/tiny-slug");
  const { url } = await serve(t, [repo], { OLLAMA_HOST: host, SEANCE_MODEL: "smollm2-test" });
  const page = await visit(t, `${url}#/grave?tab=seance`);
  page.setDefaultTimeout(15 * 60_000);
  await sees(page, ".speaker", "smollm2-test");
  await press(page, "What were you meant to be?");
  await page.locator(".turn .tally").waitFor();
  // So small a model may babble. Then the page must say so before the built-in engine speaks.
  const turn = await page.locator(".turn").innerText();
  assert.match(turn, /hidden · smollm2-test|warning.*smollm2-test[^]*built-in engine/);
  assert.match(await page.locator(".turn .words").innerText(), /\w/);
  await isSound(page);
});
