name: rpp route
description: Decides which workspaces the run plans or applies.
outputs:
  apply:
    description: A JSON array with the name and the workspaces of each apply job.
    value: ${{ steps.route.outputs.apply }}
  apply2:
    description: The same for stage 2 of a promotion.
    value: ${{ steps.route.outputs.apply2 }}
  apply3:
    description: The same for stage 3 of a promotion.
    value: ${{ steps.route.outputs.apply3 }}
  apply4:
    description: The same for stage 4 of a promotion.
    value: ${{ steps.route.outputs.apply4 }}
  apply5:
    description: The same for stage 5 of a promotion.
    value: ${{ steps.route.outputs.apply5 }}
  plan:
    description: The same for the plan jobs.
    value: ${{ steps.route.outputs.plan }}
  done:
    description: Whether report has nothing to do.
    value: ${{ steps.route.outputs.done }}
runs:
  using: composite
  steps:
    - id: route
      name: rpp job route
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
      run: exec rpp job route
