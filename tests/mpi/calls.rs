//! What is recorded of each call, against arithmetic.

use serde_json::json;
use superstep_core::Operation;
use superstep_recorder::{Call, Clock, Message};

use crate::harness::{BOTH, Bench, MPICH, OPEN_MPI, Run};

/// The peer, tag and bytes of each message that a rank sent, and of each that it received, in order of tag.
fn messages(run: &Run, rank: u32) -> [Vec<(u32, u32, u64)>; 2] {
    let mut lists = [Vec::new(), Vec::new()];
    for event in run.events(rank) {
        if let Call::Send(message) | Call::Receive(message) = event.call {
            lists[usize::from(event.call == Call::Receive(message))].push((message.peer, message.tag, message.bytes));
        }
    }
    lists.iter_mut().for_each(|list| list.sort_by_key(|&(_, tag, _)| tag));
    lists
}

fn sends_to_nobody(run: &Run, rank: u32) -> usize {
    run.events(rank).iter().filter(|event| event.call == Call::SendToNobody).count()
}

#[test]
fn every_way_to_send_and_receive_gives_one_message() {
    // 12 modes, 61 completions, 8 receives and 2 more, and 2 that need MPI 4.
    for (mpi, tags) in [(OPEN_MPI, 83), (MPICH, 85)] {
        let bench = Bench::new();
        bench.compile(mpi, "point_to_point.c", "");
        let run = bench.record("run", "", &format!("mpirun.{mpi} -n 3 ./point_to_point"));
        assert_eq!(run.stdout, format!("{tags}\n"));
        assert_eq!(run.traffic(), (3 * tags, 3 * 8 * tags * (tags + 1) / 2));
        assert_eq!(run.summary["unmodelled"], json!({}));
        for rank in 0..3 {
            let with = |peer: u32| (1..=tags).map(|tag| (peer % 3, tag as u32, 8 * tag)).collect::<Vec<_>>();
            assert_eq!(messages(&run, rank), [with(rank + 1), with(rank + 2)], "{mpi}");
            assert_eq!(sends_to_nobody(&run, rank), 3);
            // With 12 barriers and the end. The 2,000 polls add nothing.
            assert_eq!(run.events(rank).len() as u64, 2 * tags + 3 + 12 + 1);
        }
    }
}

#[test]
fn every_collective_has_its_size_in_the_language() {
    use Operation::*;
    for mpi in BOTH {
        let bench = Bench::new();
        bench.compile(mpi, "collectives.c", "");
        let run = bench.record("run", "", &format!("mpirun.{mpi} -n 3 ./collectives"));
        assert_eq!(run.traffic(), (0, 0));
        assert_eq!(
            run.summary["collectives"]["allreduce"],
            json!({ "calls": 3 * 5, "bytes": 3.0 * (3.0 * 16.0 + 2.0 * 48.0) })
        );
        for rank in 0..3 {
            let (own, mean) = ([1, 2, 6][rank], rank + 2);
            #[rustfmt::skip]
            let pass = [
                (Barrier, 0, false), (Broadcast, 2, false), (Reduce, 3, false), (Allreduce, 4, false), (Scan, 5, false),
                (Scan, 6, false), (Gather, 7, false), (Gather, own, true), (Scatter, 8, false), (Scatter, own, true),
                (Allgather, 9, false), (Allgather, own, true), (Alltoall, 10, false), (Alltoall, mean, true),
                (Alltoall, mean, true), (ReduceScatter, 1 + 2 + 6, false), (ReduceScatter, 3 * 11, false),
            ];
            let passes = [false, true, false].into_iter().flat_map(|is_started| pass.map(|call| (call, is_started)));
            let mut events = run.events(rank as u32).into_iter();
            for ((operation, ints, is_varying), is_started) in passes.chain([((Allreduce, 12, false), true); 2]) {
                let event = events.next().unwrap();
                let Call::Collective(it) = event.call else { panic!("{event:?}") };
                assert_eq!(
                    (it.operation, it.bytes, it.root, it.is_varying, it.is_non_blocking),
                    (operation, 4.0 * ints as f64, operation.has_root().into(), is_varying, is_started),
                    "{mpi}"
                );
                if is_started {
                    assert_eq!(events.next().unwrap().call, Call::Completion { started_at: event.site });
                }
            }
            assert_eq!(events.map(|event| event.call).collect::<Vec<_>>(), [Call::Finalize]);
        }
    }
}

#[test]
fn groups_are_in_the_worlds_ranks_and_other_calls_are_named() {
    for mpi in BOTH {
        let bench = Bench::new();
        bench.compile(mpi, "groups.c", "");
        let outcome = bench.shell(&format!("superstep record --out run -- mpirun.{mpi} -n 4 ./groups"));
        assert!(
            outcome.stderr.contains("not modelled") && outcome.stderr.contains("MPI_Put (4)"),
            "{}",
            outcome.stderr
        );
        let run = bench.open("run", outcome.stdout);
        assert_eq!(run.traffic(), (4 * 2, 4 * (12 + 100)));
        let totals =
            ["self_messages", "self_bytes", "neighbor_messages", "neighbor_bytes"].map(|key| run.summary[key].clone());
        assert_eq!(totals, [4, 400, 4 * (3 + 3 + 1), 4 * 3 * (20 + 8) + 4 * (1 + 2 + 3 + 4)]);
        assert_eq!(run.summary["collectives"], json!({ "broadcast": { "calls": 4, "bytes": 16.0 } }));
        let named = json!({
            "MPI_Barrier": 4, "MPI_File_close": 4, "MPI_File_open": 4, "MPI_File_write_at_all": 4, "MPI_Put": 4,
            "MPI_Win_allocate": 4, "MPI_Win_fence": 8, "MPI_Win_free": 4,
        });
        assert_eq!(run.summary["unmodelled"], named);
        assert_eq!(run.summary["setup"]["MPI_Cart_create"], 8);

        let communicators = &run.recording.communicators;
        let grids: Vec<_> =
            communicators.iter().flat_map(|it| &it.grid).map(|it| (&it.shape[..], &it.periods[..])).collect();
        assert_eq!(grids, [(&[4][..], &[true][..]), (&[2, 2], &[true, false])]);
        for rank in 0..4 {
            let halo = |peer: u32, ints: u32| (peer % 4, Message::NEIGHBOR_TAG, 4 * u64::from(ints));
            let on_grid = [5, 2].map(|ints| [rank ^ 2, rank ^ 2, rank ^ 1].map(|peer| halo(peer, ints))).concat();
            let with = |last| [&[(rank ^ 1, 7, 12), (rank, 8, 100)], &on_grid[..], &[last]].concat();
            assert_eq!(
                messages(&run, rank),
                [with(halo(rank + 1, rank + 1)), with(halo(rank + 3, (rank + 3) % 4 + 1))]
            );
            assert_eq!(sends_to_nobody(&run, rank), 2);
            for event in run.events(rank) {
                let members = |place: u32| &communicators[place as usize].members;
                match event.call {
                    Call::Collective(it) => {
                        assert_eq!((members(it.communicator), it.root), (&vec![2 + rank % 2, rank % 2], 1))
                    }
                    Call::Send(it) if it.tag == 7 => assert_eq!(members(it.communicator), &[2, 0, 3, 1]),
                    _ => {}
                }
            }
        }
    }
}

#[test]
fn each_fortran_interface_is_recorded() {
    // Not all that the older two declare is standard, and MPICH's have no types for buffers.
    for interface in ["-DMPIF_H -std=legacy -w", "-DUSE_MPI -std=legacy -w", "-DUSE_MPI_F08"] {
        for mpi in BOTH {
            let bench = Bench::new();
            bench.compile(mpi, "interfaces.F90", &format!("-g {interface}"));
            let run = bench.record("run", "", &format!("mpirun.{mpi} -n 3 ./interfaces"));
            assert_eq!(run.traffic(), (3 * 5 * 3, 3 * 5 * (800 + 400 + 200)), "{mpi} {interface}");
            let collectives =
                json!({ "allreduce": { "calls": 3, "bytes": 72.0 }, "gather": { "calls": 3, "bytes": 48.0 } });
            assert_eq!(run.summary["collectives"], collectives);
            assert_eq!(messages(&run, 0)[1], [[(2, 1, 800); 5], [(2, 2, 400); 5], [(2, 3, 200); 5]].concat());
            assert_eq!(run.stack(&run.events(0)[0])[0], "ring::exchange");
        }
    }
}

#[test]
fn calls_from_one_line_are_told_apart_by_their_callers() {
    let bench = Bench::new();
    bench.compile(OPEN_MPI, "ring.c", "");
    let run = bench.record("run", "steps=6", "mpirun.openmpi -n 2 ./ring 6");
    assert_eq!((run.recording.program.as_str(), run.recording.params["steps"]), ("ring", 6.0));
    for (place, event) in run.events(1)[..12].iter().enumerate() {
        let stack = run.stack(event);
        assert_eq!(
            (&stack[..2], stack.last()),
            (&["shift", ["even_step", "odd_step"][place / 2 % 2]][..], Some(&"main"))
        );
    }
    // Addresses are random, and sites are not.
    let again = bench.record("again", "", "mpirun.openmpi -n 3 ./ring 2");
    assert_eq!((&again.recording.sites, &again.recording.build), (&run.recording.sites, &run.recording.build));

    bench.compile(OPEN_MPI, "ring.c", "-s -fno-asynchronous-unwind-tables -Wl,--build-id=none");
    let bare = bench.record("bare", "", "mpirun.openmpi -n 2 ./ring 6");
    assert_eq!((bare.traffic(), bare.stack(&bare.events(0)[0])), ((12, 1200), vec![]));
    assert!(!bare.recording.has_build_of(&run.recording));
}

#[test]
fn threads_and_forks_lose_and_add_nothing() {
    for (mpi, steps) in [(OPEN_MPI, 500), (MPICH, 20)] {
        let bench = Bench::new();
        bench.compile(mpi, "ring.c", "");
        let run = bench.record("threads", "", &format!("mpirun.{mpi} -n 2 ./ring {steps} threads"));
        let each: Vec<_> = (0..3).flat_map(|tag| vec![(1, tag, 100); steps]).collect();
        assert_eq!(messages(&run, 0), [each.clone(), each]);
        assert_eq!(bench.record("fork", "", &format!("mpirun.{mpi} -n 2 ./ring 3 fork")).traffic(), (6, 600));
    }
}

#[test]
fn memory_stays_flat_and_events_are_small() {
    let bench = Bench::new();
    bench.compile(OPEN_MPI, "ring.c", "");
    let kilobytes = |steps: u64| {
        let run = bench.record(&steps.to_string(), "", &format!("mpirun.openmpi -n 1 ./ring {steps} memory"));
        assert_eq!(run.traffic(), (steps, 100 * steps));
        run.stdout.trim().parse::<u64>().unwrap()
    };
    // Two bytes kept for each of the two million events would show.
    assert!(kilobytes(1_050_000) < kilobytes(50_000) + 3000);
    assert!(bench.path("1050000/rank-0.events").metadata().unwrap().len() < 8 * 2_100_000);
}

#[test]
fn the_processor_clock_is_for_ranks_that_share_cores() {
    let bench = Bench::new();
    bench.compile(OPEN_MPI, "ring.c", "");
    let first_core = "$(grep -Po 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status)";
    for (ranks, clock) in [(1, Clock::Wall), (2, Clock::Processor)] {
        let command = format!("taskset -c {first_core} mpirun.openmpi --bind-to none -n {ranks} ./ring 4");
        assert_eq!(bench.record(&ranks.to_string(), "", &command).recording.clock, clock);
    }
}
