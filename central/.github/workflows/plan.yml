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

permissions: {}

jobs:
  plan:
    name: plan
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The entry role of the plan phase.
      pull-requests: read # Reviews and commands.
    steps:
      - uses: __REPO__/actions/setup@__REF__
      - uses: __REPO__/actions/plan@__REF__
        with:
          workspaces: ${{ inputs.workspaces }}
