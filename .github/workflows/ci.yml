name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    # Debian has Chromium as a plain package; Ubuntu's is a snap.
    container: python:3.15-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run
