//! Listening, and stopping cleanly.

use std::io::{self, ErrorKind as IoKind};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Extension, Json, Router, middleware};
use serde::Deserialize;
use serde_json::json;

use super::assets;
use super::console::Console;
use super::guard::{self, Guard};
use super::input::Posted;
use super::refusal::{Refusal, Served};
use super::responder::ServerSetup;
use super::room::{Room, RoomRules};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::outside::model::{self, ModelChoice};

const WATCH_EVERY: Duration = Duration::from_millis(100);
/// How long cancelled work gets to end its processes and remove its clones.
const GRACE: Duration = Duration::from_secs(10);

pub enum Mode {
    Console {
        folder: std::path::PathBuf,
        /// Whether partial clones may fetch what they lack.
        fetch: bool,
    },
    Room(RoomRules),
}

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    guard: Arc<Guard>,
    api: Router,
    setup: ServerSetup,
    console: Option<Arc<Console>>,
}

impl Server {
    pub fn bind(
        context: &Context,
        model: ModelChoice,
        address: SocketAddr,
        mode: Mode,
    ) -> Result<Self> {
        let is_public = matches!(mode, Mode::Room(_));
        if !is_public && !address.ip().is_loopback() {
            return Err(Error::usage(format!(
                "the console runs commands, so it will not listen on '{}'",
                address.ip()
            ))
            .hint("reach it through 'ssh -L', or host the public room with --public"));
        }
        let listener =
            TcpListener::bind(address).map_err(|cause| cannot_listen(address, &cause))?;
        let address = listener.local_addr().map_err(broke_down)?;
        // The server visits many repositories, and none of them may name a server or a command.
        let context = Context {
            settings: context.settings.without_repository(),
            // Strangers would fill the cache without end.
            use_cache: context.use_cache && !is_public,
            ..context.clone()
        };
        let (guard, api, console) = match mode {
            Mode::Console { folder, fetch } => {
                let console = Arc::new(Console::new(&context, &folder, fetch)?);
                (
                    Guard::private(address)?,
                    console.clone().router(),
                    Some(console),
                )
            }
            Mode::Room(rules) => {
                let guard = Guard::public(rules.names.clone());
                let speaker = model::choose(&context, &model)?.map(|model| model.speaker());
                let room = Room::open(&context, rules, address, speaker.unwrap_or_default())?;
                (guard, Arc::new(room).router(), None)
            }
        };
        Ok(Self {
            listener,
            address,
            guard: Arc::new(guard),
            api,
            setup: ServerSetup {
                context,
                model,
                is_public,
            },
            console,
        })
    }

    /// The address to print, with the token if there is one.
    pub fn url(&self) -> String {
        match self.guard.token() {
            Some(token) => format!("http://{}/?token={token}", self.address),
            None => format!("http://{}/", self.address),
        }
    }

    /// Makes addresses to start a browser with. Each works once.
    pub fn launcher(&self) -> impl Fn() -> Result<String> + Send + use<> {
        let (guard, address) = (Arc::clone(&self.guard), self.address);
        move || {
            Ok(format!(
                "http://{address}/?ticket={}",
                guard.issue_ticket()?
            ))
        }
    }

    /// Serves until the context is cancelled, then stops whatever is running.
    pub fn run(self) -> Result<()> {
        let cancel = self.setup.context.cancel.clone();
        let app = Router::new()
            .route("/ticket", post(redeem).with_state(self.guard.clone()))
            .nest("/api", self.api.method_not_allowed_fallback(wrong_method))
            .merge(assets::routes())
            .fallback(no_such_route)
            .layer(Extension(self.setup))
            .layer(middleware::from_fn_with_state(self.guard, guard::check));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(broke_down)?;
        let served = runtime.block_on(async {
            self.listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            let app = app.into_make_service_with_connect_info::<SocketAddr>();
            let stopped = async {
                while !cancel.is_cancelled() {
                    tokio::time::sleep(WATCH_EVERY).await;
                }
            };
            tokio::select! {
                served = axum::serve(listener, app) => served,
                () = stopped => Ok(()),
            }
        });
        // Dropping the connections cancels their jobs.
        runtime.shutdown_timeout(GRACE);
        if let Some(console) = self.console {
            console.stop();
        }
        served.map_err(broke_down)
    }
}

#[derive(Deserialize)]
struct Ticket {
    ticket: String,
}

async fn redeem(
    State(guard): State<Arc<Guard>>,
    Posted(offer): Posted<Ticket>,
) -> Served<impl IntoResponse> {
    Ok(Json(json!({ "token": guard.redeem(&offer.ticket)? })))
}

async fn no_such_route() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is no such route")
}

async fn wrong_method() -> Refusal {
    Refusal::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "this route takes another method",
    )
    .hint("GET reads, and POST does everything else")
}

fn cannot_listen(address: SocketAddr, cause: &io::Error) -> Error {
    let mut error = Error::system(format!("listen on {address}"), cause);
    match cause.kind() {
        IoKind::AddrNotAvailable => return error.hint("give --bind an address of this machine"),
        IoKind::AddrInUse => error.message = format!("port {} is already in use", address.port()),
        _ => {}
    }
    error.hint("name another with --port, or take any free one with --port 0")
}

fn broke_down(cause: io::Error) -> Error {
    Error::system("serve", &cause)
}
