name: relay verify
description: Check the relay protocol's rules and, on request, run its gate on a whole branch.

inputs:
  gate:
    description: Run the tests too. Install the project first, and check out with fetch-depth 0.
    default: "false"
  base:
    description: The commit to judge from. A push, a pull request and a merge queue need none.
    default: ""
  root:
    description: The project's folder.
    default: .

runs:
  using: composite
  steps:
    - name: Install relay from the commit that this action came with
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/relay"
        "$RUNNER_TEMP/relay/bin/pip" install --quiet "$GITHUB_ACTION_PATH/../../.."
    - name: Verify
      shell: bash
      env:
        GATE: ${{ inputs.gate }}
        BASE: ${{ inputs.base }}
        ROOT: ${{ inputs.root }}
      run: |
        options=(--root "$ROOT" --format github)
        if [ "$GATE" = true ]; then options+=(--gate); fi
        if [ -n "$BASE" ]; then options+=(--base "$BASE"); fi
        "$RUNNER_TEMP/relay/bin/relay" verify "${options[@]}"
