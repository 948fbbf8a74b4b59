# AWS knows a job by its workflow's file, so this file is what may enter the plan phase. Anyone can call it with any
# input: rpp asks the gate again.
name: rpp plan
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
      emulator:
        description: Whether a dry run needs its emulator started. The registry says which one.
        type: boolean
        default: false

permissions: {}

jobs:
  plan:
    name: plan
    runs-on: __RUNS_ON__
    timeout-minutes: 360
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The entry role of the plan phase.
      pull-requests: read # Reviews and commands.
    steps:
      # Before setup, which closes the container engine's socket. If this fails, the dry run says that it could not run.
      - uses: $/actions/emulator
        if: inputs.emulator && runner.environment == 'github-hosted'
        continue-on-error: true
        with:
          workspaces: ${{ inputs.workspaces }}
      - uses: $/actions/setup
      - uses: $/actions/scanners
        if: github.event_name != 'schedule' && github.event_name != 'workflow_dispatch' # Drift has no central checks.
      - uses: $/actions/plan
        with:
          runner: __RUNNER__
          workspaces: ${{ inputs.workspaces }}
