# A GitHub Actions job: copy it to .github/workflows/. A finding or an inconclusive result fails it.
name: constant time
on: [push, pull_request]

jobs:
  pqboard:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      security-events: write
    env:
      # Where pip finds pqboard: a path or a git URL, best pinned to a commit.
      PQBOARD: ${{ vars.PQBOARD }}
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: sudo apt-get update && sudo apt-get install -y gcc-arm-none-eabi && pipx install "$PQBOARD"
      - name: Build
        run: make fixed
      - name: Check
        run: pqboard check target.toml --seed 1 --json build/results.json --junit build/junit.xml --sarif build/results.sarif
      - name: Show findings beside the code
        if: always() && hashFiles('build/results.sarif') != ''
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: build/results.sarif
