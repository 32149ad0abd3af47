name: Refresh the matrix

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: matrix

jobs:
  # The job that installs and reads things from PyPI cannot write to the repository.
  refresh:
    name: Look for new releases
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    outputs:
      patch: ${{ steps.refresh.outputs.patch }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: "3.13"
      - run: pip install .
      - name: Add new releases
        id: refresh
        shell: bash
        run: |
          envbuild matrix refresh --matrix matrix.yaml 2>&1 | tee report.txt
          sed 's/^/    /' report.txt >> "$GITHUB_STEP_SUMMARY"
          echo "patch=$(git diff matrix.yaml | base64 --wrap=0)" >> "$GITHUB_OUTPUT"
      - name: Compare the whole matrix with PyPI
        run: envbuild matrix check --online --matrix matrix.yaml

  propose:
    name: Open a pull request
    needs: refresh
    # An old row that no longer agrees with PyPI fails the run, but does not hold back the new ones.
    if: ${{ !cancelled() && needs.refresh.outputs.patch != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
      - name: Push the new rows
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          PATCH: ${{ needs.refresh.outputs.patch }}
        run: |
          git switch --create matrix-refresh
          base64 --decode <<< "$PATCH" | git apply --include=matrix.yaml
          git -c user.name="github-actions[bot]" -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit matrix.yaml --message "Add new releases to the matrix" \
            --message "Read from the wheels' metadata. Check each row whose source says 'carried'."
          git push --force origin matrix-refresh
          if [ -z "$(gh pr list --head matrix-refresh --json number --jq '.[].number')" ]; then
            gh pr create --head matrix-refresh --fill
          fi
