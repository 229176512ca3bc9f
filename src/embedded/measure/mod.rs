//! The `measure` feature: the calls, time and energy of each annotated function, by rank and arguments.

mod table;

use std::cell::RefCell;
use std::sync::LazyLock;
use std::time::Instant;

use self::table::{Key, Place};
use crate::rapl::Meter;

static METER: LazyLock<Option<Meter>> = LazyLock::new(|| Meter::find()?.polled());

/// A function's name, module and line.
pub type Site = (&'static str, &'static str, usize);

/// A variable's name, and its value if it is a number.
pub type Variable = (&'static str, Option<f64>);

/// The place of each call that this thread is in, the innermost last.
struct Calls(RefCell<Vec<Place>>);

impl Drop for Calls {
    fn drop(&mut self) {
        table::save(true);
    }
}

thread_local! {
    static CALLS: Calls = const { Calls(RefCell::new(Vec::new())) };
}

/// One call, which is recorded when this is dropped.
pub struct Call {
    site: Site,
    arguments: Vec<(&'static str, u64)>,
    others: Vec<(&'static str, u64)>,
    is_program: bool,
    joules: Option<f64>,
    start: Instant,
}

impl Call {
    /// Some cost reads each of `keys`, and none reads the `others`.
    pub fn start(site: Site, is_program: bool, keys: &[Variable], others: &[Variable]) -> Call {
        _ = CALLS.try_with(|calls| {
            let mut calls = calls.0.borrow_mut();
            let mut place = calls.last().copied().unwrap_or_else(Place::of_process);
            keys.iter().chain(others).for_each(|&variable| place.note(variable));
            calls.push(place);
        });
        let [arguments, others] = [keys, others].map(|variables| {
            let own = variables.iter().filter(|(name, _)| !matches!(*name, "rank" | "p"));
            own.filter_map(|&(name, value)| Some((name, value?.to_bits()))).collect()
        });
        Call {
            site,
            arguments,
            others,
            is_program,
            joules: METER.as_ref().and_then(Meter::joules),
            start: Instant::now(),
        }
    }

    /// Notes a `let rank` or a `let p`.
    pub fn note(&self, variable: Variable) {
        _ = CALLS.try_with(|calls| calls.0.borrow_mut().last_mut().map(|place| place.note(variable)));
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let seconds = self.start.elapsed().as_secs_f64();
        let joules = self.joules.and_then(|before| Some(METER.as_ref()?.joules()? - before));
        let left = CALLS.try_with(|calls| {
            let mut calls = calls.0.borrow_mut();
            (calls.pop(), calls.is_empty())
        });
        let (place, is_outermost) = left.unwrap_or((None, true));
        let key = Key {
            site: self.site,
            place: place.unwrap_or_else(Place::of_process),
            arguments: std::mem::take(&mut self.arguments),
        };
        table::add(key, &self.others, seconds, joules);
        if is_outermost {
            table::save(self.is_program);
        }
    }
}

/// Tells a number from any other value without naming its type: method calls try [`IsNumber`] first.
pub struct Probe<'v, T>(pub &'v T);

pub trait Number {
    fn get(&self) -> f64;
}

macro_rules! numbers {
    ($($name:ty)*) => {
        $(impl Number for $name {
            fn get(&self) -> f64 {
                *self as f64
            }
        })*
    };
}
numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

impl Number for bool {
    fn get(&self) -> f64 {
        f64::from(*self)
    }
}

impl<T: Number> Number for &T {
    fn get(&self) -> f64 {
        T::get(self)
    }
}

pub trait IsNumber {
    fn number(&self) -> Option<f64>;
}

impl<T: Number> IsNumber for Probe<'_, T> {
    fn number(&self) -> Option<f64> {
        Some(self.0.get())
    }
}

pub trait IsOther {
    fn number(&self) -> Option<f64> {
        None
    }
}

impl<T> IsOther for &Probe<'_, T> {}
