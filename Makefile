GO ?= go
GOLANGCI_LINT ?= golangci-lint

.PHONY: build demo test lint corpus mutations determinism soak bench

build:
	$(GO) build -o bin/lockstep ./cmd/lockstep

demo: build
	bin/lockstep run scenarios/kueue/podsready-webhook-outage.yaml

# What go test ./... covers, and Kruise. The timeout leaves room for the first build.
test:
	LOCKSTEP_SUITE=full $(GO) test -timeout 60m ./...

lint:
	$(GOLANGCI_LINT) run ./...
	$(GO) vet ./...

# The whole library on every version, each run forked and cold. The hooks on the newest Go as well.
corpus:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 4h ./sim -ginkgo.label-filter=library
	GOTOOLCHAIN=go1.27.3 $(GO) test -timeout 30m ./sim/internal/conductor

# Breaks the Job controller in one line at a time, and expects the Job scenarios to notice.
mutations:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=mutations

# One seed, 50 times, in changing surroundings.
determinism:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=determinism

# 1,000 runs in one invocation must leave nothing behind.
soak:
	LOCKSTEP_SUITE=corpus $(GO) test -timeout 2h ./sim -v -ginkgo.v -ginkgo.label-filter=soak

bench:
	$(GO) test -timeout 2h ./sim -run '^$$' -bench . -benchtime 1x
