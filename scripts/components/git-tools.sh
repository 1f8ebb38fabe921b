# shellcheck shell=bash
# Tools that keep data inside .git, for the tests of what is safe to delete.

need git-lfs conda git-lfs apt git-lfs
need git-annex apt git-annex conda git-annex
need git-crypt apt git-crypt conda git-crypt
need jj conda jujutsu
