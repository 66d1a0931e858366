#!/usr/bin/env bash
# Checks the dependencies that pyproject.toml declares: that each platform has wheels for them, and
# that q3dist runs at their lowest versions. Needs uv.
#
#   scripts/check_dependencies.sh [WHEEL [PYTEST_OPTIONS]]
#
# WHEEL is q3dist's, and is built if left out or empty. With options, pytest runs there too.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for platform in x86_64-pc-windows-msvc aarch64-apple-darwin x86_64-apple-darwin; do
  for version in 3.11 3.13; do
    uv pip compile --quiet pyproject.toml --extra postgres --extra s3 --only-binary :all: \
      --prerelease disallow --python-platform "$platform" --python-version "$version" >/dev/null
    echo "Wheels exist for $platform, Python $version."
  done
done

wheel=${1:-}
if [ -z "$wheel" ]; then
  uv build --quiet --out-dir "$work"
  wheel=$(echo "$work"/*.whl)
fi
export VIRTUAL_ENV=$work/lowest Q3DIST_HOME=$work/home
uv venv --quiet --python 3.11 "$VIRTUAL_ENV"
uv pip install --quiet --resolution lowest-direct --only-binary :all: --requirements pyproject.toml
uv pip install --quiet --no-deps "$wheel"

"$VIRTUAL_ENV/bin/q3dist" analyze examples/questionnaire.csv --replicates 999 \
  --report "$work/report.html" --tables "$work/tables.xlsx" | grep "walk_100m & walk_1km"
"$VIRTUAL_ENV/bin/q3dist" lookup --items 20 --n 300 --categories 2 --targeting 0.5
echo "analyze and lookup run at the lowest versions."

if [ $# -gt 1 ]; then
  uv pip install --quiet "${wheel}[test]"
  PYTHONSAFEPATH=1 "$VIRTUAL_ENV/bin/python" -m pytest -m "not integration" "${@:2}"
fi
