version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        # Every top-level package is a library, except those named here.
        library:
          list-mode: lax
          files:
            - "${base-path}/*/**"
            - "!${base-path}/{bench,cmd,e2e,examples,internal}/**"
            - "!$test"
          deny:
            - pkg: mdmbatch/internal
              desc: library packages know nothing of the daemon
            - pkg: github.com/riverqueue
              desc: library packages know nothing of the engine
            - pkg: github.com/spf13/cobra
              desc: library packages know nothing of the command line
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
