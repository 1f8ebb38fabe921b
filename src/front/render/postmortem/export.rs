//! A case as a file to share. Nothing here posts it anywhere.

use super::document::Writeup;
use super::{issue, report};
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result};
use crate::front::render::sharing::Sharing;
use crate::front::render::to_json;
use crate::jobs::time_of_death::Report;

pub const REMINDER: &str = "this export holds logs and paths; known kinds of secret are hidden, but read it before you share it";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Md,
    Json,
    Issue,
}

pub fn export(env: &Env, report: &Report, format: Format) -> Result<String> {
    let sharing = Sharing::new(env);
    let mut document = Writeup::new(&sharing);
    match format {
        Format::Md => report::write(&mut document, report),
        Format::Issue => issue::write(&mut document, report),
        Format::Json => {
            let mut data = serde_json::to_value(report).map_err(|cause| {
                Error::new(ErrorKind::Io, format!("cannot write JSON: {cause}"))
            })?;
            sharing.data(&mut data);
            return to_json(&data);
        }
    }
    Ok(document.finish())
}
