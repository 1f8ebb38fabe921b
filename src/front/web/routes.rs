//! A table of routes. Each is a blocking function from a request's arguments to a report.

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequest, State};
use axum::routing::{MethodFilter, on};

#[cfg(test)]
use super::page_types::{Listed, Typed};
use super::refusal::Served;
use super::responder::{Caller, Responder};

pub const GET: MethodFilter = MethodFilter::GET;
pub const POST: MethodFilter = MethodFilter::POST;

/// Only the test that writes the page's types asks anything more of a report.
#[cfg(not(test))]
pub trait Typed {}
#[cfg(not(test))]
impl<Report> Typed for Report {}

pub struct Routes<Host> {
    router: Router<Arc<Host>>,
    #[cfg(test)]
    pub listed: Vec<Listed>,
}

impl<Host> Default for Routes<Host>
where
    Host: Send + Sync + 'static,
{
    fn default() -> Self {
        Self {
            router: Router::new(),
            #[cfg(test)]
            listed: Vec::new(),
        }
    }
}

impl<Host: Send + Sync + 'static> Routes<Host> {
    /// `Input` is `Params`, `Posted` or `()`.
    pub fn route<Input, Via, Report>(
        mut self,
        method: MethodFilter,
        path: &'static str,
        handler: fn(&Host, &Caller, Input) -> Served<Report>,
    ) -> Self
    where
        Input: FromRequest<Arc<Host>, Via> + Send + 'static,
        Via: 'static,
        Report: serde::Serialize + Typed + 'static,
    {
        #[cfg(test)]
        self.listed.push(Listed::new::<Report>(method, path));
        let serve = move |State(host): State<Arc<Host>>, responder: Responder, input: Input| {
            responder.run(move |caller| handler(&host, caller, input))
        };
        self.router = self.router.route(path, on(method, serve));
        self
    }

    /// Adds the routes of another file.
    pub fn and(self, more: fn(Self) -> Self) -> Self {
        more(self)
    }

    pub fn served_by(self, host: Arc<Host>) -> Router {
        self.router.with_state(host)
    }
}
