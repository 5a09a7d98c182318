#!/usr/bin/env bash
# GitHub's OpenAPI description and GraphQL schema, which the GitHub stand-in checks every request against.
set -euo pipefail

folder=$MCO_TEST_TOOLS/github-schemas
[ -f "$folder/schema.json" ] && exit
mkdir -p "$folder"
cd "$folder"
npm pack --silent @octokit/openapi@24.0.0 @octokit/graphql-schema@16.0.0 > /dev/null
tar -xzf octokit-openapi-*.tgz --strip-components=2 package/generated/api.github.com.json
tar -xzf octokit-graphql-schema-*.tgz --strip-components=1 package/schema.json
rm ./*.tgz
