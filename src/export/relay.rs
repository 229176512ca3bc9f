//! Writing from another thread. A task runs on a deep stack of its own, and the caller's writer need not be `Send`.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{self, SyncSender};
use std::{panic, thread};

const PIECE_BYTES: usize = 1 << 16;

/// The way to the caller's writer.
pub struct Relay(SyncSender<Vec<u8>>);

impl Relay {
    /// A writer that fails once the caller's has.
    pub fn writer(&self) -> impl Write {
        BufWriter::with_capacity(PIECE_BYTES, self)
    }
}

impl Write for &Relay {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.0.send(piece.to_vec()).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `work` on another thread, and passes what it writes on to `out`.
pub fn to<T: Send>(out: &mut dyn Write, work: impl FnOnce(&Relay) -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let (sender, pieces) = mpsc::sync_channel(4);
        let worker = thread::Builder::new().spawn_scoped(scope, move || work(&Relay(sender)))?;
        for piece in pieces {
            out.write_all(&piece)?;
        }
        out.flush()?;
        Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}
