#!/bin/sh
# Installs the Debian packages that are missing; on other systems it names them.
# usage: deps.sh [ci|bench]
# "ci" adds what the linters and the wider test matrix need, and "bench" what `make bench` runs.
set -eu

packages="autoconf automake libtool make pkg-config gcc g++ gfortran binutils
libopenmpi-dev openmpi-bin libopen-trace-format2-dev otf2-tools libdwarf-dev libelf-dev libiberty-dev
libjansson-dev check libdw-dev libfaketime python3 python3-pytest python3-pytest-xdist python3-otf2
zlib1g-dev libzstd-dev libcapstone-dev python3-mpi4py libpython3-dev"
if [ "${1:-}" = ci ]; then
    packages="$packages mpich libmpich-dev llvm dwz clang clang-format clang-tidy libclang-rt-dev mandoc
    shellcheck pyflakes3 mypy chromium firefox-esr fonts-dejavu-core lammps lammps-examples hpcc
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user valgrind
    iproute2 fuse3 sshfs openssh-sftp-server munge slurmd slurmctld slurm-client"
    command -v npm >/dev/null || packages="$packages nodejs npm"
elif [ "${1:-}" = bench ]; then
    packages="$packages eztrace lammps lammps-examples gromacs gromacs-data"
fi

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Install its counterparts of these Debian packages:"
    echo "$packages"
    exit 0
fi

missing=
for package in $packages; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
