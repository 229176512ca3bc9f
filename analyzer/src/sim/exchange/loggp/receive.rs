//! The end of an exchange under `loggp`: each rank takes its messages in order of arrival.

use super::Routes;
use super::caps::Caps;
use crate::base::numbers::{max, min};
use crate::network::cap::{self, Both};
use crate::network::loggp::{self, Cost};
use crate::power::ClassLevels;
use crate::state::{ClocksMut, Observer, Run};
use crate::time::{Plain, TimeAlgebra};

impl Routes {
    pub fn receive<T: Observer, const NOTE_LATE: bool>(&self, run: &mut Run<'_, T>) {
        let (algebra, cpu, late) = (run.algebra, run.clocks.cpu(), run.accountant.late());
        for (&(send, to), &entry) in self.held.iter().zip(&run.scratch.entries) {
            let (arrival, from) = (&mut run.scratch.arrivals[send.slot as usize], send.from as usize);
            *arrival = loggp::hold(algebra, to as usize, *arrival, entry);
            if self.caps.is_some() {
                let arrivals = &mut run.scratch.cap_arrivals[send.slot as usize];
                *arrivals = arrivals.map(|arrival| loggp::hold(&Plain, 0, arrival, T::seconds(entry)));
            }
            if NOTE_LATE {
                late[from] = max(late[from], T::seconds(entry) - T::seconds(cpu[from]));
            }
        }
        let at_own_level = |levels: &ClassLevels, class, slot| self.cost(slot).slowed(levels.slowdown(class));
        match (&self.costs[..], run.clocks.levels().common_slowdown()) {
            _ if self.caps.is_some() => self.receive_at::<T, NOTE_LATE, true>(run, at_own_level),
            (&[only], Some(slowdown)) => self.receive_at::<T, NOTE_LATE, false>(run, |_, _, _| only.slowed(slowdown)),
            _ => self.receive_at::<T, NOTE_LATE, false>(run, at_own_level),
        }
        if let Some(tiers) = &self.tiers {
            tiers.receive(run);
        }
        let cpu = run.clocks.lend().cpu;
        for &(send, _) in &self.held {
            let from = send.from as usize;
            cpu[from] = loggp::release(algebra, from, cpu[from], run.scratch.arrivals[send.slot as usize]);
        }
    }

    #[inline(always)]
    fn cost(&self, slot: usize) -> Cost {
        self.costs[self.kinds[slot] as usize]
    }

    /// `cost` is given the levels, the receiver and the slot.
    fn receive_at<T: Observer, const NOTE_LATE: bool, const CAPPED: bool>(
        &self,
        run: &mut Run<'_, T>,
        cost: impl Fn(&ClassLevels, usize, usize) -> Cost + Copy,
    ) {
        let (mut receivers, mut slot, caps) = (&self.receivers[..], 0, self.caps.as_deref());
        for &(messages, count) in &self.runs {
            let (alike, messages) = (receivers.split_off(..count as usize).unwrap_or_default(), messages as usize);
            macro_rules! by_count {
                ($($few:literal)*) => {
                    match messages {
                        $($few => receive_run::<T, NOTE_LATE, CAPPED, _>(run, caps, alike, slot, Few::<$few>, cost),)*
                        _ => receive_run::<T, NOTE_LATE, CAPPED, _>(run, caps, alike, slot, Many(messages), cost),
                    }
                };
            }
            by_count!(1 2 3 4 5 6);
            slot += messages * alike.len();
        }
    }
}

/// Lets receivers from the slot given take their messages, of which each has as many.
#[inline(never)]
fn receive_run<T: Observer, const NOTE_LATE: bool, const CAPPED: bool, C: Count>(
    run: &mut Run<'_, T>,
    caps: Option<&Caps>,
    receivers: &[u32],
    mut slot: usize,
    count: C,
    cost: impl Fn(&ClassLevels, usize, usize) -> Cost,
) {
    let ClocksMut { cpu, rx, levels, .. } = run.clocks.lend();
    let (unsettled, width) = (run.accountant.unsettled(), cpu.len());
    let (rx, overhead, late) = (&mut rx[..width], &mut unsettled.overhead[..width], &mut unsettled.late[..width]);
    let (algebra, mut inbox) = (run.algebra, count.inbox(T::START));
    let arrivals = run.scratch.arrivals[slot..].chunks_exact(inbox.as_mut().len());
    let mut capped = caps.filter(|_| CAPPED).map(|caps| (caps, count.inbox(0.0), count.inbox(0.0)));
    for (&class, arrivals) in receivers.iter().zip(arrivals) {
        let class = class as usize;
        let (mut overheads, mut spare, mut last_sent) = (0.0, f64::INFINITY, f64::NEG_INFINITY);
        for (at, (message, &arrival)) in inbox.as_mut().iter_mut().zip(arrivals).enumerate() {
            let cost = cost(levels, class, slot);
            overheads += cost.overhead;
            spare = min(spare, cost.spare());
            last_sent = max(last_sent, T::seconds(arrival) - cost.latency);
            *message = (arrival, cost.service());
            if let Some((caps, alone, by_statement)) = &mut capped {
                let arrivals = run.scratch.cap_arrivals[slot];
                let services = caps.wires[slot].receiving().map(|wire| Cost { wire, ..cost }.service());
                alone.as_mut()[at] = (arrivals.alone, services.alone);
                by_statement.as_mut()[at] = (arrivals.by_statement, services.by_statement);
                if algebra.drops_queues() {
                    message.1 = services.by_statement;
                }
            }
            slot += 1;
        }
        let inbox = C::sorted::<T>(&mut inbox);
        let taken = match capped.as_mut().filter(|_| !algebra.drops_queues()) {
            Some((caps, alone, by_statement)) => {
                let others = Both { alone: C::sorted::<Plain>(alone), by_statement: C::sorted::<Plain>(by_statement) };
                cap::take_all(algebra, class, rx[class], inbox, others, caps.lost_receiving[slot - 1])
            }
            None => loggp::take_all(algebra, class, rx[class], inbox),
        };
        if NOTE_LATE {
            late[class] = max(late[class], last_sent - T::seconds(cpu[class]));
        }
        (rx[class], cpu[class]) = (taken, loggp::leave(algebra, class, cpu[class], taken, overheads, spare));
        overhead[class] += overheads;
    }
}

/// How many messages a receiver gets. For a few, the loops over them unroll.
trait Count {
    /// The arrival and the service time of each.
    type Inbox<Time: Copy>: AsMut<[(Time, f64)]>;

    fn inbox<Time: Copy>(&self, start: Time) -> Self::Inbox<Time>;

    /// The messages in order of arrival.
    fn sorted<T: TimeAlgebra>(inbox: &mut Self::Inbox<T::Time>) -> &[(T::Time, f64)];
}

struct Few<const N: usize>;

impl<const N: usize> Count for Few<N> {
    type Inbox<Time: Copy> = [(Time, f64); N];

    #[inline(always)]
    fn inbox<Time: Copy>(&self, start: Time) -> Self::Inbox<Time> {
        [(start, 0.0); N]
    }

    /// A fixed network of exchanges has no branch to mispredict.
    #[inline(always)]
    fn sorted<T: TimeAlgebra>(inbox: &mut Self::Inbox<T::Time>) -> &[(T::Time, f64)] {
        for sweep in 0..N {
            for left in (sweep % 2..N - 1).step_by(2) {
                (inbox[left], inbox[left + 1]) = T::in_order(inbox[left], inbox[left + 1]);
            }
        }
        inbox
    }
}

struct Many(usize);

impl Count for Many {
    type Inbox<Time: Copy> = Vec<(Time, f64)>;

    fn inbox<Time: Copy>(&self, start: Time) -> Self::Inbox<Time> {
        vec![(start, 0.0); self.0]
    }

    fn sorted<T: TimeAlgebra>(inbox: &mut Self::Inbox<T::Time>) -> &[(T::Time, f64)] {
        inbox.sort_unstable_by(|a, b| T::seconds(a.0).total_cmp(&T::seconds(b.0)));
        inbox
    }
}
