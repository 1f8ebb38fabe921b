//! Work that nobody waits for.

use std::io;
use std::process::Command;

/// Starts a process that Ctrl-C in this terminal does not reach.
pub fn start_detached(mut command: Command) -> io::Result<()> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const IDLE_PRIORITY_CLASS: u32 = 0x40;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        let flags = IDLE_PRIORITY_CLASS | CREATE_NO_WINDOW;
        std::os::windows::process::CommandExt::creation_flags(&mut command, flags);
    }
    let mut child = command.spawn()?;
    // A server would otherwise collect dead children.
    std::thread::Builder::new().spawn(move || child.wait())?;
    Ok(())
}

/// For this process and what it starts. On Windows, [`start_detached`] has already seen to it.
pub fn yield_to_other_work() {
    // Where that is not allowed, the work is only less polite.
    #[cfg(unix)]
    rustix::process::setpriority_process(None, 19).ok();
}
