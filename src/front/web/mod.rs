//! The web console, the public room and recorded pages: one set of views over the same reports.
//!
//! A request passes the `guard`, and its handler runs a blocking job through a `responder`. The
//! `console` and the `room` are two tables of `routes`, which share only those of the `ghosts`.
//! A `recording` is the page with its reports built in.

mod assets;
mod console;
mod ghosts;
mod guard;
mod input;
mod linker;
#[cfg(test)]
mod page_types;
mod recent;
mod recording;
mod refusal;
mod responder;
mod room;
mod routes;
mod server;
mod session;

pub use recording::{case_page, check_room, is_recording, seance_page};
pub use room::{Network, RoomRules};
pub use server::{Mode, Server};
