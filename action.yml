name: xstat
description: Gate a pull request on a suite of benchmarks, and name the functions that got slower
branding:
  icon: activity
  color: green

inputs:
  suite:
    description: The suite's file
    default: bench.yaml
  against:
    description: The commit, branch or tag to judge against; by default a pull request's base, or what a push replaced
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  options:
    description: More options for xstat, separated by spaces
    default: ""

outputs:
  status:
    description: 0 pass, 1 a limit is broken, 2 inconclusive, 3 cannot be judged, 125 xstat failed
    value: ${{ steps.judge.outputs.status }}
  report:
    description: The path of the report, in Markdown
    value: ${{ steps.judge.outputs.report }}

runs:
  using: composite
  steps:
    - name: Build xstat
      shell: bash
      run: make -C "$GITHUB_ACTION_PATH" "BUILD=$RUNNER_TEMP/xstat"

    # A shallow clone has only its own commit.
    - name: Find the base
      id: base
      shell: bash
      env:
        AGAINST: ${{ inputs.against }}
      run: |
        if [[ $AGAINST =~ ^0*$ ]]; then
          echo "::error::This event has no base commit; set the input 'against'."
          exit 1
        fi
        if ! commit=$(git rev-parse --quiet --verify --end-of-options "$AGAINST^{commit}"); then
          depth=()
          [[ $(git rev-parse --is-shallow-repository) == false ]] || depth=(--depth=1)
          git fetch --quiet "${depth[@]}" --recurse-submodules=on-demand -- origin "${AGAINST#origin/}"
          commit=$(git rev-parse "FETCH_HEAD^{commit}")
        fi
        echo "commit=$commit" >>"$GITHUB_OUTPUT"

    - name: Judge the change
      id: judge
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        COMMIT: ${{ steps.base.outputs.commit }}
        OPTIONS: ${{ inputs.options }}
      run: |
        read -r -d '' -a options <<<"$OPTIONS" || true
        report=$(mktemp "$RUNNER_TEMP/xstat-XXXXXX.md")
        status=0
        "$RUNNER_TEMP/xstat/xstat" --suite "$SUITE" --against "$COMMIT" --format=markdown -o "$report" "${options[@]}" ||
          status=$?
        [[ -s $report ]] || echo "### xstat failed with status $status; see the log" >"$report"
        cat "$report" >>"$GITHUB_STEP_SUMMARY"
        printf 'status=%s\nreport=%s\n' "$status" "$report" >>"$GITHUB_OUTPUT"

    - name: Give the verdict
      shell: bash
      env:
        STATUS: ${{ steps.judge.outputs.status }}
      run: exit "$STATUS"
