version: "2"

linters:
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - lll
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    lll:
      line-length: 120
    # A package imports only from rows below its own; docs/architecture.md has the table.
    depguard:
      rules:
        wire:
          files: ["**/wire/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/console
        console:
          files: ["**/console/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
        engine:
          files: ["**/engine/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
            - pkg: github.com/millrace-db/millrace/console
        checkpoint:
          files: ["**/checkpoint/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
            - pkg: github.com/millrace-db/millrace/console
            - pkg: github.com/millrace-db/millrace/engine
        exec:
          files: ["**/exec/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
            - pkg: github.com/millrace-db/millrace/console
            - pkg: github.com/millrace-db/millrace/engine
            - pkg: github.com/millrace-db/millrace/checkpoint
        planner:
          files: ["**/planner/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
            - pkg: github.com/millrace-db/millrace/console
            - pkg: github.com/millrace-db/millrace/engine
            - pkg: github.com/millrace-db/millrace/checkpoint
            - pkg: github.com/millrace-db/millrace/exec
        catalog:
          files: ["**/catalog/**", "**/secrets/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
            - pkg: github.com/millrace-db/millrace/console
            - pkg: github.com/millrace-db/millrace/engine
            - pkg: github.com/millrace-db/millrace/checkpoint
            - pkg: github.com/millrace-db/millrace/exec
            - pkg: github.com/millrace-db/millrace/planner
            - pkg: github.com/millrace-db/millrace/storage
            - pkg: github.com/millrace-db/millrace/connectors
        storage:
          files: ["**/storage/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
            - pkg: github.com/millrace-db/millrace/console
            - pkg: github.com/millrace-db/millrace/engine
            - pkg: github.com/millrace-db/millrace/checkpoint
            - pkg: github.com/millrace-db/millrace/exec
            - pkg: github.com/millrace-db/millrace/planner
            - pkg: github.com/millrace-db/millrace/catalog
            - pkg: github.com/millrace-db/millrace/connectors
        connectors:
          files: ["**/connectors/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
            - pkg: github.com/millrace-db/millrace/console
            - pkg: github.com/millrace-db/millrace/engine
            - pkg: github.com/millrace-db/millrace/checkpoint
            - pkg: github.com/millrace-db/millrace/exec
            - pkg: github.com/millrace-db/millrace/planner
            - pkg: github.com/millrace-db/millrace/catalog
            - pkg: github.com/millrace-db/millrace/storage
        sql:
          files: ["**/sql/**", "!$test"]
          deny:
            - pkg: github.com/millrace-db/millrace/cmd
            - pkg: github.com/millrace-db/millrace/wire
            - pkg: github.com/millrace-db/millrace/console
            - pkg: github.com/millrace-db/millrace/engine
            - pkg: github.com/millrace-db/millrace/checkpoint
            - pkg: github.com/millrace-db/millrace/exec
            - pkg: github.com/millrace-db/millrace/planner
            - pkg: github.com/millrace-db/millrace/catalog
            - pkg: github.com/millrace-db/millrace/storage
            - pkg: github.com/millrace-db/millrace/connectors
        badger:
          files: ["$all", "!**/storage/**"]
          deny:
            - pkg: github.com/dgraph-io/badger
              desc: only storage knows what is on disk
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [lll]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
