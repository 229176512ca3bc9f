//! rsmpi, the crate `mpi`: which calls are its own, what they send, and which of them a `cost!` describes.

mod buffers;
mod calls;
mod cover;
mod origins;
mod receiver;

use std::collections::BTreeMap;

pub use self::buffers::{Shape, Shapes};
pub use self::calls::{Call, SEND, Share};
use self::cover::Matcher;
pub use self::receiver::{Group, Receiver};
use crate::index::{FunctionId, Index};
use crate::reach::Reach;
use superstep_core::{Diagnostic, Sources};

/// What becomes of the MPI calls of one program.
#[derive(Default)]
pub struct Counting {
    /// With `mpi;`, the code that holds a cost once those calls are costs too.
    pub reach: Option<Reach>,
    pub errors: Vec<Diagnostic>,
    /// Without `mpi;`, the calls that are left out.
    pub warning: Option<Diagnostic>,
}

/// Whether an item of `#[program(...)]` is `mpi;`.
pub fn is_mpi_item(item: &str) -> bool {
    item.trim_end_matches(';').trim() == "mpi"
}

impl Counting {
    pub fn new(index: &Index, reach: &Reach, sources: &Sources, program: FunctionId) -> Counting {
        let header = index.functions[program].header.as_deref().unwrap_or_default();
        let is_asked = header.iter().any(|&item| is_mpi_item(sources.text(item)));
        let calls: BTreeMap<_, _> = (0..index.nodes.len()).filter_map(|id| Some((id, index.mpi_call(id)?))).collect();
        let cover = Matcher { index, reach, sources, calls: &calls, header, is_strict: is_asked }.cover(program);
        if !is_asked {
            return Counting { warning: cover.warning(index, sources, &calls), ..Counting::default() };
        }
        // Also those that no written call reaches, as in a `Drop`, which are then refused as any cost there is.
        let counted = calls.into_keys().filter(|call| !cover.described.contains_key(call)).collect();
        let reach = Reach::counting(index, sources, counted, calls::telling_names().collect());
        Counting { reach: Some(reach), errors: cover.conflicts(index).collect(), warning: None }
    }
}
