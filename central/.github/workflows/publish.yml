# The publisher's role trusts this file. Never add workflow_call or a pull request's event to it.
name: publish
on:
  push:
    __REF_KIND__: ["__REF_NAME__"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: publish-${{ github.ref }}
  cancel-in-progress: false

jobs:
  publish:
    name: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      id-token: write # The publisher's role.
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          # Not the run's own commit: running an old run again must not bring an old registry back.
          ref: __REF__
      - uses: ./actions/setup
      - name: Publish the registry and the check rules
        shell: bash
        run: |
          AWS_WEB_IDENTITY_TOKEN_FILE=$(mktemp "$RUNNER_TEMP/token.XXXXXX")
          export AWS_WEB_IDENTITY_TOKEN_FILE AWS_ROLE_ARN=$RPP_PUBLISHER_ROLE AWS_ROLE_SESSION_NAME=publish-$GITHUB_RUN_ID
          curl --fail --silent --show-error --retry 4 --retry-all-errors --header @- \
            "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=sts.amazonaws.com" \
            <<<"Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN" |
            jq --exit-status --join-output .value >"$AWS_WEB_IDENTITY_TOKEN_FILE"
          exec rpp registry publish --registry __REGISTRY__
