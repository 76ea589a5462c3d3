# Copy this to .github/workflows in your operator's repository, and name your envtest packages below.
name: Lockstep

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  search:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        search: [audit, test --faults ./internal/controller]
        shard: [0, 1]
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0} # an audit upgrades from the latest tag
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: lockstep/lockstep@main
      # Add --accepted with a folder of the findings that you know of.
      - run: lockstep ${{ matrix.search }} --seed "$GITHUB_RUN_NUMBER" --for 2h --shard ${{ matrix.shard }}/2 --out night
      - name: Show the summary
        if: always()
        run: sed 's/^/    /' night/summary.txt >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: night-${{ strategy.job-index }}
          path: night
