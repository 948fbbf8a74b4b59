# The tools live outside the checkout, so that every clone shares them.
RPP_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rpp/tools
export RPP_TOOLS
export PATH := $(RPP_TOOLS)/bin:$(PATH)

.PHONY: build demo tools slow-tools test test-slow lint bench dist install pictures

# bin/rpp and bin/rpp-lab. Only the linker has flags, so this shares its cache with the tests.
build:
	go build -ldflags="-s -w" -o bin/ ./cmd/rpp ./cmd/rpp-lab

# Reproducible archives and their checksums, in dist/.
dist:
	go run ./scripts/dist

# Both programs, side by side.
PREFIX ?= $(HOME)/.local
install: build
	install -d "$(PREFIX)/bin"
	install bin/rpp bin/rpp-lab "$(PREFIX)/bin"

# A pull request from plan to apply, on this machine.
demo: build
	bin/rpp-lab demo

# The README's pictures, from the demo. It needs chromium.
pictures: build
	go run ./scripts/pictures

# The pinned programs that the tests and the linter run.
tools:
	@scripts/tools.sh
	@$(MAKE) --no-print-directory slow-tools

# Those that only the slow tests run.
slow-tools:
	@for script in scripts/slow-tools/*.sh; do [ ! -e $$script ] || $$script || exit; done

test:
	@scripts/tools.sh --if-possible
	@scripts/test.sh -timeout 30m ./...

# Adds the tests that take minutes.
test-slow:
	@$(MAKE) --no-print-directory tools
	@scripts/test.sh -tags slow -timeout 90m ./...

# Speed and memory, against git and bare Terraform. BENCH names a part, or holds flags.
bench: build
	@scripts/tools.sh --if-possible
	go run ./bench $(BENCH)

lint:
	@scripts/tools.sh --if-possible
	go vet -tags slow ./...
	@command -v golangci-lint >/dev/null || { echo 'golangci-lint is missing: `make tools` installs it' >&2; exit 1; }
	@env golangci-lint run --allow-parallel-runners ./...
