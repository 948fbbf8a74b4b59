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
        # For Linux on amd64. Edit them for another version, processor or mirror. semgrep-requirements.txt pins Semgrep.
        CONFTEST_URL: https://github.com/open-policy-agent/conftest/releases/download/v0.68.2/conftest_0.68.2_Linux_x86_64.tar.gz
        CONFTEST_SHA256: e8144c6d6d2ae0260b869caa60c7c262a1f95ac63ec1e5d2fb19be452d606347
      run: bash "$GITHUB_ACTION_PATH/install.sh"
