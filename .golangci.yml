version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    depguard:
      # The import table of docs/architecture.md. Tests may also import what they set up.
      rules:
        main:
          list-mode: lax
          files: ["**/cmd/sheaf/*.go", "!$test"]
          allow: [github.com/sheaf/sheaf/cmd/internal/cli]
          deny: &ours
            - pkg: github.com/sheaf/sheaf
              desc: see the import table in docs/architecture.md
        batch:
          list-mode: lax
          files: ["**/batch/*.go", "!$test"]
          allow:
            - github.com/sheaf/sheaf/batch/job
            - github.com/sheaf/sheaf/batch/internal
            - github.com/sheaf/sheaf/fetcher
            - github.com/sheaf/sheaf/render$
            - github.com/sheaf/sheaf/store
          deny: *ours
        job:
          list-mode: lax
          files: ["**/batch/job/*.go", "!$test"]
          deny: *ours
        leaves:
          list-mode: lax
          files:
            - "**/batch/input/**"
            - "**/batch/output/**"
            - "**/batch/internal/**"
            - "**/batch/webhook/**"
            - "**/fetcher/**"
            - "**/store/**"
            - "**/tui/**"
            - "!$test"
          allow: [github.com/sheaf/sheaf/batch/job, github.com/sheaf/sheaf/tui/noquery]
          deny: *ours
        render:
          list-mode: lax
          files: ["**/render/**", "!**/render/browser/**", "!$test"]
          allow:
            - github.com/sheaf/sheaf/batch/job
            - github.com/sheaf/sheaf/render
          deny: *ours
        browser:
          list-mode: lax
          files: ["**/render/browser/**", "!$test"]
          allow:
            - github.com/sheaf/sheaf/batch/job
            - github.com/sheaf/sheaf/fetcher
            - github.com/sheaf/sheaf/render/browser
          deny: *ours
        api:
          list-mode: lax
          files: ["**/cmd/internal/api/**", "!$test"]
          allow:
            - github.com/sheaf/sheaf/batch
            - github.com/sheaf/sheaf/cmd/internal/api
          deny: *ours
        sql:
          list-mode: lax
          files: ["$all", "!**/store/**", "!$test"]
          deny:
            - pkg: database/sql
              desc: all SQL belongs in package store

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
