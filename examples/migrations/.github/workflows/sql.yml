name: SQL

on: [push, pull_request]

permissions:
  contents: read

jobs:
  sql:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      # Pin the version that you run in production.
      - run: go install github.com/millrace-db/millrace/cmd/millrace@latest
      - run: millrace check migrations
      - run: millrace test --junit junit.xml tests
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: junit
          path: junit.xml
