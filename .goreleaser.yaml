version: 2
project_name: sheaf

before:
  hooks:
    - go run ./cmd/sheaf man .release/man
    - sh -c 'gzip -9nf .release/man/*.1'
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/sheaf completion $shell > .release/sheaf.$shell; done'

builds:
  - main: ./cmd/sheaf
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # The version comes from the tag, which the Go toolchain records.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: .release/man/*, dst: man, strip_parent: true }
      - { src: .release/sheaf.*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    maintainer: sheaf maintainers
    homepage: https://github.com/sheaf/sheaf
    description: Local-first batch scraper that turns lists of URLs into JSON Lines
    section: web
    dependencies: [ca-certificates]
    suggests: [chromium]
    contents:
      - { src: .release/man/*, dst: /usr/share/man/man1/ }
      - { src: .release/sheaf.bash, dst: /usr/share/bash-completion/completions/sheaf }
      - { src: .release/sheaf.zsh, dst: /usr/share/zsh/vendor-completions/_sheaf }
      - { src: .release/sheaf.fish, dst: /usr/share/fish/vendor_completions.d/sheaf.fish }
      - { src: docs/*, dst: /usr/share/doc/sheaf/ }

changelog:
  disable: true
