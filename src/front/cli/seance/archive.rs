//! `git seance archive` and `restore`. Ctrl-C lets each clear up before it ends.

use crate::base::error::Result;
use crate::front::cli::{Exit, Invocation};
use crate::front::render::seance::archive as draw;
use crate::jobs::seance::{self, ArchiveRequest, RestoreRequest};

pub fn archive(invocation: &Invocation, request: &ArchiveRequest) -> Result<Exit> {
    invocation.catch_interrupts()?;
    let archived = seance::archive(&invocation.context, request)?;
    for warning in &archived.warnings {
        invocation.context.notices.warning(warning);
    }
    invocation.show(&archived, draw::archived)?;
    Ok(Exit::Answered)
}

pub fn restore(invocation: &Invocation, request: &RestoreRequest) -> Result<Exit> {
    invocation.catch_interrupts()?;
    let restored = seance::restore(&invocation.context, request)?;
    invocation.show(&restored, draw::restored)?;
    Ok(Exit::Answered)
}
