# AWS knows a job by its workflow's file, so this file is what may enter the apply phase. Anyone can call it with any
# input: rpp asks the gate again.
name: rpp apply
on:
  workflow_call:
    inputs:
      workspaces:
        description: The workspaces' names, with spaces between them.
        type: string
        required: true

permissions: {}

jobs:
  apply:
    name: apply
    # An ordinary cancel spares this job. Its steps have no such condition, so that a forced cancel or the time limit
    # reaches rpp as a signal, and Terraform can save its state.
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The entry role of the apply phase.
      pull-requests: read # Reviews and commands.
    steps:
      - uses: $/actions/setup
      - uses: $/actions/apply
        with:
          workspaces: ${{ inputs.workspaces }}
