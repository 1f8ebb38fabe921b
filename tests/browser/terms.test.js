import assert from "node:assert/strict";
import { test } from "node:test";
import { hintInPageTerms, inPageTerms } from "../../src/front/web/assets/js/terms.js";

test("a hint names the form's fields, and drops what only a terminal could do", () => {
  for (const [terminal, page] of [
    [
      "allow each check longer with --timeout",
      "allow each check longer with “Seconds for a check”",
    ],
    [
      "--setup 'npm ci --keep' installs each revision's own dependencies; --carry PATH brings in a file of today's",
      "'npm ci --keep' in “Set-up command” installs each revision's own dependencies; “Paths to carry in” brings in a file of today's",
    ],
    [
      "--carry t.py brings today's into every revision; for a script, so does --check t.py",
      "t.py in “Paths to carry in” brings today's into every revision; for a script, so does “The check is a script”",
    ],
    ["'git time-of-death resume 0a1b2c3d' goes on from here", "“Resume” goes on from here"],
    ["check the server and OLLAMA_HOST, or pass --no-model", "check the server and OLLAMA_HOST"],
    ["wait for it or stop it; 'git time-of-death show 0a' tells how far", "wait for it or stop it"],
    [
      "run 'git time-of-death resume 0a' in one",
      "in a terminal, run 'git time-of-death resume 0a'",
    ],
    [
      "it goes from 1 to 9; --measure time finds where",
      "it goes from 1 to 9; time in “A number to follow” finds where",
    ],
    [
      "pass --fetch to download them",
      "restarting the console with 'git seance serve --fetch' gets them",
    ],
    [
      "only --fetch can tell",
      "only restarting the console with 'git seance serve --fetch' can tell",
    ],
    [
      "if the project installs it, pass --setup 'COMMAND'",
      "if the project installs it, put its installer in “Set-up command”",
    ],
    [
      "make P relative, as in '-- env P=. COMMAND'",
      "make P relative, as in 'env P=.' before the check",
    ],
    [
      "run this inside a repository, or name one with 'git -C PATH'",
      "choose one in the graveyard, where a damaged one’s stone says why",
    ],
    ["--all lists the cases of every repository", ""],
    ["'git fetch --unshallow' gets the rest", "'git fetch --unshallow' gets the rest"],
    ["run 'git seance serve' again", "run 'git seance serve' again"],
  ])
    assert.equal(hintInPageTerms(terminal), page);
});

test("what a check printed, and what a commit says, is not reworded", () => {
  for (const text of ["  | npm ERR! try --keep", "no such file 'a --setup BAD' in 0a1b2c3"])
    assert.equal(inPageTerms(text), text);
  assert.equal(
    inPageTerms("--setup fails at 0a1b2c3: error: unknown option --keep"),
    "“Set-up command” fails at 0a1b2c3: error: unknown option --keep",
  );
});
