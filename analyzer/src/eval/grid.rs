//! Process grids: `dims`, `coord` and `neighbor`.

use super::operation::{Fault, whole_within};

pub const MOST_AXES: i64 = 64;

/// `n` as `d` factors, largest first, with the first as small as it can be, then the second.
pub fn dims(n: u64, d: u32, steps: &mut u64) -> Vec<u64> {
    let small: Vec<u64> = (1..=n.isqrt()).filter(|&factor| n.is_multiple_of(factor)).collect();
    let mut divisors: Vec<u64> = small.iter().copied().chain(small.iter().rev().map(|factor| n / factor)).collect();
    divisors.dedup();
    *steps += 4 * n.isqrt() + 200;
    // No factor can be below the largest prime, and knowing that spares a search through all the smaller ones.
    let largest_prime = divisors[1..].iter().fold(n, |mut rest, &factor| {
        while rest > factor && rest.is_multiple_of(factor) {
            rest /= factor;
        }
        rest
    });
    let first = divisors.partition_point(|&factor| factor < largest_prime);
    let mut shape = search(n, d, &divisors, first, steps).unwrap_or_default();
    shape.reverse();
    shape
}

/// The best factors from `divisors[first..]` and then downwards, smallest first.
fn search(n: u64, d: u32, divisors: &[u64], first: usize, steps: &mut u64) -> Option<Vec<u64>> {
    if n == 1 {
        return Some(vec![1; d as usize]);
    }
    *steps += 8 * divisors.len() as u64;
    divisors.iter().enumerate().skip(first).find_map(|(at, &factor)| {
        let fits = n.is_multiple_of(factor) && factor.saturating_pow(d) >= n;
        let mut shape = fits.then(|| search(n / factor, d - 1, &divisors[..=at], 0, steps))??;
        shape.push(factor);
        Some(shape)
    })
}

/// One axis of a row-major grid, and what is asked about it.
#[derive(Clone, Copy)]
pub struct Axis {
    stride: u32,
    extent: u32,
    /// How far the neighbour is, from 0 up to the extent. Without it, the coordinate is wanted.
    step: Option<u32>,
}

impl Axis {
    pub fn new(shape: &[f64], ranks: f64, axis: f64, step: Option<f64>) -> Result<Axis, Fault> {
        let axis = whole_within("the axis", axis, 0, shape.len() as i64 - 1)? as usize;
        let (mut product, mut stride, mut extent) = (1.0, 1.0, 1);
        for (at, &side) in shape.iter().enumerate() {
            let side = whole_within("a side of the grid", side, 1, i64::from(u32::MAX))?;
            product *= side as f64;
            stride *= if at > axis { side as f64 } else { 1.0 };
            extent = if at == axis { side } else { extent };
        }
        if product != ranks.round() {
            return Err(Fault::Shape { product, ranks });
        }
        let step = step.map(|step| whole_within("the step", step, i64::MIN, i64::MAX)).transpose()?;
        Ok(Axis::of(stride as u32, extent as u32, step))
    }

    /// Of a grid that is known to fit.
    pub fn of(stride: u32, extent: u32, step: Option<i64>) -> Axis {
        Axis { stride, extent, step: step.map(|step| step.rem_euclid(extent.into()) as u32) }
    }

    /// Whether it has this coordinate.
    #[inline]
    pub fn holds(self, place: f64) -> bool {
        (0.0..f64::from(self.extent)).contains(&place)
    }

    #[inline]
    pub fn apply(self, rank: f64) -> f64 {
        let rank = rank as u32;
        let place = rank / self.stride % self.extent;
        f64::from(self.step.map_or(place, |step| {
            let moved = if place + step < self.extent { place + step } else { place + step - self.extent };
            rank - place * self.stride + moved * self.stride
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dims_are_as_even_as_they_can_be() {
        let cases: [(u64, &[u64]); 7] = [
            (1, &[1, 1]),
            (7, &[7, 1, 1]),
            (72, &[9, 8]),
            (72, &[6, 4, 3]),
            (360, &[9, 8, 5]),
            (4096, &[16, 16, 16]),
            (12, &[12]),
        ];
        for (n, shape) in cases {
            assert_eq!(dims(n, shape.len() as u32, &mut 0), shape);
        }
    }

    #[test]
    fn neighbours_wrap_round_a_row_major_grid() {
        let ask = |axis, step| Axis::new(&[3.0, 4.0], 12.0, axis, step).unwrap().apply(7.0);
        assert_eq!([ask(0.0, None), ask(1.0, None)], [1.0, 3.0]);
        assert_eq!([ask(0.0, Some(-1.0)), ask(0.0, Some(2.0)), ask(1.0, Some(1.0))], [3.0, 3.0, 4.0]);
    }
}
