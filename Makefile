export PATH := $(CURDIR)/.tools/bin:$(PATH)

PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
SCRIPTS = $(shell git ls-files -co --exclude-standard '*.js' '*.mjs' | grep -v testdata/)
# Make prints the seed with the command that uses it. Set it to repeat a run.
HORIZON_BROWSER_TEST_SEED ?= $(shell od -An -N4 -tu4 /dev/urandom | tr -d ' ')

# Pictures take ten times as long with the race detector inside the codecs.
RACE := -race $(foreach codec,image/... compress/... hash/... golang.org/x/image/...,-gcflags=$(codec)=-race=false)

.PHONY: demo test test-all lint lint-js bench dist

demo: ## Run a checkout on a phone-sized Chromium; needs no account.
	@.ci/install demo
	@go run ./examples/demo

test: ## Install what the tests need and run them all; a missing program fails.
	.ci/install test
	CI=true go test $(RACE) -timeout 18m ./session/page ./... # the longest first

test-all: ## Vet for each system, then all tests with the wider suites and fresh seeds; too many for the race detector.
	.ci/install test-all
	for os in linux darwin windows; do GOOS=$$os go vet ./... || exit 1; done
	CI=true HORIZON_BROWSER_TEST_ALL=1 HORIZON_BROWSER_TEST_SEED=$(HORIZON_BROWSER_TEST_SEED) go test -count=1 -timeout 90m ./session/page ./...

lint: lint-js
	.ci/install lint
	golangci-lint run ./...
	mypy --strict --ignore-missing-imports --cache-dir .tools/mypy internal/dev/testenv/browsertest/appium
	go vet ./...
	go mod tidy -diff

lint-js:
	.ci/install lint-js
	@.ci/node/node_modules/.bin/eslint --max-warnings 0 --config .ci/node/eslint.config.mjs $(SCRIPTS)
	for project in .ci/node/tsconfig.*.json; do .ci/node/node_modules/.bin/tsc --checkJs -p $$project || exit 1; done

bench: ## Measure this SDK beside its peers, then run the Go benchmarks.
	.ci/install bench
	go run ./internal/dev/bench
	go test -p 1 -run '^$$' -bench . ./...

dist: ## Build the CLI for each platform into .dist.
	for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath \
			-ldflags '-s -w -X github.com/horizon-browser/sdk/internal/cli.stampedVersion=$(VERSION)' \
			-o .dist/$${platform%/*}-$${platform#*/}/ ./examples/horizon-browser || exit 1; \
	done
