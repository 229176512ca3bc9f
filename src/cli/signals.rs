//! Ctrl-C and its kin end the process as they always do, but never while a file is being put in place.

use std::thread::Builder;

use nix::sys::signal::{SigSet, Signal, raise};
use superstep_formats::file;

/// Call it before any other thread starts, since each inherits the mask.
///
/// It installs no handler, so a signal that is ignored, as under `nohup`, stays ignored.
pub fn defer_during_writes() {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT]);
    let relay = move || {
        while let Ok(signal) = signals.wait() {
            let only = SigSet::from(signal);
            file::between_writes(|| _ = raise(signal).and(only.thread_unblock()).and(only.thread_block()));
        }
    };
    if signals.thread_block().is_ok() && Builder::new().stack_size(1 << 16).spawn(relay).is_err() {
        _ = signals.thread_unblock();
    }
}
