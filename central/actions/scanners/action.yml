name: Install the scanners
description: Installs the pinned programs of the checks that the registry turns on. It follows the set-up action.
inputs:
  required:
    description: Whether a failed download fails the step. Otherwise each check says that it could not run.
    default: "false"
runs:
  using: composite
  steps:
    - name: Install the scanners
      shell: bash
      env:
        REQUIRED: ${{ inputs.required }}
        # Both are for Linux on amd64. Edit them for another version, processor or mirror.
        OPENGREP_URL: https://github.com/opengrep/opengrep/releases/download/v1.29.0/opengrep_manylinux_x86
        OPENGREP_SHA256: 3365ef49d04893e01338d85d9bbd49b2bd5261ad4c9c0df0a6a0f8d44232ae13
        CONFTEST_URL: https://github.com/open-policy-agent/conftest/releases/download/v0.68.2/conftest_0.68.2_Linux_x86_64.tar.gz
        CONFTEST_SHA256: e8144c6d6d2ae0260b869caa60c7c262a1f95ac63ec1e5d2fb19be452d606347
      run: bash "$GITHUB_ACTION_PATH/install.sh"
