#!/bin/sh
# windows.sh BUILD FOLDER: installs the runtime for Windows in FOLDER/usr, and sets
# Wine up in FOLDER/wine. It starts from the source archive that BUILD makes.
# Tests share FOLDER, so they take turns.

set -eu
mkdir -p "$2" && cd "$2"
exec 9>lock && flock 9

cmake --build "$1" --target runtime-source
rm -rf source && mkdir source
tar -xf "$1"/convc-runtime-*-source.tar.gz -C source --strip-components 1
cmake -S source --preset windows -B build
cmake --build build
cmake --install build --prefix usr

# Wine's services outlive the program that starts them. They must hold neither the
# lock nor a test's pipes, so they start here, and stay for a minute.
export WINEPREFIX="$PWD/wine"
mkdir -p wine
{ wineserver -p60 || true; wineboot; } 9>&- </dev/null >wine.log 2>&1
