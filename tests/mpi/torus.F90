! A halo on a wrapping 3D grid with n^3 cells on each rank, and then a butterfly of n numbers: torus N STEPS
program torus
    use mpi_f08
    implicit none
    type(MPI_Comm) :: grid
    integer :: n, steps, step, rank, ranks, sides(3)
    character(16) :: argument
    double precision, allocatable :: sent(:), received(:)

    call MPI_Init()
    call get_command_argument(1, argument)
    read (argument, *) n
    call get_command_argument(2, argument)
    read (argument, *) steps
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    sides = 0
    call MPI_Dims_create(ranks, 3, sides)
    call MPI_Cart_create(MPI_COMM_WORLD, 3, sides, [.true., .true., .true.], .false., grid)
    allocate (sent(n*n), received(n*n))
    sent = rank
    do step = 1, steps
        call faces()
        call butterfly()
    end do
    call MPI_Finalize()

contains

    subroutine faces()
        integer :: axis, side, from, to
        do axis = 0, 2
            do side = -1, 1, 2
                call MPI_Cart_shift(grid, axis, side, from, to)
                call MPI_Sendrecv(sent, n*n, MPI_DOUBLE_PRECISION, to, 0, &
                                  received, n*n, MPI_DOUBLE_PRECISION, from, 0, grid, MPI_STATUS_IGNORE)
            end do
        end do
    end subroutine

    subroutine butterfly()
        integer :: distance, peer
        distance = 1
        do while (distance < ranks)
            peer = ieor(rank, distance)
            call MPI_Sendrecv(sent, n, MPI_DOUBLE_PRECISION, peer, 1, &
                              received, n, MPI_DOUBLE_PRECISION, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
            distance = 2*distance
        end do
    end subroutine
end program
