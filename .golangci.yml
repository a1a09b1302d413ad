version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives # a misspelt //go: directive is silently a comment
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - reassign
    - unconvert
    - usetesting
    - wastedassign
  settings:
    gocritic:
      disabled-checks:
        - appendAssign
        - ifElseChain
    govet:
      enable:
        - nilness
        - unusedwrite
    nolintlint:
      allow-unused: true # some apply under one build tag only
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/sdekit/sdekit

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
