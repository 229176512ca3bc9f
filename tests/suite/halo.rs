//! `halo` and the functions on grids, against sends that are written out and against arithmetic.

use std::fmt::Write;

use crate::formula::agrees;
use crate::harness::{UNIT, analyze, assert_alike, assert_close, number, predict, record, run_on, simulate};
use crate::random::seeds;

/// One of each cost model, with nodes that hold several ranks.
pub const MACHINES: [&str; 3] = [
    "machine m { ranks_per_node = 3; bsp { g = 1 us/B; l = 70 us; oblivious_l = 30 us; } }",
    "machine m { bsp { g = 1 us/B; l = 70 us; duplex = false; } }",
    "machine m {
        ranks_per_node = 4;
        network { latency = 25 us; overhead = 3 us; gap = 5 us; bandwidth = 1 MB/s; eager_limit = 100 B; }
        intra_node { latency = 2 us; overhead = 1 us; bandwidth = 9 MB/s; }
    }",
];

/// A halo with every option drawn at random.
struct Case {
    shape: Vec<usize>,
    block: Vec<usize>,
    wrap: Vec<bool>,
    axes: Vec<usize>,
    order: &'static str,
    diagonals: bool,
    step: Option<i32>,
    ghosts: usize,
    is_whole_grid: bool,
}

impl Case {
    fn new(seed: u64) -> Case {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(1..=4);
        let mut axes: Vec<usize> = (0..count).collect();
        random.shuffle(&mut axes);
        axes.truncate(if random.bool() { count } else { random.usize(1..=count) });
        let order = ["at_once", "at_once", "by_axis", "by_face"][random.usize(..4)];
        let diagonals = order == "at_once" && random.bool();
        Case {
            shape: (0..count).map(|_| random.usize(1..=4)).collect(),
            block: (0..count).map(|_| random.usize(1..=7)).collect(),
            wrap: (0..count).map(|_| random.bool()).collect(),
            axes,
            order,
            diagonals,
            step: [None, None, Some(1), Some(-1)][random.usize(..4)],
            ghosts: if diagonals { 0 } else { random.usize(..3) },
            is_whole_grid: random.bool(),
        }
    }

    fn ranks(&self) -> usize {
        self.shape.iter().product()
    }

    fn statement(&self, size: &str) -> String {
        let Case { shape, block, wrap, axes, order, diagonals, ghosts, .. } = self;
        let cells: Vec<usize> = block.iter().zip(shape).map(|(cells, ranks)| cells * ranks).collect();
        let cells = if self.is_whole_grid { format!("cells = {cells:?}") } else { format!("block = {block:?}") };
        let step = self.step.map(|step| format!(", step = {step}")).unwrap_or_default();
        format!(
            "halo {size} over {shape:?} using {order}, {cells}, wrap = {wrap:?}, axes = {axes:?}, \
             diagonals = {diagonals}, ghosts = {ghosts}{step};"
        )
    }

    /// The offsets that each superstep sends to.
    fn supersteps(&self) -> Vec<Vec<Vec<i32>>> {
        let count = self.shape.len();
        let is_sent = |offsets: &Vec<i32>| {
            offsets.iter().find(|&&offset| offset != 0).is_some_and(|&first| self.step.is_none_or(|step| step == first))
        };
        if self.diagonals {
            let extended = |all: Vec<Vec<i32>>, axis| {
                let next: &[i32] = if self.axes.contains(&axis) { &[-1, 0, 1] } else { &[0] };
                all.iter().flat_map(|start| next.iter().map(|&offset| [&start[..], &[offset]].concat())).collect()
            };
            return vec![(0..count).fold(vec![Vec::new()], extended).into_iter().filter(is_sent).collect()];
        }
        let faces = |&axis: &usize| -> Vec<Vec<i32>> {
            let towards = |step| (0..count).map(|at| if at == axis { step } else { 0 }).collect();
            [-1, 1].into_iter().map(towards).filter(is_sent).collect()
        };
        let divided = self.axes.iter().filter(|&&axis| self.shape[axis] > 1);
        match self.order {
            "at_once" => vec![self.axes.iter().flat_map(faces).collect()],
            "by_axis" => divided.map(faces).collect(),
            _ => divided.flat_map(faces).map(|face| vec![face]).collect(),
        }
    }

    /// With nothing but arithmetic on `rank`.
    fn send(&self, size: &str, offsets: &[i32]) -> String {
        let (mut test, mut peer, mut cells) = ("true".to_string(), "0".to_string(), 1);
        let turn = |axis| self.axes.iter().position(|&own| own == axis).unwrap_or(usize::MAX);
        let crossed = offsets.iter().position(|&offset| offset != 0).unwrap();
        for (axis, (&ranks, &offset)) in self.shape.iter().zip(offsets).enumerate() {
            let stride: usize = self.shape[axis + 1..].iter().product();
            let place = format!("(floor(rank / {stride}) % {ranks} + {offset})");
            write!(peer, " + {place} % {ranks} * {stride}").unwrap();
            if !self.wrap[axis] {
                write!(test, " && {place} >= 0 && {place} < {ranks}").unwrap();
            }
            if offset == 0 {
                cells *= self.block[axis] + if turn(axis) < turn(crossed) { self.ghosts } else { 0 };
            }
        }
        format!("if {test} {{ send {size} * {cells} to {peer}; }}\n")
    }

    fn sends(&self, size: &str) -> Vec<String> {
        self.supersteps().iter().map(|all| all.iter().map(|offsets| self.send(size, offsets)).collect()).collect()
    }
}

#[test]
fn a_halo_costs_what_its_sends_cost() {
    for seed in seeds(240) {
        let case = Case::new(seed);
        let size = ["8 B", "(8 B + 3 B * (rank % 3))", "4 B * (1 + i % 2)"][seed as usize / 3 % 3];
        let (halo, sends) = (case.statement(size), case.sends(size));
        let supersteps: String = sends.iter().map(|sends| format!("oblivious superstep {{ {sends} }}")).collect();
        let mut frames = vec![("@", supersteps.clone(), 1), ("split by rank % 2 { @ }", supersteps, 2)];
        if case.order == "at_once" {
            frames.push(("superstep { if rank % 4 != 1 { @ } compute 9 us; }", sends.concat(), 1));
        }
        for (frame, written_out, groups) in frames {
            let model = |body: &str| {
                let (ranks, body, machine) =
                    (groups * case.ranks(), frame.replace('@', body), MACHINES[seed as usize % 3]);
                format!(
                    "program x {{ param p = {ranks}; for i in 0..3 {{ compute 20 us * (rank % 5); {body} }} }} {machine}"
                )
            };
            assert_alike(&model(&halo), &model(&written_out));
        }
    }
}

#[test]
fn a_halos_formula_equals_the_simulator() {
    for seed in seeds(60) {
        let (case, machine) = (Case::new(seed), MACHINES[seed as usize % 2]);
        let (ranks, halo) = (case.ranks(), case.statement("n * 1 B"));
        let model = format!("program x {{ param p = {ranks}; param n = 8; repeat 3 {{ {halo} }} }} {machine}");
        assert!(agrees(&model, &[String::new()]), "{model}");
    }
    let flags = [27, 1, 2, 8, 12, 64].map(|ranks| format!("-p {ranks}"));
    for body in [
        "halo 8 B over dims(p, 3), block = n, diagonals = true;",
        "halo 8 B over dims(p, 3), block = n, diagonals = true, step = -1;",
        "halo 8 B over dims(p, 3), cells = n, diagonals = true, wrap = true;",
        "halo 8 B over reverse(dims(p, 3)) using by_face, cells = [n, 2 * n, 5], ghosts = 2, wrap = [true, false, true];",
        "for level in 0..n { halo 8 B over dims(p, 2), block = level, diagonals = true; }",
        "superstep { halo 8 B over dims(p, 2), cells = n; send 4 B to neighbor(dims(p, 2), [0, 2]); }",
    ] {
        let model = format!("program x {{ param n = 10; repeat 5 {{ {body} barrier; }} }} {}", MACHINES[0]);
        assert!(agrees(&model, &flags), "{body}");
    }
}

#[test]
fn the_formula_of_26_neighbours_is_a_shell_round_the_block() {
    let body = "param n = 30; let side = cbrt(p); halo 8 B over [side, side, side], block = n, diagonals = true;";
    let printed = run_on("formula", &format!("program x {{ {body} }} {UNIT}"), "").stdout;
    assert!(printed.contains("T = (8 * (n + min(cbrt(p) - 1, 2))^3 - 8 * n^3) * g + l"), "{printed}");
}

fn traffic(ranks: u32, body: &str) -> (f64, f64) {
    let report = analyze(&format!("program x {{ param p = {ranks}; {body} }} {UNIT}"), "--format json").json();
    (number(&report["messages"]), number(&report["bytes"]))
}

#[test]
fn messages_and_bytes_are_those_of_arithmetic() {
    // On a side of 4, a step stays inside in 3 places each way. So 10^3 steps do, of which 4^3 go nowhere.
    let corners = (1000.0 - 64.0, 8.0 * ((4.0 * 5.0 + 6.0_f64).powi(3) - 20.0_f64.powi(3)));
    for (ranks, body, expected) in [
        (5, "halo 8 B over [p];", (8.0, 64.0)),
        (2, "halo 8 B over [p], wrap = true;", (4.0, 32.0)),
        (1, "halo 8 B over [p], wrap = true;", (0.0, 0.0)),
        (12, "halo 1 B over [3, 4], cells = [30, 20];", (16.0 + 18.0, 16.0 * 5.0 + 18.0 * 10.0)),
        (12, "halo 1 B over [3, 4], axes = 1, step = 1, block = 7;", (9.0, 63.0)),
        (9, "halo 1 B over [3, 3] using by_axis, block = 10, ghosts = 2, wrap = true;", (36.0, 18.0 * (10.0 + 12.0))),
        (4, "halo 1 B over [2, 2], block = [1, 1 + rank];", (8.0, 10.0 + 4.0)),
        (64, "halo 8 B over dims(p, 3), block = 5, diagonals = true;", corners),
        (64, "halo 8 B over dims(p, 3), block = 5, diagonals = true, step = 1;", (corners.0 / 2.0, corners.1 / 2.0)),
        (12, "for d in 1..=2 { halo 1 B over dims(p, d) using by_face, wrap = true; }", (72.0, 72.0)),
        (12, "superstep { if inside([3, 4], [1, -2]) { send 1 B * neighbor([3, 4], [1, -2]) to 0; } }", (4.0, 26.0)),
        (12, "superstep { if !inside(reverse([4, 3]), 1, 1) { send 1 B * rank to 0; } }", (3.0, 21.0)),
        (3, "for size in reverse([rank, 2]) { halo 1 B * size * reverse(reverse([1, 9]))[0] over [p]; }", (8.0, 12.0)),
        (6, "superstep { if rank == 0 { send 1 B * neighbor([2, 3], [-1, 5]) to 1; } }", (1.0, 5.0)),
    ] {
        assert_eq!(traffic(ranks, body), expected, "{body}");
    }
}

#[test]
fn a_halo_has_one_row_and_an_axis_of_one_rank_is_free() {
    let model = "phase exchange(shape, cells, wrap) { halo 1 B over shape using by_face, cells = cells, wrap = wrap; }
                 program x { param p = 4; exchange([2, 1, 2], [4, 3, 10], [true, true, true]); }
                 machine m { bsp { g = 1 s/B; l = 100 s; } }";
    let report = analyze(model, "--format json").json();
    assert_close(number(&report["time_s"]), 4.0 * 100.0 + 2.0 * (15.0 + 6.0));
    let row = record(&report["phases"], "name", "halo");
    assert_eq!((&row["kind"], &row["messages"]), (&"superstep".into(), &16.into()));
    assert_eq!(report["phases"].as_array().unwrap().len(), 2);
    assert!(run_on("export", model, "--to dot").stdout.contains("for each direction"));
}

#[test]
fn a_wrapping_halo_takes_the_shortcuts_of_its_sends() {
    let work = |body: &str, passes: f64| {
        let body = format!("let shape = dims(p, 3); repeat {passes} {{ {body} compute 1 ms; allreduce 8 B; }}");
        simulate(&format!("program x {{ param p = 4096; {body} }} {}", MACHINES[2]), true).1
    };
    let sends = "oblivious superstep {
        for axis in 0..3 { for step in [-1, 1] { send 80 B to neighbor(shape, axis, step); } }
    }";
    for order in ["at_once", "by_axis", "by_face"] {
        let halo = format!("halo 80 B over shape using {order}, wrap = true;");
        let (own, written_out) = (work(&halo, 1e12), work(sends, 1e12));
        assert!(own < 2 * written_out, "{order} takes {own} steps, and the sends {written_out}");
    }
}

#[test]
fn a_bad_halo_is_refused_with_its_place_and_cause() {
    for (body, cause, place) in [
        ("halo 8 B over [2, 2];", "the grid holds 4 ranks, but `p` is 6", "[2, 2]"),
        ("halo 8 B over p;", "a grid's shape must be an array", "p;"),
        ("halo 8 over [p];", "what follows `halo` must be", "8 over"),
        ("halo 8 B;", "expected `over`", ";"),
        ("halo 8 B over [2, 3], block = [1, 2, 3];", "a length of 3, but the grid's shape has one of 2", "[1, 2, 3]"),
        ("halo 8 B over [2, 3], wrap = [true];", "a length of 1", "[true]"),
        ("halo 8 B over [2, 3], wrap = 1;", "`wrap` must be true or false", "1;"),
        ("halo 8 B over [2, 3], block = -4;", "cannot be negative", "-4"),
        ("halo 8 B over [2, 3], block = [1, 7 / (rank - 2)^2];", "divides by zero", "7 /"),
        ("halo 8 B over [2, 3], ghosts = -4;", "cannot be negative", "-4"),
        ("halo 8 B over [2, 3], axes = 2;", "the axis is 2, and must be from 0 to 1", "2;"),
        ("halo 8 B over [2, 3], axes = [1, 1];", "axis 1 is given twice", "[1, 1]"),
        ("halo 8 B over [2, 3], step = 0;", "`step` must be 1 or -1", "0;"),
        ("halo 8 B over [2, 3], block = 1, cells = 9;", "`block` and `cells` do not go together", "9"),
        ("halo 8 B over [2, 3] using by_axis, diagonals = true;", "`diagonals` and `by_axis`", "true"),
        ("halo 8 B over [2, 3], diagonals = true, ghosts = 9;", "`diagonals` and `ghosts`", "9"),
        ("halo 8 B over dims(p, 40), diagonals = true;", "at most 12 axes", "halo"),
        ("halo 8 B over [2, 3] using by_side;", "no order `by_side`", "by_side"),
        ("halo 8 B over [2, 3], warp = true;", "did you mean `wrap`", "warp"),
        ("superstep { halo 8 B over [p] using by_face; }", "several supersteps of its own", "by_face"),
        ("if rank > 0 { halo 8 B over [p]; }", "only some ranks would reach this `halo`", "halo"),
        ("halo 8 B over [2, 3] using by_axis, axes = rank % 2;", "must agree", "rank % 2"),
        ("allreduce 8 B while { halo 8 B over [p]; }", "cannot stand in a `while` block", "halo"),
        ("compute 1 s * neighbor([2, 3], [1, 0.5]);", "an offset is 0.5", "[1, 0.5]"),
        ("compute 1 s * neighbor([2, 3]);", "takes 2 or 3 arguments", "neighbor"),
        ("compute 1 s * reverse([7 / 0, 1])[1];", "divides by zero", "7 / 0"),
        ("compute 1 s * reverse(3);", "`reverse` needs an array", "3"),
    ] {
        let outcome = analyze(&format!("program x {{ param p = 6;\n{body}\n}} {UNIT}"), "");
        outcome.assert_refused(cause);
        outcome.assert_refused(&format!(":2:{}\n", body.find(place).unwrap() + 1));
    }
}

#[test]
fn the_later_words_are_still_names() {
    let model = format!(
        "phase halo(over) {{ compute over * 1 s; }}
         phase alltoallv(peer) {{ compute peer / 1 B * 1 s; }}
         fn inside(x) = x + 1;
         fn reverse(x) = -x;
         program x {{
             param p = 2;
             param over = 3;
             let halo = 1 B;
             let peer = 5;
             halo(over);
             alltoallv(halo * peer);
             superstep halo {{ compute 1 s * inside(reverse(-6)); }}
             halo (halo) * over over [p];
             halo halo * 2 over [p];
             alltoallv (halo) * 11;
         }} {UNIT}"
    );
    assert_close(predict(&model).unwrap().time().0, 3.0 + 5.0 + 7.0 + 3.0 + 2.0 + 11.0);
}
