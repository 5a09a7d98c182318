#!/usr/bin/env bash
# The browser that the App's pages are tested in.
set -euo pipefail

if ! command -v chromium > /dev/null && ! command -v google-chrome > /dev/null; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo apt-get install -y -qq --no-install-recommends chromium
fi
