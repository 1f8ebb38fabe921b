//! Reports as terminal text, JSON and Markdown.

pub mod citations;
mod flow;
pub mod install;
mod json;
mod line;
mod measurement;
pub mod pamyo;
pub mod pamyo_glance;
pub mod pamyo_note;
pub mod pamyo_review;
pub mod postmortem;
mod screen;
pub mod seance;
pub mod sharing;
mod status_line;
mod terminal;
pub mod time_of_death;

pub use flow::Flow;
pub use json::{to_json, to_value};
pub use line::{Line, Tone};
pub use screen::Screen;
pub use status_line::StatusLine;
pub use terminal::{ColourWhen, Terminal};
