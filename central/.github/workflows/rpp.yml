# What a team's repository calls. It takes no input, variable or secret, because a caller is not trusted. The
# conditions here only save runners: each job decides again.
name: rpp
on:
  workflow_call:

permissions: {}

# The runs that plan a pull request's new code share a group, so the newest cancels the others. None of them applies.
# A branch's drift runs take turns.
# Every other run has a group of its own, since a shared one drops waiting runs: a comment's, a review's, a close's,
# and that of a push to the default branch. The records, not GitHub, put the applies of two merges in order.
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
    runs-on: ubuntu-24.04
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
      apply2: ${{ steps.route.outputs.apply2 }}
      apply3: ${{ steps.route.outputs.apply3 }}
      apply4: ${{ steps.route.outputs.apply4 }}
      apply5: ${{ steps.route.outputs.apply5 }}
      plan: ${{ steps.route.outputs.plan }}
      done: ${{ steps.route.outputs.done }}
    steps:
      - uses: $/actions/setup
      - id: route
        uses: $/actions/route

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
      runner: ${{ matrix.job.runner }}
      workspaces: ${{ matrix.job.workspaces }}

  # One more wave for each stage of a promotion. It follows the last however that ended, since its own gate refuses what
  # is not promoted. An apply's condition must outlast a cancel, so a small job before it is what a cancel stops.
  start2:
    name: start stage 2
    needs: [route, apply]
    if: ${{ !cancelled() && needs.route.result == 'success' && startsWith(needs.route.outputs.apply2, '[{') }}
    runs-on: ubuntu-24.04
    steps: [{run: "true"}]
  apply2:
    name: apply ${{ matrix.job.name }}
    needs: [route, start2]
    if: always() && needs.start2.result == 'success'
    strategy: {fail-fast: false, matrix: {job: "${{ fromJSON(needs.start2.result == 'success' && needs.route.outputs.apply2 || '[]') }}"}}
    permissions: {actions: read, contents: read, id-token: write, pull-requests: read} # As in the first wave.
    uses: __REPO__/.github/workflows/apply.yml@__REF_NAME__
    with: {runner: "${{ matrix.job.runner }}", workspaces: "${{ matrix.job.workspaces }}"}

  start3:
    name: start stage 3
    needs: [route, apply2]
    if: ${{ !cancelled() && needs.route.result == 'success' && startsWith(needs.route.outputs.apply3, '[{') }}
    runs-on: ubuntu-24.04
    steps: [{run: "true"}]
  apply3:
    name: apply ${{ matrix.job.name }}
    needs: [route, start3]
    if: always() && needs.start3.result == 'success'
    strategy: {fail-fast: false, matrix: {job: "${{ fromJSON(needs.start3.result == 'success' && needs.route.outputs.apply3 || '[]') }}"}}
    permissions: {actions: read, contents: read, id-token: write, pull-requests: read} # As in the first wave.
    uses: __REPO__/.github/workflows/apply.yml@__REF_NAME__
    with: {runner: "${{ matrix.job.runner }}", workspaces: "${{ matrix.job.workspaces }}"}

  start4:
    name: start stage 4
    needs: [route, apply3]
    if: ${{ !cancelled() && needs.route.result == 'success' && startsWith(needs.route.outputs.apply4, '[{') }}
    runs-on: ubuntu-24.04
    steps: [{run: "true"}]
  apply4:
    name: apply ${{ matrix.job.name }}
    needs: [route, start4]
    if: always() && needs.start4.result == 'success'
    strategy: {fail-fast: false, matrix: {job: "${{ fromJSON(needs.start4.result == 'success' && needs.route.outputs.apply4 || '[]') }}"}}
    permissions: {actions: read, contents: read, id-token: write, pull-requests: read} # As in the first wave.
    uses: __REPO__/.github/workflows/apply.yml@__REF_NAME__
    with: {runner: "${{ matrix.job.runner }}", workspaces: "${{ matrix.job.workspaces }}"}

  start5:
    name: start stage 5
    needs: [route, apply4]
    if: ${{ !cancelled() && needs.route.result == 'success' && startsWith(needs.route.outputs.apply5, '[{') }}
    runs-on: ubuntu-24.04
    steps: [{run: "true"}]
  apply5:
    name: apply ${{ matrix.job.name }}
    needs: [route, start5]
    if: always() && needs.start5.result == 'success'
    strategy: {fail-fast: false, matrix: {job: "${{ fromJSON(needs.start5.result == 'success' && needs.route.outputs.apply5 || '[]') }}"}}
    permissions: {actions: read, contents: read, id-token: write, pull-requests: read} # As in the first wave.
    uses: __REPO__/.github/workflows/apply.yml@__REF_NAME__
    with: {runner: "${{ matrix.job.runner }}", workspaces: "${{ matrix.job.workspaces }}"}

  plan:
    name: plan ${{ matrix.job.name }}
    # After the applies, however they ended, so that a workspace's dependents see its new state.
    needs: [route, apply, apply2, apply3, apply4, apply5]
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
      runner: ${{ matrix.job.runner }}
      workspaces: ${{ matrix.job.workspaces }}

  report:
    name: report
    needs: [route, apply, apply2, apply3, apply4, apply5, plan]
    # Also after a failure or a cancellation, so that no status is left running.
    if: always() && needs.route.result != 'skipped' && needs.route.outputs.done != 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      actions: read # Whether a lock's run has ended.
      contents: read
      id-token: write # The entry role of the plan phase.
      issues: write # One for each drifted workspace.
      pull-requests: write # The plan comment and the reply.
      statuses: write # rpp/plan and rpp/apply.
    steps:
      - uses: $/actions/setup
      - uses: $/actions/report
