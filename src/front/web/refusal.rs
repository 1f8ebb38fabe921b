//! Why a request was not served, as a status and the error's own words.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

use crate::base::error::{Error, ErrorKind};
use crate::base::redact::{Redacted, redact};

pub type Served<T> = Result<T, Refusal>;

#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub error: Error,
    /// In seconds.
    pub retry_after: Option<i64>,
}

/// A refusal as a client reads it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ErrorReply {
    status: u16,
    message: Redacted,
    hints: Vec<Redacted>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            error: Error::usage(message),
            retry_after: None,
        }
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.error = self.error.hint(hint);
        self
    }

    pub fn reply(&self) -> ErrorReply {
        ErrorReply {
            status: self.status.as_u16(),
            message: redact(&self.error.message),
            hints: self.error.hints.iter().map(|hint| redact(hint)).collect(),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::Usage | ErrorKind::UnknownRevision => StatusCode::BAD_REQUEST,
            ErrorKind::NotARepository | ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::MissingObject | ErrorKind::Limit => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::Stale | ErrorKind::AlreadyExists => StatusCode::CONFLICT,
            ErrorKind::Model => StatusCode::BAD_GATEWAY,
            ErrorKind::TimedOut => StatusCode::GATEWAY_TIMEOUT,
            ErrorKind::Interrupted => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self {
            status,
            error,
            retry_after: None,
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = axum::Json(json!({ "schema": 1, "error": self.reply() }));
        let mut response = (self.status, body).into_response();
        if let Some(seconds) = self.retry_after {
            let headers = response.headers_mut();
            headers.insert(header::RETRY_AFTER, HeaderValue::from(seconds));
        }
        response
    }
}
