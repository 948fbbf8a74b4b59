name: rpp report
description: Writes the plan comment, the reply and the statuses, or the drift issues.
runs:
  using: composite
  steps:
    - name: rpp job report
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
      run: exec rpp job report
