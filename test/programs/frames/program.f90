! gfortran calls the program from a main of its own.
program ocean
  implicit none
  include 'mpif.h'
  integer :: error
  call MPI_Init(error)
  call halo()
  call MPI_Finalize(error)
contains
  subroutine halo()
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end subroutine
end program
