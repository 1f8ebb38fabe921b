//! A case as a file to share. Nothing here posts it anywhere.

use super::document::Document;
use super::{issue, report};
use crate::env::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::render::sharing::Sharing;
use crate::render::to_json;
use crate::time_of_death::Report;

pub const REMINDER: &str = "this export holds logs and paths; known kinds of secret are hidden, but read it before you share it";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Md,
    Json,
    Issue,
}

pub fn export(env: &Env, report: &Report, format: Format) -> Result<String> {
    let sharing = Sharing::new(env);
    let mut document = Document::new(&sharing);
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
