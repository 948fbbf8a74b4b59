name: rpp apply
description: Carries out the command that started the run, if the gate allows it.
inputs:
  workspaces:
    description: The workspaces' names, with spaces between them.
    required: true
runs:
  using: composite
  steps:
    - name: rpp job apply
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        WORKSPACES: ${{ inputs.workspaces }}
      # The runner signals only a step's first process, hence exec.
      run: exec rpp job apply --workspaces="$WORKSPACES"
