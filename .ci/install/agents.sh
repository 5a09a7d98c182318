#!/usr/bin/env bash
# The real agent CLIs, at their pinned versions. Their executables land in $MCO_TEST_TOOLS/agents/bin.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix=$MCO_TEST_TOOLS/agents
pins() { .venv/bin/python -P app/mco/providers/agents/pins.py "$1"; }

wanted=$(pins npm; pins pip)
if [ "$(cat "$prefix/installed" 2> /dev/null)" = "$wanted" ]; then
  exit 0
fi

# Install scripts run with a HOME of their own, since some write there.
mkdir -p "$prefix/bin" "$prefix/install-home"
npm_settings=$(npm config get userconfig)
pins npm | HOME=$prefix/install-home xargs npm install --userconfig "$npm_settings" \
  --global --prefix "$prefix" --no-fund --no-audit --loglevel error
rm -rf "$prefix/install-home"

.venv/bin/python -m venv --clear "$prefix/hermes"
pins pip | xargs "$prefix/hermes/bin/pip" install --quiet --disable-pip-version-check
ln -sf "$prefix/hermes/bin/hermes" "$prefix/bin/hermes"
ln -sf "$(command -v node)" "$prefix/bin/node"

echo "$wanted" > "$prefix/installed"
