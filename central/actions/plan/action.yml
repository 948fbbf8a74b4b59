name: rpp plan
description: Plans workspaces at the pull request's head, or at the default branch for drift.
inputs:
  workspaces:
    description: The workspaces' names, with spaces between them.
    required: true
  runner:
    description: The registry's name for the runner that the job is on, or nothing for GitHub's.
    default: ""
runs:
  using: composite
  steps:
    - name: rpp job plan
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        RPP_RUNNER: ${{ inputs.runner }}
        WORKSPACES: ${{ inputs.workspaces }}
      # The runner signals only a step's first process, hence exec.
      run: exec rpp job plan --workspaces="$WORKSPACES"
