//! A model server on loopback that says what a test tells it to, in either protocol.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::Sandbox;

pub const SCRIPTED_MODEL: &str = "scripted";

/// What the server does with one chat request.
#[derive(Debug, Clone)]
pub enum Script {
    /// Streams this text, three characters at a time, and finishes properly.
    Say(String),
    /// Streams it, then reports that the limit on tokens was reached.
    CutOff(String),
    /// Streams it, then ends with no error and no reason, as after thirty identical tokens.
    StopShort(String),
    /// Streams it, then dies as each protocol's servers do.
    Crash(String),
    /// Streams it, then waits for the client to hang up. With no text, not even a header is sent.
    Hang(String),
    /// Streams this text over and over.
    Endless(String),
    /// This status and exactly this body.
    Status(u16, String),
}

impl Script {
    /// Also takes a `json!` value.
    pub fn say(text: impl ToString) -> Self {
        Self::Say(text.to_string())
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
    /// How many chat requests came before this one.
    pub number: usize,
}

impl Request {
    pub fn messages(&self) -> Vec<&str> {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        messages
            .filter_map(|message| message["content"].as_str())
            .collect()
    }

    /// Everything that the model would read.
    pub fn prompt(&self) -> String {
        self.messages().join("\n")
    }

    pub fn schema(&self) -> Option<&Value> {
        let nested = || self.body.pointer("/response_format/json_schema/schema");
        self.body.get("format").or_else(nested)
    }

    fn is_chat(&self) -> bool {
        self.path.ends_with("/api/chat") || self.is_openai()
    }

    fn is_openai(&self) -> bool {
        self.path.ends_with("/v1/chat/completions")
    }
}

pub struct ScriptedServer {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    script: Box<dyn Fn(&Request) -> Script + Send + Sync>,
    state: Mutex<State>,
    changed: Condvar,
    stopped: AtomicBool,
}

#[derive(Default)]
struct State {
    chats: Vec<Request>,
    hang_ups: usize,
    models: Value,
    context_length: usize,
}

impl ScriptedServer {
    pub fn start(script: impl Fn(&Request) -> Script + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            shared: Arc::new(Shared {
                script: Box::new(script),
                state: Mutex::default(),
                changed: Condvar::new(),
                stopped: AtomicBool::new(false),
            }),
        };
        let shared = server.shared.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if shared.stopped.load(Ordering::SeqCst) {
                    break;
                }
                let shared = shared.clone();
                // An error here is the client hanging up, which it may do at any time.
                thread::spawn(move || shared.serve(stream).ok());
            }
        });
        server
            .with_models(json!([{"name": format!("{SCRIPTED_MODEL}:latest")}]))
            .with_context_length(32_768)
    }

    /// Gives the same answer to every question.
    pub fn saying(text: impl ToString) -> Self {
        let script = Script::say(text);
        Self::start(move |_| script.clone())
    }

    /// The `models` of `/api/tags`. With `null`, that route does not exist.
    pub fn with_models(self, models: Value) -> Self {
        self.shared.state.lock().unwrap().models = models;
        self
    }

    pub fn with_context_length(self, tokens: usize) -> Self {
        self.shared.state.lock().unwrap().context_length = tokens;
        self
    }

    pub fn host(&self) -> String {
        self.address.to_string()
    }

    /// The same world, in which this server is Ollama and its model is the configured one.
    pub fn as_ollama(&self, sandbox: &Sandbox) -> Sandbox {
        let sandbox = sandbox.with_var("SEANCE_MODEL", SCRIPTED_MODEL);
        sandbox.with_var("OLLAMA_HOST", self.host())
    }

    pub fn as_openai(&self, sandbox: &Sandbox) -> Sandbox {
        let sandbox = sandbox.with_var("SEANCE_MODEL", SCRIPTED_MODEL);
        sandbox.with_var("SEANCE_LLM_BASE_URL", format!("http://{}/v1", self.address))
    }

    /// The chat requests so far.
    pub fn chats(&self) -> Vec<Request> {
        self.shared.state.lock().unwrap().chats.clone()
    }

    pub fn wait_for_chat(&self) {
        self.wait_until("a chat request", |state| !state.chats.is_empty());
    }

    /// Waits for the client to close a connection that `Hang` or `Endless` keeps open.
    pub fn wait_for_hang_up(&self) {
        self.wait_until("the client to hang up", |state| state.hang_ups > 0);
    }

    fn wait_until(&self, what: &str, happened: impl Fn(&State) -> bool) {
        let (state, patience) = (self.shared.state.lock().unwrap(), Duration::from_secs(120));
        let waited = self
            .shared
            .changed
            .wait_timeout_while(state, patience, |state| !happened(state));
        assert!(!waited.unwrap().1.timed_out(), "waited in vain for {what}");
    }
}

impl Drop for ScriptedServer {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener.
        TcpStream::connect(self.address).ok();
    }
}

impl Shared {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let mut request = read_request(&stream)?;
        if !request.is_chat() {
            let (status, body) = self.look_up(&request.path);
            return respond(&mut stream, status, &body);
        }
        self.change(|state| {
            request.number = state.chats.len();
            state.chats.push(request.clone());
        });
        let script = (self.script)(&request);
        let played = play(&mut stream, &script, request.is_openai());
        if matches!(script, Script::Hang(_) | Script::Endless(_)) {
            self.change(|state| state.hang_ups += 1);
        }
        played
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock().unwrap());
        self.changed.notify_all();
    }

    fn look_up(&self, path: &str) -> (u16, String) {
        let state = self.state.lock().unwrap();
        let names = state.models.as_array().into_iter().flatten();
        let body = match path {
            "/api/tags" if !state.models.is_null() => json!({"models": state.models}),
            "/api/show" => json!({"model_info": {
                "general.architecture": "toy",
                "toy.context_length": state.context_length,
            }}),
            "/v1/models" => {
                json!({"data": names.map(|model| json!({"id": model["name"]})).collect::<Value>()})
            }
            _ => return (404, "404 page not found".to_owned()),
        };
        (200, body.to_string())
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while reader.read_line(&mut head)? > "\r\n".len() {}
    let lower = head.to_lowercase();
    let length = lower
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    Ok(Request {
        path: head.split(' ').nth(1).unwrap_or_default().to_owned(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
        head,
        number: 0,
    })
}

/// The body ends when the connection closes. Only a redirect makes a client look at `Location`.
fn respond(stream: &mut TcpStream, status: u16, body: &str) -> io::Result<()> {
    let head =
        format!("HTTP/1.1 {status} Scripted\r\nConnection: close\r\nLocation: /elsewhere/api/chat");
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())
}

fn play(stream: &mut TcpStream, script: &Script, is_openai: bool) -> io::Result<()> {
    let text = match script {
        Script::Status(status, body) => return respond(stream, *status, body),
        Script::Hang(text) if text.is_empty() => return stream.read(&mut [0]).map(drop),
        Script::Say(text)
        | Script::CutOff(text)
        | Script::StopShort(text)
        | Script::Crash(text)
        | Script::Hang(text)
        | Script::Endless(text) => text,
    };
    let characters: Vec<char> = text.chars().collect();
    let pieces = characters.chunks(3).map(String::from_iter);
    let lines: String = pieces.map(|piece| piece_line(&piece, is_openai)).collect();
    respond(stream, 200, &lines)?;
    let ending = match (script, is_openai) {
        (Script::Hang(_), _) => return stream.read(&mut [0]).map(drop),
        (Script::Endless(_), _) => loop {
            stream.write_all(lines.as_bytes())?;
        },
        (Script::Say(_), _) => last_lines("stop", is_openai),
        (Script::CutOff(_), _) => last_lines("length", is_openai),
        (Script::Crash(_), false) => "{\"error\":\"the runner has died\"}\n".to_owned(),
        (Script::StopShort(_), true) => "data: [DONE]\n\n".to_owned(),
        _ => String::new(),
    };
    stream.write_all(ending.as_bytes())
}

fn piece_line(piece: &str, is_openai: bool) -> String {
    if is_openai {
        let choice = json!({"delta": {"content": piece}, "finish_reason": null});
        return format!("data: {}\n\n", json!({"choices": [choice]}));
    }
    format!(
        "{}\n",
        json!({"message": {"content": piece}, "done": false})
    )
}

fn last_lines(reason: &str, is_openai: bool) -> String {
    if is_openai {
        let finish = json!({"choices": [{"delta": {}, "finish_reason": reason}]});
        let usage =
            json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}});
        return format!("data: {finish}\n\ndata: {usage}\n\ndata: [DONE]\n\n");
    }
    let last = json!({
        "message": {"content": ""}, "done": true, "done_reason": reason,
        "prompt_eval_count": 100, "eval_count": 10, "prompt_eval_duration": 7_000_000,
    });
    format!("{last}\n")
}
