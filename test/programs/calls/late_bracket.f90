! Rank 0 sends 1 to 12 bytes in turn. Rank 1 records only from the tenth on, so the arrows are right
! only if it has counted the others, whose statuses it ignores.
program late_bracket
  use mpi
  implicit none
  character, asynchronous :: bytes(12, 3)
  integer :: me, size, requests(3), ierror

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, ierror)
  call MPI_Pcontrol(1 - me)
  if (me == 0) then
    do size = 1, 12
      call MPI_Send(bytes, size, MPI_CHARACTER, 1, 5, MPI_COMM_WORLD, ierror)
    end do
  else
    call receive_three(0, 5)
    call receive_three(MPI_ANY_SOURCE, 5)
    call receive_three(0, MPI_ANY_TAG)
    call MPI_Pcontrol(1)
    call receive_three(0, 5)
  end if
  call MPI_Finalize(ierror)

contains

  subroutine receive_three(second_source, second_tag)
    integer, intent(in) :: second_source, second_tag
    call MPI_Irecv(bytes(1, 1), 12, MPI_CHARACTER, 0, 5, MPI_COMM_WORLD, requests(1), ierror)
    call MPI_Irecv(bytes(1, 2), 12, MPI_CHARACTER, second_source, second_tag, MPI_COMM_WORLD, requests(2), ierror)
    call MPI_Irecv(bytes(1, 3), 12, MPI_CHARACTER, 0, 5, MPI_COMM_WORLD, requests(3), ierror)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
    call MPI_Wait(requests(3), MPI_STATUS_IGNORE, ierror)
  end subroutine
end program
