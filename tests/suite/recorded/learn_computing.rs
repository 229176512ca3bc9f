//! The computing of learned models, against arithmetic at sizes that were not recorded.

use superstep_core::Operation::{Allreduce, Broadcast};

use super::writer::{Rank, Run};
use crate::harness::{Scratch, assert_within, number};

const STEPS: u32 = 40;
/// The size that is predicted.
const P: f64 = 256.0;
const N: f64 = 4000.0;
const FREE: &str = "machine free { network { latency = 0 s; bandwidth = 1e30 B/s; } }";

/// Learns from runs of up to 16 ranks. `program` is given `n`.
fn learn(kind: fn(Run) -> Run, program: impl Fn(&Rank, f64)) -> Scratch {
    let scratch = Scratch::with(&[("free.bsp", FREE)]);
    for (at, (ranks, n)) in [(4, 1000.0), (8, 500.0), (8, 1000.0), (12, 1500.0), (16, 1000.0)].into_iter().enumerate() {
        kind(Run::new(ranks).param("n", n)).write(&scratch.path(&format!("run{at}")), |rank| program(rank, n));
    }
    let outcome = scratch.run("learn run0 run1 run2 run3 run4 --out app.bsp");
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    println!("{}", scratch.read("app.bsp"));
    scratch
}

/// In each step a rank computes for `seconds` of its `n` and the step, and then all join.
fn steps(seconds: impl Fn(&Rank, f64, u32) -> f64) -> impl Fn(&Rank, f64) {
    move |rank, n| {
        for step in 0..STEPS {
            rank.compute(seconds(rank, n, step));
            rank.at(&["solve:1", "main:2"]).collective(Allreduce, &rank.world(), 8.0);
        }
    }
}

/// A rank's even share of the cells, at 10 ns each.
fn share(rank: &Rank, n: f64) -> f64 {
    10e-9 * n * n / f64::from(rank.ranks)
}

const SHARE: f64 = 10e-9 * N * N / P;

fn time_of_step(scratch: &Scratch, flags: &str) -> f64 {
    let report = scratch.json(&format!("analyze app.bsp -m free.bsp -p {P} --set n={N} {flags}"));
    number(&report["time_s"]) / f64::from(STEPS)
}

fn predicted(seconds: impl Fn(&Rank, f64, u32) -> f64) -> f64 {
    time_of_step(&learn(|run| run, steps(seconds)), "")
}

#[test]
fn exact_terms_are_found() {
    assert_within(predicted(|rank, n, _| share(rank, n)), SHARE, 0.001);
    assert_within(predicted(|_, n, _| 1e-12 * n.powi(3)), 1e-12 * N.powi(3), 0.001);
    assert_within(predicted(|rank, n, _| share(rank, n) + 0.5e-3), SHARE + 0.5e-3, 0.001);
}

#[test]
fn a_setup_on_one_rank_is_kept_though_it_is_little_of_the_mean() {
    let solve = steps(|rank, n, _| share(rank, n));
    let scratch = learn(
        |run| run,
        |rank, n| {
            rank.compute(if rank.id == 0 { 1e-6 * n } else { 0.0 });
            rank.at(&["main:1"]).collective(Broadcast, &rank.world(), 8.0);
            solve(rank, n);
        },
    );
    assert_within(time_of_step(&scratch, ""), SHARE + 1e-6 * N / f64::from(STEPS), 0.001);
}

#[test]
fn a_serial_part_of_each_step_is_kept_though_few_ranks_hardly_show_it() {
    let found = predicted(|rank, n, _| share(rank, n) + if rank.id == 0 { 0.1e-9 * n * n } else { 0.0 });
    assert_within(found, SHARE + 0.1e-9 * N * N, 0.001);
}

#[test]
fn one_slow_rank_holds_up_all() {
    let found = predicted(|rank, n, _| share(rank, n) * if rank.id == 2 { 1.5 } else { 1.0 });
    assert_within(found, 1.5 * SHARE, 0.001);
}

#[test]
fn a_ramp_takes_as_long_as_its_top() {
    let found = predicted(|rank, n, _| share(rank, n) * (0.6 + 0.8 * f64::from(rank.id) / f64::from(rank.ranks - 1)));
    assert_within(found, 1.4 * SHARE, 0.001);
}

fn hot_spot(rank: &Rank, n: f64, step: u32) -> f64 {
    share(rank, n) * if (rank.id + step).is_multiple_of(4) { 2.0 } else { 1.0 }
}

#[test]
fn a_hot_spot_that_moves_holds_up_every_step() {
    assert_within(predicted(hot_spot), 2.0 * SHARE, 0.06);
}

#[test]
fn ranks_that_shared_cores_give_the_mean_of_a_hot_spot() {
    assert_within(time_of_step(&learn(Run::sharing_cores, steps(hot_spot)), ""), 1.25 * SHARE, 0.01);
}

#[test]
fn steps_that_are_long_on_all_ranks_make_nobody_wait() {
    let found = predicted(|rank, n, step| share(rank, n) * if step % 4 == 1 { 2.0 } else { 1.0 });
    assert_within(found, 1.25 * SHARE, 0.01);
}

#[test]
fn computing_hides_a_message_only_between_its_send_and_its_receive() {
    for (hidden, expected) in [(1.0, SHARE), (0.0, SHARE + 0.5e-3)] {
        let ring = |rank: &Rank, n: f64| {
            for _ in 0..STEPS {
                rank.compute((1.0 - hidden) * share(rank, n));
                rank.at(&["shift:1", "main:1"]).send((rank.id + 1) % rank.ranks, 800);
                rank.compute(hidden * share(rank, n));
                rank.at(&["shift:2", "main:1"]).receive((rank.id + rank.ranks - 1) % rank.ranks, 800);
            }
        };
        assert_within(time_of_step(&learn(|run| run, ring), "--set machine.network.latency=0.5ms"), expected, 0.001);
    }
}

/// What `learn` warns of, and the seconds of a step, for four runs of which one is so many times as slow.
fn with_a_slow_run(slow: (u32, f64), program: impl Fn(&Rank, f64, f64)) -> (String, f64) {
    let scratch = Scratch::with(&[("free.bsp", FREE)]);
    for (ranks, n) in [(2, 1152.0), (4, 4608.0), (6, 2304.0), (8, 9216.0)] {
        let factor = if ranks == slow.0 { slow.1 } else { 1.0 };
        let run = Run::new(ranks).param("n", n).sharing_cores();
        run.write(&scratch.path(&format!("runs/{ranks}")), |rank| program(rank, n, factor));
    }
    let warnings = scratch.run("learn runs --out app.bsp").stderr;
    println!("{warnings}{}", scratch.read("app.bsp"));
    (warnings, time_of_step(&scratch, ""))
}

/// Each rank's bodies go round a ring, and meet those of every other.
fn bodies(rank: &Rank, n: f64, factor: f64) {
    let own = n / f64::from(rank.ranks);
    for _ in 0..STEPS * (rank.ranks - 1) {
        rank.compute(factor * 1e-9 * own * own);
        rank.at(&["shift:1", "main:1"]).send((rank.id + 1) % rank.ranks, 8 * own as u64);
        rank.at(&["shift:2", "main:1"]).receive((rank.id + rank.ranks - 1) % rank.ranks, 8 * own as u64);
    }
}

#[test]
fn a_run_that_another_job_slowed_is_outvoted() {
    let in_ring = (P - 1.0) * 1e-9 * (N / P).powi(2);
    for ranks in [2, 6] {
        let (warnings, found) = with_a_slow_run((ranks, 3.0), bodies);
        assert_within(found, in_ring, 0.001);
        assert!(warnings.contains(&format!("p = {ranks}, n = ")) && warnings.contains("3 times as long"), "{warnings}");
    }
    let cells = |rank: &Rank, n, factor| steps(|rank, n, _| factor * share(rank, n))(rank, n);
    assert_within(with_a_slow_run((4, 3.0), cells).1, SHARE, 0.001);
    let serial = |rank: &Rank, n: f64| if rank.id == 0 { 2e-9 * n * n } else { 0.0 };
    let with_serial = |rank: &Rank, n, factor| steps(|rank, n, _| factor * (share(rank, n) + serial(rank, n)))(rank, n);
    assert_within(with_a_slow_run((2, 3.0), with_serial).1, SHARE + 2e-9 * N * N, 0.001);
    // A little noise leaves out no run, and the term stays.
    let (warnings, found) = with_a_slow_run((2, 1.3), bodies);
    assert!((in_ring..1.3 * in_ring).contains(&found) && !warnings.contains("left out"), "{found} {warnings}");
}

#[test]
fn the_run_with_the_most_work_counts_however_slow() {
    let cells = |rank: &Rank, n, factor| steps(|rank, n, _| factor * share(rank, n))(rank, n);
    let (warnings, _) = with_a_slow_run((8, 2.0), cells);
    assert!(!warnings.contains("left out"), "{warnings}");
}

#[test]
fn computing_that_ends_each_pass_of_an_inner_loop_stays_in_it() {
    // On two ranks the loop has one pass, so all its computing comes just before the allreduce.
    let reduce_scatter = |rank: &Rank, n: f64, _| {
        let own = n / f64::from(rank.ranks);
        for _ in 0..STEPS {
            for _ in 1..rank.ranks {
                rank.at(&["shift:1", "main:1"]).send((rank.id + 1) % rank.ranks, 8 * own as u64);
                rank.at(&["shift:2", "main:1"]).receive((rank.id + rank.ranks - 1) % rank.ranks, 8 * own as u64);
                rank.compute(1e-7 * own);
            }
            rank.compute(2e-7 * own);
            rank.at(&["norm:1", "main:2"]).collective(Allreduce, &rank.world(), 8.0);
        }
    };
    assert_within(with_a_slow_run((2, 1.0), reduce_scatter).1, (P - 1.0 + 2.0) * 1e-7 * N / P, 0.001);
}

#[test]
fn a_product_of_blocks_is_shared_by_the_grid_and_by_its_side() {
    let scratch = Scratch::with(&[("free.bsp", FREE)]);
    for (side, n) in [(2, 480.0), (2, 840.0), (3, 1080.0), (4, 720.0), (4, 1200.0)] {
        let block: f64 = n / f64::from(side);
        Run::new(side * side).param("n", n).sharing_cores().write(&scratch.path(&format!("runs/{side}-{n}")), |rank| {
            let row: Vec<u32> = (0..side).map(|at| rank.id / side * side + at).collect();
            let column: Vec<u32> = (0..side).map(|at| at * side + rank.id % side).collect();
            for _ in 0..side {
                rank.at(&["main:1"]).collective(Broadcast, &row, 8.0 * block * block);
                rank.at(&["main:2"]).collective(Broadcast, &column, 8.0 * block * block);
                rank.compute(1e-9 * block.powi(3));
            }
            rank.at(&["main:3"]).collective(Allreduce, &rank.world(), 8.0);
        });
    }
    scratch.json("learn runs --out app.bsp");
    assert_within(f64::from(STEPS) * time_of_step(&scratch, ""), 1e-9 * N.powi(3) / P, 0.001);
}
