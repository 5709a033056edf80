! 1 rank. gfortran merges the barriers of `choose`.
subroutine choose(way)
  use mpi
  integer :: way
  integer :: e, tag, nothing
  tag = merge(9, 13, way == 0)
  call MPI_Sendrecv_replace(nothing, 0, MPI_INTEGER, 0, tag, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
  if (way == 0) then
    call MPI_Barrier(MPI_COMM_WORLD, e) ! merged
  else if (way == 5) then
    call random_seed()
  else
    call MPI_Barrier(MPI_COMM_WORLD, e) ! merged
  end if
  call random_seed()
end subroutine

program same_calls
  use mpi
  integer :: e, way, i, nothing
  call MPI_Init(e)
  do i = 0, command_argument_count() + 1
    way = i
    call choose(way)
  end do
  call MPI_Sendrecv_replace(nothing, 0, MPI_INTEGER, 0, 27, 0, 27, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
  call MPI_Barrier(MPI_COMM_WORLD, e) ! alone
  call MPI_Finalize(e)
end program
