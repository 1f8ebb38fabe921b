//! `git seance lsp`: a language server for any editor and language.
//!
//! This thread only keeps the open files' text and hands out work. Hovers and hints each have a
//! lane of their own, so neither waits for the other, and typing waits for neither.

mod answers;
mod client;
mod document;
mod lane;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId};
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    ExecuteCommandParams, HoverParams, MarkupKind, PublishDiagnosticsParams, Url,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::base::context::{CancelOnDrop, Context};
use crate::base::error::{Error, ErrorKind, Result};
use crate::jobs::pamyo::editor::Histories;
use client::Editor;
use document::OpenDocument;
use lane::Lane;

/// Hints wait for a pause in the typing.
const PAUSE: Duration = Duration::from_millis(300);
/// How often to look whether a commit or a checkout has moved HEAD.
const WATCH_EVERY: Duration = Duration::from_secs(1);

/// Gives the console's address for a repository's top, a path from there, and a line.
pub type ConsoleAddress<'a> = &'a mut dyn FnMut(&Path, &Path, usize) -> Result<String>;

struct LanguageServer<'a> {
    context: Context,
    editor: Editor,
    histories: Arc<Histories>,
    console: ConsoleAddress<'a>,
    markup: MarkupKind,
    can_show_documents: bool,
    /// Each open file, and the review of its newest text.
    documents: HashMap<Url, (OpenDocument, Option<CancelOnDrop>)>,
    hovers: Lane,
    hover: Option<(RequestId, Url, CancelOnDrop)>,
    reviews: Lane,
}

/// Serves until the editor leaves, and says whether it asked for a shutdown first.
pub fn serve(context: &Context, console: ConsoleAddress) -> Result<bool> {
    let (connection, _threads) = Connection::stdio();
    let broken = |cause| {
        Error::usage(format!("the editor broke the protocol: {cause}"))
            .hint("an editor starts this command; see 'git seance --help'")
    };
    let goes_on = || !context.cancel.is_cancelled();
    let greeted = (connection.initialize_start_while(goes_on)).and_then(|(id, params)| {
        connection.initialize_finish_while(id, introduction(), goes_on)?;
        Ok(params)
    });
    context.cancel.check()?;
    let params = greeted.map_err(broken)?;

    let sender = connection.sender.clone();
    let editor = Editor(Arc::new(move |message| drop(sender.send(message))));
    let context = Context {
        notices: Arc::new(editor.clone()),
        ..context.clone()
    };
    let offered = &params["capabilities"];
    let formats = offered["textDocument"]["hover"]["contentFormat"].as_array();
    let mut server = LanguageServer {
        markup: match formats.is_some_and(|formats| formats.contains(&json!("markdown"))) {
            true => MarkupKind::Markdown,
            false => MarkupKind::PlainText,
        },
        can_show_documents: offered["window"]["showDocument"]["support"] == true,
        hovers: Lane::start(&context)?,
        reviews: Lane::start(&context)?,
        hover: None,
        documents: HashMap::new(),
        histories: Arc::default(),
        context,
        editor,
        console,
    };
    let (mut moves, mut watched, mut is_shut_down) = (0, Instant::now(), false);
    while !server.context.cancel.is_cancelled() {
        match connection.receiver.recv_timeout(WATCH_EVERY) {
            // The input ends with 'exit'.
            Ok(Message::Request(Request { id, .. })) if is_shut_down => {
                (server.editor).refuse(
                    id,
                    ErrorCode::InvalidRequest,
                    "the server is shutting down",
                );
            }
            Ok(Message::Request(request)) if request.method == "shutdown" => {
                server.documents.clear();
                server.editor.reply(request.id, Ok(Value::Null));
                is_shut_down = true;
            }
            Ok(Message::Request(request)) => server.answer(request),
            Ok(Message::Notification(notification)) => {
                let heard = server.hear(notification);
                server.editor.logging_failure(heard)?;
            }
            Ok(Message::Response(_)) => {}
            Err(silence) if silence.is_timeout() => {}
            Err(_) => break,
        }
        if watched.elapsed() >= WATCH_EVERY {
            watched = Instant::now();
            let files = Vec::from_iter(server.documents.values().map(|(it, _)| &*it.path));
            if std::mem::replace(&mut moves, server.histories.drop_stale(&files)) != moves {
                let open = Vec::from_iter(server.documents.keys().cloned());
                open.into_iter().for_each(|uri| server.review(uri));
            }
        }
    }
    Ok(is_shut_down)
}

fn introduction() -> Value {
    json!({
        "serverInfo": { "name": "git-seance", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": {
                "openClose": true,
                "change": lsp_types::TextDocumentSyncKind::INCREMENTAL,
            },
            "hoverProvider": true,
            "codeActionProvider": { "codeActionKinds": [answers::ACTION_KIND] },
            "executeCommandProvider": { "commands": [answers::OPEN_IN_CONSOLE] },
            // Each file is read in its own repository, so one server does for any folders.
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        },
    })
}

fn parsed<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_json::from_value(params).map_err(|cause| Error::usage(format!("bad parameters: {cause}")))
}

impl LanguageServer<'_> {
    fn answer(&mut self, Request { id, method, params }: Request) {
        let result = match method.as_str() {
            "textDocument/hover" => match parsed(params) {
                Ok(params) => return self.hover(id, params),
                Err(error) => Err(error),
            },
            "textDocument/codeAction" => parsed(params).map(|it| json!(answers::actions(&it))),
            "workspace/executeCommand" => parsed(params).and_then(|it| self.open_console(&id, it)),
            _ => {
                let message = format!("'{method}' is not offered");
                return self.editor.refuse(id, ErrorCode::MethodNotFound, &message);
            }
        };
        self.editor.reply(id, result);
    }

    fn hear(&mut self, Notification { method, params }: Notification) -> Result<()> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let it = parsed::<DidOpenTextDocumentParams>(params)?.text_document;
                // Other schemes show an old revision, a diff or a file on another machine.
                if let ("file", Ok(path)) = (it.uri.scheme(), it.uri.to_file_path()) {
                    let document = OpenDocument::new(path, it.version, &it.text);
                    self.documents.insert(it.uri.clone(), (document, None));
                    self.review(it.uri);
                }
            }
            "textDocument/didChange" => {
                let it: DidChangeTextDocumentParams = parsed(params)?;
                if let Some((document, _)) = self.documents.get_mut(&it.text_document.uri) {
                    it.content_changes
                        .iter()
                        .for_each(|change| document.apply(change));
                    document.version = it.text_document.version;
                    self.hover
                        .take_if(|(_, uri, _)| *uri == it.text_document.uri);
                    self.review(it.text_document.uri);
                }
            }
            "textDocument/didClose" => {
                let uri = parsed::<DidCloseTextDocumentParams>(params)?
                    .text_document
                    .uri;
                if self.documents.remove(&uri).is_some() {
                    // In its lane, so that it comes after any hints that are on their way.
                    let (editor, none) = (
                        self.editor.clone(),
                        PublishDiagnosticsParams::new(uri, Vec::new(), None),
                    );
                    self.reviews
                        .add(move |_| editor.notify::<PublishDiagnostics>(none));
                }
            }
            "$/cancelRequest" => drop(self.hover.take_if(|(id, ..)| json!(id) == params["id"])),
            _ => {}
        }
        Ok(())
    }

    fn hover(&mut self, id: RequestId, params: HoverParams) {
        let place = params.text_document_position_params;
        let Some((document, _)) = self.documents.get(&place.text_document.uri) else {
            return self.editor.reply(id, Ok(Value::Null));
        };
        let (buffer, line) = (document.buffer(), place.position.line as usize + 1);
        let (editor, histories) = (self.editor.clone(), Arc::clone(&self.histories));
        let (markup, own_id) = (self.markup.clone(), id.clone());
        let pending = self.hovers.add(move |context| {
            let glance = context
                .cancel
                .check()
                .and_then(|()| histories.glance(context, &buffer, line));
            let hover =
                |glance: Option<Arc<_>>| json!(glance.map(|it| answers::hover(&it, markup)));
            editor.reply(own_id, editor.logging_failure(glance).map(hover));
        });
        self.hover = Some((id, place.text_document.uri, pending));
    }

    fn review(&mut self, uri: Url) {
        let Some((document, pending)) = self.documents.get_mut(&uri) else {
            return;
        };
        let (buffer, version, due) = (document.buffer(), document.version, Instant::now() + PAUSE);
        let (editor, histories) = (self.editor.clone(), Arc::clone(&self.histories));
        *pending = Some(self.reviews.add(move |context| {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            let review = context
                .cancel
                .check()
                .and_then(|()| histories.review(context, &buffer));
            if let (Ok(review), false) = (
                editor.logging_failure(review),
                context.cancel.is_cancelled(),
            ) {
                let hints = review.map(|review| answers::hints(&review, &buffer.text));
                let hints =
                    PublishDiagnosticsParams::new(uri, hints.unwrap_or_default(), Some(version));
                editor.notify::<PublishDiagnostics>(hints);
            }
        }));
    }

    fn open_console(&mut self, id: &RequestId, params: ExecuteCommandParams) -> Result<Value> {
        if params.command != answers::OPEN_IN_CONSOLE {
            return Err(Error::usage(format!(
                "'{}' is not a command",
                params.command
            )));
        }
        let (uri, line): (Url, u32) = parsed(params.arguments.into())?;
        let buffer = self
            .documents
            .get(&uri)
            .map(|(document, _)| document.buffer());
        let place = buffer.map(|it| {
            self.histories
                .saved_place(&self.context, &it, line as usize + 1)
        });
        let (top, path, line) = place.transpose()?.flatten().ok_or_else(|| {
            Error::new(ErrorKind::NotFound, "this file has no history to show")
                .hint("open a file that is committed to a git repository")
        })?;
        let address = (self.console)(&top, &path, line)?;
        if self.can_show_documents {
            let (id, params) = (
                format!("show for {id}"),
                json!({ "uri": address, "external": true }),
            );
            self.editor.0(Request::new(id.into(), "window/showDocument".to_owned(), params).into());
        } else {
            self.context.open_in_browser(address);
        }
        Ok(Value::Null)
    }
}
