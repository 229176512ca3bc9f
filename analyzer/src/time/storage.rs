//! How long a checkpoint takes.

use crate::base::numbers::max;

/// A machine's `storage` section.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub bandwidth: f64,
    pub node_bandwidth: f64,
    pub latency: f64,
}

impl Storage {
    pub fn write_time(&self, all_bytes: f64, fullest_node_bytes: f64) -> f64 {
        self.latency + max(all_bytes / self.bandwidth, fullest_node_bytes / self.node_bandwidth)
    }
}

/// How long a checkpoint's write holds the ranks up.
pub fn stop(write: f64, overlap: f64) -> f64 {
    (1.0 - overlap) * write
}
