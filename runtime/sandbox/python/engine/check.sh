#!/bin/sh
# Lint and type-check the engine. Needs ruff, mypy and componentize-py on PATH.
set -eu
cd "$(dirname "$0")"
temp=$(mktemp -d)
trap 'rm -rf "$temp"' EXIT

# The runner is checked against the bindings that the build would generate.
mkdir "$temp/wit"
cp -R python.wit ../../../../wit/deps "$temp/wit"
cp ../../posix/posix.wit "$temp/wit/deps"
componentize-py --quiet --wit-path "$temp/wit" --world python bindings "$temp/bindings"

ruff check --no-cache .
ruff format --no-cache --check .
MYPYPATH="$temp/bindings" mypy --strict --cache-dir=/dev/null
