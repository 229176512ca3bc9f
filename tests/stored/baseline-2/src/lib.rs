//! Each kind of item, and each rule by which code is hashed.

type Real = f32;
const SWEEPS: usize = 3;
static PADDING: usize = 0x10;

macro_rules! twice {
    ($work:expr) => {{
        let first = $work;
        first + $work
    }};
}

#[derive(Clone)]
pub struct Grid {
    cells: Vec<Real>,
    width: u32,
}

impl Grid {
    fn new(width: u32) -> Grid {
        let cells = vec![0.0; width as usize + PADDING];
        Grid { cells, width }
    }

    fn norm(&self) -> Real {
        self.cells.iter().map(|x| x * x).sum()
    }

    fn unused(&self) -> u32 {
        self.width
    }
}

impl std::ops::AddAssign<Real> for Grid {
    fn add_assign(&mut self, shift: Real) {
        self.cells[0] += shift;
    }
}

fn smooth(grid: &mut Grid, weight: Real) {
    'passes: for pass in 0..SWEEPS {
        match grid.cells.get(pass) {
            Some(&cell) if cell > 1.5 => break 'passes,
            Some(_) | None => *grid += weight * 2.0 + 1.0,
        }
    }
}

#[superstep::phase]
fn relax(grid: &mut Grid, n: usize) {
    cost! { compute 1 s * n; }
    smooth(grid, 0.5);
}

#[superstep::phase]
fn residual(grid: &Grid) -> Real {
    cost! { compute 2 s; }
    let total = twice!(grid.norm());
    println!("the residual is {total:.3}");
    assert!(total >= 0.0, "a norm is not negative");
    total
}

#[superstep::program(param p = 1; param n = 4;)]
pub fn solve(n: usize) {
    let mut grid = Grid::new(64);
    for _ in 0..10 {
        relax(&mut grid, n);
    }
    residual(&grid);
}
