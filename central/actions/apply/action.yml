name: rpp apply
description: Carries out the command that started the run, if the gate allows it.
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
    - name: rpp job apply
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        RPP_RUNNER: ${{ inputs.runner }}
        WORKSPACES: ${{ inputs.workspaces }}
      # The runner signals only a step's first process, hence exec.
      run: exec rpp job apply --workspaces="$WORKSPACES"
