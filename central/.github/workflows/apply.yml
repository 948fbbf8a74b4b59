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
      runner:
        description: One of the registry's runners, or nothing for GitHub's. The job refuses a workspace that has another.
        type: string
        default: ""

permissions: {}

jobs:
  apply:
    name: apply
    # An ordinary cancel spares this job. Its steps have no such condition, so that a forced cancel or the time limit
    # reaches rpp as a signal, and Terraform can save its state.
    if: always()
    runs-on: __RUNS_ON__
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
          runner: __RUNNER__
          workspaces: ${{ inputs.workspaces }}
