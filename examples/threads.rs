//! A BSP solver on threads whose cost the compiler checks: heat flowing round a ring.
//!
//! ```sh
//! cargo run --release --example threads -- 4 100000 500    # ranks, cells, steps
//! superstep analyze examples/threads.rs -p 64
//! ```

use std::f64::consts::TAU;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};

const CHECK_EVERY: usize = 10;
/// The share of the difference from each neighbour that a cell takes in a step.
const RATE: f64 = 0.25;

/// What the ranks share: a barrier, and a count of what they send.
struct World {
    barrier: Barrier,
    messages: AtomicU64,
    bytes: AtomicU64,
}

/// One rank's ends of the channels.
struct Rank<'w> {
    world: &'w World,
    number: usize,
    /// To each rank: the sender's number and tag, and a value.
    outboxes: Vec<Sender<(usize, f64)>>,
    inbox: Receiver<(usize, f64)>,
}

impl Rank<'_> {
    /// A message to oneself is free, here as in the model.
    fn send(&self, to: usize, tag: usize, value: f64) {
        if to != self.number {
            self.world.messages.fetch_add(1, Ordering::Relaxed);
            self.world.bytes.fetch_add(size_of_val(&value) as u64, Ordering::Relaxed);
        }
        self.outboxes[to].send((tag, value)).expect("every rank runs to the end");
    }

    /// Ends a superstep, and gives its messages in the order of their tags.
    fn sync(&self) -> Vec<f64> {
        self.world.barrier.wait();
        let mut messages: Vec<(usize, f64)> = self.inbox.try_iter().collect();
        self.world.barrier.wait();
        messages.sort_by_key(|&(tag, _)| tag);
        messages.into_iter().map(|(_, value)| value).collect()
    }

    /// Fills the first and last of `cells` from the neighbours.
    #[superstep::phase]
    fn exchange(&self, cells: &mut [f64], rank: usize, p: usize) {
        let (left, right) = ((rank + p - 1) % p, (rank + 1) % p);
        cost! { superstep halo { send 8 B to left; send 8 B to right; } }
        let last = cells.len() - 1;
        self.send(left, 1, cells[1]);
        self.send(right, 0, cells[last - 1]);
        let received = self.sync();
        (cells[0], cells[last]) = (received[0], received[1]);
    }

    #[superstep::phase]
    fn total(&self, own: f64, rank: usize, p: usize) -> f64 {
        #[within(superstep share)]
        for peer in 0..p {
            cost! { send 8 B to peer; }
            self.send(peer, rank, own);
        }
        self.sync().iter().sum()
    }
}

#[superstep::phase]
fn sweep(cells: &[f64], next: &mut [f64], count: usize) {
    cost! { compute 5 flop * count, memory = 16 B * count; }
    for at in 1..=count {
        next[at] = cells[at] + RATE * (cells[at - 1] - 2.0 * cells[at] + cells[at + 1]);
    }
}

/// Gives the sum of the squares of all cells, as of the last check.
#[superstep::program(
    param p = 4;
    param n = 100_000;
    param steps = 500;
    machine = workstation;
    budget time <= 30 ms at p = 16;
)]
fn solve(me: &Rank<'_>, rank: usize, p: usize, n: usize, steps: usize) -> f64 {
    let first = rank * n / p;
    let count = (rank + 1) * n / p - first;
    let mut cells: Vec<f64> = (first..first + count + 2).map(|at| (TAU * at as f64 / n as f64).sin()).collect();
    let (mut next, mut squares) = (cells.clone(), 0.0);
    for step in 1..=steps {
        me.exchange(&mut cells, rank, p);
        sweep(&cells, &mut next, count);
        std::mem::swap(&mut cells, &mut next);
        if step % CHECK_EVERY == 0 {
            cost! { compute 2 flop * count, memory = 8 B * count; }
            squares = me.total(cells[1..=count].iter().map(|cell| cell * cell).sum(), rank, p);
        }
    }
    squares
}

/// Runs the solver, checks its answer, and gives the messages and bytes that it sent.
fn run(p: usize, n: usize, steps: usize) -> (u64, u64) {
    let world = World { barrier: Barrier::new(p), messages: AtomicU64::new(0), bytes: AtomicU64::new(0) };
    let (outboxes, inboxes): (Vec<_>, Vec<_>) = (0..p).map(|_| channel()).unzip();
    // A sine wave keeps its shape, and shrinks by the same factor in each step.
    let factor = 1.0 - 2.0 * RATE * (1.0 - (TAU / n as f64).cos());
    let expected = n as f64 / 2.0 * factor.powi(2 * (steps - steps % CHECK_EVERY) as i32);
    std::thread::scope(|scope| {
        for (number, inbox) in inboxes.into_iter().enumerate() {
            let me = Rank { world: &world, number, outboxes: outboxes.clone(), inbox };
            scope.spawn(move || {
                let found = solve(&me, number, p, n, steps);
                assert!((found - expected).abs() <= 1e-9 * n as f64, "rank {number} has {found}, not {expected}");
            });
        }
    });
    (world.messages.into_inner(), world.bytes.into_inner())
}

/// The same run in the model. Under `bsp` a barrier sends no messages, as here.
fn predict(p: usize, n: usize, steps: usize) -> Result<superstep::Prediction, superstep::Error> {
    let model = solve::model().ranks(p as u32).set("n", n).set("steps", steps).cost_model(superstep::CostModel::Bsp);
    model.analyze(&model.default_machine())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |at: usize, default: usize| std::env::args().nth(at).map_or(Ok(default), |text| text.parse());
    let (p, n, steps) = (argument(1, 4)?, argument(2, 100_000)?, argument(3, 500)?);
    if p == 0 || n < p.max(3) || steps < CHECK_EVERY {
        return Err(format!("give at least 1 rank, 3 cells and one for each rank, and {CHECK_EVERY} steps").into());
    }
    let (prediction, (messages, bytes)) = (predict(p, n, steps)?, run(p, n, steps));
    println!(
        "The answer is right. It took {messages} messages and {bytes} B; the model has {}.",
        prediction.messages()
    );
    Ok(())
}

#[test]
fn the_model_has_the_messages_and_bytes_that_are_really_sent() {
    for (p, n, steps) in [(1, 50, 10), (2, 64, 25), (5, 101, 40)] {
        let (prediction, (messages, bytes)) = (predict(p, n, steps).unwrap(), run(p, n, steps));
        assert_eq!((prediction.messages(), prediction.bytes().0), (messages.into(), bytes as f64), "at {p} ranks");
        assert_eq!(messages > 0, p > 1);
    }
}
