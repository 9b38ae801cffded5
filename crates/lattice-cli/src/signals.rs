//! Ctrl-C and `kill` remove the files that a command has not finished, and then end it.

use crate::failure::Failure;

#[cfg(unix)]
pub(crate) fn watch() -> Result<(), Failure> {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    // The fuzzer runs many commands in one process.
    static WATCHING: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    if WATCHING.swap(true, std::sync::atomic::Ordering::Relaxed) {
        return Ok(());
    }
    let failed = |error| Failure::system(error).about("watching for signals");
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ]).map_err(failed)?;
    let wait = move || {
        // Once SIGXFSZ is caught, a write past `ulimit -f` fails as on a full disk.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            lattice_store::discard_unfinished();
            // To die of the signal tells a calling shell to stop too.
            let _ = emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop).map_err(failed)
}

#[cfg(not(unix))]
pub(crate) fn watch() -> Result<(), Failure> {
    Ok(())
}
