//! The lowest point of a convex function.

/// Where a function with one trough is lowest between two ends, and its value there, by golden sections.
pub fn lowest_of_convex(mut low: f64, mut high: f64, rounds: u32, mut value: impl FnMut(f64) -> f64) -> (f64, f64) {
    const SHORT_PART: f64 = 0.381_966_011_250_105;
    let mut probe = |at: f64| (at, value(at));
    if high <= low {
        return probe(low);
    }
    let ends = [probe(low), probe(high)];
    let mut best = probe(low + SHORT_PART * (high - low));
    for _ in 0..rounds {
        let far = if best.0 - low > high - best.0 { low } else { high };
        let mut other = probe(best.0 + SHORT_PART * (far - best.0));
        if other.1 < best.1 {
            std::mem::swap(&mut best, &mut other);
        }
        *(if other.0 < best.0 { &mut low } else { &mut high }) = other.0;
    }
    ends.into_iter().fold(best, |best, end| if end.1 <= best.1 { end } else { best })
}
