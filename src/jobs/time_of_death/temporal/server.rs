//! Which Temporal server to use, and how to be let in.

use std::fs;
use std::time::Duration;

use temporalio_client::errors::ClientConnectError;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, IntoRequest, Status};
use temporalio_client::{
    Client, ClientOptions, ClientTlsOptions, Connection, ConnectionOptions, RetryOptions,
    TlsOptions,
};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use url::Url;

use crate::base::context::{Cancel, Context};
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::redact::redact;
use crate::jobs::time_of_death::remote::TemporalServer;
use crate::outside::http::is_loopback;

/// Not `TEMPORAL_API_KEY`: that opens the server of the user's own application.
pub const API_KEY: &str = "SEANCE_TEMPORAL_API_KEY";
const DEFAULT_PORT: u16 = 7233;
const PATIENCE: Duration = Duration::from_secs(20);
const CANCEL_POLL: Duration = Duration::from_millis(50);

impl TemporalServer {
    /// `identity` is what the server's own pages call this process.
    pub(super) async fn connect(&self, context: &Context, identity: &str) -> Result<Client> {
        let options = self.options(context, identity)?;
        let connecting = tokio::time::timeout(PATIENCE, Connection::connect(options));
        let connection = match unless_cancelled(&context.cancel, connecting).await? {
            Ok(Ok(connection)) => connection,
            Ok(Err(ClientConnectError::SystemInfoCallError(status))) => {
                return Err(self.refusal(&status));
            }
            Ok(Err(cause)) => return Err(self.unreachable(&first_cause(&cause))),
            Err(_) => return Err(self.unreachable("it does not answer")),
        };
        let client = Client::new(connection, ClientOptions::new(&self.namespace).build());
        let mut client = client.map_err(|cause| self.unreachable(&first_cause(&cause)))?;
        // A wrong namespace or key shows now, rather than as a wait without end.
        let request = DescribeNamespaceRequest {
            namespace: self.namespace.clone(),
            ..Default::default()
        };
        let described = client.describe_namespace(request.into_request());
        let described = unless_cancelled(&context.cancel, described).await?;
        described.map_err(|status| self.refusal(&status))?;
        Ok(client)
    }

    pub(in crate::jobs::time_of_death) fn validate(&self, context: &Context) -> Result<()> {
        self.options(context, "").map(drop)
    }

    fn options(&self, context: &Context, identity: &str) -> Result<ConnectionOptions> {
        let api_key = context.env.var(API_KEY).map(|key| key.trim().to_owned());
        let certificates = certificates(context)?;
        let url = self.url(api_key.is_some() || certificates.is_some())?;
        let is_secure = url.scheme() == "https";
        if api_key.is_some() && !is_secure && !is_loopback(&url) {
            let message = format!("{API_KEY} would be sent to '{}' in clear", self.address);
            return Err(Error::usage(message).hint("leave out 'http://', or unset the key"));
        }
        // Callers wait for a server that is away, and tell the user so.
        let retries = RetryOptions::builder().max_retries(4).build();
        Ok(ConnectionOptions::new(url)
            .identity(identity)
            .maybe_api_key(api_key)
            .maybe_tls_options(is_secure.then(|| certificates.unwrap_or_default()))
            .dns_load_balancing(None)
            .retry_options(retries)
            .build())
    }

    fn url(&self, has_credentials: bool) -> Result<Url> {
        let scheme = if has_credentials { "https" } else { "http" };
        let (scheme, rest) = (self.address.split_once("://")).unwrap_or((scheme, &self.address));
        // Parsed under a scheme with no port of its own, so that a missing one shows.
        let parts = Url::parse(&format!("grpc://{rest}")).ok().filter(|parts| {
            let is_bare = parts.username().is_empty() && parts.password().is_none();
            matches!(scheme, "http" | "https") && is_bare && matches!(parts.path(), "" | "/")
        });
        let url = parts.and_then(|parts| {
            let (host, port) = (parts.host_str()?, parts.port().unwrap_or(DEFAULT_PORT));
            Url::parse(&format!("{scheme}://{host}:{port}")).ok()
        });
        url.ok_or_else(|| {
            let address = redact(&self.address);
            Error::usage(format!("'{address}' is not the address of a server"))
                .hint("write it as HOST:PORT, or as https://HOST:PORT for TLS")
        })
    }

    fn unreachable(&self, cause: &str) -> Error {
        let message = format!("cannot reach Temporal at '{}': {cause}", self.address);
        let hint = if cause.contains("ertificate") {
            "SEANCE_TEMPORAL_CA names the server's authority; SEANCE_TEMPORAL_CERT and \
             SEANCE_TEMPORAL_KEY name your own certificate"
        } else {
            "'temporal server start-dev --db-filename FILE' starts a server; \
             one that needs TLS is written https://HOST:PORT"
        };
        Error::new(ErrorKind::Io, message).hint(hint)
    }

    /// A call's failure, in the user's terms.
    pub(super) fn refusal(&self, status: &Status) -> Error {
        let (address, reason) = (&self.address, status.message());
        let reason = reason
            .rsplit("response with status: ")
            .next()
            .unwrap_or(reason);
        let refused = Error::usage(format!("Temporal at '{address}' refuses: {reason}"));
        match status.code() {
            _ if is_denied(status) => refused.hint(format!(
                "check {API_KEY}, and that it opens the namespace '{}'",
                self.namespace
            )),
            Code::NotFound if is_about_namespace(status) => {
                refused.hint("name one that exists with --namespace")
            }
            _ if is_outage(status) => self.unreachable(&match std::error::Error::source(status) {
                Some(source) => first_cause(source),
                None => reason.to_owned(),
            }),
            _ => refused,
        }
    }
}

/// Whether asking again later may help.
pub fn is_outage(status: &Status) -> bool {
    !is_denied(status)
        && matches!(
            status.code(),
            Code::Aborted
                | Code::Cancelled
                | Code::DeadlineExceeded
                | Code::Internal
                | Code::ResourceExhausted
                | Code::Unavailable
                | Code::Unknown
        )
}

/// Whether the workflow or activity has ended, or was never there.
pub fn is_missing(status: &Status) -> bool {
    status.code() == Code::NotFound && !is_about_namespace(status)
}

fn is_denied(status: &Status) -> bool {
    // A gateway may answer with a web page, which the client takes for a fault in the protocol.
    let from_a_gateway = ["status: 401", "status: 403"];
    matches!(
        status.code(),
        Code::Unauthenticated | Code::PermissionDenied
    ) || from_a_gateway
        .iter()
        .any(|words| status.message().contains(words))
}

fn is_about_namespace(status: &Status) -> bool {
    status.message().starts_with("Namespace ")
}

pub async fn cancelled(cancel: &Cancel) -> Error {
    loop {
        if let Err(interrupted) = cancel.check() {
            return interrupted;
        }
        tokio::time::sleep(CANCEL_POLL).await;
    }
}

pub async fn unless_cancelled<T>(cancel: &Cancel, work: impl Future<Output = T>) -> Result<T> {
    tokio::select! {
        biased;
        interrupted = cancelled(cancel) => Err(interrupted),
        value = work => Ok(value),
    }
}

/// Runs async work from the blocking rest of the program.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(2).enable_all().build();
    let runtime = runtime
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")))?;
    let result = runtime.block_on(Box::pin(work));
    // A name look-up or a fetch cannot be stopped, and is not worth waiting for.
    runtime.shutdown_timeout(Duration::from_secs(1));
    result
}

pub fn first_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let first = std::iter::successors(Some(error), |error| error.source()).last();
    let first = first.unwrap_or(error);
    first
        .downcast_ref()
        .map_or_else(|| first.to_string(), crate::base::error::describe_io)
}

fn certificates(context: &Context) -> Result<Option<TlsOptions>> {
    let read = |variable, key| {
        let path = context.settings.text(variable, key);
        let path = path.map(|path| context.env.absolute(path));
        let content = path.map(|path| fs::read(&path).cannot("read", path));
        let hint = |error: Error| error.hint(format!("correct {variable} or {key}"));
        content.transpose().map_err(hint)
    };
    let authority = read("SEANCE_TEMPORAL_CA", "timeOfDeath.temporalCa")?;
    let certificate = read("SEANCE_TEMPORAL_CERT", "timeOfDeath.temporalCert")?;
    let key = read("SEANCE_TEMPORAL_KEY", "timeOfDeath.temporalKey")?;
    let own = match (certificate, key) {
        (None, None) if authority.is_none() => return Ok(None),
        (None, None) => None,
        (Some(certificate), Some(key)) => {
            let own = ClientTlsOptions::builder().client_cert(certificate);
            Some(own.client_private_key(key).build())
        }
        _ => {
            return Err(Error::usage("a client certificate goes with its key")
                .hint("set both SEANCE_TEMPORAL_CERT and SEANCE_TEMPORAL_KEY, or neither"));
        }
    };
    let options = TlsOptions::builder().maybe_server_root_ca_cert(authority);
    Ok(Some(options.maybe_client_tls_options(own).build()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    fn at(address: &str) -> TemporalServer {
        TemporalServer {
            address: address.to_owned(),
            namespace: "default".to_owned(),
            queue: "queue".to_owned(),
        }
    }

    #[test]
    fn credentials_mean_tls_unless_the_address_says_otherwise() {
        for (address, has_credentials, url) in [
            ("lab:7000", false, "http://lab:7000/"),
            ("lab", false, "http://lab:7233/"),
            ("[::1]:7000", false, "http://[::1]:7000/"),
            ("lab:7000", true, "https://lab:7000/"),
            ("https://lab:443", false, "https://lab/"),
            ("http://localhost:7000", true, "http://localhost:7000/"),
        ] {
            assert_eq!(at(address).url(has_credentials).unwrap().as_str(), url);
        }
    }

    #[test]
    fn what_is_no_address_is_refused() {
        for address in [
            "",
            ":7233",
            "lab:port",
            "ftp://lab",
            "lab/x",
            "a:b@lab",
            "a b",
        ] {
            assert!(at(address).url(false).is_err(), "{address}");
        }
    }

    #[test]
    fn a_key_is_never_sent_to_another_machine_in_clear() {
        let sandbox = Sandbox::new().with_var(API_KEY, "key");
        let (context, _) = sandbox.context(sandbox.root());
        let options = |address| at(address).options(&context, "me");
        assert!(
            options("http://lab:7233")
                .unwrap_err()
                .message
                .contains("in clear")
        );
        assert!(options("lab:7233").unwrap().tls_options.is_some());
        assert!(
            options("http://127.0.0.1:7233")
                .unwrap()
                .tls_options
                .is_none()
        );
    }
}
