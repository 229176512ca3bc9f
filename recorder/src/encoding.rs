//! A rank's events as bytes. The recorder in C writes the same, with numbers of its own and no references.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use foldhash::HashMap;
use superstep_core::{Operation, cause};

use crate::Result;
use crate::stored::{Checksum, unreadable};

/// How many of the latest actions can be referred to.
const SLOTS: usize = 4096;
/// An event's first number is its kind, or this plus a slot.
const FIRST_REFERENCE: u64 = 8;
/// Eight numbers of ten bytes.
const LONGEST_EVENT: usize = 80;
const CHUNK: usize = 1 << 16;
pub const OUT_OF_RANGE: &str = "it is damaged: an event has a number out of range";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Finalize = 0,
    Send = 1,
    SendToNobody = 2,
    Receive = 3,
    Collective = 4,
    Completion = 5,
}

impl Kind {
    const ALL: [Kind; 6] =
        [Kind::Finalize, Kind::Send, Kind::SendToNobody, Kind::Receive, Kind::Collective, Kind::Completion];

    fn fields(self) -> usize {
        match self {
            Kind::Finalize | Kind::SendToNobody => 0,
            Kind::Completion => 1,
            Kind::Send | Kind::Receive | Kind::Collective => 4,
        }
    }
}

/// An event without its times.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Action {
    pub kind: Kind,
    pub site: u32,
    pub fields: [u64; 4],
}

/// The nanoseconds outside MPI, and inside.
pub type Times = [u64; 2];

/// A collective's operation, whether its blocks vary, and whether it is non-blocking.
pub fn operation(code: u64) -> Option<(Operation, bool, bool)> {
    use Operation::*;
    // The order is stored, so it is not left to that of the enum.
    let all = [Barrier, Broadcast, Reduce, Allreduce, Scan, Gather, Scatter, Allgather, Alltoall, ReduceScatter];
    let operation = all.get(code as usize % 16).filter(|_| code < 64)?;
    Some((*operation, code & 16 != 0, code & 32 != 0))
}

/// The latest actions that were written in full.
#[derive(Default)]
struct Slots {
    actions: Vec<Action>,
    next: usize,
}

impl Slots {
    /// Gives its slot, and the action that had it.
    fn insert(&mut self, action: Action) -> (usize, Option<Action>) {
        let slot = self.next;
        self.next = (slot + 1) % SLOTS;
        let old = self.actions.get_mut(slot).map(|old| std::mem::replace(old, action));
        if old.is_none() {
            self.actions.push(action);
        }
        (slot, old)
    }
}

pub struct Encoder {
    file: File,
    buffer: Vec<u8>,
    slots: Slots,
    slot_of: HashMap<Action, usize>,
    length: u64,
    crc: crc32fast::Hasher,
}

impl Encoder {
    pub fn new(file: File) -> Encoder {
        let (slots, slot_of, crc) = Default::default();
        Encoder { file, buffer: Vec::new(), slots, slot_of, length: 0, crc }
    }

    fn put(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.buffer.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.buffer.push(number as u8);
    }

    pub fn write(&mut self, action: Action, times: Times) -> io::Result<()> {
        if let Some(&slot) = self.slot_of.get(&action) {
            self.put(FIRST_REFERENCE + slot as u64);
        } else {
            self.put(action.kind as u64);
            self.put(action.site.into());
            action.fields[..action.kind.fields()].iter().for_each(|&field| self.put(field));
            let (slot, old) = self.slots.insert(action);
            if let Some(old) = old {
                self.slot_of.remove(&old);
            }
            self.slot_of.insert(action, slot);
        }
        times.into_iter().for_each(|time| self.put(time));
        if self.buffer.len() >= CHUNK { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.buffer)?;
        self.crc.update(&self.buffer);
        self.length += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Checksum> {
        self.flush()?;
        self.file.sync_all()?;
        Ok(Checksum { bytes: self.length, crc32: self.crc.finalize() })
    }
}

pub struct Decoder {
    path: PathBuf,
    expected: Option<Checksum>,
    buffer: Vec<u8>,
    /// The next byte of `buffer`.
    at: usize,
    /// How much of the file has been read.
    length: u64,
    crc: crc32fast::Hasher,
    is_all_read: bool,
    has_ended: bool,
    slots: Slots,
}

impl Decoder {
    pub fn new(path: PathBuf, expected: Option<Checksum>) -> Decoder {
        let (buffer, crc, slots) = Default::default();
        Decoder { path, expected, buffer, at: 0, length: 0, crc, is_all_read: false, has_ended: false, slots }
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.at));
        let kept = self.buffer.len();
        let read = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.length))?;
            file.take(CHUNK as u64).read_to_end(&mut self.buffer)
        });
        let count = read.map_err(|error| unreadable(&self.path, cause(&error)))?;
        self.crc.update(&self.buffer[kept..]);
        self.length += count as u64;
        self.is_all_read = count < CHUNK;
        let found = Checksum { bytes: self.length, crc32: self.crc.clone().finalize() };
        if self.is_all_read && self.expected.is_some_and(|expected| expected != found) {
            return Err(unreadable(&self.path, "it is damaged, or from another run: its checksum is wrong"));
        }
        Ok(())
    }

    #[inline]
    fn number(&mut self) -> std::result::Result<u64, &'static str> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.buffer.get(self.at).ok_or("it is cut short: it ends before `MPI_Finalize`")?;
            self.at += 1;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(OUT_OF_RANGE)
    }

    #[inline]
    fn event(&mut self) -> std::result::Result<(Action, Times), &'static str> {
        let head = self.number()?;
        let action = if let Some(slot) = head.checked_sub(FIRST_REFERENCE) {
            *usize::try_from(slot).ok().and_then(|slot| self.slots.actions.get(slot)).ok_or(OUT_OF_RANGE)?
        } else {
            let kind = *Kind::ALL.get(head as usize).ok_or(OUT_OF_RANGE)?;
            let mut action = Action { kind, site: self.number()?.try_into().or(Err(OUT_OF_RANGE))?, fields: [0; 4] };
            for field in &mut action.fields[..kind.fields()] {
                *field = self.number()?;
            }
            self.slots.insert(action);
            action
        };
        let times = [self.number()?, self.number()?];
        self.has_ended = action.kind == Kind::Finalize;
        // A byte beyond the longest event is in the buffer if there is one, so an empty buffer is the file's end.
        if self.has_ended && self.at < self.buffer.len() {
            return Err("it is damaged: it goes on after `MPI_Finalize`");
        }
        Ok((action, times))
    }
}

/// The caller stops at the first error.
impl Iterator for Decoder {
    type Item = Result<(Action, Times)>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        if self.buffer.len() - self.at <= LONGEST_EVENT
            && !self.is_all_read
            && let Err(error) = self.refill()
        {
            return Some(Err(error));
        }
        Some(self.event().map_err(|why| unreadable(&self.path, why)))
    }
}
