version: "2"

run:
  build-tags: [slow]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/rpp-project/rpp]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, noctx, nolintlint, revive, unparam]

  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)$'
      - linters: [noctx]
        path: _test\.go$

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    misspell:
      locale: UK
      # Spelt as GitHub, AWS, Terraform, HTTP and Go spell them.
      ignore-rules:
        - artifact
        - artifacts
        - authorization
        - authorize
        - authorized
        - canceled
        - center
        - color
        - initialize
        - initialized
        - initializing
        - license
        - organization
        - organizations
        - synchronize
        - unauthorized
    depguard:
      rules:
        cli-is-on-top:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**"]
          deny:
            - pkg: github.com/rpp-project/rpp/internal/cli
              desc: imports point one way, from cli to pipeline to the rest
        pipeline-is-next:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/pipeline/**"]
          deny:
            - pkg: github.com/rpp-project/rpp/internal/pipeline
              desc: imports point one way, from cli to pipeline to the rest
        a-plan-by-hand-keeps-nothing:
          list-mode: lax
          files: ["**/internal/byhand/**"]
          deny:
            - {pkg: github.com/rpp-project/rpp/internal/records, desc: a plan by hand must never become one that can be applied}
        gate-is-pure:
          list-mode: lax
          files: ["**/internal/gate/**", "!$test"]
          allow:
            - github.com/rpp-project/rpp/internal/change
            - github.com/rpp-project/rpp/internal/registry
          deny:
            - pkg: github.com/rpp-project/rpp
              desc: the gate imports only registry and change
        lab-is-independent:
          list-mode: lax
          files: ["**/internal/lab/**", "**/cmd/rpp-lab/**"]
          deny:
            - {pkg: github.com/rpp-project/rpp/internal/cli, desc: &independent "a stand-in must not share the mistakes of the client that it tests"}
            - {pkg: github.com/rpp-project/rpp/internal/engine, desc: *independent}
            - {pkg: github.com/rpp-project/rpp/internal/git$, desc: *independent}
            - {pkg: github.com/rpp-project/rpp/internal/github, desc: *independent}
            - {pkg: github.com/rpp-project/rpp/internal/pipeline, desc: *independent}
            - {pkg: github.com/rpp-project/rpp/internal/records, desc: *independent}
            - {pkg: github.com/rpp-project/rpp/internal/role, desc: *independent}
        rpp-is-small:
          list-mode: lax
          files: ["$all", "!$test", "!**/internal/lab/**", "!**/cmd/rpp-lab/**", "!**/bench/**"]
          deny:
            - pkg: github.com/rpp-project/rpp/internal/lab
              desc: the binary that holds credentials contains no stand-ins
            - {pkg: text/template, desc: &templates "templates switch off the linker's removal of dead code"}
            - {pkg: html/template, desc: *templates}
