//! A crate that needs superstep only with its feature `costs`, and that has every hint.

struct Grid {
    n: usize,
    cells: Vec<u32>,
}

impl Grid {
    #[cfg_attr(feature = "costs", superstep::phase)]
    fn sweep(&self) -> usize {
        #[cfg(feature = "costs")]
        let cells = self.cells.len();
        #[cfg(feature = "costs")]
        cost! { compute 500 s * (cells + self.cells.len()) * self.n; }
        self.cells.len() * self.n
    }
}

fn same<T>(it: T) -> T {
    it
}

#[cfg_attr(feature = "costs", superstep::program(param p = 1;))]
fn run(mut n: usize) -> usize {
    #[cfg_attr(feature = "costs", trips(3))]
    while n > 1 {
        #[cfg(feature = "costs")]
        superstep::cost! { compute 1 s; }
        n /= 2;
    }
    #[cfg_attr(feature = "costs", when(true), allow(clippy::all))]
    if n == 1 {
        #[cfg(feature = "costs")]
        cost! { compute 10 s; }
    }
    match n {
        #[cfg_attr(feature = "costs", when(true))]
        1 => {
            #[cfg(feature = "costs")]
            cost! { compute 200 s; }
        }
        _ => n += 1,
    }
    #[cfg_attr(feature = "costs", value(2))]
    let side = n + 1;
    let grid = Grid { n: side, cells: vec![0; side] };
    #[cfg_attr(feature = "costs", calls(Grid::sweep))]
    let swept = same(&grid).sweep();
    #[cfg_attr(feature = "costs", no_cost)]
    grid.sweep();
    #[cfg_attr(feature = "costs", within(superstep last))]
    {
        #[cfg(feature = "costs")]
        cost! { compute 50_000 s; }
    }
    swept
}

fn main() {
    println!("{}", run(10));
}
