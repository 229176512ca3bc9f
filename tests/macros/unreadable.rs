struct Grid(usize);

impl Grid {
    fn push(&self) {
        superstep::cost! { compute 1 s; }
    }
}

fn work(amount: usize) {
    superstep::cost! { compute 1 s * amount; }
}

fn unannotated(data: &[u8]) {
    while data.is_empty() {
        work(1);
    }
}

macro_rules! hidden {
    () => {
        work(1)
    };
}

#[superstep::program]
fn loops(data: &mut Vec<u8>) {
    while data.pop().is_some() {
        work(1);
    }
    for _ in data.iter() {
        work(1);
    }
    let mut bound = 3;
    bound += 1;
    for _ in 0..bound {
        work(1);
    }
    for _ in 0..3 {
        work(1);
        if data.is_empty() {
            break;
        }
    }
    data.iter().for_each(|_| work(1));
    (0..3).for_each(work);
}

#[superstep::program]
fn conditions(data: Vec<u8>) {
    if data.is_empty() {
        work(1);
    }
    match data.first() {
        Some(_) => work(1),
        None => {}
    }
    #[cfg(all())]
    work(1);
    if data.len() > 1 {
        return;
    }
    work(1);
}

#[superstep::program]
fn values(grid: &Grid, n: usize) {
    let size = grid.0;
    cost! { compute 1 s * size; }
    work(n);
}

#[superstep::program]
fn calls(grids: (Grid, Grid)) {
    std::convert::identity(grids).0.push();
    hidden!();
    unannotated(&[]);
    recursive(3);
}

#[superstep::phase]
fn recursive(depth: usize) {
    work(1);
    if depth > 0 {
        recursive(depth - 1);
    }
}

fn main() {
    // Each function is still there, and so is its model.
    loops(&mut Vec::new());
    loops::model();
}
