//! Telling a closed terminal or a shutdown from Ctrl-C. All of them set the context's `cancel`.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A flag that a hang-up or SIGTERM sets, beside whatever else handles them. Windows ends a
/// process soon after it closes the console, so there the flag is never needed.
pub fn watch_for_dismissal() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    for signal in [signal_hook::consts::SIGHUP, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}
