version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
  settings:
    gosec:
      excludes:
        - G104 # errcheck's job
        - G204 # tests and benchmarks start the programs that they name
        - G304 # the command reads the files that its user names
    modernize:
      disable:
        - stringsbuilder # its finds are loops of a few turns
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and Print
    rules:
      - linters: [gosec] # tests have made-up secrets, seeded numbers and apps that echo
        path: _test\.go$
        text: G(101|115|404|602|703|705)
      - linters: [revive] # a function is named after its action
        text: stutters
      - linters: [staticcheck] # the JSON library is newer than the check
        text: unknown `embed` tag option

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
