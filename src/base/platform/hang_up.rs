//! Telling a closed terminal or a shutdown from Ctrl-C. All of them set the context's `cancel`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

/// Windows ends a process as soon as its console closes, so there it is never set.
static HUNG_UP: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    for signal in [signal_hook::consts::SIGHUP, signal_hook::consts::SIGTERM] {
        // It fails only for a signal that cannot be caught.
        signal_hook::flag::register(signal, Arc::clone(&flag)).ok();
    }
    flag
});

/// Call it after the handler that cancels has been set, which it leaves in place.
pub fn watch_for_hang_up() {
    LazyLock::force(&HUNG_UP);
}

/// Whether a hang-up or SIGTERM has come since [`watch_for_hang_up`].
pub fn was_hung_up() -> bool {
    HUNG_UP.load(Ordering::SeqCst)
}
