//! Recordings without MPI, written as `docs/recording.md` describes them.
//!
//! ```ignore
//! Run::new(4).param("n", 100.0).write(&folder, |rank| {
//!     rank.compute(1e-3);
//!     rank.at(&["exchange:1", "main:1"]).send((rank.id + 1) % rank.ranks, 800);
//!     rank.at(&["exchange:2", "main:1"]).receive((rank.id + rank.ranks - 1) % rank.ranks, 800);
//!     rank.at(&["main:2"]).collective(Operation::Allreduce, &rank.world(), 8.0);
//! });
//! ```

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::Path;

use serde_json::{Value, json};
use superstep_core::Operation;

const OPERATIONS: [&str; 10] = [
    "barrier",
    "broadcast",
    "reduce",
    "allreduce",
    "scan",
    "gather",
    "scatter",
    "allgather",
    "alltoall",
    "reduce_scatter",
];
const VARYING: u64 = 16;
const NON_BLOCKING: u64 = 32;

/// What is said of a run as a whole.
pub struct Run {
    ranks: u32,
    summary: Value,
}

impl Run {
    /// A run of `app` on one node, with a core for each rank. It takes as long as its busiest rank computes.
    pub fn new(ranks: u32) -> Run {
        let summary = json!({
            "format": "superstep-recording", "version": 1, "program": "app", "build": "0123456789abcdef",
            "ranks": ranks, "nodes": 1, "params": {}, "clock": "wall",
        });
        Run { ranks, summary }
    }

    pub fn param(mut self, name: &str, value: f64) -> Run {
        self.summary["params"][name] = value.into();
        self
    }

    pub fn wall_time(self, seconds: f64) -> Run {
        self.with("wall_time", seconds)
    }

    pub fn sharing_cores(self) -> Run {
        self.with("clock", "processor")
    }

    /// Sets any key of `summary.json`, such as `program` or `build`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Run {
        self.summary[key] = value.into();
        self
    }

    /// Calls `program` for each rank in turn. Nothing checks that their calls match.
    pub fn write(self, folder: &Path, program: impl Fn(&Rank)) {
        std::fs::create_dir_all(folder).unwrap();
        let (mut shared, mut files, mut longest) = (Shared::default(), Vec::new(), 0.0f64);
        for id in 0..self.ranks {
            let rank = Rank { id, ranks: self.ranks, shared: shared.into(), ..Rank::default() };
            rank.at(&["main:0"]).within(&rank.world());
            program(&rank);
            rank.at(&["main:end"]).event(0, &[]);

            let bytes = rank.bytes.into_inner();
            files.push(json!({ "bytes": bytes.len(), "crc32": crc32fast::hash(&bytes) }));
            std::fs::write(folder.join(format!("rank-{id}.events")), bytes).unwrap();
            (shared, longest) = (rank.shared.into_inner(), longest.max(rank.computed.get()));
        }
        std::fs::write(folder.join("index.json"), shared.index(files).to_string()).unwrap();

        let mut summary = json!({
            "wall_time": longest, "messages": shared.messages[0], "bytes": shared.messages[1],
            "self_messages": shared.to_self[0], "self_bytes": shared.to_self[1], "unmodelled": shared.unmodelled,
        });
        summary.as_object_mut().unwrap().extend(self.summary.as_object().unwrap().clone());
        std::fs::write(folder.join("summary.json"), summary.to_string()).unwrap();
    }
}

/// Its members, and any shape with its periods.
type Communicator = (Vec<u32>, Option<(Vec<u32>, Vec<bool>)>);

/// What all ranks add to.
#[derive(Default)]
struct Shared {
    frames: HashMap<String, u64>,
    sites: HashMap<Vec<u64>, u64>,
    communicators: HashMap<Communicator, u64>,
    /// A count and its bytes.
    messages: [u64; 2],
    to_self: [u64; 2],
    unmodelled: BTreeMap<String, u64>,
}

fn place<K: Hash + Eq>(places: &mut HashMap<K, u64>, key: K) -> u64 {
    let next = places.len() as u64;
    *places.entry(key).or_insert(next)
}

fn listed<K>(places: &HashMap<K, u64>, describe: impl Fn(&K) -> Value) -> Vec<Value> {
    let in_order: BTreeMap<_, _> = places.iter().map(|(key, place)| (place, describe(key))).collect();
    in_order.into_values().collect()
}

impl Shared {
    fn index(&self, files: Vec<Value>) -> Value {
        let frame = |frame: &String| {
            let functions = frame.rsplit_once(':').unwrap().0.split_terminator('+');
            json!({ "module": "app", "offset": crc32fast::hash(frame.as_bytes()), "functions": Vec::from_iter(functions) })
        };
        let communicator = |(members, grid): &Communicator| match grid {
            Some((shape, periods)) => json!({ "members": members, "shape": shape, "periods": periods }),
            None => json!({ "members": members }),
        };
        json!({
            "format": "superstep-recording-index", "version": 1, "files": files,
            "communicators": listed(&self.communicators, communicator),
            "sites": listed(&self.sites, |frames| json!(frames)),
            "frames": listed(&self.frames, frame),
        })
    }
}

/// One rank as it runs. Its stack, communicator and tag hold until they are changed.
#[derive(Default)]
pub struct Rank {
    pub id: u32,
    pub ranks: u32,
    shared: RefCell<Shared>,
    bytes: RefCell<Vec<u8>>,
    site: Cell<u64>,
    communicator: Cell<u64>,
    tag: Cell<u32>,
    /// The seconds of computing so far, and the nanoseconds of them that events hold.
    computed: Cell<f64>,
    written: Cell<u64>,
}

/// A non-blocking collective that has been started.
pub struct Started(u64);

impl Rank {
    pub fn world(&self) -> Vec<u32> {
        (0..self.ranks).collect()
    }

    /// Sets the stack, from the caller of MPI outwards. A frame is `function:place`, and has the same address in every
    /// run. `inner+outer:place` is inlined, and `:place` has no name.
    pub fn at(&self, stack: &[&str]) -> &Rank {
        let shared = &mut *self.shared.borrow_mut();
        let frames = stack.iter().map(|frame| place(&mut shared.frames, frame.to_string())).collect();
        self.site.set(place(&mut shared.sites, frames));
        self
    }

    /// Sets the communicator of messages. Their peers are still ranks of the world.
    pub fn within(&self, members: &[u32]) -> &Rank {
        self.communicator.set(self.place_of((members.to_vec(), None)));
        self
    }

    /// The same, for a Cartesian grid of all ranks.
    pub fn on_grid(&self, shape: &[u32], periods: &[bool]) -> &Rank {
        self.communicator.set(self.place_of((self.world(), Some((shape.to_vec(), periods.to_vec())))));
        self
    }

    pub fn tagged(&self, tag: u32) -> &Rank {
        self.tag.set(tag);
        self
    }

    pub fn compute(&self, seconds: f64) {
        self.computed.set(self.computed.get() + seconds);
    }

    /// A send of any kind, where it starts.
    pub fn send(&self, peer: u32, bytes: u64) {
        self.message(1, peer, bytes);
        let Shared { messages, to_self, .. } = &mut *self.shared.borrow_mut();
        for sums in std::iter::once(messages).chain((peer == self.id).then_some(to_self)) {
            *sums = [sums[0] + 1, sums[1] + bytes];
        }
    }

    pub fn send_to_nobody(&self) {
        self.event(2, &[]);
    }

    /// A receive of any kind, where it completes.
    pub fn receive(&self, peer: u32, bytes: u64) {
        self.message(3, peer, bytes);
    }

    /// The size is as the language means it, and the root is the first of `members`.
    pub fn collective(&self, operation: Operation, members: &[u32], bytes: f64) {
        self.any_collective(operation, 0, members, bytes);
    }

    /// A `v` form, with this rank's block or, for an all-to-all, the mean of its blocks.
    pub fn varying_collective(&self, operation: Operation, members: &[u32], bytes: f64) {
        let blocks = if operation == Operation::Alltoall { members.len() } else { 1 };
        self.any_collective(operation, VARYING, members, bytes * blocks as f64);
    }

    pub fn start_collective(&self, operation: Operation, members: &[u32], bytes: f64) -> Started {
        self.any_collective(operation, NON_BLOCKING, members, bytes);
        Started(self.site.get())
    }

    pub fn complete(&self, Started(site): Started) {
        self.event(5, &[site]);
    }

    /// So many calls that have no events.
    pub fn unmodelled(&self, call: &str, count: u64) {
        *self.shared.borrow_mut().unmodelled.entry(call.to_string()).or_default() += count;
    }

    fn place_of(&self, communicator: Communicator) -> u64 {
        place(&mut self.shared.borrow_mut().communicators, communicator)
    }

    fn message(&self, kind: u64, peer: u32, bytes: u64) {
        self.event(kind, &[peer.into(), self.communicator.get(), self.tag.get().into(), bytes]);
    }

    fn any_collective(&self, operation: Operation, form: u64, members: &[u32], bytes: f64) {
        let code = OPERATIONS.iter().position(|name| *name == operation.name()).unwrap() as u64;
        self.event(4, &[code + form, self.place_of((members.to_vec(), None)), 0, bytes.round() as u64]);
    }

    fn event(&self, kind: u64, fields: &[u64]) {
        let now = (self.computed.get() * 1e9).round() as u64;
        let times = [now - self.written.replace(now), 0];
        let mut bytes = self.bytes.borrow_mut();
        for mut number in [&[kind, self.site.get()], fields, &times].concat() {
            while number >= 0x80 {
                bytes.push(number as u8 | 0x80);
                number >>= 7;
            }
            bytes.push(number as u8);
        }
    }
}
