// A measured search shows its before and after, its shifts and its plot.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { HTML, git, home, isSound, repository, sees, serve, visit } from "./world.js";

test("a measured case plots the number and lists its shifts, live and recorded", async (t) => {
  const sizes = [1000, 1000, 1200, 1200, 1200, 2200, 2200, 2200];
  const repo = repository(
    "growing",
    sizes.map((size, n) => [`Grow ${n} ${HTML}`, { bundle: "x".repeat(size) }]),
  );
  const search = ["time-of-death", "HEAD~7", "--json", "--measure", "(\\d+)"];
  const found = JSON.parse(git(repo, ...search, "--", "wc", "-c", "bundle"));
  const recording = path.join(home, "growing.html");
  fs.writeFileSync(recording, git(repo, "time-of-death", "show", "--format", "html"));
  const live = `${(await serve(t, [repo])).url}#/case?case=${found.case}`;

  for (const page of [
    await visit(t, live),
    await visit(t, `file://${recording}`, { width: 390 }),
  ]) {
    await sees(page, ".measurement", "Between the ends: 1,000 → 2,200 (+120%)");
    const shifts = await page.locator(".shifts li").allInnerTexts();
    assert.equal(shifts.length, 2);
    assert.match(shifts[0] ?? "", /1,200 → 2,200 \(\+83%\).*Grow 5/s);
    assert.match(shifts[1] ?? "", /1,000 → 1,200 \(\+20%\).*Grow 2/s);

    const dots = page.locator(".dot.shift");
    const [earlier, later] = [await dots.first().boundingBox(), await dots.last().boundingBox()];
    assert.ok(earlier && later && earlier.x < later.x && earlier.y > later.y);
    await isSound(page);
    await dots.last().click();
    await sees(page, ".receipt-details .facts", "2,200");
  }
});
