# This runs the pull request's own files and the rpp that they pin, so it has no credentials.
name: validate
on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: validate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  validate:
    name: validate
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          # The commit is GitHub's trial merge, and its first parent is the base.
          fetch-depth: 2
      - uses: ./actions/setup
      - name: Validate the registry
        run: exec rpp registry validate --registry __REGISTRY__
      - name: Say what the change grants and takes away
        if: github.event_name == 'pull_request'
        run: bash actions/setup/describe-change.sh __REGISTRY__
      - name: Check that the files are in step with it
        run: exec rpp init . --check
      - uses: ./actions/scanners
        with:
          required: "true"
      - name: Test the check rules
        run: bash actions/scanners/test-rules.sh __REGISTRY__
