# shellcheck shell=bash disable=SC2154,SC2034 # cache and scratch come from the harness
# Installs the packages of tests/browser outside the checkout, and moves to a copy of the
# JavaScript that has them beside it. Sets $checkout to where the script was.

need node conda 'nodejs>=20' apt nodejs
have npm || [ ! -x "$cache/conda/node/bin/npm" ] || link_program "$cache/conda/node/bin/npm"
need npm apt npm

checkout=$PWD
packages=$cache/node/$(cksum <tests/browser/package-lock.json | cut -d ' ' -f 1)
if [ ! -e "$packages/installed" ]; then
    say "installing the JavaScript tools"
    mkdir -p "$packages"
    cp tests/browser/package.json tests/browser/package-lock.json "$packages"
    (cd "$packages" && npm ci --ignore-scripts --no-audit --no-fund >&2 && touch installed)
fi
export PATH=$packages/node_modules/.bin:$PATH

mkdir -p "$scratch/node/src/front/web" "$scratch/node/tests"
cp -R src/front/web/assets "$scratch/node/src/front/web"
cp -R tests/browser "$scratch/node/tests"
cp tests/browser/package.json "$scratch/node"
ln -s "$packages/node_modules" "$scratch/node/node_modules"
cd "$scratch/node" || exit
