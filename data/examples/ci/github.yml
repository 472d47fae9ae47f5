# Copy to .github/workflows/millrace.yml. It expects the export in design/, and the address of the
# package that `./run packages` built in the repository variable MILLRACE_DEB_URL.
name: Millrace
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  design:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install Millrace
        env:
          MILLRACE_DEB_URL: ${{ vars.MILLRACE_DEB_URL }}
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git
          curl -fsSL -o /tmp/millrace.deb "$MILLRACE_DEB_URL"
          apt-get install -y --no-install-recommends /tmp/millrace.deb
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Report the changes
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        # Differences are exit status 1 too. Only a failure leaves the report empty.
        run: |
          millrace diff "$BASE" design --format markdown > review.md || test -s review.md
          cat review.md >> "$GITHUB_STEP_SUMMARY"
      - name: Check
        if: ${{ !cancelled() }}
        run: |
          millrace -r design check --offline --format sarif > check.sarif
      - name: Test
        if: ${{ !cancelled() }}
        run: |
          millrace -r design test --junit tests.xml
      # A private repository needs code scanning turned on for this step.
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        with:
          sarif_file: check.sarif
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: millrace
          path: |
            review.md
            tests.xml
