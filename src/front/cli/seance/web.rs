//! `git seance serve` and `git seance export`.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::files::{Readers, write_whole};
use crate::base::text::count;
use crate::front::cli::{Exit, Invocation};
use crate::front::web::{self, Mode, Network, RoomRules, Server};
use crate::jobs::seance::ghost::{Ghost, GhostRequest};
use crate::jobs::seance::{self, RecordRequest};
use crate::outside::git::{CloneLimits, Repo};
use crate::outside::model::ModelChoice;

const DEFAULT_PORT: u16 = 1031;
const ROOM: &str = "The public room";

#[derive(Debug, clap::Args)]
pub struct ServeArgs {
    /// The folder to show [default: SEANCE_ROOT, else the current folder]
    #[arg(value_name = "DIR", conflicts_with = "public")]
    folder: Option<PathBuf>,

    /// The port; 0 takes a free one [default: SEANCE_PORT, else 1031]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Do not open a browser
    #[arg(long)]
    no_open: bool,

    /// Host a room where anybody may summon a public repository, and nothing else
    #[arg(long, help_heading = ROOM)]
    public: bool,

    /// The address to listen on; only the public room may leave loopback
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into(), help_heading = ROOM)]
    bind: IpAddr,

    #[command(flatten)]
    room: RoomFlags,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = ROOM)]
#[group(requires = "public")]
struct RoomFlags {
    /// A host to clone from, in place of the default; may be repeated
    #[arg(long, value_name = "HOST[:PORT]", default_value = "github.com", value_parser = host)]
    allow_host: Vec<String>,

    /// Answer only to this name; may be repeated [default: any]
    #[arg(long, value_name = "HOST[:PORT]", value_parser = host)]
    server_name: Vec<String>,

    /// Believe X-Forwarded-For from this address or range; may be repeated
    #[arg(long, value_name = "ADDRESS[/BITS]")]
    trusted_proxy: Vec<Network>,

    /// The largest clone, in megabytes
    #[arg(long, value_name = "N", default_value = "100")]
    max_clone_mb: NonZeroU32,

    /// The longest that a clone may take
    #[arg(long, value_name = "N", default_value = "60")]
    max_clone_seconds: NonZeroU32,

    /// How many clones to keep
    #[arg(long, value_name = "N", default_value = "20")]
    max_clones: NonZeroU16,

    /// How many summonings, questions and reports may run at once
    #[arg(long, value_name = "N", default_value = "4")]
    max_jobs: NonZeroU16,

    /// How many of them one visitor may ask for in an hour
    #[arg(long, value_name = "N", default_value_t = 30)]
    visitor_limit: usize,

    /// How many of them everybody together may ask for in a day
    #[arg(long, value_name = "N", default_value_t = 1000)]
    daily_limit: usize,
}

#[derive(Debug, clap::Args)]
pub struct ExportArgs {
    /// A folder, which gets an index.html; or a file whose name ends in .html
    out: PathBuf,

    /// A question to ask; may be repeated [default: three that every ghost can answer]
    #[arg(long, value_name = "QUESTION")]
    ask: Vec<String>,

    /// Link to the public room at this address
    #[arg(long, value_name = "URL")]
    room: Option<String>,
}

fn host(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-.:[]".contains(c);
    if text.is_empty() || !text.chars().all(is_plain) {
        return Err("write only the host, such as example.org or example.org:8443");
    }
    Ok(text.to_ascii_lowercase())
}

impl From<RoomFlags> for RoomRules {
    fn from(flags: RoomFlags) -> Self {
        Self {
            hosts: flags.allow_host,
            names: flags.server_name,
            proxies: flags.trusted_proxy,
            clone_limits: CloneLimits {
                megabytes: flags.max_clone_mb.get().into(),
                seconds: flags.max_clone_seconds.get().into(),
            },
            most_clones: flags.max_clones.get().into(),
            most_jobs: flags.max_jobs.get().into(),
            per_visitor_hour: flags.visitor_limit,
            per_day: flags.daily_limit,
        }
    }
}

pub fn serve(
    invocation: &Invocation,
    args: ServeArgs,
    path: Option<PathBuf>,
    model: ModelChoice,
) -> Result<Exit> {
    let context = &invocation.context;
    let settings = context.settings.without_repository();
    let port = match args.port {
        Some(port) => port,
        None => settings
            .parsed("SEANCE_PORT", "seance.port")?
            .unwrap_or(DEFAULT_PORT),
    };
    let mode = if args.public {
        Mode::Room(args.room.into())
    } else {
        Mode::Console {
            folder: first_folder(context, args.folder.or(path)),
            fetch: invocation.flags.fetch,
        }
    };
    let server = Server::bind(context, model, SocketAddr::new(args.bind, port), mode)?;
    invocation.catch_interrupts()?;
    let url = server.url();
    if invocation.flags.json {
        invocation.show(&json!({ "url": url }), |_, _| ())?;
    } else {
        invocation.terminal.print_document(&format!("{url}\n"))?;
    }
    context
        .notices
        .note("Open that address in a browser. Ctrl-C stops the server.");
    if !args.no_open && !args.public {
        context.open_in_browser(server.launcher()()?);
    }
    server.run()?;
    Ok(Exit::Answered)
}

/// With no folder named or configured, a place inside a repository stands for the repository.
fn first_folder(context: &Context, named: Option<PathBuf>) -> PathBuf {
    let (env, here) = (&context.env, context.env.absolute(""));
    let folder = seance::roots(context, named.as_slice())
        .pop()
        .unwrap_or_else(|| here.clone());
    let is_implied = named.is_none() && folder == here;
    let around = is_implied
        .then(|| Repo::discover(env, &folder).ok())
        .flatten();
    around.map_or(folder, |repo| repo.root().to_owned())
}

pub fn export(
    invocation: &Invocation,
    repo: &RecordRequest,
    args: ExportArgs,
    model: ModelChoice,
) -> Result<Exit> {
    let context = &invocation.context;
    // Refused now, and not after a model has spent minutes.
    let file = destination(&context.env.absolute(&args.out))?;
    web::check_room(args.room.as_deref())?;
    let ghost = Ghost::summon(context, repo)?;
    let seance = ghost.record_seance(context, &GhostRequest::new(model), &args.ask)?;
    let (page, hidden) = (
        web::seance_page(context, &seance, args.room.as_deref()),
        seance.secrets_hidden(),
    );
    write_whole(&file, page.as_bytes(), Readers::Usual)?;
    let report = json!({ "path": file.to_string_lossy(), "secrets_hidden": hidden });
    invocation.show(&report, |screen, _| {
        screen.verbatim(file.display().to_string())
    })?;
    context.notices.hint(&format!(
        "read it before you share it: it holds commit messages, source and uncommitted work ({} hidden)",
        count(hidden, "secret")
    ));
    Ok(Exit::Answered)
}

/// Only an earlier recording is ever replaced.
fn destination(out: &Path) -> Result<PathBuf> {
    let is_page = out
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("html"));
    let file = if is_page {
        out.to_owned()
    } else {
        out.join("index.html")
    };
    let is_recording = || fs::read_to_string(&file).is_ok_and(|page| web::is_recording(&page));
    let refusal = match file.symlink_metadata() {
        Ok(found) if found.is_file() && is_recording() => return Ok(file),
        Ok(_) => Error::usage(format!(
            "'{}' exists, and is not a recording",
            file.display()
        )),
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(file),
        Err(cause) => Error::io("write", &file, &cause),
    };
    Err(refusal.hint("name a new folder, or a new file that ends in .html"))
}
