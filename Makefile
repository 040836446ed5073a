TAGS := interop,bench,manual
TOOL := go run ./interop/tool
PYPROJECT := interop/python/pyproject.toml
PYTHON_FILES = $(shell find . -name '*.py' -not -path './.*')

export AWS_EC2_METADATA_DISABLED := true
# A shared cache would give back findings with the paths of another checkout.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.lint-cache

.PHONY: build dist test lint oracles bench tour cluster

build:
	CGO_ENABLED=0 go build -o bin/bale ./cmd/bale

dist:
	packaging/build.sh linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

test: lint
	go test ./...
	go test -tags interop -count 1 -timeout 70m -v ./interop

lint: oracles
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet -tags $(TAGS) ./...
	$(TOOL) golangci-lint run --build-tags $(TAGS) ./...
	GOOS=darwin GOARCH=arm64 go build ./...
	$(if $(PYTHON_FILES),$(TOOL) ruff check --no-cache --config $(PYPROJECT) $(PYTHON_FILES))
	$(if $(PYTHON_FILES),$(TOOL) mypy --cache-dir /dev/null --config-file $(PYPROJECT) $(PYTHON_FILES))

oracles:
	$(TOOL) install

# SECURE=true gives HDFS with HA and Kerberos.
SECURE ?= false

cluster: build oracles
	@go run ./interop/cluster/serve -secure=$(SECURE)

# ROWS and PEERS select by regular expression; RUNS=0 only writes the data.
RUNS ?= 5

bench: oracles
	@go run -tags bench ./bench -rows '$(value ROWS)' -peers '$(value PEERS)' -runs $(RUNS)

# Times every command once on each kind of data that TOURS selects.
TOURS ?= .

tour: oracles
	@go run -tags bench ./bench -tours '$(value TOURS)'
