#![deny(deprecated)]

#[superstep::phase]
fn hints() {
    cost! { compute 1 ms barrier; }
    #[trips]
    for _ in 0..2 {}
    #[trips(3 +)]
    for _ in 0..2 {}
    #[no_cost(1)]
    #[calls(1)]
    let _ = 0;
}

#[superstep::phase(named)]
fn arguments() {}

#[superstep::phase]
struct NoFunction;

#[superstep::program(compute 1 s;)]
fn header() {
    #[trips(3)]
    #[calls(hints)]
    {
        cost! { barrier; }
    }
}

#[superstep::phase]
fn dimensions(n: usize) {
    cost! { compute 1 B * n; }
}

#[superstep::program(param n = 3;)]
fn meaning(rank: usize, n: usize) {
    dimensions(n);
    cost! { compute 1 s * m; }
    if rank == 0 {
        cost! { barrier; }
    }
}

#[superstep::phase]
fn sweep() {
    cost! { compute 3 s; }
}

#[superstep::program(machine = taurus; budget time <= 2 s; budget energy <= 1 kJ at p = 12;)]
fn costly() {
    sweep();
    cost! { compute 1 s; }
    let _: u8 = "other errors are still found";
}

#[superstep::program(machine = tauros;)]
fn machine() {}

// The reader takes the cast to keep the value, and rustc does not.
const WRAPPED: u32 = -1_i32 as u32;

#[superstep::program]
fn misread() {
    cost! { compute 1 s * abs(WRAPPED); }
}

fn main() {}
