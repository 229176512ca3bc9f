//! What a task saves as it stretches, and what several save in series or side by side.

use std::ops::Range;

use superstep_analyzer::base::numbers::{max, min};

/// The end of a straight piece of a curve. Along a curve, stretches rise and prices fall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corner {
    /// Seconds beyond the fastest.
    pub stretch: f64,
    /// The joules that each second of the piece saves.
    pub price: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CurveId(u32);

impl CurveId {
    /// The curve of an arc with no task that can stretch.
    pub const FLAT: CurveId = CurveId(0);
}

#[derive(Clone, Debug)]
enum Origin {
    Task(u32),
    Series(Range<u32>),
    Parallel(Range<u32>),
}

#[derive(Debug)]
pub struct Curves {
    corners: Vec<Corner>,
    /// Each curve's corners end here, and start where the last one's end.
    ends: Vec<u32>,
    origins: Vec<Origin>,
    /// The curves that others are made of, each with how far it has stretched when the whole is at its fastest.
    parts: Vec<(CurveId, f64)>,
}

impl Default for Curves {
    fn default() -> Curves {
        Curves { corners: Vec::new(), ends: vec![0, 0], origins: vec![Origin::Series(0..0)], parts: Vec::new() }
    }
}

/// Given ways to run a task as seconds and joules, gives the fastest, and lists the corners of their best mixtures.
pub fn hull(ways: &mut Vec<(f64, f64)>, corners: &mut Vec<Corner>) -> (f64, f64) {
    ways.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let price = |faster: (f64, f64), slower: (f64, f64)| (faster.1 - slower.1) / (slower.0 - faster.0);
    let mut kept = 1;
    for at in 1..ways.len() {
        let way = ways[at];
        if way.1 < ways[kept - 1].1 {
            while kept > 1 && price(ways[kept - 2], ways[kept - 1]) <= price(ways[kept - 1], way) {
                kept -= 1;
            }
            ways[kept] = way;
            kept += 1;
        }
    }
    ways.truncate(kept);
    corners
        .extend(ways.windows(2).map(|pair| Corner { stretch: pair[1].0 - ways[0].0, price: price(pair[0], pair[1]) }));
    ways[0]
}

/// Each straight piece, as its length and its price.
fn pieces(corners: &[Corner]) -> impl Iterator<Item = (f64, f64)> {
    corners
        .iter()
        .scan(0.0, |start, corner| Some((corner.stretch - std::mem::replace(start, corner.stretch), corner.price)))
}

/// The joules saved by stretching as far as pays, up to `room`.
#[inline]
pub fn saving(corners: &[Corner], room: f64) -> f64 {
    let taken = pieces(corners).scan(max(room, 0.0), |left, (length, price)| {
        let length = min(length, *left);
        *left -= length;
        Some(length * price)
    });
    taken.sum()
}

/// The most that can be saved where each second costs `price`.
#[inline]
pub fn saving_at_price(corners: &[Corner], price: f64) -> f64 {
    pieces(corners).map(|(length, own)| length * max(own - price, 0.0)).sum()
}

impl Curves {
    #[inline]
    pub fn corners(&self, curve: CurveId) -> &[Corner] {
        &self.corners[self.ends[curve.0 as usize] as usize..self.ends[curve.0 as usize + 1] as usize]
    }

    pub fn shrink_to_fit(&mut self) {
        self.corners.shrink_to_fit();
        self.parts.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.corners[..]) + 16 * (self.origins.len() + self.parts.len())
    }

    /// Ends the curve whose corners have been added since the last.
    fn close(&mut self, origin: Origin) -> CurveId {
        self.ends.push(self.corners.len() as u32);
        self.origins.push(origin);
        CurveId(self.origins.len() as u32 - 1)
    }

    /// The curve of task number `task`, and its fastest way. See [`hull`].
    pub fn task(&mut self, task: usize, ways: &mut Vec<(f64, f64)>) -> (CurveId, (f64, f64)) {
        let fastest = hull(ways, &mut self.corners);
        (if ways.len() > 1 { self.close(Origin::Task(task as u32)) } else { CurveId::FLAT }, fastest)
    }

    pub fn task_of(&self, curve: CurveId) -> Option<usize> {
        if let Origin::Task(task) = self.origins[curve.0 as usize] { Some(task as usize) } else { None }
    }

    fn keep_parts(&mut self, parts: impl Iterator<Item = (CurveId, f64)>) -> Range<u32> {
        let first = self.parts.len() as u32;
        self.parts.extend(parts);
        first..self.parts.len() as u32
    }

    /// The pieces of curves in series, each with its curve's place, in the order in which they are worth taking.
    fn dearest_first(&self, parts: &[(CurveId, f64)]) -> Vec<(f64, f64, usize)> {
        let of_part = |(at, part): (usize, &(CurveId, f64))| {
            pieces(self.corners(part.0)).map(move |(length, price)| (length, price, at))
        };
        let mut all: Vec<_> = parts.iter().enumerate().flat_map(of_part).collect();
        // Equal prices are taken in the order of the run, so that few tasks end up split.
        all.sort_unstable_by_key(|&(_, price, at)| (std::cmp::Reverse(price_class(price)), at));
        all
    }

    /// The curve of arcs that follow each other.
    pub fn series(&mut self, curves: &[CurveId]) -> CurveId {
        if curves.len() < 2 {
            return curves.first().copied().unwrap_or(CurveId::FLAT);
        }
        let parts = self.keep_parts(curves.iter().map(|&curve| (curve, 0.0)));
        let all = self.dearest_first(&self.parts[parts.start as usize..]);
        let mut stretch = 0.0;
        for alike in all.chunk_by(|a, b| price_class(a.1) == price_class(b.1)) {
            stretch += alike.iter().map(|piece| piece.0).sum::<f64>();
            self.corners.push(Corner { stretch, price: alike.iter().map(|piece| piece.1).fold(0.0, max) });
        }
        self.close(Origin::Series(parts))
    }

    /// The curve of arcs with the same ends, each of which has stretched by so much when the longest is at its
    /// fastest. Also gives what they have saved by then.
    pub fn parallel(&mut self, parts: &[(CurveId, f64)]) -> (CurveId, f64) {
        // Where the price of the whole falls, and by how much.
        let (mut falls, mut saved) = (Vec::new(), 0.0);
        for &(curve, start) in parts {
            let corners = self.corners(curve);
            saved += saving(corners, start);
            for (at, corner) in corners.iter().enumerate().filter(|(_, corner)| corner.stretch > start) {
                falls.push((corner.stretch - start, corner.price - corners.get(at + 1).map_or(0.0, |next| next.price)));
            }
        }
        falls.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1)));
        let (first, mut price) = (self.corners.len(), 0.0);
        for together in falls.chunk_by(|a, b| a.0 == b.0) {
            price += together.iter().map(|fall| fall.1).sum::<f64>();
            self.corners.push(Corner { stretch: together[0].0, price });
        }
        self.corners[first..].reverse();
        let parts = self.keep_parts(parts.iter().copied());
        (self.close(Origin::Parallel(parts)), saved)
    }

    /// Shares `room` among the tasks that a curve is made of.
    pub fn share_out(&self, curve: CurveId, room: f64, stretches: &mut [f64]) {
        let parts = |range: &Range<u32>| &self.parts[range.start as usize..range.end as usize];
        match &self.origins[curve.0 as usize] {
            &Origin::Task(task) => stretches[task as usize] = room,
            Origin::Parallel(range) => {
                parts(range).iter().for_each(|&(part, start)| self.share_out(part, start + room, stretches));
            }
            Origin::Series(range) => {
                let (mut rooms, mut left) = (vec![0.0; range.len()], room);
                for (length, _, at) in self.dearest_first(parts(range)) {
                    rooms[at] += min(length, left);
                    left -= min(length, left);
                }
                parts(range).iter().zip(rooms).for_each(|(part, room)| self.share_out(part.0, room, stretches));
            }
        }
    }
}

/// Equal for prices that agree to about 13 digits.
fn price_class(price: f64) -> u64 {
    price.to_bits() >> 9
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_way_that_a_mixture_beats_is_no_corner() {
        let mut corners = Vec::new();
        // Half of 1 s and half of 3 s would take 2 s for 7 J.
        let fastest = hull(&mut vec![(3.0, 4.0), (2.0, 8.0), (1.0, 10.0), (5.0, 3.0), (6.0, 3.5)], &mut corners);
        assert_eq!(fastest, (1.0, 10.0));
        assert_eq!(corners, [Corner { stretch: 2.0, price: 3.0 }, Corner { stretch: 4.0, price: 0.5 }]);
    }
}
