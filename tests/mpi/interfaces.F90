! The same calls through each of MPI's Fortran interfaces: define MPIF_H, USE_MPI or USE_MPI_F08.
module ring
#if defined(USE_MPI_F08)
  use mpi_f08
#define REQUEST type(MPI_Request)
#define COMMUNICATOR type(MPI_Comm)
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
#if !defined(USE_MPI_F08)
#define REQUEST integer
#define COMMUNICATOR integer
#endif
  integer :: rank, ranks, error
contains
  ! Sends 800, 400 and 200 bytes to the right, and 80 to nobody.
  subroutine exchange()
    double precision :: out(100), in(100)
    REQUEST :: requests(2)
    integer :: left, right
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    out = rank
    call MPI_Irecv(in, 100, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(out, 100, MPI_DOUBLE_PRECISION, right, 1, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Sendrecv(out, 50, MPI_DOUBLE_PRECISION, right, 2, in, 100, MPI_DOUBLE_PRECISION, left, 2, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Recv_init(in, 100, MPI_DOUBLE_PRECISION, left, 3, MPI_COMM_WORLD, requests(1), error)
    call MPI_Send_init(out, 25, MPI_DOUBLE_PRECISION, right, 3, MPI_COMM_WORLD, requests(2), error)
    call MPI_Startall(2, requests, error)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
    call MPI_Wait(requests(2), MPI_STATUS_IGNORE, error)
    call MPI_Request_free(requests(1), error)
    call MPI_Request_free(requests(2), error)
    call MPI_Send(out, 10, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 4, MPI_COMM_WORLD, error)
  end subroutine

  ! An allreduce of 24 bytes among the ranks of one parity, and a gather of 16 from all, in place at the root.
  subroutine combine()
    double precision :: sums(3), blocks(2 * ranks)
    COMMUNICATOR :: half
    sums = 1
    blocks = 1
    call MPI_Comm_split(MPI_COMM_WORLD, modulo(rank, 2), rank, half, error)
    call MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE_PRECISION, MPI_SUM, half, error)
    call MPI_Comm_free(half, error)
    if (rank == 0) then
      call MPI_Gather(MPI_IN_PLACE, 0, MPI_DOUBLE_PRECISION, blocks, 2, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, error)
    else
      call MPI_Gather(sums, 2, MPI_DOUBLE_PRECISION, blocks, 2, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, error)
    end if
  end subroutine
end module

program interfaces
  use ring
  implicit none
  integer :: step
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  do step = 1, 5
    call exchange()
  end do
  call combine()
  call MPI_Finalize(error)
end program
