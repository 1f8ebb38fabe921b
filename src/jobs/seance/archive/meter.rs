//! Counts work done on any thread, shows it as a bar, and stops it on request.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};

/// Making a file costs about as much as writing this many bytes.
pub const WORK_OF_A_FILE: u64 = 16 << 10;

pub struct Meter<'a> {
    context: &'a Context,
    doing: &'static str,
    total: u64,
    done: AtomicU64,
    is_stopped: AtomicBool,
}

impl<'a> Meter<'a> {
    pub fn new(context: &'a Context, doing: &'static str, total: u64) -> Self {
        Self {
            context,
            doing,
            total: total.max(1),
            done: AtomicU64::new(0),
            is_stopped: AtomicBool::new(false),
        }
    }

    pub fn advance(&self, work: u64) -> Result<()> {
        let before = self.done.fetch_add(work, Relaxed);
        let percent = |done: u64| (u128::from(done) * 100 / u128::from(self.total)).min(100) as u8;
        if percent(before + work) > percent(before) {
            (self.context.notices).share_done(self.doing, percent(before + work));
        }
        if self.is_stopped.load(Relaxed) {
            return Err(Error::new(ErrorKind::Interrupted, "stopped"));
        }
        self.context.cancel.check()
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }
}
