//! Which calls are rsmpi's, and what each sends.

use super::{analyze, assert_reads};
use crate::harness::{assert_close, number};

const BUFFERS: &str = "let (mut one, mut all) = (vec![0.0f32; n], vec![0.0f32; n * size as usize]);
                       let (root, next) = (world.process_at_rank(1), world.process_at_rank((rank + 1) % size));";

#[test]
fn each_call_counts_with_its_size_whether_it_blocks_or_not() {
    const RING: &str = "oblivious superstep { send 24 B to (rank + 1) % p; }";
    for (receiver, name, arguments, expected) in [
        ("world", "all_gather_into", "&one, &mut all", "allgather 24 B;"),
        ("world", "all_gather_varcount_into", "data.own(), &mut PartitionMut::new(&mut all, c, d)", "allgather 24 B;"),
        ("world", "all_to_all_into", "&all[..], data.own()", "alltoall 24 B;"),
        ("world", "all_reduce_into", "data.own(), &mut one[1..], sum", "allreduce 20 B;"),
        ("world", "reduce_scatter_block_into", "&all, &mut one, sum", "reduce_scatter 96 B;"),
        ("world", "scan_into", "&n, &mut 0, sum", "scan 8 B;"),
        ("world", "exclusive_scan_into", "&rank, &mut 0, sum", "scan 4 B;"),
        ("root", "broadcast_into", "one.as_mut_slice()", "broadcast 24 B, root = 1;"),
        ("next", "send", "&one", RING),
        ("next", "send_with_tag", "&one, 7", RING),
        ("next", "buffered_send", "&one", RING),
        ("next", "synchronous_send_with_tag", "&one, 7", RING),
        ("next", "ready_send", "&one", RING),
    ] {
        assert_reads("", &format!("{BUFFERS} {receiver}.{name}({arguments});"), expected);
        let call = format!("{receiver}.immediate_{name}(scope, {arguments}).wait();");
        assert_reads("", &format!("{BUFFERS} mpi::request::scope(|scope| {{ {call} }});"), expected);
    }
    for (call, expected) in [
        ("world.barrier(); world.immediate_barrier().wait();", "barrier; barrier;"),
        ("CommunicatorCollectives::barrier(world);", "barrier;"),
        ("p2p::send_receive_into(&one, &next, &mut all, &world.any_process());", RING),
        ("send_receive_replace_into_with_tags(&mut one, &next, 1, &root, 2);", RING),
        ("scope(|scope| next.immediate_send(scope, &one).wait());", RING),
    ] {
        assert_reads("use mpi::request::scope;", &format!("{BUFFERS} {call}"), expected);
    }
}

#[test]
fn a_size_comes_from_a_type_that_is_written_or_inferred() {
    let items = "const DIMENSIONS: usize = 3; type Real = f32;
                 #[derive(Equivalence)] struct Point { at: [f64; DIMENSIONS], id: u32 }
                 #[derive(Equivalence)] struct Pair(Point, bool);
                 fn count(of: &mut u16) {} fn residual() -> Real { 0.0 }";
    for (declaration, bytes) in [
        ("let mut x = 0.0;", 8),
        ("let mut x = 0; println!(\"{}\", x);", 4),
        ("let mut x = 0; if rank == 0 { x = n; }", 8),
        ("let mut x = 0; count(&mut x);", 2),
        ("let mut x = 0.0; x += residual();", 4),
        ("let mut x = [0u8; 5];", 5),
        ("let mut x = std::f32::consts::PI;", 4),
        ("let mut x; if rank == 0 { x = vec![2, 4, 8]; } else { x = vec![0; 3]; }", 12),
        ("let mut x: Pair = data.pair();", 29),
        ("let mut x = vec![Point { at: [0.0; 3], id: 0 }; n];", 6 * 28),
        ("let mut x: Vec<_> = (0..n).map(|i| i as f32).collect();", 6 * 4),
    ] {
        let body = format!("{declaration} world.process_at_rank(0).broadcast_into(&mut x);");
        assert_reads(items, &body, &format!("broadcast {bytes} B;"));
    }
}

#[test]
fn helpers_and_fields_need_no_annotation() {
    let items = "struct Solver<'c, C> { comm: &'c C, cells: Vec<f64> }
        impl<'c, C> Solver<'c, C> where C: Communicator {
            fn new(comm: &'c C, n: usize) -> Self { Solver { comm, cells: vec![0.0; n] } }
            fn barrier(&self) { self.comm.barrier(); }
            fn share(&mut self) { total(self.comm, &self.cells); self.barrier(); }
        }
        fn total<C: Communicator>(comm: &C, own: &[f64]) { comm.all_reduce_into(own, &mut other(), sum()); }";
    let body = "let mut solver = Solver::new(world, n); for _ in 0..3 { solver.share(); }";
    assert_reads(items, body, "repeat 3 { allreduce 48 B; barrier; }");
}

#[test]
fn channels_and_a_crates_own_methods_are_not_rsmpis() {
    let items = "struct Serial; impl Serial { fn barrier(&self) {} fn broadcast_into(&self, x: &mut f64) {} }
                 trait Backend { fn all_gather_into(&self, a: &f64, b: &mut [f64]) {} }
                 fn others(backend: &dyn Backend, log: &Sender<f64>) { backend.all_gather_into(&1.0, &mut []); log.send(&1.0); }";
    let body = "let (tx, rx) = std::sync::mpsc::channel(); tx.send(n).unwrap(); tx.send(n); let _ = data.log.send(&n);
                Serial.barrier(); Serial.broadcast_into(&mut 1.0); others(data, data); world.barrier();";
    assert_reads(items, body, "barrier;");
}

#[test]
fn what_depends_on_data_asks_for_one_hint_at_its_line() {
    let items = "struct Own(f64); unsafe impl Equivalence for Own {}";
    for (call, hint, statement) in [
        ("world.process_at_rank(0).broadcast_into(data.all());", "broadcast SIZE", "broadcast 8 B * n"),
        ("world.all_gather_into(&Own(1.0), data.all());", "allgather SIZE_OF_ONE_BLOCK", "allgather 16 B"),
        ("world.all_gather_into(&vec![0u8; rank as usize], data.all());", "allgather 8 B * n / p", "allgather 1.5 B"),
        (
            "world.all_to_all_varcount_into(&a, &mut b);",
            "alltoallv SIZE_FOR_PEER",
            "alltoallv if peer > rank { 8 B } else { 0 B }",
        ),
        ("unsafe { ffi::MPI_Iallreduce(a, b, 1, t, o, c, r) };", "allreduce SIZE", "allreduce 8 B"),
        ("world.process_at_rank(data.peer()).send(&n);", "send SIZE to PEER", "send 8 B to xor(rank, 1)"),
    ] {
        let outcome = analyze("mpi;", items, call);
        outcome.assert_refused(&format!("#[mpi({hint})]"));
        outcome.assert_refused("main.rs:6:");
        let expected = if hint.starts_with("send") {
            format!("oblivious superstep {{ {statement}; }}")
        } else {
            format!("{statement};")
        };
        assert_reads(items, &format!("#[mpi({statement})] {call}"), &expected);
    }
    let body = "#[mpi(halo 8 B over [p])] for peer in data.peers() { world.process_at_rank(peer).send(data.all()); }";
    assert_reads("", body, "halo 8 B over [p];");
    let items = "fn faces() { cost! { halo 8 B over dims(p, 2) using by_face; } }";
    assert_reads(items, "faces(); world.barrier();", "halo 8 B over dims(p, 2) using by_face; barrier;");
    // The length is lost in the caller, and the hint still belongs on the call.
    let items =
        "fn share(world: &impl Communicator, all: &mut [f64]) { world.process_at_rank(0).broadcast_into(all); }";
    analyze("mpi;", items, "share(world, data.all());").assert_refused("main.rs:2:");
    analyze("mpi;", "", "#[mpi(barrier)] { cost! { compute 1 s; } world.barrier(); }").assert_refused("other costs");
}

#[test]
fn a_call_that_cannot_be_followed_is_refused() {
    for (items, body, mention) in [
        (
            "macro_rules! total { ($w:expr) => { $w.process_at_rank(0).broadcast_into(data.all()) } }",
            "total!(world);",
            "error",
        ),
        (
            "struct Timer(SimpleCommunicator); impl Drop for Timer { fn drop(&mut self) { self.0.barrier(); } }",
            "",
            "`Drop`",
        ),
        ("", "while data.goes_on() { world.barrier(); }", "#[trips("),
    ] {
        analyze("mpi;", items, body).assert_refused(mention);
    }
}

#[test]
fn a_library_that_knows_nothing_of_superstep_is_counted() {
    let project = super::project("mpi;", "", "for _ in 0..n { sums::total(world); }");
    project.write("Cargo.toml", "[package]\nname = \"app\"\n[dependencies]\nsums = { path = \"sums\" }");
    project.write("sums/Cargo.toml", "[package]\nname = \"sums\"\n[dependencies]\nmpi = \"0.8\"");
    let total = "pub fn total(comm: &impl mpi::traits::Communicator) { comm.all_reduce_into(&1u16, &mut 0, sum()); }";
    project.write("sums/src/lib.rs", total);
    // Each of 4 ranks sends 2 B in each of 2 rounds, in 6 passes.
    assert_close(number(&project.json("analyze src/main.rs -m unit.bsp")["bytes"]), 4.0 * 2.0 * 2.0 * 6.0);
}

#[test]
fn the_hint_can_describe_a_pipeline_and_stand_under_cfg_attr() {
    const STAGES: &str = "for r in 1..p { oblivious superstep { if rank == r - 1 { send 8 kB to r; } } }";
    let body = "if rank < size - 1 { world.process_at_rank(rank + 1).send(data.all()); }";
    assert_reads("", &format!("#[cfg_attr(feature = \"costs\", mpi({STAGES}))] {body}"), STAGES);
}

#[test]
fn a_call_on_an_unknown_receiver_is_never_left_out_in_silence() {
    let items = "struct Serial; impl Serial { fn barrier(&self) {} }";
    let outcome = analyze("mpi;", items, "let all = launcher::world(); all.barrier();");
    outcome.assert_refused("#[mpi(barrier)]");
    outcome.assert_refused("main.rs:6:");
    for (body, expected) in [
        ("#[mpi(barrier)] data.all().barrier();", "barrier;"),
        ("let all: SimpleCommunicator = data.all(); all.barrier();", "barrier;"),
        ("#[no_cost] data.all().barrier(); Serial.barrier(); world.barrier();", "barrier;"),
        ("#[calls(Serial::barrier)] data.all().barrier(); world.barrier();", "barrier;"),
    ] {
        assert_reads(items, body, expected);
    }
    assert_reads("", "launcher::world().barrier();", "barrier;");
}

#[test]
fn a_barrier_or_a_send_in_a_macro_is_refused() {
    for call in ["$w.barrier()", "$w.process_at_rank(0).send(&1)"] {
        let items = format!("macro_rules! sync {{ ($w:expr) => {{ {call} }} }}");
        analyze("mpi;", &items, "sync!(world);").assert_refused("`sync!` may hold a cost");
    }
}

#[test]
fn a_trait_for_all_communicators_may_have_a_method_named_as_an_operation() {
    let items = "trait Sums: Communicator { fn sum(&self, x: f64) { self.all_reduce_into(&x, &mut 0.0, SystemOperation::sum()) } }
        impl<C: Communicator> Sums for C {}";
    assert_reads(items, "world.sum(1.0); Sums::sum(world, 2.0);", "allreduce 8 B; allreduce 8 B;");
}

#[test]
fn an_array_as_long_as_a_const_parameter_does_not_take_a_constants_length() {
    let items = "const N: usize = 100;
        fn share<const N: usize>(w: &impl Communicator, x: &mut [f64; N]) { w.process_at_rank(0).broadcast_into(x) }";
    assert_reads(items, "share(world, &mut [0.0; 3]);", "broadcast 24 B;");
}

#[test]
fn a_float_that_may_be_single_is_not_taken_for_a_double() {
    let either = "#[cfg(feature = \"single\")] type Real = f32; #[cfg(not(feature = \"single\"))] type Real = f64;";
    for (items, local) in [
        (either, "let local: Real = 1.0;"),
        (either, "let local = vec![0.0 as Real; n];"),
        ("struct Data { x: Vec<f32> }", "let local = data.x.iter().zip(&data.x).map(|(a, b)| a * b).sum();"),
        ("struct Data { x: Vec<f32> }", "let mut local = 0.0; for (i, x) in data.x.iter().enumerate() { local += x; }"),
    ] {
        let body = format!("{local} let mut all = 0.0; world.all_reduce_into(&local, &mut all, sum);");
        analyze("mpi;", items, &body).assert_refused("#[mpi(allreduce SIZE)]");
    }
    let items = "type Real = f32; #[cfg(test)] mod tests { type Real = f64; }";
    assert_reads(items, "let x: Real = 1.0; world.all_reduce_into(&x, &mut 0.0, sum);", "allreduce 4 B;");
}
