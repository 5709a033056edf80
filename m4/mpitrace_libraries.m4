dnl MPITRACE_MISSING(NAME, PACKAGE): records a missing dependency, so that one run names them all.
AC_DEFUN([MPITRACE_MISSING], [mpitrace_missing="$mpitrace_missing
    $1 (Debian package $2)"])

AC_DEFUN([MPITRACE_FINISH], [
AS_IF([test -n "$mpitrace_missing"],
    [AC_MSG_ERROR([these are missing; "make deps" installs them:$mpitrace_missing])])])

dnl MPITRACE_TRY(CFLAGS, LIBS, PROLOGUE, BODY, IF-IT-LINKS, IF-NOT)
AC_DEFUN([MPITRACE_TRY], [
mpitrace_CPPFLAGS=$CPPFLAGS mpitrace_LIBS=$LIBS
CPPFLAGS="$1 $CPPFLAGS" LIBS="$2 $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[$3]], [[$4]])], [mpitrace_links=yes], [mpitrace_links=no])
CPPFLAGS=$mpitrace_CPPFLAGS LIBS=$mpitrace_LIBS
AS_IF([test $mpitrace_links = yes], [$5], [$6])])

dnl Debian has otf2.pc; upstream builds may have only otf2-config.
AC_DEFUN([MPITRACE_OTF2], [
PKG_CHECK_MODULES([OTF2], [otf2 >= 3.0], [], [
    OTF2_CFLAGS=`otf2-config --cflags 2>/dev/null`
    OTF2_LIBS=`otf2-config --ldflags 2>/dev/null && otf2-config --libs`
    OTF2_LIBS=`echo $OTF2_LIBS`])
MPITRACE_TRY([$OTF2_CFLAGS], [$OTF2_LIBS], [#include <otf2/otf2.h>],
    [return OTF2_EvtWriter_NonBlockingCollectiveRequest(0, 0, 0, 0);],
    [], [MPITRACE_MISSING([OTF2 3.0 or later], [libopen-trace-format2-dev])])])

dnl Debian's libdwarf has no .pc file.
AC_DEFUN([MPITRACE_DWARF], [
PKG_CHECK_MODULES([DWARF], [libdwarf], [],
    [DWARF_CFLAGS=-I/usr/include/libdwarf DWARF_LIBS=-ldwarf])
MPITRACE_TRY([$DWARF_CFLAGS], [$DWARF_LIBS], [#include <libdwarf.h>],
    [dwarf_dealloc_attribute(0); return dwarf_set_de_alloc_flag(0);],
    [], [MPITRACE_MISSING([libdwarf], [libdwarf-dev])])
PKG_CHECK_MODULES([ELF], [libelf], [], [ELF_LIBS=-lelf])
MPITRACE_TRY([$ELF_CFLAGS], [$ELF_LIBS], [#include <gelf.h>], [return !elf_getdata_rawchunk(0, 0, 0, ELF_T_NHDR8);],
    [], [MPITRACE_MISSING([libelf], [libelf-dev])])
PKG_CHECK_MODULES([ZSTD], [libzstd], [], [MPITRACE_MISSING([libzstd], [libzstd-dev])])
PKG_CHECK_MODULES([CAPSTONE], [capstone], [], [MPITRACE_MISSING([Capstone], [libcapstone-dev])])
MPITRACE_TRY([], [-lz], [#include <zlib.h>], [return crc32_z(0, 0, 0);],
    [], [MPITRACE_MISSING([zlib], [zlib1g-dev])])
MPITRACE_TRY([], [-liberty], [#include <libiberty/demangle.h>], [return !cplus_demangle("", 0);],
    [], [MPITRACE_MISSING([libiberty], [libiberty-dev])])])
