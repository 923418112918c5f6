# A GitHub Actions workflow. Copied to .github/workflows/ of this repository or a fork, it runs as it stands.
# docs/guides/ci.md shows the three lines to change for a project of your own.
name: constant time
on: [push, pull_request]

jobs:
  pqboard:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v7
      - name: Install the compiler
        run: sudo apt-get update && sudo apt-get install -y gcc-arm-none-eabi
      - name: Build
        run: make -C examples/keystore fixed
      - name: Check
        uses: ./
        with:
          target: examples/keystore/target.toml
