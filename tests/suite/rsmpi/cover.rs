//! Calls that a `cost!` describes are neither named nor counted again.

use super::{analyze, assert_reads};

const ITEMS: &str = "fn total(world: &impl Communicator) { world.all_reduce_into(&1.0, &mut 0.0, sum()); }
    fn exchange(world: &impl Communicator) { for peer in peers() { world.process_at_rank(peer).send(all()); } }";

/// The names of the calls that the one warning lists.
fn named(body: &str) -> Vec<String> {
    let mut warnings = analyze("", ITEMS, body).json()["warnings"].as_array().unwrap().clone();
    warnings.retain(|warning| warning["message"].as_str().unwrap().contains("MPI"));
    assert!(warnings.len() <= 1, "{warnings:?}");
    let messages = warnings.iter().map(|warning| warning["message"].as_str().unwrap());
    messages.flat_map(|message| message.split('`').skip(1).step_by(2)).map(String::from).collect()
}

#[test]
fn a_cost_describes_the_call_beside_it() {
    const TWINS: &str = "let root = world.process_at_rank(0); cost! { gather 8 B; }
                         if rank == 0 { root.gather_into_root(a, b); } else { root.gather_into(a); }";
    for (body, expected) in [
        ("cost! { barrier; } let x = 1; world.barrier();", "barrier;"),
        ("world.barrier(); cost! { barrier; }", "barrier;"),
        ("for _ in 0..n { cost! { allreduce 16 B; } total(world); }", "repeat n { allreduce 16 B; }"),
        ("cost! { repeat n { allreduce 8 B; } } while data.goes_on() { total(world); }", "repeat n { allreduce 8 B; }"),
        ("cost! { halo 8 B over [p]; } exchange(world); exchange(world);", "halo 8 B over [p];"),
        ("cost! { allgather 8 B; } #[no_cost] { total(world); world.barrier(); }", "allgather 8 B;"),
        (TWINS, "gather 8 B;"),
    ] {
        assert_eq!(named(body), [""; 0], "{body}");
        assert_reads(ITEMS, body, expected);
    }
    assert_eq!(
        named("cost! { oblivious superstep { send 8 B to 0; } } world.all_gather_varcount_into(a, b);"),
        [""; 0]
    );
}

#[test]
fn a_call_that_no_cost_describes_is_named_or_counted() {
    for (body, names, expected) in [
        (
            "cost! { compute 1 s; } total(world); world.barrier();",
            &["all_reduce_into", "barrier"][..],
            "compute 1 s; allreduce 8 B; barrier;",
        ),
        ("cost! { barrier; } world.barrier(); world.barrier();", &["barrier"], "barrier; barrier;"),
        ("cost! { allreduce 8 B; } total(world); world.barrier();", &["barrier"], "allreduce 8 B; barrier;"),
        (
            "cost! { barrier; } for _ in 0..n { cost! { compute 1 s; } world.barrier(); }",
            &["barrier"],
            "barrier; repeat n { compute 1 s; barrier; }",
        ),
    ] {
        assert_eq!(named(body), names, "{body}");
        assert_reads(ITEMS, body, expected);
    }
}

#[test]
fn a_helper_that_is_described_at_only_one_call_is_not_counted_twice() {
    analyze("mpi;", ITEMS, "cost! { allreduce 8 B; } total(world); total(world);").assert_refused("#[no_cost]");
    assert_reads(
        ITEMS,
        "cost! { allreduce 8 B; } #[no_cost] total(world); total(world);",
        "repeat 2 { allreduce 8 B; }",
    );
}
