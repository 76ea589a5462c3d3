name: Set up Lockstep
description: Puts lockstep in PATH, keeps what it compiles between runs, and can search your operator for bugs. Linux only.

inputs:
  version:
    description: The tag of a release, or latest.
    default: latest
  repository:
    description: Where the releases are.
    default: lockstep/lockstep
  cache:
    description: Whether to keep compiled programs and packages between runs.
    default: "true"
  audit:
    description: How long to run lockstep audit, such as 10m. By default it does not run.
    default: ""
  faults:
    description: The test packages for lockstep test --faults, such as ./internal/controller. By default it does not run.
    default: ""
  accepted:
    description: A folder of findings that do not fail the job.
    default: ""

outputs:
  version:
    description: The tag that was installed.
    value: ${{ steps.install.outputs.version }}

runs:
  using: composite
  steps:
    - id: install
      name: Install the archive
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ inputs.repository }}
        VERSION: ${{ inputs.version }}
      run: |
        case "$RUNNER_OS/$RUNNER_ARCH" in
          Linux/X64) arch=amd64 ;;
          Linux/ARM64) arch=arm64 ;;
          *) echo "::error::Lockstep's programs are for Linux on X64 or ARM64, and this is $RUNNER_OS on $RUNNER_ARCH"; exit 1 ;;
        esac
        if [ "$VERSION" = latest ]; then
          VERSION=$(gh release view --json tagName --jq .tagName)
        fi
        name="lockstep-$VERSION-linux-$arch"
        cd "$(mktemp -d -p "$RUNNER_TEMP")"
        gh release download "$VERSION" --pattern "$name.tar.gz" --pattern checksums.txt
        sha256sum --check --ignore-missing checksums.txt
        tar -xzf "$name.tar.gz"
        rm "$name.tar.gz"
        echo "$PWD/$name" >> "$GITHUB_PATH"
        # The Go API finds the programs by this variable.
        echo "LOCKSTEP_PROGRAMS=$PWD/$name/programs" >> "$GITHUB_ENV"
        {
          echo "version=$VERSION"
          echo "cache=${LOCKSTEP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lockstep}"
          if command -v go > /dev/null; then
            echo "go=$(go env GOVERSION)"
            echo "go-cache=$(go env GOCACHE)"
          fi
        } >> "$GITHUB_OUTPUT"

    # Packages compiled with the hooks need a key of their own: setup-go saves only under a key that is new,
    # and a job without Lockstep may have taken that.
    - name: Keep what is compiled
      if: inputs.cache == 'true' && steps.install.outputs.go != ''
      uses: actions/cache@v4
      with:
        path: |
          ${{ steps.install.outputs.cache }}/programs
          ${{ steps.install.outputs.cache }}/manifests
          ${{ steps.install.outputs.go-cache }}
        key: lockstep-${{ steps.install.outputs.version }}-${{ runner.arch }}-${{ steps.install.outputs.go }}-${{ github.job }}-${{ hashFiles('**/go.sum') }}
        restore-keys: lockstep-${{ steps.install.outputs.version }}-${{ runner.arch }}-${{ steps.install.outputs.go }}-

    - name: Search for bugs
      if: inputs.audit != '' || inputs.faults != ''
      shell: bash
      env:
        AUDIT: ${{ inputs.audit }}
        FAULTS: ${{ inputs.faults }}
        ACCEPTED: ${{ inputs.accepted }}
      run: |
        status=0
        if [ -n "$AUDIT" ]; then
          lockstep audit --for "$AUDIT" ${ACCEPTED:+--accepted "$ACCEPTED"} || status=$?
        fi
        if [ -n "$FAULTS" ]; then
          read -ra packages <<< "$FAULTS"
          lockstep test --faults ${ACCEPTED:+--accepted "$ACCEPTED"} "${packages[@]}" || status=$?
        fi
        for summary in lockstep-out/{audit,faults}/summary.txt; do
          if [ -f "$summary" ]; then
            sed 's/^/    /' "$summary" >> "$GITHUB_STEP_SUMMARY"
          fi
        done
        exit "$status"
