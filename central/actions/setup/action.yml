name: Set up rpp
description: Installs the pinned rpp, and closes the ways out of Terraform's sandbox.
runs:
  using: composite
  steps:
    - name: Read the installation's settings
      shell: bash
      run: | # zizmor: ignore[github-env] Both values come from this action's own files.
        grep '^RPP_' "$GITHUB_ACTION_PATH/installation.env" | tr -d '\r' >>"$GITHUB_ENV"
        echo "$RUNNER_TEMP/rpp-tools" >>"$GITHUB_PATH"

    - name: Install rpp
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh" "$RPP_RELEASE_URL" "$RPP_RELEASE_SHA256" rpp

    # More tools, and whatever needs the container engine, go here. A container that is running stays running.

    - name: Close the container engine's socket
      # Only a hosted runner is thrown away after the job. Any other machine is not ours to change.
      if: runner.environment == 'github-hosted'
      shell: bash
      # The last path holds the user's systemd session and rootless engines, which would also run a program unconfined.
      run: |
        for path in /run/docker.sock /run/containerd/containerd.sock /run/podman/podman.sock "/run/user/$UID"; do
          [ -e "$path" ] || continue
          sudo chown root:root "$path"
          sudo chmod go-rwx "$path"
          if [ -w "$path" ]; then
            echo "::error::$path is still open to this job, so Terraform could leave its sandbox."
            exit 1
          fi
        done
