! Rank 0 sends 4 bytes and then 8 to rank 1.
program two_sends
  implicit none
  include 'mpif.h'
  integer :: rank, error, i, data(2) = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    call MPI_Ssend(data, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error) ! the wrapped one
    call MPI_Send(data, 2, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
  else
    do i = 1, 2
      call MPI_Recv(data, 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    end do
  end if
  call MPI_Finalize(error)
end program
