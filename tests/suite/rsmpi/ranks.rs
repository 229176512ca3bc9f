//! Ranks that reach a call by different ways: roots, senders and groups.

use super::{analyze, assert_reads};

#[test]
fn a_root_call_and_its_twin_are_one_collective() {
    const LETS: &str = "let (root, own, mut all) = (world.process_at_rank(2), vec![0u8; n], data.all());";
    for (at_root, elsewhere, expected) in [
        ("root.gather_into_root(&own, all)", "root.gather_into(&own)", "gather 6 B, root = 2;"),
        ("root.reduce_into_root(all, &mut own, sum)", "root.reduce_into(all, sum)", "reduce 6 B, root = 2;"),
        ("root.scatter_into_root(all, all)", "root.scatter_into(&mut own)", "scatter 6 B, root = 2;"),
        (
            "root.gather_varcount_into_root(all, &mut PartitionMut::new(&mut own, c, d))",
            "root.gather_varcount_into(&own[..rank as usize])",
            "gather 1.5 B, root = 2;",
        ),
    ] {
        let (root, other) =
            (format!("cost! {{ compute 3 s; }} {at_root};"), format!("{elsewhere}; cost! {{ compute 5 s; }}"));
        let expected = format!("if rank == 2 {{ compute 3 s; }} {expected} if rank != 2 {{ compute 5 s; }}");
        for shape in [
            format!("if rank == 2 {{ {root} }} else {{ {other} }}"),
            format!("if rank != 2 {{ {other} }} else {{ {root} }}"),
            format!("if root.is_self() {{ {root} }} else {{ {other} }}"),
            format!("if rank == 2 {{ {root} }} if rank != 2 {{ {other} }}"),
            format!("match rank {{ 2 => {{ {root} }} _ => {{ {other} }} }}"),
            format!("if !data.is_root() {{ {other} return; }} {root}"),
        ] {
            assert_reads("", &format!("{LETS} {shape}"), &expected);
        }
    }
}

#[test]
fn twins_may_stand_in_helpers_and_in_loops_and_share_a_hint() {
    let items = "fn lead(world: &impl Communicator) {
            cost! { compute 1 s; }
            world.process_at_rank(0).gather_into_root(&1u8, all());
            for peer in 1..world.size() { world.process_at_rank(peer).send(&1u16); }
        }
        fn follow(world: &impl Communicator) { world.process_at_rank(0).gather_into(&1u8); }";
    let expected = "if rank == 0 { compute 1 s; } gather 1 B;
                    oblivious superstep { if rank == 0 { for peer in 1..p { send 2 B to peer; } } }";
    assert_reads(items, "if rank == 0 { lead(world); } else { follow(world); }", expected);
    let body = "let root = world.process_at_rank(0);
                if rank == 0 { for i in 0..3 { root.gather_into_root(&n, a); } }
                else { for k in 0..3 { cost! { compute 1 s * k; } root.gather_into(&n); } }";
    assert_reads("", body, "for k in 0..3 { if rank != 0 { compute 1 s * k; } gather 8 B; }");
    let body = "let root = world.process_at_rank(0);
                if rank == 0 { #[mpi(gather 7 B)] root.gather_into_root(a, b); } else { root.gather_into(a); }";
    assert_reads("", body, "gather 7 B;");
}

#[test]
fn written_costs_in_both_arms_are_one_collective_if_they_are_the_same() {
    let pair = |a: &str, b: &str| format!("if rank == 0 {{ cost! {{ {a} }} }} else {{ cost! {{ {b} }} }}");
    // One gather on 4 ranks has a message from each rank but the root.
    assert_eq!(analyze("", "", &pair("gather 8 B;", "gather 8 B;")).json()["messages"], 3);
    let body = pair("compute 2 s; /* ; */ reduce 8 B * n; compute 1 s;", "reduce 8 B*n;");
    assert_reads("", &body, "if rank == 0 { compute 2 s; } reduce 48 B; if rank == 0 { compute 1 s; }");
    for other in ["gather 16 B;", "reduce 8 B;", "compute 1 s;", "gather 8 B; gather 8 B;"] {
        analyze("", "", &pair("gather 8 B;", other)).assert_refused("deadlock");
    }
}

#[test]
fn a_collective_that_some_ranks_skip_is_a_deadlock() {
    analyze("mpi;", "", "if rank == 0 { world.barrier(); }").assert_refused("deadlock");
}

#[test]
fn arms_that_all_ranks_take_alike_keep_their_own_sizes() {
    let body = "let root = world.process_at_rank(0);
                for i in 0..3 { if i == 0 { root.broadcast_into(&mut 0u8); } else { root.broadcast_into(&mut 0u64); } }";
    assert_reads("", body, "broadcast 1 B; repeat 2 { broadcast 8 B; }");
}

#[test]
fn sends_share_a_superstep_until_a_rank_has_waited_for_a_message() {
    const LEFT: &str = "if rank > 0 { send 8 B to rank - 1; }";
    const RIGHT: &str = "if rank < p - 1 { send 8 B to rank + 1; }";
    let items = "fn tell(world: &impl Communicator, peer: i32) { world.process_at_rank(peer).send(&1.0); }";
    let (left, right) =
        ("if rank > 0 { tell(world, rank - 1); }", "if rank < size - 1 { world.process_at_rank(rank + 1).send(&n); }");
    let receive = "world.any_process().receive_into(data.all());";
    assert_reads(
        items,
        &format!("for _ in 0..n {{ {left} {right} {receive} cost! {{ compute 1 s; }} world.barrier(); }}"),
        &format!("repeat n {{ oblivious superstep {{ {LEFT} {RIGHT} }} compute 1 s; barrier; }}"),
    );
    let apart = format!("oblivious superstep {{ {LEFT} }} oblivious superstep {{ {RIGHT} }}");
    assert_reads(items, &format!("{left} {receive} {right} {receive}"), &apart);
    assert_reads(
        "",
        "let other = world.process_at_rank(rank ^ 1);
         for _ in 0..n { if rank == 0 { other.send(&n); other.receive::<usize>(); } else if rank == 1 { other.receive::<usize>(); other.send(&n); } }",
        "repeat n { oblivious superstep { if rank == 0 { send 8 B to 1; } } oblivious superstep { if rank == 1 { send 8 B to 0; } } }",
    );
    assert_reads(
        "",
        "mpi::request::multiple_scope(3, |scope, all| {
             for step in 1..size { all.add(world.process_at_rank((rank + step) % size).immediate_send(scope, &n)); }
             all.wait_all(&mut vec![]);
         });",
        "oblivious superstep { for step in 1..p { send 8 B to (rank + step) % p; } }",
    );
    let body = format!("#[within(superstep)] {{ {left} {right} }}");
    assert_reads(items, &body, &format!("superstep {{ {LEFT} {RIGHT} }}"));
}

#[test]
fn a_collective_on_part_of_the_world_stands_in_its_split() {
    let items = "fn total(comm: &impl Communicator, own: &[u8]) { comm.all_reduce_into(own, &mut other(), sum()); }";
    let lets =
        "let row = world.split_by_color(Color::with_value(rank / 2)).unwrap(); let own = vec![0u8; size as usize];";
    for (body, expected) in [
        (
            "row.all_reduce_into(&vec![0u8; world.size() as usize], a, sum);",
            "split by floor(rank / 2) { allreduce 4 B; }",
        ),
        (
            "total(&row, &own); total(&world.duplicate(), &own);",
            "split by floor(rank / 2) { allreduce 4 B; } allreduce 4 B;",
        ),
        ("#[within(split by rank % 2)] total(&data.column(&row), &own);", "split by rank % 2 { allreduce 4 B; }"),
        (
            "let root = row.process_at_rank(0); if row.rank() == 0 { root.gather_into_root(&n, a); } else { root.gather_into(&n); }",
            "split by floor(rank / 2) { gather 8 B; }",
        ),
    ] {
        assert_reads(items, &format!("{lets} {body}"), expected);
    }
    let items = "struct Grid { all: SimpleCommunicator, row: SimpleCommunicator }";
    let grid = "let grid = Grid { all: world.duplicate(), row: world.split_by_color(data.color()).unwrap() };";
    assert_reads(items, &format!("{grid} grid.all.barrier();"), "barrier;");
    analyze("mpi;", items, &format!("{grid} grid.row.barrier();")).assert_refused("#[within(split by");
}
