//! A user's crate. `tests/suite/outside.rs` builds it outside the checkout, where any warning is an error.
#![deny(warnings)]

mod corpus;
mod kernels;

use kernels::{Grid, LEVELS};
use superstep::cost;

superstep::model! {
    program ring {
        param p = 8;
        repeat 100 { oblivious superstep { compute 1 ms; send 8 kB to (rank + 1) % p; } }
        budget time <= 200 ms at p = 64;
    }
    machine lab { rate = 1 Gflop/s; bsp { g = 1 ns/B; l = 10 us; } }
}

superstep::model! {
    use "models/parts.bsp";
    machine = "models/slow.bsp";
    machine unused { rate = 1e9 Gflop/s; }
    program assembled {
        param p = 2;
        measured();
        budget time <= 5.1 s;
    }
}

superstep::include_model!("models/loads.bsp" on taurus);

const SECONDS: f64 = superstep::predict!(time of "models/loads.bsp" on "models/slow.bsp" at p = 2, machine.rate = 2 flop/s);
const CHECK_EVERY: usize = 10;
const ONLY_IN_A_HINT: u32 = 4;

struct World;

fn exchange(_: &World, _: &mut Grid) {}

fn residual(_: &World, _: &Grid) {}

#[superstep::phase]
fn sweep(grid: &mut Grid, n: usize) {
    cost! { compute 5 flop * n^2 / p; }
    grid.sweeps += 1;
}

#[superstep::program(param n = 4096; param iterations = 500; budget time <= 30 s at p = 256;)]
fn solve(world: &World, grid: &mut Grid, n: usize, iterations: usize) {
    for i in 0..iterations {
        cost! { oblivious superstep halo { send 8 B * n to (rank + 1) % p; } }
        exchange(world, grid);
        sweep(grid, n);
        if i % CHECK_EVERY == 0 {
            cost! { allreduce 8 B; }
            residual(world, grid);
        }
    }
}

impl World {
    #[superstep::program(param p = 1; param cells = 1e9)]
    fn cycle(&self, grid: &mut Grid, cells: u64) -> usize {
        let rank = 3_u32;
        let only_in_a_cost = cells / 2;
        #[trips(ONLY_IN_A_HINT)]
        while grid.sweeps % 4 != 3 {
            cost! { compute 1 flop * only_in_a_cost * LEVELS; }
            grid.smooth(cells);
        }
        grid.sweeps + rank as usize
    }
}

fn main() -> Result<(), superstep::Error> {
    let mut grid = Grid { sweeps: 0 };
    solve(&World, &mut grid, 16, 20);
    assert_eq!(World.cycle(&mut grid, 8), 26);

    let time = |model: superstep::Model| model.analyze(&lab::machine()).map(|prediction| prediction.time().0);
    println!("ring {:.9}", time(ring::model().ranks(1024))?);
    println!("solve {:.9}", time(solve::model().ranks(4).set("n", 1000))?);
    println!("cycle {:.9}", time(World::cycle_model())?);
    println!("loads {:.9}", time(loads::model())?);
    println!("assembled {:.9}", assembled::model().analyze(&assembled::model().default_machine())?.time().0);
    println!("predicted {SECONDS:.9}");
    for phase in World::cycle_model().analyze(&lab::machine())?.phases() {
        println!("{} {}:{}", phase.name(), phase.file(), phase.line());
    }
    println!("corpus {}", corpus::compare());
    Ok(())
}
