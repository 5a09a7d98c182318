#!/usr/bin/env bash
# Installs MCO's pinned dependencies into $RUNNER_TEMP/mco/venv, which runs MCO from this folder's own source.
set -euo pipefail

source=$(cd "$(dirname "$0")/.." && pwd)
folder=$RUNNER_TEMP/mco
stamp=$folder/installed-$({ echo "$source"; cat "$source/requirements/review.txt"; } | cksum | cut -d' ' -f1)
[ -e "$stamp" ] && exit

if [ "${RUNNER_OS:-}" = Windows ]; then
  echo "::error title=MCO::MCO does not run on Windows. Use runs-on: ubuntu-latest."
  exit 2
fi
if ! command -v python3 > /dev/null; then
  echo "::error title=MCO::This runner has no python3. Install it with pip, or add an actions/setup-python step."
  exit 2
fi

# Away from the workspace, where a pull request's uv.toml or pip/ would be read.
mkdir -p "$folder"
cd "$folder"

# Wheels only, so installing runs no package's code. uv takes a second where pip takes twenty.
PIP_CONSTRAINT=/dev/null PIP_ROOT_USER_ACTION=ignore python3 -I -m pip install --quiet --disable-pip-version-check \
  --no-compile --no-deps --only-binary :all: --require-hashes --upgrade --target uv --requirement "$source/action/uv.txt"
uv/bin/uv venv --quiet --no-project --clear --python '>=3.11' venv
uv/bin/uv pip install --quiet --python venv --no-deps --only-binary :all: --require-hashes \
  --requirement "$source/requirements/review.txt"

for packages in venv/lib/python*/site-packages; do
  echo "$source/app" > "$packages/mco.pth"
done
touch "$stamp"
