//! What every command is handed: the environment, the settings, a way to tell the user
//! something while it works, and a way to be stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::platform;
use crate::base::settings::Settings;

/// What every job is given. It is cheap to clone, and may be shared between threads.
#[derive(Clone)]
pub struct Context {
    pub(crate) env: Env,
    pub(crate) settings: Settings,
    /// Who hears the warnings and the progress. At first, nobody.
    pub notices: Arc<dyn Notices>,
    /// Stops a job, from any thread.
    pub cancel: Cancel,
    /// False under `--no-cache`: neither read nor write anything in the cache.
    pub use_cache: bool,
    /// What builds the speed index in the background. Only the commands have it.
    pub(crate) pamyo_program: Option<std::path::PathBuf>,
}

impl Context {
    /// Does not wait, since the opener may be the browser itself.
    pub(crate) fn open_in_browser(&self, url: String) {
        let Self { env, notices, .. } = self.clone();
        std::thread::spawn(move || {
            if let Err(cause) = platform::open_in_browser(&url, env.var("BROWSER"), env.vars()) {
                notices.warning(&format!("cannot open a browser: {}", describe_io(&cause)));
            }
        });
    }
}

/// Messages that are not results. The terminal puts them on stderr; the console sends them
/// to the page. The receiver neutralises control characters.
pub trait Notices: Send + Sync {
    fn warning(&self, _message: &str) {}
    /// What to do about the last warning, or a way to do better.
    fn hint(&self, _message: &str) {}
    /// A plain remark, such as "copied node_modules into the clone".
    fn note(&self, _message: &str) {}
    /// What is happening now. It replaces the last such message.
    fn progress(&self, _message: &str) {}
    /// As `progress`, for work whose end is known.
    fn share_done(&self, doing: &str, percent: u8) {
        self.progress(&format!("{doing}: {percent}%"));
    }
}

impl Notices for () {}

/// Set by Ctrl-C or a closed tab; long work polls it.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// The job then ends with [`ErrorKind::Interrupted`]. A search keeps its finished checks.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Lets work go on after one piece of it was stopped, as in a conversation.
    pub fn reset(&self) {
        self.0.store(false, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    pub(crate) fn on_drop(&self) -> CancelOnDrop {
        CancelOnDrop(self.clone())
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::new(ErrorKind::Interrupted, "interrupted"));
        }
        Ok(())
    }
}

/// Ties work to whoever waits for it.
pub(crate) struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
