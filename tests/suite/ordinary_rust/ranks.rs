//! Communicators, and variables named `rank` and `p`.

use super::{assert_refused, assert_seconds, figure};

const ITEMS: &str = "
fn generic<C: Communicator>(comm: &C) { let size = comm.size() as usize; work(size) }
fn named(comm: &impl Communicator) { let p = comm.size(); cost! { compute 1 s * p; } }
fn order(p: usize) { cost! { compute 1 s * p; } }
fn renamed(ranks: usize) { let p = ranks; cost! { compute 1 s * p; } }
struct Team<'c> { comm: &'c SimpleCommunicator, size: usize }
impl Team<'_> {
    fn last(&self) { cost! { compute 1 s * self.comm.rank(); } }
    fn all(&self) { let p = self.size; work(p); }
    fn outer(&self) { self.all() }
}
struct Matrix { rows: usize }
impl Matrix { fn size(&self) -> usize { self.rows } }
";

#[test]
fn a_communicator_gives_its_size_and_rank() {
    let text = "#[superstep::program()] pub fn run(comm: &impl mpi::traits::Communicator) {
        let size = comm.size(); let me = comm.rank(); cost! { oblivious superstep { send 8 B to (me + 1) % size; } }
    }";
    assert_eq!([figure(text, 64, "messages"), figure(text, 64, "bytes")], [Ok(64.0), Ok(512.0)]);
    assert_seconds(
        ITEMS,
        &[
            ("generic(world); named(world); cost! { compute 1 s * world.size(); }", 24.0),
            ("let all = mpi::initialize().unwrap().world(); work(usize::try_from(all.size()).unwrap() / 3);", 2.0),
            ("Team { comm: world, size: 1 }.last(); if world.rank() == 0 { work(3); }", 7.0),
            ("let m = Matrix { rows: 3 }; work(m.size()); let p = m.size(); order(p);", 6.0),
            (
                "let row = world.split_by_color(c).unwrap(); generic(world);
                 #[within(split by floor(rank / 2))] { generic(&row); generic(world); named(&row); }",
                8.0 + 2.0 + 8.0 + 2.0,
            ),
            (
                "let row = world.split_by_color(c).unwrap(); let p = row.size();
                 cost! { split by floor(rank / 2) { compute 1 s * p; } }",
                2.0,
            ),
        ],
    );
    assert_refused(
        ITEMS,
        &[
            ("let row = world.split_by_color(c).unwrap(); work(row.size() as usize);", "not the world's"),
            ("let row = world.split_by_color(c).unwrap(); generic(&row);", "not the world's"),
            ("let row = world.split_by_color(c).unwrap(); named(&row);", "not the world's"),
            ("let row = world.split_by_color(c).unwrap(); let p = row.size(); order(p as usize);", "not the world's"),
            ("work(data.size());", "#[value(...)]"),
            ("let a: Array2<f64> = load(); cost! { compute 1 s * a.size(); }", "not rsmpi's communicator"),
        ],
    );
}

#[test]
fn a_variable_named_p_or_rank_has_the_value_that_rust_gives_it() {
    let text = "#[superstep::program()] pub fn run() { let p = 4; for _ in 0..p { cost! { compute 1 s; } } }";
    assert_eq!(figure(text, 64, "time_s"), Ok(4.0));
    assert_seconds(
        ITEMS,
        &[
            ("let p = 3; cost! { compute 1 s * (p + 10 * world_p); }", 83.0),
            ("let rank = n / 6; cost! { compute 1 s * rank; }", 2.0),
            ("order(3); order(world.size() as usize); order(n); renamed(5);", 28.0),
            ("let p = world.size() as usize / 2; work(p); order(p);", 8.0),
            ("Team { comm: world, size: 3 }.outer();", 3.0),
            ("#[value(5)] let p = read(); order(p);", 5.0),
            ("for (rank, x) in [0.0; 3].iter().enumerate() { cost! { compute 1 s * rank; } }", 3.0),
        ],
    );
}

#[test]
fn one_that_comes_straight_from_the_run_is_the_worlds() {
    assert_seconds(
        ITEMS,
        &[
            ("let p = launcher::ranks(3) as usize; work(p); order(p);", 16.0),
            ("let (rank, p) = init(); work(rank + p);", 15.0),
            ("order(ranks()); renamed(ranks());", 16.0),
            ("let team: Team = join(); team.outer();", 8.0),
            ("let mut p = 0; unsafe { MPI_Comm_size(comm, &mut p) }; cost! { compute 1 s * p; }", 8.0),
            ("#[value(p)] let p = data.len(); order(p);", 8.0),
            ("let p = world.size(); cost! { split by floor(rank / 2) { compute 1 s * p; } }", 2.0),
            // These are no numbers, so the name is free.
            ("let mut p = vec![0.0; n]; cost! { compute 1 s * p; }", 8.0),
            ("let mut p = direction(); p[0] = 1.0; cost! { compute 1 s * p; }", 8.0),
        ],
    );
}

#[test]
fn one_that_changes_or_is_worked_out_is_never_the_worlds() {
    let halving = "#[superstep::program()] pub fn run(world_size: usize, rank: usize) {
        let mut p = world_size;
        #[trips(log2(p))]
        while p > 1 { cost! { oblivious superstep { send 1 MB * p to (rank + 1) % world_p; } } p /= 2; }
    }";
    assert!(figure(halving, 64, "bytes").unwrap_err().contains("#[value(...)] let p = p;"));
    let hinted = halving
        .replace("log2(p))]", "i in 0..log2(world_p))]")
        .replace("{ cost", "{ #[value(world_p / 2^i)] let p = p; cost");
    assert_eq!(figure(&hinted, 64, "bytes"), Ok(64.0 * 126e6));
    assert_refused(
        ITEMS,
        &[
            ("let mut p = world.size() as usize; p /= 2; order(p);", "it is `mut`"),
            ("let mut left = ranks(); left -= 1; let p = left; work(p);", "it is `mut`"),
            ("fn halve(mut p: usize) { p /= 2; work(p) } halve(ranks());", "it is `mut`"),
            ("let mut p = world.size() as f64; p /= 2.0; cost! { compute 1 s * p; }", "it is `mut`"),
            ("let p = data.len(); work(p);", "#[value(...)]"),
            ("let p = ranks() / 2; cost! { compute 1 s * p; }", "the world's is `world_p`"),
            ("order(table()[1]);", "#[value(...)]"),
            ("let mut team = Team { comm: world, size: 4 }; team.size /= 2; team.all();", "may change the field"),
            ("#[trips(2)] orders().for_each(|p| work(p));", "#[value(...)]"),
        ],
    );
}

#[test]
fn one_from_the_run_is_the_worlds_only_if_its_source_speaks_of_ranks() {
    let items = format!(
        "{ITEMS} struct Net {{ n: usize }} impl Net {{ fn size(&self) -> usize {{ self.n }} }}
         struct Gas {{ p: f64 }} struct Basis {{ degree: usize, p: usize }} struct Part {{ rank: usize, p: usize }}
         impl Basis {{ fn apply(&self) {{ let p = self.degree; work(p) }} }}"
    );
    assert_seconds(
        &items,
        &[
            ("let net: Net = connect(); let p = net.size() as f64; cost! { compute 1 s * p; }", 8.0),
            ("let part: Part = load(); let p = part.p; work(p);", 8.0),
            ("let p = connect().num_procs(); work(p);", 8.0),
            ("let p: usize = env::var(\"OMPI_COMM_WORLD_SIZE\").unwrap().parse().unwrap(); work(p);", 8.0),
            ("let p = direction(); axpy(&p); cost! { compute 1 s * p; }", 8.0),
        ],
    );
    assert_refused(
        &items,
        &[
            ("let p: usize = line.parse().unwrap(); work(p);", "#[value(...)]"),
            ("let p = pressure(); cost! { compute 1 s * p; }", "#[value(...)]"),
            ("let gas: Gas = load(); let p = gas.p; cost! { compute 1 s * p; }", "#[value(...)]"),
            ("let basis: Basis = load(); basis.apply();", "#[value(...)]"),
            ("let basis: Basis = load(); order(basis.p);", "#[value(...)]"),
            ("order(settings().order);", "#[value(...)]"),
            ("let (p, q) = shape(); work(p);", "#[value(...)]"),
            ("let rank = matrix().rank(1e-9); work(rank);", "#[value(...)]"),
            ("let t: Tensor = load(); let rank = t.rank(); work(rank);", "#[value(...)]"),
        ],
    );
}
