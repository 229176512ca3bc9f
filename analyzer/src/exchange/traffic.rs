//! Who sends what to whom in one superstep or round, and whether one node can stand for all.

use foldhash::HashMap;

use crate::Result;
use crate::base::quota::{Quota, Reservation, steps};
use crate::collective::Message;

/// Messages between world ranks, in batches: one for each time that a statement sends.
pub struct Traffic {
    pub(super) moves: Vec<Message>,
    pub(super) batch_ends: Vec<usize>,
    folding: Folding,
    memory: Reservation,
}

/// Whether only the first node's messages are kept, to stand for every node's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Folding {
    No,
    Over {
        nodes: u32,
        ranks_per_node: u32,
    },
    /// A batch told nodes apart. What was dropped is lost, so the traffic must be listed again.
    Failed,
}

impl Traffic {
    pub const BYTES_PER_MESSAGE: usize = size_of::<Message>() + 4;

    pub fn new(folding: Folding, quota: &Quota<'_>) -> Result<Traffic> {
        Ok(Traffic { moves: Vec::new(), batch_ends: Vec::new(), folding, memory: quota.reserve(0)? })
    }

    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    pub fn folding(&self) -> Folding {
        self.folding
    }

    /// Notes that something besides the messages tells nodes apart.
    pub fn forbid_folding(&mut self) {
        if self.folding != Folding::No {
            self.folding = Folding::Failed;
        }
    }

    /// Counts the memory for so many more messages, before it is filled.
    pub fn make_room(&mut self, messages: usize, quota: &Quota<'_>) -> Result<()> {
        quota.resize(
            &mut self.memory,
            Self::BYTES_PER_MESSAGE * (self.moves.len() + messages) + 16 * self.batch_ends.len(),
        )
    }

    /// Adds a message to the open batch. One to oneself is free, and is dropped.
    #[inline]
    pub fn push(&mut self, sent: Message) {
        if sent.from != sent.to {
            self.moves.push(sent);
        }
    }

    /// Adds each message to the last that has the same sender and receiver.
    pub fn pack(&mut self, quota: &Quota<'_>) -> Result<()> {
        let _scratch = quota.reserve(32 * self.moves.len())?;
        quota.spend(2 * steps::ROUTING * self.moves.len() as u64)?;
        let mut packets: HashMap<(u32, u32), (usize, f64)> = HashMap::default();
        for (at, sent) in self.moves.iter().enumerate() {
            let packet = packets.entry((sent.from, sent.to)).or_default();
            *packet = (at, packet.1 + sent.size);
        }
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.batch_ends {
            for at in std::mem::replace(&mut start, *end)..*end {
                let sent = self.moves[at];
                let (last, size) = packets[&(sent.from, sent.to)];
                self.moves[kept] = Message { size, ..sent };
                kept += usize::from(at == last);
            }
            *end = kept;
        }
        self.moves.truncate(kept);
        Ok(())
    }

    /// Closes the open batch and gives its number, unless it is empty.
    pub fn end_batch(&mut self, quota: &Quota<'_>) -> Result<Option<usize>> {
        const STEPS_PER_MESSAGE: u64 = 12;
        let start = self.batch_ends.last().copied().unwrap_or(0);
        let batch = &mut self.moves[start..];
        if batch.is_empty() {
            return Ok(None);
        }
        quota.spend(STEPS_PER_MESSAGE * batch.len() as u64)?;
        if !batch.is_sorted_by_key(|sent| sent.from) {
            let _scratch = quota.reserve(size_of_val(batch) / 2)?;
            quota.spend(2 * u64::from(batch.len().ilog2()) * batch.len() as u64)?;
            // Stable, since each sender's own order matters.
            batch.sort_by_key(|sent| sent.from);
        }
        if let Folding::Over { nodes, ranks_per_node } = self.folding {
            let kept = batch.len() / nodes as usize;
            match is_same_on_every_node(batch, nodes as usize, ranks_per_node) {
                true => self.moves.truncate(start + kept),
                false => self.folding = Folding::Failed,
            }
        }
        self.batch_ends.push(self.moves.len());
        Ok(Some(self.batch_ends.len() - 1))
    }
}

/// Whether each node's n-th message is like the first node's, and those n-th messages reach every node once.
fn is_same_on_every_node(batch: &[Message], nodes: usize, ranks_per_node: u32) -> bool {
    if !batch.len().is_multiple_of(nodes) {
        return false;
    }
    let per_node = batch.len() / nodes;
    let mut reached = vec![false; batch.len()];
    batch.chunks(per_node).zip(0..).all(|(sends, node)| {
        sends.iter().zip(batch).enumerate().all(|(nth, (sent, first))| {
            let (to_node, to_place) = (sent.to / ranks_per_node, sent.to % ranks_per_node);
            first.from < ranks_per_node
                && sent.from == node * ranks_per_node + first.from
                && to_place == first.to % ranks_per_node
                && (to_node == node) == (first.to < ranks_per_node)
                && (sent.size, sent.combined) == (first.size, first.combined)
                && !std::mem::replace(&mut reached[to_node as usize * per_node + nth], true)
        })
    })
}
