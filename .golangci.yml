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
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, misspell, noctx, nolintlint, revive, unparam]

  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)$'
      - linters: [forbidigo]
        path: _test\.go$|(^|/)(internal/(records|lab)|bench)/
      - linters: [forbidigo]
        path: (^|/)internal/pipeline/(lock|pullrequest/apply)/
        text: only an apply
      - linters: [forbidigo]
        path: (^|/)internal/run/
        text: through run
      - linters: [noctx]
        path: _test\.go$

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^(run\.Restore|records\.Repo\.(SwapLock|SwapLive|SaveAttempt|RescueState))$', msg: only an apply job may do this}
        - {pattern: '^engine\.Open(WithoutState)?$', msg: 'go through run, which puts the checks first'}
    nolintlint:
      require-explanation: true
      require-specific: true
    misspell:
      locale: UK
      # Spelt as GitHub, AWS, Terraform, HTTP and Go spell them.
      ignore-rules:
        - armor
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
        - serialize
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
        flows-are-chosen-in-one-place:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/pipeline/*.go", "!**/internal/pipeline/pullrequest/*.go", "!**/internal/pipeline/push/*.go"]
          deny:
            - {pkg: github.com/rpp-project/rpp/internal/pipeline/pullrequest, desc: &flows "only pipeline.FlowOf picks a flow, and only a push hands work to another"}
            - {pkg: github.com/rpp-project/rpp/internal/pipeline/drift, desc: *flows}
            - {pkg: github.com/rpp-project/rpp/internal/pipeline/push, desc: *flows}
            - {pkg: github.com/rpp-project/rpp/internal/pipeline/selftest, desc: *flows}
        pullrequest-knows-no-other-flow:
          list-mode: lax
          files: ["**/internal/pipeline/pullrequest/**"]
          deny:
            - {pkg: github.com/rpp-project/rpp/internal/pipeline/drift, desc: *flows}
        only-an-apply-takes-a-lock:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/pipeline/pullrequest/apply/**"]
          deny:
            - {pkg: github.com/rpp-project/rpp/internal/pipeline/lock, desc: "a plan job cannot name what only an apply may do"}
        flows-go-through-run:
          list-mode: lax
          files: ["**/internal/pipeline/**", "**/internal/byhand/**"]
          deny:
            - {pkg: github.com/rpp-project/rpp/internal/sensitive, desc: "the steps of a plan and of an apply stand once, in run"}
        run-knows-no-pipeline:
          list-mode: lax
          files: ["**/internal/run/**", "**/internal/check/**", "**/internal/engine/**", "**/internal/sensitive/**"]
          deny:
            - {pkg: github.com/rpp-project/rpp/internal/github, desc: &run "a run is the same in a job and by hand"}
            - {pkg: github.com/rpp-project/rpp/internal/records, desc: *run}
            - {pkg: github.com/rpp-project/rpp/internal/render, desc: *run}
        progress-is-pure:
          list-mode: strict
          files: ["**/internal/progress/**", "!$test"]
          allow: [maps, slices, github.com/rpp-project/rpp/internal/change, github.com/rpp-project/rpp/internal/registry]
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
          files: ["$all", "!$test", "!**/internal/lab/**", "!**/cmd/rpp-lab/**", "!**/bench/**", "!**/scripts/pictures/**"]
          deny:
            - pkg: github.com/rpp-project/rpp/internal/lab
              desc: the binary that holds credentials contains no stand-ins
            - {pkg: text/template, desc: &templates "templates switch off the linker's removal of unused methods, which takes rpp from 24 MB to 39 MB"}
            - {pkg: html/template, desc: *templates}
