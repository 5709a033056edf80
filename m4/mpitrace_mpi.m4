dnl MPITRACE_LINKED(VARIABLE, LINK-COMMAND, SYMBOL-PATTERN): the shared libraries of MPI's that the
dnl command links and that define such a symbol, each under its soname.
AC_DEFUN([MPITRACE_LINKED], [
$1=
for file in `$2 -o conftest -Wl,--trace 2>&AS_MESSAGE_LOG_FD | grep 'libmpi.*\.so' | sort -u`; do
    AS_IF([$NM -D --defined-only $file 2>/dev/null | grep '$3' >/dev/null], [
        soname=`$OBJDUMP -p $file | sed -n 's/^ *SONAME *//p'`
        $1="[$]$1 `dirname $(realpath $file)`/$soname"])
done
rm -f conftest
AC_SUBST([$1])])

dnl Only the library uses MPI, so the flags are taken from the wrapper, not the wrapper as compiler.
AC_DEFUN([MPITRACE_MPI], [
AC_ARG_VAR([MPICC], [MPI's C compiler wrapper])
AC_ARG_VAR([MPIEXEC], [MPI's launcher, for the tests and the demo])
AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, overriding MPICC -show])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, overriding MPICC -show])
AC_CHECK_PROGS([MPICC], [mpicc], [mpicc])
AC_CHECK_PROGS([MPIEXEC], [mpirun mpiexec], [mpirun])
AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS"], [
    previous=
    dnl The words may be quoted, as Intel MPI's are.
    for word in `$MPICC -show 2>/dev/null | xargs printf '%s\n'`; do
        AS_CASE([$previous$word],
            [-I*|-D*|-U*], [MPI_CFLAGS="$MPI_CFLAGS $word"],
            [-Xlinker?*], [MPI_LIBS="$MPI_LIBS -Wl,$word"],
            [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $word"])
        AS_CASE([$word], [-Xlinker], [previous=$word], [previous=])
    done])
MPITRACE_TRY([$MPI_CFLAGS], [$MPI_LIBS], [#include <mpi.h>], [return PMPI_Ibarrier(MPI_COMM_WORLD, 0);],
    [], [MPITRACE_MISSING([MPI 3.0 or later], [libopenmpi-dev])])

echo 'int main(void) { return 0; }' >conftest.c
MPITRACE_LINKED([MPI_LIBRARIES], [$CC conftest.c $LDFLAGS $MPI_LIBS], [ PMPI_Init$])
AS_IF([test -z "$MPI_LIBRARIES$mpitrace_missing"],
    [MPITRACE_MISSING([MPI as a shared library], [libopenmpi-dev])])

AC_MSG_CHECKING([which MPI this is])
cat >conftest.c <<'END'
#include <mpi.h>
#if defined MPI_ABI_VERSION
mpitrace_name MPI ABI MPI_ABI_VERSION . MPI_ABI_SUBVERSION
#elif defined OPEN_MPI
mpitrace_name Open MPI OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION . OMPI_RELEASE_VERSION
#elif defined MPICH_VERSION
mpitrace_name "MPICH" MPICH_VERSION
#else
mpitrace_name MPI MPI_VERSION . MPI_SUBVERSION
#endif
END
MPI_NAME=`$CC -E -P $MPI_CFLAGS conftest.c 2>/dev/null | sed -n 's/"//g; s/ \. /./g; s/^mpitrace_name //p'`
AC_MSG_RESULT([$MPI_NAME])
AC_SUBST([MPI_NAME])
AC_DEFINE_UNQUOTED([MPI_NAME], ["$MPI_NAME"], [The MPI that the library is built for.])

MPITRACE_TRY([$MPI_CFLAGS], [$MPI_LIBS], [#include <mpi.h>], [static MPI_Status s; return s._ucount + s._cancelled;],
    [AC_DEFINE([HAVE_STATUS_UCOUNT], [1], [MPI_Status has Open MPI's fields.])])
MPITRACE_TRY([$MPI_CFLAGS], [$MPI_LIBS], [#include <mpi.h>], [static MPI_Status s; return s.count_hi_and_cancelled;],
    [AC_DEFINE([HAVE_STATUS_COUNT_LO], [1], [MPI_Status has MPICH's fields.])])
MPITRACE_TRY([], [$MPI_LIBS], [int ompi_comm_create_group(void);], [return ompi_comm_create_group();],
    [AC_DEFINE([HAVE_OMPI_COMM_CREATE_GROUP], [1], [Open MPI exports ompi_comm_create_group.])])])

dnl Finds MPI's Fortran libraries. The wrappers are generated for the entry points that they define.
AC_DEFUN([MPITRACE_FORTRAN], [
AC_ARG_VAR([MPIFC], [MPI's Fortran compiler wrapper])
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [build for C and C++ programs only])])
dnl The standard ABI has no Fortran.
AS_CASE([$MPI_NAME], ["MPI ABI"*], [enable_fortran=no])
AS_IF([test "$enable_fortran" != no], [
    AC_CHECK_PROGS([MPIFC], [mpif90 mpifort], [mpif90])
    AC_MSG_CHECKING([for MPI's Fortran libraries])
    printf 'program p\ncall MPI_Init(i)\nend\n' >conftest.f90
    MPITRACE_LINKED([MPI_FORTRAN_LIBRARIES], [$MPIFC conftest.f90], [ mpi_init_])
    rm -f conftest.f90
    AC_DEFINE_UNQUOTED([MPI_FORTRAN_LIBRARIES], ["$MPI_FORTRAN_LIBRARIES"],
        [MPI's Fortran libraries, if Fortran is supported.])
    AC_MSG_RESULT([${MPI_FORTRAN_LIBRARIES:-none}])
    AS_IF([test -z "$MPI_FORTRAN_LIBRARIES"],
        [MPITRACE_MISSING([Fortran for $MPIFC, or else --disable-fortran], [gfortran])])],
    [MPIFC=])
AM_CONDITIONAL([FORTRAN], [test "$enable_fortran" != no])])
