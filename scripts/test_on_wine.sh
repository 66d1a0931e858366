#!/usr/bin/env bash
# Runs the tests that need no cluster on Windows Python under Wine. Options go to pytest.
#
# Needs micromamba, uv, and Debian's wine, wine64 and binutils-mingw-w64-x86-64. Windows Python and
# Wine's own files are kept in $Q3DIST_WINE_FOLDER; delete it to start afresh.
set -euo pipefail
cd "$(dirname "$0")/.."

for program in micromamba uv wine x86_64-w64-mingw32-ld; do
  command -v "$program" >/dev/null || { echo "Install $program first." >&2; exit 2; }
done

folder=$(realpath -m "${Q3DIST_WINE_FOLDER:-${XDG_CACHE_HOME:-$HOME/.cache}/q3dist-wine}")
python=$folder/python
version=3.12
export WINEPREFIX=$folder/prefix WINEDEBUG=-all
# Take Microsoft's C runtime, as Wine's lacks functions that NumPy calls. Turn off WMI, which hangs
# Python's `platform`, and the parts that would download .NET and a browser, add desktop menus or
# wait in a debugger.
export WINEDLLOVERRIDES="ucrtbase=n,b;wbemprox,mscoree,mshtml,winemenubuilder.exe,winedbg.exe="

if [ ! -e "$folder/ready" ]; then
  mkdir -p "$folder"
  micromamba create --quiet --yes --prefix "$python" --platform win-64 \
    --override-channels --channel conda-forge "python=$version"
  wine winecfg -v win10
  # Extensions written in Rust get random bytes from a library that Wine 8 does not have.
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
    >"$folder/random.def"
  x86_64-w64-mingw32-ld --shared --entry 0 "$folder/random.def" -o "$python/bcryptprimitives.dll"
  # Nor has it CopyFile2. Without that, shutil copies files itself.
  echo "import _winapi; del _winapi.CopyFile2" >"$python/Lib/site-packages/wine.pth"
  # Its overlapped sockets now and then lose a wake-up, which would hang Zarr's event loop.
  echo "import asyncio; asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())" \
    >>"$python/Lib/site-packages/wine.pth"
  touch "$folder/ready"
fi

uv build --quiet --clear --out-dir "$folder/dist"
uv pip install --quiet --target "$python/Lib/site-packages" --only-binary :all: \
  --python-platform x86_64-pc-windows-msvc --python-version "$version" \
  --reinstall-package q3dist "$(echo "$folder"/dist/*.whl)[test]"

WINEPATH=$(winepath --windows "$python/Library/bin")
# PYTHONSAFEPATH keeps the clone from hiding the installed wheel. Wine's Python needs pipes for its
# standard streams.
export WINEPATH PYTHONSAFEPATH=1
unset PYTHONDONTWRITEBYTECODE  # uv compiles none, and the tests start many processes
true | wine "$python/python.exe" -m pytest -m "not integration and not cluster" "$@" 2>&1 | cat
