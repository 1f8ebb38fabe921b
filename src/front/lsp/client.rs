//! What the server sends to the editor.

use std::sync::Arc;

use lsp_server::{ErrorCode, Message, RequestId, Response};
use lsp_types::notification::{LogMessage, Notification};
use lsp_types::{LogMessageParams, MessageType};
use serde_json::Value;

use crate::base::context::Notices;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::neutralise;

/// If the editor has gone, the end of its input stops the server; a failed send needs no care.
#[derive(Clone)]
pub struct Editor(pub Arc<dyn Fn(Message) + Send + Sync>);

impl Editor {
    pub fn notify<N: Notification>(&self, params: N::Params) {
        self.0(lsp_server::Notification::new(N::METHOD.to_owned(), params).into());
    }

    pub fn reply(&self, id: RequestId, result: Result<Value>) {
        match result {
            Ok(value) => self.0(Response::new_ok(id, value).into()),
            Err(error) => {
                let code = match error.kind {
                    ErrorKind::Interrupted => ErrorCode::RequestCanceled,
                    ErrorKind::Usage => ErrorCode::InvalidParams,
                    _ => ErrorCode::RequestFailed,
                };
                self.refuse(id, code, &described(&error));
            }
        }
    }

    pub fn refuse(&self, id: RequestId, code: ErrorCode, message: &str) {
        self.0(Response::new_err(id, code as i32, message.to_owned()).into());
    }

    /// Nobody asked for a hover or a hint, so their failures go to the log and not into a popup.
    pub fn logging_failure<T: Default>(&self, result: Result<T>) -> Result<T> {
        match result {
            Err(error) if error.kind != ErrorKind::Interrupted => {
                self.log(MessageType::ERROR, &described(&error));
                Ok(T::default())
            }
            result => result,
        }
    }

    fn log(&self, typ: MessageType, message: &str) {
        let message = neutralise(message).to_string();
        self.notify::<LogMessage>(LogMessageParams { typ, message });
    }
}

fn described(error: &Error) -> String {
    let parts = std::iter::once(&error.message).chain(&error.hints);
    Vec::from_iter(parts.map(String::as_str)).join("; ")
}

impl Notices for Editor {
    fn warning(&self, message: &str) {
        self.log(MessageType::WARNING, message);
    }

    fn hint(&self, message: &str) {
        self.log(MessageType::INFO, message);
    }
}
