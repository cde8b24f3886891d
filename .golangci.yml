version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling # Close, Flush, os.Remove, Fprint
    rules:
      # A rollback after a commit, or on the way out with an error, has nothing to add.
      - linters: [errcheck]
        source: 'defer .*\.Rollback\(\)'
      # Methods that satisfy an interface keep their parameters' names.
      - linters: [revive]
        text: "^unused-parameter"

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
