//! Synthetic repositories on which to try all three commands.

mod story;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Error, IoContext, Result};

const LABEL_FILE: &str = "SYNTHETIC.txt";
const LABEL: &str = "These repositories were made by 'git seance demo'.\n\
    Their authors, code and histories are synthetic. The folder is safe to delete.\n";

pub const SHOP: Sample = Sample {
    name: "shop",
    about: "a shop with a haunted history",
    commands: &[
        "git pamyo orders/payment.py:8 \"why seven?\"",
        "git pamyo orders/payment.py:7",
    ],
    story: include_str!("stories/shop.txt"),
};

pub const SESSION_EXPIRY: Sample = Sample {
    name: "session-expiry",
    about: "a regression: sessions no longer expire",
    commands: &[
        "git time-of-death good bad -- sh test.sh",
        "git time-of-death replay --rev fix",
    ],
    story: include_str!("stories/session-expiry.txt"),
};

const LANDING_PAGE: Sample = Sample {
    name: "landing-page",
    about: "a page that got bigger, broke a link and went crooked",
    commands: &[
        r"git time-of-death v1 --measure '(\d+) bytes' -- sh build.sh",
        "git time-of-death -- sh links.sh",
        "git time-of-death v1 --manual -- cat banner.txt",
    ],
    story: include_str!("stories/landing-page.txt"),
};

pub const GRAVEYARD: Sample = Sample {
    name: "graveyard",
    about: "a small graveyard",
    commands: &["git seance", "git seance oauth-bridge"],
    story: include_str!("stories/graveyard.txt"),
};

const SAMPLES: [Sample; 4] = [SHOP, SESSION_EXPIRY, LANDING_PAGE, GRAVEYARD];

#[derive(Debug, Serialize)]
pub struct Demo {
    pub path: PathBuf,
    pub synthetic: bool,
    pub samples: [Sample; 4],
}

#[derive(Debug, Serialize)]
pub struct Sample {
    /// Its folder under the demo's.
    pub name: &'static str,
    pub about: &'static str,
    /// Things to try there.
    pub commands: &'static [&'static str],
    #[serde(skip)]
    story: &'static str,
}

/// Builds whichever samples the folder lacks; by default in the cache. It overwrites nothing.
pub fn build(context: &Context, folder: Option<&Path>) -> Result<Demo> {
    let path = match folder {
        Some(folder) => context.env.absolute(folder),
        None => context.env.cache_dir()?.join("demo"),
    };
    let elsewhere = "name another folder: 'git seance demo DIR'";
    let is_taken = |sample: &Sample| path.join(sample.name).symlink_metadata().is_ok();
    let label = path.join(LABEL_FILE);
    if !label.exists() {
        if let Some(sample) = SAMPLES.iter().find(|sample| is_taken(sample)) {
            let taken = path.join(sample.name);
            return Err(
                Error::usage(format!("'{}' already exists", taken.display())).hint(elsewhere),
            );
        }
        let written = fs::create_dir_all(&path).and_then(|()| fs::write(&label, LABEL));
        written
            .cannot("write to", &path)
            .map_err(|error| error.hint(elsewhere))?;
    }
    for sample in SAMPLES.iter().filter(|sample| !is_taken(sample)) {
        context
            .notices
            .progress(&format!("building {}", sample.about));
        // Built aside and then moved, so that an interrupted run leaves no half-told story.
        let staging = tempfile::tempdir_in(&path).cannot("write to", &path)?;
        story::tell(context, sample.story, staging.path())?;
        let moved = fs::rename(staging.path().join(sample.name), path.join(sample.name));
        // Another run may have got there first, with the very same commits.
        if !is_taken(sample) {
            moved.cannot("create", path.join(sample.name))?;
        }
    }
    Ok(Demo {
        path,
        synthetic: true,
        samples: SAMPLES,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Sandbox, TestRepo, snapshot};

    #[test]
    fn the_commit_ids_are_the_same_under_any_config() {
        let sandbox = Sandbox::new()
            .with_var("GIT_DEFAULT_HASH", "sha256")
            .with_var("GIT_AUTHOR_NAME", "Somebody Else")
            .with_var("TZ", "Asia/Seoul");
        let config = "[commit]\ngpgSign\n[core]\nautocrlf\n[i18n]\ncommitEncoding = latin1\n";
        sandbox.write("home/.gitconfig", config);
        sandbox.write("home/.config/git/ignore", "*.py\n");
        let demo = build(&sandbox.context(sandbox.root()).0, Some(Path::new("demo"))).unwrap();
        let head = |name| TestRepo::at(&sandbox, demo.path.join(name)).git(&["rev-parse", "HEAD"]);
        assert_eq!(
            ["shop", "session-expiry", "graveyard/oauth-bridge"].map(head),
            [
                "fcc1dde88b487ddc8d3b84c0c6ec50cedfb068cd",
                "6a5ade2d8e9204850dfea2875385481653577caa",
                "d0fe6c008e4f8923026e332df2ac00d504a0e0bb"
            ]
        );

        let before = snapshot(&demo.path);
        build(&sandbox.context(sandbox.root()).0, Some(&demo.path)).unwrap();
        assert!(
            before == snapshot(&demo.path),
            "a second run changed something"
        );
    }

    #[test]
    fn a_folder_of_the_users_is_never_overwritten() {
        let sandbox = Sandbox::new();
        sandbox.write("work/shop/mine.txt", "precious");
        let before = snapshot(&sandbox.path("work"));
        let refusal =
            build(&sandbox.context(sandbox.root()).0, Some(Path::new("work"))).unwrap_err();
        assert!(
            refusal.message.ends_with("shop' already exists"),
            "{refusal}"
        );
        assert!(before == snapshot(&sandbox.path("work")));
    }
}
