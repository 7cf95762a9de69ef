# Copy this to .github/workflows/xreview.yml. Then, in the repository's settings:
#   - set the variable XREVIEW_SOURCE to what pip installs xreview from, such as git+URL@COMMIT
#   - set the secret OPENAI_API_KEY
#   - make the job `xreview` a required check
# Here Codex reviews what Claude wrote. xreview's docs/guides/ci.md has the other direction.
name: xreview

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: xreview-${{ github.ref }}
  cancel-in-progress: true

env:
  XREVIEW_SOURCE: ${{ vars.XREVIEW_SOURCE }}
  BASE: ${{ github.event.pull_request.base.sha }}

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Install xreview
        run: pipx install "${XREVIEW_SOURCE:?Set the repository variable XREVIEW_SOURCE}"
      - name: Install the reviewer
        run: |
          npm install --global @openai/codex@0.177.3
          # Codex's read-only sandbox needs user namespaces, which Ubuntu restricts.
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      # Install here whatever the [[check]] commands in .xreview.toml need.
      - name: Drop a check of the base's, if a maintainer has named one
        if: vars.XREVIEW_DROPPED_CHECK != ''
        env:
          NAME: ${{ vars.XREVIEW_DROPPED_CHECK }}
        run: |
          mkdir -p ~/.config/xreview
          jq -nr '"gate.dropped_checks = \([env.NAME])"' >> ~/.config/xreview/config.toml
      - name: Run the gate
        env:
          CODEX_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          TITLE: ${{ github.event.pull_request.title }}
          BODY: ${{ github.event.pull_request.body }}
        run: |
          # The reviewer's words must not be read as workflow commands.
          resume="$RANDOM$RANDOM$RANDOM$RANDOM"
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          xreview gate --base "$BASE" --author claude --reviewer codex --review-id ci \
            --task="$TITLE" --claims="$BODY" --trust-checks --close \
            --verdict-file "$RUNNER_TEMP/xreview/verdict.json"
      - name: Export the findings
        if: ${{ !cancelled() }}
        continue-on-error: true # Failed checks leave no review. The verdict file says so.
        run: |
          xreview export ci --format markdown >> "$GITHUB_STEP_SUMMARY"
          xreview export ci --format sarif --output "$RUNNER_TEMP/xreview/findings.sarif"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: xreview
          path: ${{ runner.temp }}/xreview
          overwrite: true

  # The required check. GitHub counts a skipped job as passed, so this one always runs.
  xreview:
    needs: gate
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Install xreview
        run: pipx install "${XREVIEW_SOURCE:?Set the repository variable XREVIEW_SOURCE}"
      - uses: actions/download-artifact@v7
        continue-on-error: true # The next step fails on a missing verdict, and says why.
        with:
          name: xreview
          path: ${{ runner.temp }}/xreview
      - name: Judge the verdict
        run: xreview check --base "$BASE" --verdict-file "$RUNNER_TEMP/xreview/verdict.json"

  # Puts the findings on the pull request. Delete this job where code scanning is off.
  code-scanning:
    needs: gate
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: xreview
          path: .xreview-results
      - uses: github/codeql-action/upload-sarif@v4
        if: hashFiles('.xreview-results/findings.sarif') != ''
        with:
          sarif_file: .xreview-results/findings.sarif
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
          category: xreview
