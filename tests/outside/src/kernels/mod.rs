pub const LEVELS: u32 = 3;
const PRIVATE: f32 = 0.25;

pub struct Grid {
    pub sweeps: usize,
}

impl Grid {
    pub fn smooth(&mut self, cells: u64) {
        superstep::cost! { compute 1 flop * cells * PRIVATE; }
        self.sweeps += 1;
    }
}
