# Save this as .github/workflows/rpp.yml. Add no `concurrency` and no `paths`: one can cancel an apply, and the other
# leaves pull requests without their statuses.
name: rpp
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, ready_for_review, closed]
  pull_request_review:
    types: [submitted, dismissed]
  push:
    branches: ["**"] # Only the default branch's start a job. Name it here, and the others show no skipped run.
  issue_comment:
    types: [created]
  merge_group:
  schedule: [{cron: "17 5 * * 1-5"}] # Checks for drift.
  workflow_dispatch: # The same, by hand.
    inputs:
      self-test:
        description: Test the installation instead. This changes nothing.
        type: boolean
permissions: {}
jobs:
  rpp:
    if: always() # A cancelled run still finishes its applies and reports.
    uses: __REPO__/.github/workflows/rpp.yml@__REF_NAME__ # zizmor: ignore[unpinned-uses] AWS trusts this ref alone.
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The AWS roles.
      issues: write # One for each drifted workspace.
      pull-requests: write # The comment.
      statuses: write # rpp/plan and rpp/apply.
