# A GitHub Actions workflow, for .github/workflows/. It fails a pull request that makes the translations worse.
name: Translation gate
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Pin labdep_fast in this file: a threshold holds for one signature.
      - run: pip install -r requirements.txt
      - name: Translate with your own system
        run: ./translate.sh < eval/source.txt > output.txt
      - name: Compare with the accepted output
        shell: bash # which sets pipefail, so that tee passes the status on
        run: >
          labdep compare eval/reference.txt -i output.txt --baseline eval/baseline.txt --fail-under 60
          -m default chrf -f markdown --html comparison.html | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: comparison
          path: comparison.html
