#!/bin/sh
# Lints and type-checks these scripts against the packages in SKILLCELL_NODE_MODULES. Needs tsc and biome.
set -eu
cd "$(dirname "$0")"

# On a copy, since both node and tsc look for packages beside a script.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp ./*.mjs ../../../examples/*.mts ../../../guest-skills/sdk-js/biome.json "$work"
cd "$work"
biome ci --error-on-warnings .
ln -s "$SKILLCELL_NODE_MODULES" node_modules
tsc --allowJs --checkJs --strict --noEmit --skipLibCheck --target esnext --module nodenext --types node ./*.mjs ./*.mts
