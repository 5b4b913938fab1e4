#!/usr/bin/env bats
# The GitHub action, and the guide's examples for GitHub and GitLab.
# shellcheck disable=SC2119
RUNS_ANYWHERE=1
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/helper.bash"
# shellcheck source=tests/project.bash
source "$BATS_TEST_DIRNAME/project.bash"

# The guide's block of YAML that holds that text.
example_with() {
    awk -v wanted="$1" '/^```/ { if (index(block, wanted)) printf "%s", block; block = ""; inside = $0 == "```yaml"; next }
        inside { block = block $0 "\n" }' "$TOP/docs/ci.md"
}

@test "actionlint accepts the action and the guide's workflow" {
    PATH=$PATH:${XDG_CACHE_HOME:-$HOME/.cache}/xstat/tools/bin
    command -v actionlint >/dev/null || skip "needs actionlint, or micromamba to install it"
    git init -q .
    mkdir -p .github/workflows tools/xstat
    cp "$TOP/action.yml" tools/xstat
    example_with runs-on >.github/workflows/performance.yml
    run -0 actionlint
    sed -i 's/suite:/sweet:/' .github/workflows/performance.yml
    run -1 actionlint
    assert_output --partial 'input "sweet" is not defined in action "xstat"'
}

# bats test_tags=slow
@test "the action's steps pass an unchanged project and fail a slower one, from a shallow clone" {
    export GITHUB_ACTION_PATH=$TOP RUNNER_TEMP=$PWD GITHUB_STEP_SUMMARY=$PWD/summary
    steps() {
        env -u MAKEFLAGS -u MAKELEVEL /usr/bin/python3 "$TOP/tests/checks/steps.py" "$TOP/action.yml" "$@"
    }
    make_project
    base=$(git rev-parse HEAD)
    git switch -qc change
    set_share 110
    commit
    git clone -q --depth 1 --branch change "file://$PWD" ../clone
    cd ../clone
    run -1 steps "against=$base"
    assert_line status=1
    assert grep -q '^| \*\*BROKEN\*\* | emit |' "$GITHUB_STEP_SUMMARY"
    run -0 steps against=origin/main 'options=--max instructions=+20%'
    assert grep -q '^### PASS' "$(sed -n 's/^report=//p' <<<"$output")"
    run -125 steps against=HEAD suite=missing.yaml
    assert grep -q 'xstat failed with status 125' "$GITHUB_STEP_SUMMARY"
    run -1 steps against=0000000000000000000000000000000000000000
    assert_output --partial "no base commit"
}

@test "the script of the guide's GitLab job fails a slower project" {
    example_with CI_MERGE_REQUEST >job.yml
    /usr/bin/python3 -c 'import yaml; print(*yaml.safe_load(open("job.yml"))["performance"]["script"], sep="\n")' >script
    make_project
    CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git rev-parse HEAD)
    export CI_MERGE_REQUEST_DIFF_BASE_SHA
    run -0 bash -e ../script
    set_share 110
    commit
    run -1 bash -e ../script
    assert grep -q BROKEN performance.html
}
