#!/bin/sh
# Gives the internal symbols of a static library a prefix. A shared library hides them, but in a
# static link they would clash with the program's own.
set -eu

library=$1
[ -f "$library" ] || exit 0
renames=$(mktemp)
trap 'rm -f "$renames"' EXIT
readelf --syms --wide "$library" |
    awk '$5 == "GLOBAL" && $6 == "HIDDEN" && $7 != "UND" && $8 !~ /^mpitrace__/ &&
        ($8 !~ /^__/ || $8 ~ /^__odr_asan/) { print $8, "mpitrace__" $8 }' |
    sort -u >"$renames"
objcopy --redefine-syms="$renames" "$library"
