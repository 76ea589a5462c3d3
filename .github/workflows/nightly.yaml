name: Nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  LOCKSTEP_CACHE: /home/runner/.cache/lockstep

jobs:
  # Compiles every version once, for the jobs below to find in the cache.
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: actions/cache@v4
        with:
          path: ${{ env.LOCKSTEP_CACHE }}
          key: lockstep-${{ github.sha }}
          restore-keys: lockstep-
      - run: make build && bin/lockstep build scenarios

  # Each check of the Makefile that is too long for .ci/run.
  check:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        target: [corpus, manual, rediscovery, mutations, damage, fuzz, determinism, operators, shells, suites, e2e, clocks, flakes, soak, bench, yield, arm64]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.LOCKSTEP_CACHE }}
          key: lockstep-${{ github.sha }}
      - if: matrix.target == 'arm64'
        run: sudo apt-get update && sudo apt-get install -y qemu-user
      - if: matrix.target == 'shells' || matrix.target == 'fuzz'
        run: sudo apt-get update && sudo apt-get install -y busybox jq
      - run: make ${{ matrix.target }}
      - name: Keep the inputs that fuzzing found
        uses: actions/upload-artifact@v4
        if: failure() && matrix.target == 'fuzz'
        with: {name: fuzz, path: "**/testdata/fuzz"}

  chaos:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.LOCKSTEP_CACHE }}
          key: lockstep-${{ github.sha }}
      - run: make build
      - name: Search
        # Exit code 1 means findings, which the report job fails on once for all shards.
        run: >
          bin/lockstep chaos scenarios --seed "$GITHUB_RUN_NUMBER" --for 4h
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out shard || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  report:
    needs: chaos
    if: ${{ !cancelled() && needs.chaos.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, path: shards}
      - run: make build && bin/lockstep chaos merge shards/* --out night
      - name: Show the summary
        if: always()
        run: sed 's/^/    /' night/summary.txt >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: night, path: night}
