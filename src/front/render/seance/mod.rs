//! The graveyard and the record on a terminal.

pub mod archive;
mod at_risk;
pub mod ghost;
mod graveyard;
mod heartbeat;
mod record;
mod risk;
mod stones;
mod table;

#[cfg(test)]
mod tests;

pub use graveyard::{FirstGraves, View, graveyard};
pub use record::record;

use super::{Line, Screen, Tone};
use crate::base::text::count;

fn heading(screen: &mut Screen, title: &str, remark: &str) {
    screen.gap();
    let remark = if remark.is_empty() {
        String::new()
    } else {
        format!("  {remark}")
    };
    screen.line(Line::of(Tone::Bold, title).and(Tone::Dim, remark));
}

fn quoted(words: &str) -> String {
    if words.is_empty() {
        "(no words)".to_owned()
    } else {
        format!("\"{words}\"")
    }
}

fn hidden_secrets(screen: &mut Screen, secrets: usize) {
    if secrets > 0 {
        screen.line(Line::of(
            Tone::Dim,
            format!("{} hidden.", count(secrets, "secret")),
        ));
    }
}
