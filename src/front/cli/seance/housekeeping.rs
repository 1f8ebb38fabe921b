//! `git seance demo`, `setup` and `doctor`.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::front::cli::{Exit, Invocation, completions};
use crate::front::render::install as draw;
use crate::jobs::demo;
use crate::jobs::install::{doctor, setup};

#[derive(Debug, clap::Subcommand)]
pub enum Housekeeping {
    /// Build synthetic repositories on which to try all three commands
    Demo {
        /// Where to build them [default: the cache folder]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },

    /// Install the manual pages, and completions for bash, zsh and fish
    Setup {
        /// Write everything under DIR/share [default: beside this program's folder]
        #[arg(long, value_name = "DIR")]
        prefix: Option<PathBuf>,
    },

    /// Check the installation and the model, with a remedy for each fault
    Doctor,
}

impl Housekeeping {
    pub fn run(self, invocation: &Invocation) -> Result<Exit> {
        let context = &invocation.context;
        match self {
            Self::Demo { folder } => {
                invocation.show(&demo::build(context, folder.as_deref())?, draw::demo)?;
            }
            Self::Setup { prefix } => {
                let setup = setup::run(&context.env, completions::all(), prefix.as_deref())?;
                invocation.show(&setup, draw::setup)?;
            }
            Self::Doctor => {
                let checkup = doctor::run(context)?;
                invocation.show(&checkup, draw::doctor)?;
                return Ok(Exit::answered_if(checkup.healthy));
            }
        }
        Ok(Exit::Answered)
    }
}
