name: Start the dry run's emulator
description: Starts the registry's pinned emulator on loopback. It must come before setup, which closes the container engine's socket.
inputs:
  workspaces:
    description: The workspaces' names, with spaces between them.
    required: true
runs:
  using: composite
  steps:
    - name: rpp job emulator
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        WORKSPACES: ${{ inputs.workspaces }}
      run: exec bash "$GITHUB_ACTION_PATH/start.sh"
