name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
          cache-dependency-path: |
            package-lock.json
            test/agents/package-lock.json

      - name: Set up Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends caddy nats-server tmux webkit2gtk-driver xvfb xauth
          # Ubuntu keeps users from making the namespaces that the tests run in.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          echo "CHROMIUM=$(command -v google-chrome)" >>"$GITHUB_ENV"
      - name: Set up macOS
        if: runner.os == 'macOS'
        run: |
          brew install caddy nats-server tmux gnu-sed findutils
          for tool in gnu-sed findutils; do echo "$(brew --prefix "$tool")/libexec/gnubin"; done >>"$GITHUB_PATH"

      # It downloads the desktop VS Code with @vscode/test-electron, which on Linux needs a screen.
      - run: ${{ runner.os == 'Linux' && 'xvfb-run -a ' || '' }}npm test

  # On Linux, because a VSIX that is packed on Windows loses its run bits.
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm run package
      - uses: actions/upload-artifact@v4
        with:
          name: vsix
          path: '*.vsix'
          if-no-files-found: error
