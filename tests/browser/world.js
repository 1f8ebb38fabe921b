// A temporary world for a journey: its own home folder and clock, our binaries, and Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{[name: string]: string}} Variables */

/** Generous, since the machine may be busy. Nothing waits this long when all is well. */
const PATIENCE_MS = 120_000;
/** It would run, load or restyle something if it were ever taken for markup. */
export const HTML = `<img src=x onerror="document.title='pwned'"></script><b id=injected>&amp;`;

export const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "seance-")));
fs.writeFileSync(
  path.join(home, ".gitconfig"),
  "[user]\nname = Test Author (synthetic)\nemail = author@example.invalid\n[init]\ndefaultBranch = main\n",
);
export const variables = {
  PATH: `${process.env.SEANCE_TEST_BIN}${path.delimiter}${process.env.PATH}`,
  HOME: home,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_DATE: "2020-01-01T12:00:00Z",
  GIT_COMMITTER_DATE: "2020-01-01T12:00:00Z",
  SEANCE_NOW: "2024-06-01T12:00:00Z",
  TZ: "UTC",
  // Nothing can listen on port 0, so a developer's own Ollama is never reached.
  OLLAMA_HOST: "127.0.0.1:0",
};

const browser = await chromium.launch({
  executablePath: process.env.SEANCE_TEST_CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
after(async () => {
  await browser.close();
  fs.rmSync(home, { recursive: true, force: true });
});

/**
 * @param {string} cwd
 * @param {...string} args
 */
export function git(cwd, ...args) {
  return execFileSync("git", args, { cwd, env: variables, encoding: "utf8", stdio: "pipe" }).trim();
}

/** The synthetic samples. */
export function demo() {
  git(home, "seance", "demo", "demo");
  return path.join(home, "demo");
}

/**
 * @param {string} name under the home folder
 * @param {[message: string, files: {[path: string]: string | Buffer}][]} commits
 */
export function repository(name, commits) {
  const folder = path.join(home, name);
  git(home, "init", name);
  for (const [message, files] of commits) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
      fs.writeFileSync(path.join(folder, file), content);
    }
    git(folder, "add", "--all", "--force");
    git(folder, "commit", "--allow-empty", "--message", message);
  }
  return folder;
}

/**
 * Starts `git seance serve`, and stops it when the test ends.
 * @param {Test} test
 * @param {string[]} args
 * @param {Variables} [more]
 */
export async function serve(test, args, more = {}) {
  const port = args.includes("--port") ? [] : ["--port", "0"];
  const server = spawn("git-seance", ["serve", "--no-open", ...port, ...args], {
    cwd: home,
    env: { ...variables, ...more },
  });
  let log = "";
  server.stderr.on("data", (text) => (log += text));
  const ended = once(server, "exit");
  const stop = async (/** @type {NodeJS.Signals} */ signal = "SIGTERM") => {
    server.kill(signal);
    return (await ended)[0];
  };
  test.after(() => stop());
  for await (const url of createInterface(server.stdout)) return { url, stop, log: () => log };
  throw new Error(`the server did not start: ${log}`);
}

/**
 * Opens a page. The test fails if it throws, breaks its policy, or asks anything of another host.
 * @param {Test} test
 * @param {string} url
 * @param {{width?: number, motion?: boolean, firstVisit?: boolean}} [options]
 */
export async function visit(test, url, { width = 1440, motion = false, firstVisit = false } = {}) {
  const reducedMotion = motion ? "no-preference" : "reduce";
  const toured = {
    origin: new URL(url).origin,
    localStorage: [{ name: "git-seance.toured", value: "yes" }],
  };
  const storageState = {
    cookies: [],
    origins: firstVisit || url.startsWith("file:") ? [] : [toured],
  };
  const context = await browser.newContext({
    viewport: { width, height: 900 },
    reducedMotion,
    storageState,
  });
  context.setDefaultTimeout(PATIENCE_MS);

  /** @type {string[]} */
  const faults = [];
  const own = url.startsWith("file:") ? url.split("#")[0] : `${new URL(url).origin}/`;
  context.on("weberror", (error) => faults.push(String(error.error().stack)));
  context.on(
    "console",
    (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  context.on(
    "request",
    (request) =>
      request
        .url()
        .replace(/^blob:/, "")
        .startsWith(own) || faults.push(request.url()),
  );
  test.after(async () => {
    await context.close();
    process.exitCode ||= faults.length > 0 ? 1 : 0;
    for (const fault of faults) test.diagnostic(`the page misbehaved: ${fault}`);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/**
 * Waits until something that matches the selector shows this text.
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} hasText
 */
export function sees(page, selector, hasText) {
  return page.locator(selector, { hasText }).filter({ visible: true }).first().waitFor();
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/**
 * Opens the page's address in another tab of the same browser.
 * @param {Page} page
 */
export async function secondTab(page) {
  const other = await page.context().newPage();
  await other.goto(page.url());
  return other;
}

/**
 * Keeps back the report that ends each reply from these addresses, as if the work were slow. The
 * server's events before it arrive as usual.
 * @param {Page} page
 * @param {string} address part of one
 * @returns {Promise<() => Promise<unknown>>} lets the reports through
 */
export async function holdReports(page, address) {
  await page.evaluate((held) => {
    const released = new Promise((resume) => addEventListener("release", resume));
    const send = window.fetch;
    window.fetch = async (url, request) => {
      const reply = await send(url, request);
      if (!String(url).includes(held)) return reply;
      const [events, report] = (await reply.text()).split(/^(?={"event":"report")/m);
      const bytes = new TextEncoder();
      const body = new ReadableStream({
        start(stream) {
          stream.enqueue(bytes.encode(events));
          request?.signal?.addEventListener("abort", () => stream.error(request.signal?.reason));
          released.then(() => request?.signal?.aborted || stream.enqueue(bytes.encode(report)));
        },
      });
      return new Response(body);
    };
  }, address);
  return () => page.evaluate(() => dispatchEvent(new Event("release")));
}

/**
 * Waits until the top of the first match is inside the window.
 * @param {Page} page
 * @param {string} selector
 */
export function isInView(page, selector) {
  return until(async () => {
    const top = (await page.locator(selector).first().boundingBox())?.y ?? -1;
    return top >= 0 && top < (page.viewportSize()?.height ?? 0) - 40;
  });
}

/**
 * Presses Tab until the focus is on a match, and fails if it never gets there.
 * @param {Page} page
 * @param {string} selector
 */
export async function tabTo(page, selector) {
  await page.locator(selector).first().waitFor();
  for (let presses = 0; presses < 100; presses += 1) {
    await page.keyboard.press("Tab");
    if (await page.locator(selector).and(page.locator(":focus")).count()) return;
  }
  assert.fail(`the keyboard cannot reach ${selector}`);
}

/**
 * The page is no wider than its window, no text has become markup, and no notice names a flag.
 * @param {Page} page
 */
export async function isSound(page) {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0);
  assert.equal(await page.locator("#injected, img").count(), 0);
  for (const text of await page.locator(".notice, .failure, .banner, .replay").allInnerTexts())
    assert.doesNotMatch(text.replace(/'[^']*'/g, ""), /(^|\s)--[a-z]/);
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} button
 */
export async function downloaded(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return fs.readFileSync(await file.path(), "utf8");
}

/** @param {() => unknown} hasHappened */
export async function until(hasHappened) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await hasHappened())) {
    assert.ok(Date.now() < deadline, `waited in vain for ${hasHappened}`);
    await new Promise((resume) => setTimeout(resume, 50));
  }
}
