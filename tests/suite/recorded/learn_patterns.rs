//! Models that are learned on at most 16 ranks have the exact counts of much larger runs.

use superstep::{Machine, compare, learn};
use superstep_core::Operation;

use super::programs::{FACES, Grid, Halo, Style, butterfly, jacobi};
use super::writer::{Rank, Run};
use crate::harness::{Scratch, assert_close};
use crate::random::seeds;

/// Ranks, `n` and `steps`.
type Point = (u32, u32, u32);

const PLANES: [Point; 4] = [(4, 120, 20), (6, 90, 35), (9, 181, 12), (16, 144, 41)];
const CUBES: [Point; 4] = [(6, 24, 5), (8, 36, 3), (12, 31, 7), (16, 48, 4)];
const DOUBLING: [Point; 4] = [(2, 4096, 5), (4, 1024, 3), (8, 2048, 7), (16, 8192, 4)];

fn record(scratch: &Scratch, (ranks, n, steps): Point, program: &impl Fn(&Rank, u32, u32)) -> std::path::PathBuf {
    let folder = scratch.path(&format!("{ranks}-{n}-{steps}"));
    Run::new(ranks).param("n", n.into()).param("steps", steps.into()).write(&folder, |rank| program(rank, n, steps));
    folder
}

fn learned(small: &[Point], program: impl Fn(&Rank, u32, u32)) -> learn::Report {
    let scratch = Scratch::with(&[]);
    let folders: Vec<_> = small.iter().map(|&point| record(&scratch, point, &program)).collect();
    learn::run(&folders, &learn::Options::default()).unwrap()
}

/// It gives the model's text.
#[track_caller]
fn assert_learned(small: &[Point], large: Point, program: impl Fn(&Rank, u32, u32)) -> String {
    let (report, scratch) = (learned(small, &program), Scratch::with(&[]));
    let machine = Machine::parse("machine any { bsp { g = 0; l = 0; } }").unwrap();
    let mut options = compare::Options::default();
    options.tolerance = Some(1e-6);
    let compared =
        compare::run(&report.to_model().unwrap(), &machine, record(&scratch, large, &program), &options).unwrap();
    assert!(compared.agrees, "{}\n{:#?}", report.text(), compared.rows[0]);
    assert_eq!(report.unexplained_messages, 0.0, "{}", report.text());
    report.text().to_string()
}

#[test]
fn a_solver_reads_as_if_written_by_hand_and_holds_on_a_thousand_ranks() {
    let report = learned(&PLANES, jacobi);
    for line in
        ["phase exchange(shape, n) {", "halo 8 B over shape using by_face, cells = n;", "if pass % 10 == 0 { residual("]
    {
        assert!(report.text().contains(line), "no `{line}` in\n{}", report.text());
    }
    assert!(
        report.warnings.is_empty() && report.text().lines().count() < 30,
        "{:?}\n{}",
        report.warnings,
        report.text()
    );

    let model = report.to_model().unwrap().ranks(1000).set("n", 5000).set("steps", 200);
    let prediction = model.analyze(&Machine::builtin("generic").unwrap()).unwrap();
    // 40 x 25 ranks have 39 cuts across and 24 along, each of 5,000 cells, which are crossed both ways.
    let others = superstep::Model::parse("program others { broadcast 16 B; repeat 20 { allreduce 8 B; } }").unwrap();
    let others = others.ranks(1000).analyze(&Machine::builtin("generic").unwrap()).unwrap();
    assert_eq!(prediction.messages() - others.messages(), 200 * 2 * (39 * 25 + 24 * 40));
    assert_close(prediction.bytes().0 - others.bytes().0, 200.0 * 2.0 * (39.0 + 24.0) * 5000.0 * 8.0);
}

#[test]
fn halos_of_every_kind_are_learned() {
    for seed in seeds(40) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (axes, diagonals) = (random.usize(1..=3), random.u8(..3) == 0);
        let style = random.choice([Style::Loop, Style::Calls, Style::Wrapper, Style::Parity]).unwrap();
        let is_staged = !diagonals && style != Style::Loop && random.bool();
        let halo =
            Halo { style, diagonals, is_staged, width: random.u32(1..=3), cell: random.choice([4, 8, 40]).unwrap() };
        let wraps: Vec<bool> =
            if random.bool() { vec![random.bool(); axes] } else { (0..axes).map(|_| random.bool()).collect() };
        let (is_weak, is_reversed) = (random.bool(), random.bool());
        let program = |rank: &Rank, n, steps| {
            let mut grid = Grid { wraps: wraps.clone(), ..Grid::open(rank.ranks, axes) };
            is_reversed.then(|| grid.shape.reverse());
            let block = if is_weak { vec![n; axes] } else { grid.block(rank.id, n) };
            for _ in 0..steps {
                halo.exchange(rank, &grid, &block, "main:1");
            }
        };
        println!("seed {seed}: {halo:?} {wraps:?}, weak {is_weak}, reversed {is_reversed}");
        assert_learned(if axes == 3 { &CUBES } else { &PLANES }, (120, 250, 2), program);
    }
}

#[test]
fn a_width_that_is_a_param_is_followed() {
    for halo in [Halo { is_staged: true, ..FACES }, Halo { diagonals: true, ..FACES }] {
        assert_learned(&[(4, 120, 1), (6, 90, 3), (9, 180, 2), (16, 144, 4)], (100, 700, 6), |rank, n, width| {
            let grid = Grid::open(rank.ranks, 2);
            (0..7).for_each(|_| Halo { width, ..halo }.exchange(rank, &grid, &grid.block(rank.id, n), "main:1"));
        });
    }
}

#[test]
fn butterflies_keep_their_sizes_by_round() {
    let sizes: [fn(u32, u32, u32) -> u32; 4] =
        [|_, _, _| 8, |n, p, _| 16 * n / p, |n, _, k| (8 * n) >> (k + 1), |n, p, k| (4 * n / p) << k];
    for size in sizes {
        let text = assert_learned(&DOUBLING, (1024, 65536, 2), |rank, n, steps| {
            (0..steps).for_each(|_| butterfly(rank, &rank.world(), |k| size(n, rank.ranks, k)));
        });
        assert!(text.contains("to xor(rank, 2^k)"), "{text}");
    }
}

#[test]
fn butterflies_in_rows_and_a_transpose_are_learned() {
    assert_learned(&[(4, 120, 3), (16, 240, 5), (16, 160, 4)], (256, 1600, 2), |rank, n, steps| {
        let grid = Grid::open(rank.ranks, 2);
        let (place, side) = (grid.place(rank.id), grid.shape[0]);
        for _ in 0..steps {
            butterfly(rank, &grid.line(rank.id, 1), |_| 8 * n / side);
            rank.at(&["transpose:1", "main:5"]).send(place[1] * side + place[0], (8 * n / side).into());
            rank.at(&["transpose:1", "main:5"]).receive(place[1] * side + place[0], (8 * n / side).into());
        }
    });
}

#[test]
fn collectives_on_rows_and_columns_become_splits() {
    let text =
        assert_learned(&[(4, 120, 3), (6, 180, 2), (12, 240, 5), (16, 160, 4)], (200, 1600, 2), |rank, n, steps| {
            let grid = Grid::open(rank.ranks, 2);
            for _ in 0..steps {
                let row = f64::from(8 * n / grid.shape[0]);
                rank.at(&["summa:1", "main:1"]).collective(Operation::Broadcast, &grid.line(rank.id, 1), row);
                let block = 8.0 * f64::from(n * n) / f64::from(rank.ranks * grid.shape[0]);
                rank.at(&["summa:2", "main:1"]).varying_collective(Operation::Alltoall, &grid.line(rank.id, 0), block);
            }
        });
    assert!(text.contains("split by coord(shape, 0) { broadcast") && text.contains("alltoallv"), "{text}");
}

#[test]
fn a_collective_is_one_statement_though_its_root_calls_it_elsewhere() {
    let text = assert_learned(&PLANES, (100, 500, 3), |rank, n, steps| {
        for _ in 0..steps {
            let site = if rank.id == 0 { "main:1" } else { "main:2" };
            rank.at(&[site]).collective(Operation::Broadcast, &rank.world(), f64::from(8 * n));
        }
    });
    assert!(text.contains("repeat steps { broadcast 8 B * n; }"), "{text}");
}

#[test]
fn levels_of_a_multigrid_are_a_loop() {
    let text =
        assert_learned(&[(4, 64, 3), (8, 256, 2), (16, 128, 5), (16, 64, 4)], (64, 1024, 2), |rank, n, steps| {
            let grid = Grid::open(rank.ranks, 2);
            for (_, level) in (0..steps).flat_map(|step| (0..n.ilog2() - 2).map(move |level| (step, level))) {
                FACES.exchange(rank, &grid, &grid.block(rank.id, n >> level), "main:1");
            }
        });
    assert!(text.contains("cells = n / 2^level"), "{text}");
}

#[test]
fn a_wavefront_fills_and_drains() {
    let program = |rank: &Rank, n: u32, steps| {
        let grid = Grid::open(rank.ranks, 2);
        for _ in 0..steps {
            for _ in 0..n {
                for (site, back) in [("sweep:1", [-1, 0]), ("sweep:2", [0, -1])] {
                    grid.neighbor(rank.id, &back).inspect(|&peer| rank.at(&[site, "main:1"]).receive(peer, 80));
                }
                rank.compute(1e-3);
                for (site, on) in [("sweep:3", [1, 0]), ("sweep:4", [0, 1])] {
                    grid.neighbor(rank.id, &on).inspect(|&peer| rank.at(&[site, "main:1"]).send(peer, 80));
                }
            }
            rank.at(&["main:2"]).collective(Operation::Allreduce, &rank.world(), 8.0);
        }
    };
    let text = assert_learned(&[(4, 30, 3), (9, 20, 5), (16, 40, 4)], (100, 15, 2), program);
    let machine = Machine::parse("machine free { network { latency = 0; bandwidth = 1000 TB/s; } }").unwrap();
    let model = superstep::Model::parse(&text).unwrap().ranks(400).set("n", 10).set("steps", 1);
    // The far corner of 20 x 20 starts after 38 blocks, and then does its 10.
    crate::harness::assert_within(model.analyze(&machine).unwrap().time().0, 48e-3, 0.05);
}

#[test]
fn peers_that_fit_no_pattern_keep_their_traffic_and_are_reported() {
    let report = learned(&[(8, 100, 20), (12, 200, 30), (16, 300, 10)], |rank, n, steps| {
        let scattered =
            |from: u32, turn: u32| (from + 2 + (from * from * 7 + turn * 3) % (rank.ranks - 3)) % rank.ranks;
        for turn in (0..steps).flat_map(|_| 0..2) {
            rank.at(&["scatter_mesh:1", "main:1"]).send(scattered(rank.id, turn), u64::from(8 * n));
        }
    });
    assert_eq!(report.unexplained_messages, 1.0);
    assert!(report.text().contains("peers not learned"), "{}", report.text());
    assert!(
        report.warnings.iter().any(|warning| warning.text().contains("100% of the messages")),
        "{:?}",
        report.warnings
    );
    assert!(report.runs.iter().all(|run| run.bytes.predicted == run.bytes.recorded));
}

#[test]
fn a_grid_of_two_ranks_each_way_may_wrap_or_not() {
    let report = learned(&[(4, 20, 4), (8, 30, 4), (8, 40, 4)], |rank, n, _| {
        let grid = Grid { wraps: vec![true; 3], ..Grid::open(rank.ranks, 3) };
        for peer in (0..12).flat_map(|_| [[1, 0, 0], [0, 1, 0], [0, 0, 1]]).filter_map(|on| grid.neighbor(rank.id, &on))
        {
            (peer != rank.id).then(|| rank.at(&["exchange:1", "main:1"]).send(peer, u64::from(8 * n * n)));
        }
    });
    let warning = report.warnings.iter().find(|warning| warning.text().contains("fit several patterns"));
    assert!(
        warning.is_some_and(|warning| warning.to_string().contains("add a run on 16 ranks")),
        "{:?}",
        report.warnings
    );
    assert_eq!(report.next_run.ranks, 16);
}

#[test]
fn a_cartesian_topology_says_whether_a_small_grid_wraps() {
    for wraps in [false, true] {
        assert_learned(&[(4, 20, 4), (8, 30, 6), (8, 40, 10)], (125, 50, 2), |rank, n, steps| {
            let grid = Grid { wraps: vec![wraps; 3], ..Grid::open(rank.ranks, 3) };
            rank.on_grid(&grid.shape, &grid.wraps);
            // An open grid that is exchanged twice has the messages of a wrapping one.
            for _ in 0..2 * steps {
                Halo { style: Style::Loop, ..FACES }.exchange(rank, &grid, &[n; 3], "main:1");
            }
        });
    }
}

#[test]
fn a_residual_at_the_end_of_each_period_is_told_from_one_at_its_start() {
    for offset in [0, 4] {
        assert_learned(&[(4, 120, 20), (9, 90, 30), (16, 144, 40)], (25, 250, 12), |rank, n, steps| {
            let grid = Grid::open(rank.ranks, 2);
            for step in 0..steps {
                FACES.exchange(rank, &grid, &grid.block(rank.id, n), "main:1");
                (step % 5 == offset).then(|| rank.at(&["main:2"]).collective(Operation::Allreduce, &rank.world(), 8.0));
            }
        });
    }
}

#[test]
fn thousands_of_calls_in_the_setup_still_give_a_short_model() {
    let text = assert_learned(&PLANES, (25, 250, 12), |rank, n, steps| {
        for site in 0..1500 {
            rank.at(&[&format!("read_input:{site}"), "main:9"]).collective(Operation::Broadcast, &rank.world(), 8.0);
        }
        jacobi(rank, n, steps);
    });
    assert!(text.lines().count() < 40, "{text}");
}

#[test]
fn a_program_that_never_communicates_is_only_its_computing() {
    let report = learned(&[(1, 100, 1), (2, 300, 1), (4, 200, 1)], |rank, n, _| {
        rank.compute(1e-6 * f64::from(n * n) / f64::from(rank.ranks));
    });
    assert!(report.text().contains("compute 1 us * n^2 / p;"), "{}", report.text());
}

#[test]
fn params_that_never_vary_are_used_where_their_values_fit() {
    assert_learned(&[(4, 16, 5), (9, 16, 5), (16, 16, 5)], (100, 50, 2), |rank, n, steps| {
        (0..3 * steps).for_each(|_| FACES.exchange(rank, &Grid::open(rank.ranks, 2), &[n, n], "main:1"));
    });
}
