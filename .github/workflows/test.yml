name: Test and package

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep line endings as committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - name: Test
        run: scripts/test --no-fail-fast
      - name: Package
        if: ${{ !cancelled() }}
        run: scripts/release dist
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: git-seance-${{ matrix.system }}
          path: dist
          if-no-files-found: error
