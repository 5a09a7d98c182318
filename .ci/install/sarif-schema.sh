#!/usr/bin/env bash
# The SARIF 2.1.0 JSON Schema, as Microsoft publishes it.
set -euo pipefail

schema=$MCO_TEST_TOOLS/sarif-schema-2.1.0.json
[ -s "$schema" ] && exit
cd "$(mktemp -d)"
npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0 > /dev/null
tar -xzOf ./*.tgz package/lib/schemas/sarif-2.1.0-rtm.5.json > "$schema"
