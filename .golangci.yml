version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    # The packages of docs/architecture.md. Each may import only those below it.
    depguard:
      rules:
        sim:
          files: ["${config-path}/sim/**"]
          deny:
            - {pkg: github.com/lockstep/lockstep/cmd}
        play:
          files: ["${config-path}/internal/{play,pool,project,results}/**"]
          deny:
            - {pkg: github.com/lockstep/lockstep/cmd}
            - {pkg: github.com/lockstep/lockstep/sim}
            - {pkg: github.com/lockstep/lockstep/internal/pool}
            - {pkg: github.com/lockstep/lockstep/internal/project}
            - {pkg: github.com/lockstep/lockstep/internal/audit}
            - {pkg: github.com/lockstep/lockstep/internal/results}
        judge:
          files: ["${config-path}/internal/judge/**"]
          deny:
            - {pkg: github.com/lockstep/lockstep/cmd}
            - {pkg: github.com/lockstep/lockstep/sim}
            - {pkg: github.com/lockstep/lockstep/internal/pool}
            - {pkg: github.com/lockstep/lockstep/internal/project}
            - {pkg: github.com/lockstep/lockstep/internal/audit}
            - {pkg: github.com/lockstep/lockstep/internal/results}
            - {pkg: github.com/lockstep/lockstep/internal/play}
        kube:
          files: ["${config-path}/internal/kube/**"]
          deny:
            - {pkg: github.com/lockstep/lockstep/cmd}
            - {pkg: github.com/lockstep/lockstep/sim}
            - {pkg: github.com/lockstep/lockstep/internal/pool}
            - {pkg: github.com/lockstep/lockstep/internal/project}
            - {pkg: github.com/lockstep/lockstep/internal/audit}
            - {pkg: github.com/lockstep/lockstep/internal/results}
            - {pkg: github.com/lockstep/lockstep/internal/play}
            - {pkg: github.com/lockstep/lockstep/internal/judge}
        node:
          files: ["${config-path}/internal/node/**"]
          list-mode: lax
          allow: [github.com/lockstep/lockstep/internal/kube/link]
          deny:
            - {pkg: github.com/lockstep/lockstep/cmd}
            - {pkg: github.com/lockstep/lockstep/sim}
            - {pkg: github.com/lockstep/lockstep/internal/pool}
            - {pkg: github.com/lockstep/lockstep/internal/project}
            - {pkg: github.com/lockstep/lockstep/internal/audit}
            - {pkg: github.com/lockstep/lockstep/internal/results}
            - {pkg: github.com/lockstep/lockstep/internal/play}
            - {pkg: github.com/lockstep/lockstep/internal/judge}
            - {pkg: github.com/lockstep/lockstep/internal/kube}
        shell:
          files: ["${config-path}/internal/shell/**"]
          list-mode: lax
          allow: [github.com/lockstep/lockstep/internal/shell, github.com/lockstep/lockstep/internal/filetree]
          deny:
            - {pkg: github.com/lockstep/lockstep/}
        build:
          files: ["${config-path}/internal/build/**"]
          deny:
            - {pkg: github.com/lockstep/lockstep/cmd}
            - {pkg: github.com/lockstep/lockstep/sim}
            - {pkg: github.com/lockstep/lockstep/internal/pool}
            - {pkg: github.com/lockstep/lockstep/internal/project}
            - {pkg: github.com/lockstep/lockstep/internal/audit}
            - {pkg: github.com/lockstep/lockstep/internal/results}
            - {pkg: github.com/lockstep/lockstep/internal/play}
            - {pkg: github.com/lockstep/lockstep/internal/judge}
            - {pkg: github.com/lockstep/lockstep/internal/kube}
            - {pkg: github.com/lockstep/lockstep/internal/node}
            - {pkg: github.com/lockstep/lockstep/internal/shell}
        machine:
          files: ["${config-path}/internal/machine/**"]
          allow: [$gostd, github.com/lockstep/lockstep/internal/machine, golang.org/x/sys, github.com/onsi, pgregory.net/rapid]
        formats:
          files:
            - "${config-path}/{faults,reports,scenarios}/**"
            - "${config-path}/internal/{reconcilers,reporting,variants}/**"
          deny:
            - {pkg: github.com/lockstep/lockstep/cmd}
            - {pkg: github.com/lockstep/lockstep/sim}
            - {pkg: github.com/lockstep/lockstep/internal/pool}
            - {pkg: github.com/lockstep/lockstep/internal/project}
            - {pkg: github.com/lockstep/lockstep/internal/audit}
            - {pkg: github.com/lockstep/lockstep/internal/results}
            - {pkg: github.com/lockstep/lockstep/internal/play}
            - {pkg: github.com/lockstep/lockstep/internal/judge}
            - {pkg: github.com/lockstep/lockstep/internal/kube}
            - {pkg: github.com/lockstep/lockstep/internal/node}
            - {pkg: github.com/lockstep/lockstep/internal/shell}
            - {pkg: github.com/lockstep/lockstep/internal/build}
            - {pkg: github.com/lockstep/lockstep/internal/machine}
        leaves:
          files: ["${config-path}/internal/{atomicfile,badinput,builtin,expr,filetree,gotest,health,history,images,redact,spelling,text,wording,yamlfile}/**"]
          list-mode: lax
          allow:
            - github.com/lockstep/lockstep/internal/badinput
            - github.com/lockstep/lockstep/internal/builtin
            - github.com/lockstep/lockstep/internal/expr
            - github.com/lockstep/lockstep/internal/spelling
            - github.com/lockstep/lockstep/internal/text
            - github.com/lockstep/lockstep/internal/wording
            - github.com/lockstep/lockstep/internal/yamlfile
            - github.com/lockstep/lockstep/reports/trace
          deny:
            - {pkg: github.com/lockstep/lockstep/}
    errcheck:
      # They return an exit status, for callers that pass it on. It only has the method of an error.
      exclude-functions:
        - (*github.com/lockstep/lockstep/internal/shell.shell).fatal
        - (*github.com/lockstep/lockstep/internal/shell.shell).finish
        - (*github.com/lockstep/lockstep/internal/shell.shell).giveUp
        - (*github.com/lockstep/lockstep/internal/shell.shell).leave
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages:
                - github.com/onsi/ginkgo/v2
                - github.com/onsi/gomega
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
