# What a team's repository calls. It takes no input, variable or secret, because a caller is not trusted. The
# conditions here only save runners: each job decides again.
name: rpp
on:
  workflow_call:

permissions: {}

# The runs that plan a pull request's new code share a group, so the newest cancels the others. None of them applies.
# A branch's drift runs take turns.
# Every other run has a group of its own, since a shared one drops waiting runs: a comment's, a review's, a close's,
# and that of a push to the default branch.
concurrency:
  group: >-
    ${{ github.event_name == 'pull_request'
    && (contains(fromJSON('["opened", "synchronize", "reopened"]'), github.event.action) || github.event.changes.base)
    && format('rpp-push-{0}', github.event.pull_request.number)
    || contains(fromJSON('["schedule", "workflow_dispatch"]'), github.event_name) && format('rpp-drift-{0}', github.ref)
    || format('rpp-run-{0}', github.run_id) }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  route:
    name: route
    # No runner for talk, a new title, a fork, whose run has no tokens, a review that can change no verdict, or a push
    # to another branch than the default. A merge is followed up by its push, not by its close.
    # A command may follow other text or marks, hence contains, which ignores case. A slip such as "rrp apply" gets a
    # reply too.
    if: >-
      (github.event_name != 'issue_comment'
      || (github.event.issue.pull_request && (contains(github.event.comment.body, 'rpp')
      || contains(github.event.comment.body, 'rp plan') || contains(github.event.comment.body, 'rp apply')
      || contains(github.event.comment.body, 'rp unlock'))))
      && (!startsWith(github.event_name, 'pull_request')
      || (github.event.pull_request.head.repo.full_name == github.repository && !github.event.pull_request.merged
      && (github.event.action != 'edited' || github.event.changes.base)))
      && (github.event_name != 'pull_request_review'
      || (github.event.pull_request.state == 'open' && github.event.review.state != 'commented'))
      && (github.event_name != 'push'
      || github.ref == format('refs/heads/{0}', github.event.repository.default_branch))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The entry role of the plan phase.
      issues: write # Tells the owners of an emergency.
      pull-requests: write # An answer that needs no other job.
      statuses: write # rpp/plan and rpp/apply.
    outputs:
      apply: ${{ steps.route.outputs.apply }}
      plan: ${{ steps.route.outputs.plan }}
      done: ${{ steps.route.outputs.done }}
    steps:
      - uses: __REPO__/actions/setup@__REF__
      - id: route
        uses: __REPO__/actions/route@__REF__

  apply:
    name: apply ${{ matrix.job.name }}
    needs: route
    # GitHub does not cancel a job whose condition still holds.
    if: always() && needs.route.result == 'success' && needs.route.outputs.apply != '[]'
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.route.result == 'success' && needs.route.outputs.apply || '[]') }}
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The entry role of the apply phase.
      pull-requests: read # Reviews and commands.
    uses: __REPO__/.github/workflows/apply.yml@__REF_NAME__
    with:
      workspaces: ${{ matrix.job.workspaces }}

  plan:
    name: plan ${{ matrix.job.name }}
    # After the applies, however they ended, so that a workspace's dependents see its new state.
    needs: [route, apply]
    if: ${{ !cancelled() && needs.route.result == 'success' && needs.route.outputs.plan != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.route.result == 'success' && needs.route.outputs.plan || '[]') }}
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The entry role of the plan phase.
      pull-requests: read # Reviews and commands.
    uses: __REPO__/.github/workflows/plan.yml@__REF_NAME__
    with:
      emulator: ${{ matrix.job.emulator }}
      workspaces: ${{ matrix.job.workspaces }}

  report:
    name: report
    needs: [route, apply, plan]
    # Also after a failure or a cancellation, so that no status is left running.
    if: always() && needs.route.result != 'skipped' && needs.route.outputs.done != 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The entry role of the plan phase.
      issues: write # One for each drifted workspace.
      pull-requests: write # The plan comment and the reply.
      statuses: write # rpp/plan and rpp/apply.
    steps:
      - uses: __REPO__/actions/setup@__REF__
      - uses: __REPO__/actions/report@__REF__
