GO ?= go
GOLANGCI_LINT ?= golangci-lint

.PHONY: build demo test race lint corpus manual rediscovery mutations damage fuzz determinism operators shells suites e2e clocks flakes soak bench yield

# Unlike go build, this shares its compiled packages with the programs that lockstep builds.
build:
	$(GO) run ./internal/build/self bin/lockstep

demo: build
	bin/lockstep run scenarios/kueue/podsready-webhook-outage.yaml

# The timeout leaves room for the first build. make lint has the whole of go vet.
# sim takes longest, so it starts first.
test:
	$(GO) test -vet=off -timeout 60m ./sim ./...

# The race detector, on the packages that need no control plane and compile no program.
race:
	$(GO) test -race -vet=off $$($(GO) list ./... | grep -vE '/(cmd/lockstep|examples/podgate|sim|internal/build|internal/machine/conductor|lockstep)$$')

lint:
	$(GOLANGCI_LINT) run ./...
	$(GO) vet ./...

# The whole library, every version included, each run forked and cold. The hooks on the newest Go as well.
corpus:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 4h ./sim -ginkgo.label-filter='library && !clocks'
	GOTOOLCHAIN=go1.27.5 $(GO) test -timeout 30m ./internal/machine/conductor
	$(MAKE) hooks RELEASES=all >/dev/null

# Runs the commands in the README and in docs/.
manual:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./cmd/lockstep -v -ginkgo.v -ginkgo.timeout=2h -ginkgo.label-filter=manual

# Chaos must find five known bugs and two planted ones in scenarios without faults, and search in two shards as in one.
rediscovery:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./cmd/lockstep -v -ginkgo.v -ginkgo.timeout=2h -ginkgo.label-filter=rediscovery

# Breaks the Job controller in one line at a time, and expects the Job scenarios to notice.
mutations:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=mutations

# Damages checks of the library, one word at a time, and expects no damaged file to pass without a word.
damage:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=damage

# The runtime hooks as one diff against the source of your Go, or of each of the RELEASES. It fails if a hooked function
# is marked as not reviewed. Once the hooks are known to be right in those, accept-go records them.
REVIEWED = $(CURDIR)/internal/machine/hooks/reviewed.txt
RELEASES ?= $(shell $(GO) env GOVERSION)
ALL_RELEASES = $(shell grep '^go1' '$(REVIEWED)')
.PHONY: hooks accept-go
hooks accept-go:
	@$(GO) build -o bin/review ./internal/machine/hooks/review
	@set -e; cd /; for release in $(if $(filter all,$(RELEASES)),$(ALL_RELEASES),$(RELEASES)); do \
		GOTOOLCHAIN=$$release '$(CURDIR)/bin/review' $(if $(filter accept-go,$@),'$(REVIEWED)'); \
	done

# Each fuzz target in turn.
FUZZ_FOR ?= 10m
fuzz:
	set -e; grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' . | while IFS=: read -r file target; do \
		$(GO) test $$(dirname $$file) -run '^$$' -fuzz "^$${target#func }$$" -fuzztime $(FUZZ_FOR) -fuzzminimizetime 30x; \
	done

# One seed, 50 times, in changing surroundings, and 25 times with stalls.
determinism:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=determinism

# Programs in pods, with each boot that must fail and say why, and audits of an operator that needs its workload.
operators:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 1h ./sim -v -ginkgo.v -ginkgo.label-filter=operators
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 1h ./cmd/lockstep -v -run 'TestScripts/slow-'

# Kueue's and JobSet's own suites pass under lockstep test, and repeat.
suites:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=suites

# 10,000 generated scripts give what real BusyBox and bash do, or are declared unknown.
shells:
	$(GO) test -timeout 1h ./internal/shell -v -run 'Generated.*Real' -scripts 5000

# Kubernetes' own e2e specs of the workload controllers, the kubelet and the network pass under lockstep test --cluster.
e2e:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=e2e

# Scenarios give the same verdicts and Events under the real clock.
clocks:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=clocks

# Stalls must find three known flakes in Kueue's core suite, and shrink them.
flakes:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 6h ./sim -v -ginkgo.v -ginkgo.label-filter=flakes

# 1,000 runs in one invocation must leave nothing behind.
soak:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=soak

bench:
	$(GO) test -timeout 2h -p 1 ./scenarios ./sim ./sim/chaos -run '^$$' -bench . -skip Yield -benchtime 1x

# How soon chaos finds 24 bugs, in its own order and in a random one, and what it says of correct controllers.
yield:
	$(GO) test -timeout 4h ./sim/chaos -run '^$$' -bench Yield -benchtime 1x

# The machine's own tests under qemu-user. That adds a thread to each process, and refuses clone(CLONE_PARENT).
.PHONY: arm64
arm64:
	GOARCH=arm64 LOCKSTEP_EMULATOR=$$(command -v qemu-aarch64) $(GO) test -exec qemu-aarch64 ./internal/machine/conductor \
		-ginkgo.skip='on one thread|forks into runs'

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST_BUILD ?= CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=auto -ldflags='-s -w'
DIST_COMPRESS ?= gzip
# An archive brings the programs of these scenarios.
DIST_SCENARIOS ?= library:job library:kueue/podsready-webhook-outage

# A release archive for each platform, and their checksums, in dist/. Programs are compiled only for the
# platform that compiles them, so only a Linux machine's own archive has them. It must then need no Go.
.PHONY: dist
dist: export LOCKSTEP_PROGRAMS = off
dist: build
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=lockstep-$(VERSION)-$$os-$$arch; \
		mkdir -p dist/$$name; \
		if [ $$os = linux ] && [ $$platform = $$($(GO) env GOHOSTOS)/$$($(GO) env GOHOSTARCH) ]; then \
			cp bin/lockstep dist/$$name; \
			bin/lockstep pack programs dist/$$name $(DIST_SCENARIOS); \
			env -i LOCKSTEP_CACHE=dist/cache dist/$$name/lockstep build $(DIST_SCENARIOS); \
		else \
			echo "$$name brings no programs"; \
			GOOS=$$os GOARCH=$$arch $(DIST_BUILD) -o dist/$$name/lockstep ./cmd/lockstep; \
		fi; \
		bin/lockstep pack licenses dist/$$name; \
		cp -R LICENSE README.md docs dist/$$name; \
		tar -C dist --use-compress-program='$(DIST_COMPRESS)' -cf dist/$$name.tar.gz $$name; \
		rm -rf dist/$$name dist/cache; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > checksums.txt

# A night's search over the library. Run it again to go on; exit code 1 means findings.
CHAOS_FOR ?= 8h
CHAOS_OUT ?= lockstep-out/chaos
.PHONY: chaos
chaos: build
	bin/lockstep chaos scenarios --for $(CHAOS_FOR) --out $(CHAOS_OUT) --resume $(CHAOS_FLAGS)
