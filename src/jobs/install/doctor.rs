//! `git seance doctor`: what the commands depend on, with a remedy for each fault.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde::Serialize;

use super::{PAGES, own_prefix, page_path, running_program};
use crate::base::context::Context;
use crate::base::env::Env;
use crate::base::error::{Error, IoContext, Result};
use crate::base::platform;
use crate::outside::git;
use crate::outside::model::{self, Speaker};

#[derive(Debug, Serialize)]
pub struct Checkup {
    /// No check found a fault.
    pub healthy: bool,
    pub checks: Vec<Diagnosis>,
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    pub remedies: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// Worth knowing, though everything works.
    Note,
    Fault,
}

impl Diagnosis {
    fn new(name: &'static str, finding: Result<String>) -> Self {
        let (status, detail, remedies) = match finding {
            Ok(detail) => (Health::Ok, detail, Vec::new()),
            Err(error) => (Health::Fault, error.message, error.hints),
        };
        Self {
            name,
            status,
            detail,
            remedies,
        }
    }

    fn only_a_note_if(mut self, is_optional: bool) -> Self {
        if is_optional && self.status == Health::Fault {
            self.status = Health::Note;
        }
        self
    }
}

pub fn run(context: &Context) -> Result<Checkup> {
    let env = &context.env;
    let mut checks = vec![
        Diagnosis::new(
            "git",
            git::version(env).map(|version| format!("version {version}")),
        ),
        Diagnosis::new("path", commands_on_path(env)),
        Diagnosis::new("pages", manual_pages(env)),
    ];
    checks.extend(model_checks(&model::status(context)?));
    checks.push(Diagnosis::new(
        "cache",
        writable(env.cache_dir(), "XDG_CACHE_HOME"),
    ));
    checks.push(Diagnosis::new(
        "cases",
        writable(env.state_dir(), "XDG_STATE_HOME"),
    ));
    let healthy = checks.iter().all(|check| check.status != Health::Fault);
    Ok(Checkup { healthy, checks })
}

fn commands_on_path(env: &Env) -> Result<String> {
    let own_folder = running_program()?.with_file_name("");
    let remedy = format!("put '{}' first on PATH", own_folder.display());
    for (program, _) in PAGES {
        let Some(found) = platform::find_program(program, env.var_os("PATH")) else {
            return Err(Error::usage(format!("'{program}' is not on PATH")).hint(remedy));
        };
        if platform::canonicalize(&found)
            .cannot("read", &found)?
            .with_file_name("")
            != own_folder
        {
            let message = format!("'{}' is from another installation", found.display());
            return Err(Error::usage(message).hint(remedy));
        }
    }
    Ok(format!(
        "all three commands are in {}",
        own_folder.display()
    ))
}

fn manual_pages(env: &Env) -> Result<String> {
    let man = platform::find_program("man", env.var_os("PATH"));
    let prefix = own_prefix(env)?;
    for (program, page) in PAGES {
        let fault = |what| Error::usage(format!("the page for '{program}' {what}"));
        let own_copy = fs::read(page_path(&prefix, program)).ok();
        if own_copy
            .as_ref()
            .is_some_and(|copy| copy != page.as_bytes())
        {
            return Err(fault("is from another version").hint("run 'git seance setup'"));
        }
        let is_found = man.as_ref().is_some_and(|man| {
            let asked = Command::new(man).args(["-w", program]).output();
            asked.is_ok_and(|reply| reply.status.success())
        });
        match (is_found, own_copy, &man) {
            (true, ..) => {}
            (_, None, _) => return Err(fault("is not installed").hint("run 'git seance setup'")),
            (_, _, None) => return Err(fault("needs 'man'").hint("install man, or use -h")),
            _ => {
                let remedy = format!("add '{}' to MANPATH", prefix.join("share/man").display());
                return Err(fault("is where man does not look").hint(remedy));
            }
        }
    }
    Ok("'git pamyo --help' and its fellows show their pages".to_owned())
}

fn model_checks(status: &model::ModelStatus) -> [Diagnosis; 3] {
    let problem = || {
        let error = Error::usage(status.problem.clone().unwrap_or_default());
        status.hints.iter().fold(error, Error::hint)
    };
    let server = match &status.server {
        Some(server) if status.reachable => Ok(format!("{server} answers")),
        _ => Err(problem()),
    };
    let model = match &status.speaker {
        Speaker::Model { model, .. } => Ok(format!("'{model}' will speak")),
        Speaker::BuiltIn if status.reachable => Err(problem()),
        Speaker::BuiltIn => Ok("the built-in engine will speak; it needs no model".to_owned()),
    };
    let privacy = match &status.evidence_goes_to {
        None => Ok("evidence stays on this machine".to_owned()),
        Some(host) => Err(Error::usage(format!("redacted evidence goes to {host}"))
            .hint("to keep it here, use a local model or pass --no-model")),
    };
    // Only somebody who asked for a model is let down by the lack of one.
    let is_optional = status.configured.is_none() && status.server.is_some();
    [
        Diagnosis::new("server", server).only_a_note_if(is_optional),
        Diagnosis::new("model", model).only_a_note_if(is_optional),
        Diagnosis::new("privacy", privacy).only_a_note_if(true),
    ]
}

/// Tried in the nearest folder that exists, so that a checkup leaves nothing behind.
fn writable(folder: Result<PathBuf>, variable: &str) -> Result<String> {
    let folder = folder?;
    let existing = folder
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(&folder);
    tempfile::tempfile_in(existing).map_err(|cause| {
        Error::io("write to", &folder, &cause)
            .hint(format!("point {variable} at a writable folder"))
    })?;
    let entries = walkdir::WalkDir::new(&folder).into_iter().flatten();
    let files = entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(|file| file.is_file());
    let size = indicatif::DecimalBytes(files.map(|file| file.len()).sum());
    Ok(format!("{} is writable and holds {size}", folder.display()))
}
