// Every way to send and receive. Each rank sends one message to its right for each tag, of 8 bytes times the tag.
#include <mpi.h>
#include <stdio.h>

enum { ROOM = 1000, MANY = 40 };
#define WORLD MPI_COMM_WORLD

static double out[ROOM], in[MANY][ROOM];
static int rank, ranks, left, right, tag;

// The receive has more room than it needs and takes any source, so only its status tells what came.
static MPI_Request expect(int place) {
    MPI_Request request;
    MPI_Irecv(in[place], ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, ++tag, WORLD, &request);
    return request;
}

static void modes(void) {
    int (*blocking[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend, MPI_Bsend,
                                                                              MPI_Rsend};
    int (*others[])(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *) = {
        MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend, MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init, MPI_Rsend_init};
    for (int mode = 0; mode < 12; mode++) {
        MPI_Request requests[] = {expect(0), MPI_REQUEST_NULL};
        MPI_Barrier(WORLD);
        if (mode < 4)
            blocking[mode](out, tag, MPI_DOUBLE, right, tag, WORLD);
        else
            others[mode - 4](out, tag, MPI_DOUBLE, right, tag, WORLD, &requests[1]);
        if (mode >= 8)
            MPI_Start(&requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        if (mode >= 8)
            MPI_Request_free(&requests[1]);
    }
}

// How many of `count` requests one call of this form completes.
static int complete(int form, int count, MPI_Request *requests, int done) {
    int flag = 1, index, indices[MANY], some;
    MPI_Status statuses[MANY];
    switch (form) {
    case 0:
        return MPI_Wait(&requests[done], statuses), 1;
    case 1:
        return MPI_Test(&requests[done], &flag, MPI_STATUS_IGNORE), flag;
    case 2:
        return MPI_Waitall(count, requests, MPI_STATUSES_IGNORE), count;
    case 3:
        return MPI_Testall(count, requests, &flag, statuses), flag ? count : 0;
    case 4:
        return MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE), 1;
    case 5:
        return MPI_Testany(count, requests, &index, &flag, statuses), flag;
    case 6:
        return MPI_Waitsome(count, requests, &some, indices, statuses), some;
    default:
        return MPI_Testsome(count, requests, &some, indices, MPI_STATUSES_IGNORE), some;
    }
}

static void completions(void) {
    for (int form = 0; form < 8; form++) {
        MPI_Request requests[MANY];
        int count = form == 2 ? MANY : 3;
        for (int i = 0; i < count; i++)
            requests[i] = expect(i);
        for (int i = 0; i < count; i++)
            MPI_Bsend(out, tag - i, MPI_DOUBLE, right, tag - i, WORLD);
        for (int done = 0; done < count;)
            done += complete(form, count, requests, done);
        // With nothing left, this completes nothing.
        complete(form, count, requests, 0);
    }
}

static int send_next(void) {
    tag++;
    MPI_Bsend(out, tag, MPI_DOUBLE, right, tag, WORLD);
    return tag;
}

static void receives(void) {
    MPI_Message message;
    MPI_Request request;
    MPI_Status status;
    MPI_Probe(left, send_next(), WORLD, &status);
    MPI_Recv(in, ROOM, MPI_DOUBLE, left, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);

    MPI_Mprobe(MPI_ANY_SOURCE, send_next(), WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);

    send_next();
    for (int flag = 0; !flag;)
        MPI_Improbe(left, tag, WORLD, &flag, &message, &status);
    MPI_Imrecv(in, ROOM, MPI_DOUBLE, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    // A persistent request does nothing until it starts, and nothing more once it has completed.
    MPI_Recv_init(in, ROOM, MPI_DOUBLE, left, MPI_ANY_TAG, WORLD, &request);
    for (int pass = 0; pass < 2; pass++) {
        MPI_Wait(&request, &status);
        MPI_Startall(1, &request);
        send_next();
        MPI_Wait(&request, &status);
    }
    MPI_Request_free(&request);

    tag++;
    MPI_Sendrecv(out, tag, MPI_DOUBLE, right, tag, in, ROOM, MPI_DOUBLE, left, tag, WORLD, MPI_STATUS_IGNORE);
    tag++;
    MPI_Sendrecv_replace(in, tag, MPI_DOUBLE, right, tag, left, tag, WORLD, &status);

    tag++;
    MPI_Isend(out, tag, MPI_DOUBLE, right, tag, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(in, ROOM, MPI_DOUBLE, left, tag, WORLD, &status);
}

static void types_and_groups(void) {
    // Its size is half of its extent.
    MPI_Datatype strided;
    MPI_Type_vector(++tag, 1, 2, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(out, 1, strided, right, tag, in, 1, strided, left, tag, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&strided);

    // The communicator is freed while the receive is under way.
    MPI_Comm reversed;
    MPI_Request request;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Irecv(in, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, ++tag, reversed, &request);
    MPI_Send(out, tag, MPI_DOUBLE, ranks - 1 - right, tag, reversed);
    MPI_Comm_free(&reversed);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void since_mpi_4(void) {
#if MPI_VERSION >= 4
    MPI_Request requests[2];
    MPI_Irecv_c(in, ROOM, MPI_DOUBLE, left, ++tag, WORLD, &requests[0]);
    MPI_Isend_c(out, tag, MPI_DOUBLE, right, tag, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    tag++;
    MPI_Isendrecv(out, tag, MPI_DOUBLE, right, tag, in, tag, MPI_DOUBLE, left, tag, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
#endif
}

// None of these is a message. Three are sends to nobody.
static void no_messages(void) {
    MPI_Request requests[2];
    MPI_Send(out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD);
    MPI_Sendrecv(out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, in, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Isend(out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(in, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    MPI_Irecv(in, 1, MPI_DOUBLE, left, 0, WORLD, requests);
    for (int poll = 0, flag; poll < 1000; poll++) {
        MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(left, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (MPI_Send(out, 1, MPI_DOUBLE, ranks, 0, WORLD) == MPI_SUCCESS)
        MPI_Abort(WORLD, 1);
}

int main(int argc, char **argv) {
    static char buffer[1 << 20];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Buffer_attach(buffer, sizeof buffer);
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
    modes();
    completions();
    receives();
    types_and_groups();
    since_mpi_4();
    no_messages();
    if (rank == 0)
        printf("%d\n", tag);
    return MPI_Finalize();
}
