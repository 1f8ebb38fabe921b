// No page waits for a model, and the page says when one has gone.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { scriptedModel } from "./model.js";
import { demo, git, press, sees, serve, until, visit } from "./world.js";

const samples = demo();
const grave = (/** @type {string} */ tab) => `#/grave?repo=graveyard/oauth-bridge&tab=${tab}`;
const LINE = "#/why?repo=shop&path=orders/payment.py&line=8";
const REASON = "the gateway drops up to six calls in a row";

test("a model that was picked for the user goes down, and the page says so", async (t) => {
  const model = await scriptedModel(t, () => "I was busy with refresh tokens [C1].", "gemma3:4b");
  const { url } = await serve(t, [samples], { OLLAMA_HOST: model.variables.OLLAMA_HOST });
  const page = await visit(t, url + grave("seance"));
  await sees(page, ".speaker", "gemma3:4b");
  model.stop();
  await press(page, "Where was I?");
  await sees(page, ".turn .notice.warning", "gemma3:4b is not answering");
  await sees(page, ".speaker", "No model");
  await sees(page, ".lost-model", "gemma3:4b is not answering");
});

test("with a server that hangs, pages and built-in answers come before it is given up", async (t) => {
  const model = await scriptedModel(t, () => "");
  model.hang();
  const { url } = await serve(t, [samples], model.variables);
  const page = await visit(t, url + grave("autopsy"));
  await sees(page, ".waiting ~ .certificate", "Abandoned");
  await page.evaluate((hash) => (location.hash = hash), `${LINE}&model=1`);
  await sees(page, ".waiting ~ .quote.kept", REASON);
  assert.equal(await page.locator(".answer .notice.warning").count(), 0);
});

test("the built-in answer stands while a model thinks, and after it is stopped", async (t) => {
  const regression = path.join(samples, "session-expiry");
  const search = git(regression, "time-of-death", "good", "bad", "--json", "--", "sh", "test.sh");
  const model = await scriptedModel(t, () => "");
  const page = await visit(t, (await serve(t, [samples], model.variables)).url);
  const places = [
    [LINE, "Ask scripted", ".quote.kept", REASON],
    [grave("seance"), "Where was I?", ".turn .built-in", "refresh tokens"],
    [grave("rites"), "Resurrect it", ".offer", "The first commit of its second life"],
    [`#/case?case=${JSON.parse(search).case}`, "Hold the autopsy", ".autopsy", "first differs"],
  ];
  for (const [index, [place, button, selector, text]] of places.entries()) {
    await page.evaluate((hash) => (location.hash = hash), place);
    await press(page, button);
    await until(() => model.chats.length === index + 1);
    await sees(page, selector, text);
    await press(page, "Stop");
    await until(() => model.hangUps() === index + 1);
    await sees(page, ".halted", "Stopped.");
    await sees(page, selector, text);
  }
});
