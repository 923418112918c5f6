name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian 12 has GCC 12.2.1, the paper's compiler, for which the budgets are set.
    container:
      image: python:3.11-bookworm
      options: --init
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: bash .ci/run
