AC_INIT([mpitrace], [0.1.0])
AC_CONFIG_SRCDIR([include/mpt.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability -Wno-extra-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_SYS_LARGEFILE
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([aio_fsync], [rt])

AC_SUBST([LIBRARY_MAJOR], [0])
AC_DEFINE_UNQUOTED([LIBRARY_SONAME], ["libmpitrace.so.$LIBRARY_MAJOR"], [What mpitrace run preloads.])

MPITRACE_MPI
MPITRACE_FORTRAN
MPITRACE_OTF2
MPITRACE_DWARF
PKG_CHECK_MODULES([JANSSON], [jansson], [], [MPITRACE_MISSING([Jansson], [libjansson-dev])])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes],
    [have_check=no; AC_MSG_WARN([Check is missing (Debian package check); only the tests need it])])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])
AC_ARG_VAR([PYTHON], [the Python, with pytest and otf2, that runs the tests])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [use AddressSanitizer and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
    [SANITIZERS="-fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_SUBST([SANITIZERS])

MPITRACE_FINISH
dnl GNU make prefers this name, so an in-tree configure leaves the checked-in Makefile alone.
AC_CONFIG_FILES([GNUmakefile])
AC_OUTPUT
