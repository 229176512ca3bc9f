//! Runs a command that takes this process's signals as if it were this process.

use std::io;
use std::process::{Command, ExitStatus};

#[cfg(target_os = "linux")]
use nix::sys::signal::{SigSet, Signal, kill};

/// Call it with no other thread running, since one could take the signals.
#[cfg(target_os = "linux")]
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    use Signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

    // The child would inherit any signal that is blocked.
    _ = SigSet::from(Signal::SIGXFSZ).thread_unblock();
    let mut child = command.spawn()?;
    survive_file_limit();
    let signals = SigSet::from_iter([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]);
    let id = nix::unistd::Pid::from_raw(child.id() as i32);
    if let Ok(queue) = nix::sys::signalfd::SignalFd::new(&signals) {
        let relay = move || {
            while let Ok(Some(info)) = queue.read_signal() {
                let signal = Signal::try_from(info.ssi_signo as i32).ok();
                // The terminal sends Ctrl-C to the child too, and a launcher takes a second as an order not to tidy up.
                if info.ssi_code != nix::libc::SI_KERNEL || signal == Some(SIGHUP) {
                    _ = kill(id, signal);
                }
            }
        };
        _ = signals.thread_block();
        if std::thread::Builder::new().spawn(relay).is_err() {
            _ = signals.thread_unblock();
        }
    }
    let status = child.wait();
    _ = signals.thread_unblock();
    status
}

#[cfg(not(target_os = "linux"))]
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    command.status()
}

/// Makes a write past `ulimit -f` an error, where it would end the process.
pub fn survive_file_limit() {
    #[cfg(target_os = "linux")]
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
}
