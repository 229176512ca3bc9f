//! Lengths and fields.

use super::{assert_refused, assert_seconds, figure};

const ITEMS: &str = "
const TABLE: [usize; 3] = [1, 2, 4];
fn scale(x: &mut [f64]) { let len = x.len(); cost! { compute 1 flop * len; } }
fn twice(x: &mut Vec<f64>) { scale(x); x[0] = 1.0; scale(&mut x[1..]); }
fn grow(x: &mut Vec<f64>) { x.push(0.0) }
fn grow_later(x: &mut Vec<f64>) { grow(x) }
fn sum(a: &[f64], b: &[f64], c: f64) -> Vec<f64> {
    if c == 1.0 { a.iter().zip(b).map(|(a, b)| a + b).collect() } else { a.iter().zip(b).map(|(a, b)| a * b).collect() }
}
fn each(sizes: &[usize]) { for size in sizes { work(*size); } }
fn count(values: &[f64]) { for value in values { work(1); } }
struct Grid { n: usize, cells: Vec<f64>, steps: usize }
impl Grid {
    fn new(n: usize) -> Self { Self { n, cells: vec![0.0; n * n], steps: 0 } }
    fn checked(n: usize) -> Result<Grid, Error> { if n == 0 { return Err(Error); } Ok(Grid::new(n)) }
    fn len(&self) -> usize { self.cells.len() + 1 }
    fn sweep(&mut self) { cost! { compute 1 s * self.n; } self.steps += 1; self.cells[0] = 1.0; }
    fn refine(&mut self) { self.n *= 2; }
    fn half(&self) { work(self.n / 5) }
}
struct Solver { fine: Grid, coarse: Box<Grid> }
impl Solver {
    fn cycle(&mut self) { self.fine.sweep(); self.coarse.sweep(); cost! { compute 1 s * self.coarse.cells.len(); } }
}
struct Rows(Vec<f64>);
fn both(n: usize) -> (Grid, Vec<f64>) { let grid = Grid::new(n); (grid, vec![0.0; 3]) }
";

#[test]
fn a_slices_length_comes_through_vec_and_arguments() {
    let text = "#[superstep::phase] fn scale(x: &mut [f64]) { let len = x.len(); cost! { compute 1 flop * len; } }
        #[superstep::program(param n = 1000;)] pub fn run(n: usize) {
            let mut fine = vec![0.0; n]; let mut coarse = vec![0.0; n / 8]; scale(&mut fine); scale(&mut coarse);
        }";
    assert_eq!(figure(text, 1, "time_s"), Ok(1125.0));
    assert_seconds(
        ITEMS,
        &[
            ("scale(&mut [0.0; 5]); scale(&mut [1.0, 2.0]); scale(&mut vec![1.0, 2.0, 3.0]); work(TABLE.len());", 13.0),
            ("let mut v = vec![0.0; n]; twice(&mut v); twice(&mut v);", 46.0),
            ("let v = vec![0.0; n]; work(v[2..5].len() + v[..4].len() + v[..=4].len() + v[..].len());", 24.0),
            ("let v = vec![0.0; n]; let at = data[0] as usize; work(v[at..at + 3].len());", 3.0),
            ("let v = vec![0.0; n]; let w = v.as_slice().to_vec().clone(); cost! { compute 1 s * w.len(); }", 12.0),
            ("let v: Vec<f64> = (2..=n).map(|i| f(i)).collect(); work(v.len());", 11.0),
            ("let (a, b) = (vec![0.0; n], vec![0.0; 5]); work(sum(&a, &b, data[0]).len());", 5.0),
            ("let m = vec![vec![0.0; 3]; n]; work(m.len() * m[1].len()); for row in &m { work(row.len()); }", 72.0),
            ("let mut v = vec![0.0; n]; work(v.len()); v.push(1.0);", 12.0),
            ("for i in 0..3 { let mut v = vec![0.0; i]; work(v.len()); v.clear(); }", 3.0),
            ("let mut v = vec![0.0; n]; v.sort_by(f); v.fill(1.0); for x in &mut v { *x = 2.0; } work(v.len());", 12.0),
            ("let mut v = vec![0.0; n]; world.all_gather_into(&1.0, &mut v); work(v.len());", 12.0),
            ("let v = vec![0.0; n]; if !v.is_empty() { work(2); }", 2.0),
        ],
    );
}

#[test]
fn a_length_that_may_have_changed_is_not_read() {
    let changes = [
        "v.push(1.0);",
        "v.truncate(2);",
        "v = read();",
        "grow_later(&mut v);",
        "unknown(&mut v);",
        "let alias = &mut v; alias.pop();",
        "std::mem::swap(&mut v, data);",
        "data.iter().for_each(|x| v.push(*x));",
        "append!(v, 1.0);",
        "append!(v <- 1.0);",
    ];
    for change in changes {
        let before = format!("let mut v = vec![0.0; n]; {change} scale(&mut v);");
        let in_loop = format!("let mut v = vec![0.0; n]; for _ in 0..2 {{ work(v.len()); {change} }}");
        assert_refused(ITEMS, &[(&before, "may change the length"), (&in_loop, "may change the length")]);
    }
    assert_refused(
        ITEMS,
        &[
            ("let mut v = vec![0.0; n]; let alias = &mut v; alias.pop(); work(alias.len());", "may change the length"),
            ("let v: Vec<_> = (0..n).filter(|i| f(i)).collect(); work(v.len());", "#[value(...)]"),
            ("let v: HashSet<_> = (0..n).map(|i| i % 2).collect(); work(v.len());", "#[value(...)]"),
            ("let v = (0..n).map(|i| i % 2).collect::<BTreeSet<_>>(); work(v.len());", "#[value(...)]"),
            ("let v = Some(vec![0.0; n]); for all in &v { work(1); }", "#[trips(40)]"),
            ("let v = Some(vec![0.0; n]).map(halved).unwrap(); work(v.len());", "#[value(...)]"),
            ("scale(data);", "`scale` needs `x.len()`"),
        ],
    );
}

#[test]
fn a_loop_over_a_sequence_makes_a_pass_for_each_element() {
    assert_seconds(
        ITEMS,
        &[
            ("let v = vec![0.0; n]; for x in &v { work(1); } for x in v.iter().skip(2) { work(1); } count(&v);", 34.0),
            ("let v = vec![0.0; 4]; for (i, x) in v.iter().enumerate() { work(i); }", 6.0),
            ("let v = vec![0.0; n]; for (a, b) in v.iter().zip(&TABLE) { work(1); }", 3.0),
            (
                "let v = vec![0.0; n]; for c in v.chunks(5) { work(1); } for c in v.chunks_exact(5) { work(c.len()); }",
                13.0,
            ),
            ("each(&TABLE); each(&[n, 1]);", 20.0),
        ],
    );
}

#[test]
fn a_field_comes_from_its_literal_or_constructor() {
    let text = "pub struct Grid { n: usize }
        impl Grid { #[superstep::phase] fn sweep(&self) { cost! { compute 5 flop * self.n; } } }
        #[superstep::program(param n = 1000;)] pub fn run(n: usize) { let grid = Grid { n }; grid.sweep(); }";
    assert_eq!(figure(text, 1, "time_s"), Ok(5000.0));
    assert_seconds(
        ITEMS,
        &[
            ("let mut g = Grid::new(n); for _ in 0..3 { g.sweep(); } g.half(); work(g.len());", 36.0 + 2.0 + 145.0),
            (
                "let mut s = Solver { fine: Grid::new(n), coarse: Box::new(Grid::new(n / 4)) }; s.cycle(); s.cycle();",
                48.0,
            ),
            ("let mut g = Grid::checked(n)?; g.sweep(); let h = Grid { steps: 1, ..g }; work(h.n + h.steps);", 25.0),
            (
                "let (mut g, v) = both(n); g.sweep(); work(v.len()); let Grid { n: side, .. } = Grid::new(2); work(side);",
                17.0,
            ),
            ("let rows = Rows(vec![0.0; n]); cost! { compute 1 s * rows.0.len(); }", 12.0),
            ("let mut g = Grid::new(n); g.sweep(); g.refine();", 12.0),
        ],
    );
    assert_refused(
        ITEMS,
        &[
            ("let mut g = Grid::new(n); g.refine(); g.sweep();", "may change the field"),
            ("let mut g = Grid::new(n); for _ in 0..2 { g.sweep(); g.n = 1; }", "may change the field"),
            ("let mut g = Grid::new(n); g.sweep(); work(g.steps);", "may change the field"),
            ("let mut g = Grid::new(n); g.cells.clear(); work(g.len());", "may change the length"),
            ("let mut s = Solver { fine: Grid::new(n), coarse: f() }; s.fine = f(); s.fine.sweep();", "may change"),
            ("let mut g: Grid = load(); g.sweep();", "`sweep` needs `self.n`"),
            ("let g = Grid::new(n); cost! { compute 1 s * g.area(); }", "only `len()`"),
        ],
    );
}

#[test]
fn a_param_gives_a_part_of_the_programs_own_argument() {
    let text = "struct Grid { n: usize }
        impl Grid {
            #[superstep::program(param n = 3; param x_len = 40;)]
            fn run(&self, x: &[f64]) { cost! { compute 1 s * (self.n + x.len()); } }
        }";
    assert_eq!(figure(text, 1, "time_s"), Ok(43.0));
    // A `let` with a param's name is still that param.
    assert_seconds(ITEMS, &[("let g = Grid::new(2); let n = g.n; work(n);", 12.0)]);
}

#[test]
fn swapping_two_buffers_of_one_length_keeps_it() {
    let passes = "for _ in 0..3 { scale(&mut a); std::mem::swap(&mut a, &mut b); }";
    let body = |b: &str| format!("let mut a = vec![0.0; n]; let mut b = {b}; {passes}");
    assert_seconds(ITEMS, &[(&body("a.clone()"), 36.0), (&body("vec![1.0; n]"), 36.0)]);
    let others = ["vec![0.0; 5]", "a.clone(); b.push(1.0)", "a.clone(); let mut c = vec![]; swap(&mut b, &mut c)"];
    for b in others {
        assert_refused(ITEMS, &[(&body(b), "may change the length")]);
    }
}

#[test]
fn a_field_that_a_literal_leaves_out_comes_from_its_default() {
    let items =
        "struct Plan { a: usize, b: usize } impl Default for Plan { fn default() -> Self { Plan { a: 1, b: 3 } } }";
    assert_seconds(items, &[("let plan = Plan { a: 7, ..Default::default() }; work(plan.a + plan.b);", 10.0)]);
}

#[test]
fn a_const_parameter_is_not_the_constant_of_its_name() {
    let items = "const N: usize = 100; struct Tile<const N: usize>;
        impl<const N: usize> Tile<N> { fn fill(&self) { work(N) } }
        fn named<const N: usize>() { cost! { compute 1 s * N; } }";
    assert_refused(items, &[("Tile::<4>.fill();", "#[value(...)]"), ("named::<4>();", "`N`")]);
    assert_seconds(items, &[("work(N);", 100.0)]);
}

#[test]
fn a_traits_own_constant_is_not_taken_from_another_type() {
    let items = "trait Scheme { const STAGES: usize = 2; fn step(&self) { work(Self::STAGES) } }
        struct Heun; impl Scheme for Heun {}";
    assert_seconds(items, &[("Heun.step();", 2.0)]);
    let more = format!("{items} struct Kutta; impl Scheme for Kutta {{ const STAGES: usize = 4; }}");
    assert_refused(&more, &[("Heun.step();", "not one constant")]);
    assert_seconds(&more, &[("work(Heun::STAGES + 10 * Kutta::STAGES);", 42.0)]);
}

#[test]
fn a_variant_has_the_methods_of_its_enum() {
    let items = "enum Mode { Fast, Blocked(u8) } impl Mode { fn go(&self) { work(1) } }";
    assert_seconds(items, &[("Mode::Fast.go(); let mode = Mode::Blocked(4); mode.go();", 2.0)]);
}
