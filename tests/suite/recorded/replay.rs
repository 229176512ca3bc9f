//! The replay of one run, against the run's own totals and a plain evaluation of its events.

use std::collections::{BTreeMap, VecDeque};

use superstep_core::Code;
use superstep_core::Operation::{Allgather, Allreduce, Barrier, Broadcast, Gather};
use superstep_recorder::{Call, Event, Recording};

use super::writer::{Rank, Run};
use crate::harness::{Scratch, assert_within, number};

const LATENCY: f64 = 100e-6;
/// Only latency costs anything.
const MACHINE: &str = "machine far { network { latency = 100 us; bandwidth = 1e30 B/s; } }";

/// Writes the run and its replay, which must agree exactly, and gives the replay's time.
fn replayed(run: Run, program: impl Fn(&Rank)) -> (Scratch, f64) {
    let scratch = Scratch::with(&[("far.bsp", MACHINE)]);
    run.write(&scratch.path("run"), program);
    let recording = Recording::open(&scratch.path("run")).unwrap();
    let replay = superstep_learner::replay(&recording, "app").unwrap();
    scratch.write("app.bsp", &replay.text);
    replay.tables.iter().for_each(|(name, text)| scratch.write(name, text));

    let outcome = scratch.run("compare app.bsp run -m far.bsp --tolerance 0%");
    assert_eq!((outcome.code, &*outcome.stderr), (0, ""), "{}{}", outcome.stdout, replay.text);
    let report = scratch.json("analyze app.bsp -m far.bsp --per-rank");
    for (rank, own) in events(&recording).iter().enumerate() {
        let compute: f64 = own.iter().map(|event| event.compute).sum();
        assert!((number(&report["per_rank"][rank]["compute_s"]) - compute).abs() < 1e-6, "rank {rank}");
    }
    (scratch, number(&report["time_s"]))
}

fn events(recording: &Recording) -> Vec<VecDeque<Event>> {
    (0..recording.ranks).map(|rank| recording.events(rank).unwrap().map(Result::unwrap).collect()).collect()
}

/// The longest path through a run that has only messages.
fn true_time(scratch: &Scratch) -> f64 {
    let mut left = events(&Recording::open(&scratch.path("run")).unwrap());
    let mut clocks = vec![0.0; left.len()];
    let mut arrivals = BTreeMap::<_, VecDeque<f64>>::new();
    while left.iter().any(|own| !own.is_empty()) {
        for (rank, (own, clock)) in (0..).zip(left.iter_mut().zip(&mut clocks)) {
            while let Some(event) = own.front() {
                let mut now: f64 = *clock + event.compute;
                match event.call {
                    Call::Send(sent) => {
                        arrivals.entry((rank, sent.peer, sent.tag)).or_default().push_back(now + LATENCY)
                    }
                    Call::Receive(got) => match arrivals.entry((got.peer, rank, got.tag)).or_default().pop_front() {
                        Some(arrival) => now = now.max(arrival),
                        None => break,
                    },
                    _ => {}
                }
                *clock = now;
                own.pop_front();
            }
        }
    }
    clocks.into_iter().fold(0.0, f64::max)
}

/// Computes for 0.5 to 1.5 times so long, by each rank's own draws.
fn uneven(rank: &Rank) -> impl FnMut(&Rank, f64) + use<> {
    let mut random = fastrand::Rng::with_seed(rank.id.into());
    move |rank, seconds| rank.compute(seconds * (0.5 + random.f64()))
}

/// The neighbours of a rank on an open grid of 4 by 4, one `step` along each axis.
fn neighbors(rank: u32, step: i32) -> Vec<u32> {
    let (x, y) = ((rank / 4) as i32, (rank % 4) as i32);
    let inside = [(x + step, y), (x, y + step)].into_iter().filter(|(x, y)| (0..4).contains(x) && (0..4).contains(y));
    inside.map(|(x, y)| (4 * x + y) as u32).collect()
}

#[test]
fn a_wavefront_there_and_back_takes_its_true_time() {
    let (scratch, time) = replayed(Run::new(16), |rank| {
        let mut compute = uneven(rank);
        for step in [1, -1, 1, -1].into_iter().flat_map(|step| [step; 12]) {
            neighbors(rank.id, -step).into_iter().for_each(|peer| rank.receive(peer, 40));
            compute(rank, 1e-3);
            neighbors(rank.id, step).into_iter().for_each(|peer| rank.send(peer, 40));
        }
    });
    assert_within(time, true_time(&scratch), 0.001);
}

#[test]
fn a_halo_that_computing_hides_takes_its_true_time() {
    // With `boundary`, a rank computes between its waits. Latency then shifts which message it waits for longest.
    for (boundary, error) in [(0.0, 1e-6), (5e-6, 0.001), (300e-6, 0.01)] {
        let (scratch, time) = replayed(Run::new(16), |rank| {
            let (mut compute, peers) = (uneven(rank), [neighbors(rank.id, 1), neighbors(rank.id, -1)].concat());
            for _ in 0..40 {
                peers.iter().for_each(|&peer| rank.send(peer, 1000 + u64::from(peer)));
                compute(rank, 1e-3);
                for &peer in &peers {
                    rank.receive(peer, 1000 + u64::from(rank.id));
                    compute(rank, boundary);
                }
            }
        });
        assert_within(time, true_time(&scratch), error);
    }
}

#[test]
fn a_halo_that_latency_limits_pays_it_once_an_exchange() {
    let (scratch, time) = replayed(Run::new(16), |rank| {
        let (mut compute, peers) = (uneven(rank), [neighbors(rank.id, 1), neighbors(rank.id, -1)].concat());
        // Packing and unpacking are all that it computes.
        for call in [Rank::send, Rank::receive].repeat(40) {
            for &peer in &peers {
                compute(rank, 2e-6);
                call(rank, peer, 8);
            }
        }
    });
    assert_within(time, true_time(&scratch), 0.01);
}

#[test]
fn a_butterfly_and_a_master_with_workers_take_their_true_time() {
    let (scratch, time) = replayed(Run::new(8), |rank| {
        let mut compute = uneven(rank);
        for _ in 0..10 {
            for peer in [1, 2, 4].map(|bit| rank.id ^ bit) {
                compute(rank, 200e-6);
                rank.send(peer, 8);
                rank.receive(peer, 8);
            }
            if rank.id == 0 {
                (1..8).for_each(|worker| rank.send(worker, 64));
                (1..8).for_each(|worker| rank.receive(worker, 16));
            } else {
                rank.receive(0, 64);
                compute(rank, 1e-3);
                rank.send(0, 16);
            }
        }
    });
    assert_within(time, true_time(&scratch), 1e-6);
}

#[test]
fn messages_in_any_order_are_never_faster_and_little_slower() {
    for seed in 0..8 {
        let (scratch, time) = replayed(Run::new(6), |rank| {
            // All ranks draw one history, in which each message is received some time after it is sent.
            let (mut random, mut in_flight) = (fastrand::Rng::with_seed(seed), Vec::new());
            let mut compute = uneven(rank);
            for tag in 0..400 {
                let (from, to) = (random.u32(0..6), random.u32(0..6));
                in_flight.push((from, to, tag));
                if from == rank.id && from != to {
                    compute(rank, 1e-3);
                    rank.tagged(tag).send(to, 8);
                }
                while in_flight.len() > 5 {
                    let (from, to, tag) = in_flight.swap_remove(random.usize(..in_flight.len()));
                    if to == rank.id && from != to {
                        compute(rank, 1e-3);
                        rank.tagged(tag).receive(from, 8);
                    }
                }
            }
        });
        let ratio = time / true_time(&scratch);
        assert!((0.995..1.1).contains(&ratio), "{ratio} for seed {seed}");
    }
}

#[test]
fn collectives_stay_collectives_in_their_own_groups() {
    let (scratch, time) = replayed(Run::new(4), |rank| {
        let (row, column) = ([rank.id & 2, rank.id | 1], [rank.id | 2, rank.id & 1]);
        rank.compute(if rank.id == 0 { 1.0 } else { 0.0 });
        rank.collective(Allreduce, &row, f64::from(8 + row[0]));
        // The other row has not waited for rank 0.
        rank.compute(if rank.id == 3 { 1.0 } else { 0.0 });
        rank.varying_collective(Allgather, &column, f64::from(rank.id * rank.id / 2));
        rank.collective(Barrier, &[rank.id], 0.0);
        rank.collective(Barrier, &rank.world(), 0.0);
    });
    assert_within(time, 1.0 + (1.0 + 1.0 + 2.0) * LATENCY, 1e-9);
    assert!(!scratch.read("app.bsp").contains("send"));
}

#[test]
fn a_root_is_the_same_rank_in_a_group_of_any_order() {
    let (_, time) = replayed(Run::new(3), |rank| {
        if rank.id > 0 {
            // Rank 2 is the root, and so does not wait for rank 1.
            rank.compute(if rank.id == 1 { 1.0 } else { 0.0 });
            rank.collective(Broadcast, &[2, 1], 8.0);
            rank.compute(if rank.id == 2 { 1.0 } else { 0.0 });
        }
    });
    assert_within(time, 1.0, 1e-9);
}

#[test]
fn a_non_blocking_collective_runs_beside_its_computing() {
    let (_, time) = replayed(Run::new(2), |rank| {
        rank.compute(1.0);
        let started = rank.start_collective(Allreduce, &[0, 1], 8.0);
        rank.compute(2.0);
        rank.complete(started);
    });
    assert_within(time, 3.0, 1e-9);
}

#[test]
fn runs_that_would_deadlock_in_lock_step_keep_their_counts() {
    replayed(Run::new(2), |rank| {
        let (world, other) = (rank.world(), 1 - rank.id);
        // One rank leaves a collective before the other has come to it.
        if rank.id == 0 {
            rank.collective(Broadcast, &world, 4.0);
            rank.send(1, 1);
        } else {
            rank.receive(0, 1);
            rank.collective(Broadcast, &world, 4.0);
        }
        // They complete two in opposite orders, and a third never.
        let mut started = [(Allreduce, "a:1"), (Gather, "b:1")]
            .map(|(operation, site)| rank.at(&[site]).start_collective(operation, &world, 8.0));
        started.rotate_left(rank.id as usize);
        for started in started {
            rank.compute(0.5);
            rank.complete(started);
        }
        rank.start_collective(Barrier, &world, 0.0);
        // Each receives before it sends, and one message is never received.
        rank.receive(other, 2);
        rank.send(other, 2);
        rank.send(other, 3);
    });
}

#[test]
fn a_run_of_one_rank_is_its_computing() {
    let (_, time) = replayed(Run::new(1), |rank| {
        rank.compute(0.25);
        rank.send(0, 8);
        rank.receive(0, 8);
        rank.collective(Allreduce, &[0], 8.0);
        rank.compute(0.5);
    });
    assert_within(time, 0.75, 1e-9);
}

#[test]
fn a_replay_lists_repeated_sends_once_and_refuses_other_values() {
    // The params have names that the replay uses too.
    let (scratch, _) =
        replayed(Run::new(4).param("size", 30.0).param("step", 1e-7).param(&"long".repeat(30), 1.0), |rank| {
            let mut compute = uneven(rank);
            for _ in 0..100 {
                compute(rank, 1e-3);
                for peer in [1, 3].map(|step| (rank.id + step) % 4) {
                    compute(rank, 1e-6);
                    rank.send(peer, 80);
                }
                [1, 3].into_iter().for_each(|step| rank.receive((rank.id + step) % 4, 80));
            }
        });
    assert_eq!(scratch.read("app.sends.csv").lines().count(), 1 + 4 * 2);
    for flags in ["-p 2", "-p 8", "--set size=31", "--set step=2e-7"] {
        scratch
            .run(&format!("analyze app.bsp -m far.bsp {flags}"))
            .assert_refused("A replay holds for no other values");
    }
    assert_eq!(scratch.run("plan app.bsp -m taurus").code, 0);
}

#[test]
fn a_run_that_is_too_long_is_told_apart() {
    let scratch = Scratch::with(&[]);
    // A token goes round 100 ranks 110 times, with a step for each move.
    Run::new(100).write(&scratch.path("run"), |rank| {
        for lap in 0..110 {
            if rank.id > 0 || lap > 0 {
                rank.receive((rank.id + 99) % 100, 1);
            }
            rank.send((rank.id + 1) % 100, 1);
        }
    });
    let error = superstep_learner::replay(&Recording::open(&scratch.path("run")).unwrap(), "app").unwrap_err();
    assert_eq!(error.code, Code::Limit);
}
