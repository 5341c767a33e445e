# run, demo and test need only Go. The other targets install what they use under .tools.
TOOLS := $(CURDIR)/.tools
TAGS := interop,cdk
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: run demo test lint interop bench functions bootstrap deploy dist tools

# The whole product on loopback, with sample apps. Its data stays in .data.
run:
	@go run ./infra/liaison serve --data .data --samples $(ARGS)

# Connect, read, pause a write, approve it and read the audit log.
demo:
	@go run ./infra/liaison demo

# ARGS=-race adds the race detector, which needs a C compiler.
test:
	go test $(ARGS) ./...

lint: tools
	go vet -tags $(TAGS) ./...
	$(TOOLS)/env/bin/golangci-lint run --build-tags $(TAGS)

# One package at a time: each starts servers of its own.
interop: tools
	go test -tags interop -count=1 -p 1 -timeout 30m $(ARGS) ./infra/interop/...

# BENCH=NAME runs one folder of infra/bench.
bench: tools
	@set -e; for name in $(or $(BENCH),$(notdir $(patsubst %/main.go,%,$(wildcard infra/bench/*/main.go)))); do \
		echo "== $$name"; go run ./infra/bench/$$name $(ARGS); echo; \
	done

# The Lambda binaries, in dist/functions.
functions:
	go run ./infra/build

bootstrap deploy: tools functions
	PATH="$(TOOLS)/env/bin:$$PATH" $(TOOLS)/node_modules/.bin/cdk $@ $(ARGS)

# The liaison command for each platform, in dist.
dist:
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; echo "dist/liaison-$$os-$$arch"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags='-s -w' -o dist/liaison-$$os-$$arch ./infra/liaison; \
	done

tools:
	@.ci/tools
