//! A request's arguments, refused in our own words when they make no sense.

use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::refusal::{Refusal, Served};
use crate::base::error::{Error, Result};

const LONGEST_QUESTION: usize = 2000;

/// The query string of a GET.
pub struct Params<T>(pub T);

/// The JSON body of a POST. A form on another site cannot send that type.
pub struct Posted<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Served<Self> {
        let query = Query::try_from_uri(&parts.uri);
        let query = query.map_err(|cause| misshapen(cause.status(), &cause.body_text()))?;
        Ok(Self(query.0))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Posted<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Served<Self> {
        let body = axum::Json::from_request(request, state).await;
        let body = body.map_err(|cause| misshapen(cause.status(), &cause.body_text()))?;
        Ok(Self(body.0))
    }
}

/// The same request, once all of its body has come.
pub async fn buffered(request: Request, limit: usize) -> Served<Request> {
    let (parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, limit).await;
    let body = body.map_err(|_| misshapen(StatusCode::PAYLOAD_TOO_LARGE, ""))?;
    Ok(Request::from_parts(parts, body.into()))
}

fn misshapen(status: StatusCode, cause: &str) -> Refusal {
    if status == StatusCode::PAYLOAD_TOO_LARGE {
        return Refusal::new(status, "the request is too large").hint("send less");
    }
    Refusal::new(status, format!("bad request: {cause}"))
        .hint("docs/deployment.md lists the routes and their arguments")
}

pub fn bounded_question(question: &str) -> Result<&str> {
    if question.chars().count() > LONGEST_QUESTION {
        let message = format!("the question is longer than {LONGEST_QUESTION} characters");
        return Err(Error::usage(message).hint("ask one thing at a time"));
    }
    Ok(question.trim())
}
