import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { scriptedModel } from "./model.js";
import { demo, HTML, isSound, press, repository, sees, serve, tabTo, visit } from "./world.js";

const shop = path.join(demo(), "shop");
const REASON =
  "Under load the gateway drops up to six calls in a row, so three retries lost orders.";

test("a clicked line gives its reason and its history, and a silent one says so", async (t) => {
  const page = await visit(t, `${(await serve(t, [shop])).url}#/why`);
  await sees(page, ".empty", "Open a file");
  await page.getByLabel("Find a file").fill("paym");
  await page.keyboard.press("Enter");
  await page.locator(".code-line", { hasText: "MAX_RETRIES = 7" }).click();
  await sees(page, ".quote.kept", REASON);
  const changes = await page.locator(".timeline b").allTextContents();
  assert.deepEqual(changes, ["restyled", "moved", "changed", "introduced"]);
  await page.locator("#L7").click();
  await sees(page, ".finding", "No sentence here plainly says why.");
  await sees(page, ".leads", "Written in");
  await page.locator("#L8").click({ modifiers: ["Shift"] });
  await page.reload();
  await sees(page, ".answer .kicker", "Lines 7–8");
  await sees(page, ".timeline .changed", /Raise the retry count.*today’s line 8/);
});

test("a line is chosen by keyboard on a phone's width", async (t) => {
  const page = await visit(t, `${(await serve(t, [shop])).url}#/why?path=orders/payment.py`, {
    width: 375,
  });
  await tabTo(page, ".listing");
  for (let line = 0; line < 8; line += 1) await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await sees(page, ".quote.kept", REASON);
  await isSound(page);
});

test("a model is woken only by a question, and what it invents is struck", async (t) => {
  const quotes = [REASON, REASON.replace("six", "sixty")].map((text) => ({ source: "S1", text }));
  const model = await scriptedModel(t, () => ({ silent: false, quotes }));
  const { url } = await serve(t, [shop], model.variables);
  const page = await visit(t, `${url}#/why?path=orders/payment.py&line=8`);
  await sees(page, ".answer .tally", "built-in engine");
  assert.equal(model.chats.length, 0);
  await page.getByLabel("Your question").fill("Why seven?");
  await press(page, "Ask scripted");
  await sees(page, ".quote.struck s", "sixty calls");
  await sees(page, ".word-diff ins", "six");
  await sees(page, ".quote.kept", REASON);
});

test("markup stays text, secrets stay hidden, and a binary file is explained", async (t) => {
  const key = `ghp_${"a1B2".repeat(9)}`;
  const files = {
    "a.py": `x = '${HTML}'\r\nkey = "${key}"\r\n`,
    ".env": "A=1\n",
    "b.bin": Buffer.from([0, 1, 2]),
  };
  const { url } = await serve(t, [repository("odd", [[HTML, files]])]);
  const page = await visit(t, `${url}#/why?path=a.py&line=1`);
  await sees(page, ".timeline", HTML);
  await sees(page, ".source header", "2 lines · 1 secret hidden");
  assert.deepEqual(await page.locator(".code-line").allTextContents(), [
    `x = '${HTML}'`,
    'key = "[REDACTED]"',
  ]);
  await page.getByRole("link", { name: "b.bin" }).click();
  await sees(page, ".failure", "binary");
  await sees(page, ".paths", "a.py");
  assert.deepEqual(await page.locator(".paths a").allTextContents(), ["a.py", "b.bin"]);
  await isSound(page);
});
