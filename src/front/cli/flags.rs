//! Flags that all three commands share.

use crate::front::render::ColourWhen;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct CommonFlags {
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,

    /// When to use colour
    #[arg(
        long = "color",
        global = true,
        value_name = "WHEN",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "always"
    )]
    pub colour: Option<ColourWhen>,

    /// Neither read nor write the cache
    #[arg(long, global = true)]
    pub no_cache: bool,

    /// Reach the remotes: for what a partial clone lacks, and for the risk (never into the repository)
    #[arg(long, global = true)]
    pub fetch: bool,
}

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct ModelFlags {
    /// Use this model
    #[arg(long, global = true, value_name = "NAME", overrides_with = "no_model")]
    pub model: Option<String>,

    /// Use the built-in engine, even if a model is configured or installed
    #[arg(long, global = true, overrides_with = "model")]
    pub no_model: bool,
}
