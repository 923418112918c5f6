name: pqboard
description: Run a target file's cost, timing, leakage and fault checks on Cortex-M code, with no hardware.

inputs:
  target:
    description: The target file, from the root of the workspace.
    required: true
  arguments:
    description: More options for `pqboard check`, separated by spaces.
    default: --seed 1
  results:
    description: The folder for results.json, junit.xml, results.sarif and report.html.
    default: pqboard-results
  upload-sarif:
    description: Whether to show the findings in code scanning. The job then needs to write security-events.
    default: "true"

outputs:
  status:
    description: 0 for a pass, 1 for a finding, 2 for bad input, 3 if a tool failed, 4 if inconclusive.
    value: ${{ steps.check.outputs.status }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install pqboard
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/pqboard"
        "$RUNNER_TEMP/pqboard/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    # Inputs reach the shell as variables, so that their text is never run.
    - id: check
      name: Check
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        ARGUMENTS: ${{ inputs.arguments }}
        RESULTS: ${{ inputs.results }}
        FORCE_COLOR: "1"
      run: |
        pqboard="$RUNNER_TEMP/pqboard/bin/pqboard"
        read -ra more <<< "${ARGUMENTS//$'\n'/ }"
        mkdir -p -- "$RESULTS"
        status=0
        "$pqboard" check "${more[@]}" --json="$RESULTS/results.json" --junit="$RESULTS/junit.xml" \
          --sarif="$RESULTS/results.sarif" -- "$TARGET" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"
        case $status in
          0 | 1 | 4)
            echo "has-results=true" >> "$GITHUB_OUTPUT"
            "$pqboard" report --out="$RESULTS/report.html" -- "$RESULTS/results.json" || exit 3
            ;;
        esac
        exit "$status"

    - name: Show the findings beside the code
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.has-results }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ inputs.results }}/results.sarif
        category: pqboard/${{ inputs.target }}
