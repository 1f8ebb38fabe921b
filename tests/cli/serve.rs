//! `git seance serve` and `export`, without a browser. The journeys are in tests/browser.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::run::binaries;
use crate::support::{Sandbox, Script, ScriptedServer, TestRepo, snapshot};

pub struct Console {
    process: Child,
    host: String,
    token: String,
}

pub struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Console {
    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut command = sandbox.command(binaries().join("git-seance"), sandbox.root());
        command.args(["serve", "--port", "0"]).args(args);
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = lines.next().unwrap().unwrap();
        let (host, token) = url
            .strip_prefix("http://")
            .unwrap()
            .split_once("/?token=")
            .unwrap();
        Self {
            process,
            host: host.to_owned(),
            token: token.to_owned(),
        }
    }

    pub fn over_yard(sandbox: &Sandbox) -> Self {
        Self::start(sandbox, &["yard", "--no-open"])
    }

    /// Sends what the page would, but for `changes`; an empty value leaves a header out.
    fn send(&self, line: &str, changes: &[(&str, &str)], body: &str) -> TcpStream {
        let (bearer, length) = (format!("Bearer {}", self.token), body.len().to_string());
        let usual = [
            ("Host", self.host.as_str()),
            ("Authorization", &bearer),
            ("Content-Type", "application/json"),
            ("Content-Length", &length),
        ];
        let kept = usual
            .iter()
            .filter(|(name, _)| changes.iter().all(|(other, _)| other != name));
        let headers = kept.chain(changes).filter(|(_, value)| !value.is_empty());
        let headers: Vec<_> = headers
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let request = format!(
            "{line} HTTP/1.1\r\nConnection: close\r\n{}\r\n{body}",
            headers.concat()
        );
        // The server may refuse a large request before it has all been sent.
        stream.write_all(request.as_bytes()).ok();
        stream
    }

    fn call(&self, line: &str, changes: &[(&str, &str)], body: &str) -> Reply {
        let mut text = Vec::new();
        self.send(line, changes, body).read_to_end(&mut text).ok();
        let text = String::from_utf8(text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Reply {
            status: head[9..12].parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    pub fn get(&self, route: &str) -> Reply {
        self.call(&format!("GET /api/{route}"), &[], "")
    }

    pub fn post(&self, route: &str, body: &Value) -> Reply {
        self.call(&format!("POST /api/{route}"), &[], &body.to_string())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}

pub fn project(sandbox: &Sandbox, name: &str) -> TestRepo {
    let repo = sandbox.repo(name);
    repo.write("app.py", "RETRIES = 3\n").commit("Begin");
    repo.write("app.py", "RETRIES = 7\n")
        .commit("Retry more\n\nRaise RETRIES to 7 because the gateway drops six calls in a row.");
    repo
}

#[test]
fn a_request_needs_the_token_our_host_our_origin_and_the_right_method() {
    let sandbox = Sandbox::new();
    project(&sandbox, "yard/app");
    let console = Console::over_yard(&sandbox);
    let own_origin = format!("http://{}", console.host);
    let in_query = format!("GET /api/graveyard?token={}", console.token);
    for (line, header, status) in [
        ("GET /api/graveyard", ("Origin", own_origin.as_str()), 200),
        ("GET /api/graveyard", ("Authorization", ""), 401),
        ("GET /api/graveyard", ("Authorization", "Bearer wrong"), 401),
        ("GET /api/unknown", ("Authorization", ""), 401),
        (&in_query, ("Authorization", ""), 401),
        ("GET /api/graveyard", ("Host", "elsewhere.example"), 403),
        ("GET /", ("Host", "elsewhere.example"), 403),
        (
            "GET /api/graveyard",
            ("Origin", "http://elsewhere.example"),
            403,
        ),
        ("GET /api/graveyard", ("Origin", "null"), 403),
        ("GET /api/graveyard", ("Sec-Fetch-Site", "cross-site"), 403),
        ("GET /api/demo", ("Accept", "*/*"), 405),
        ("GET /api/obituary", ("Accept", "*/*"), 405),
        ("GET /api/case/resume", ("Accept", "*/*"), 405),
        ("POST /api/folders", ("Content-Type", "text/plain"), 415),
        ("POST /api/folders", ("Accept", "*/*"), 400),
        ("GET /js/../../Cargo.toml", ("Accept", "*/*"), 404),
        ("GET /", ("Authorization", ""), 200),
    ] {
        let reply = console.call(line, &[header], "");
        assert_eq!(reply.status, status, "{line} {header:?}: {}", reply.body);
        assert!(
            reply
                .head
                .contains("content-security-policy: default-src 'none';")
        );
        assert!(!reply.head.contains("unsafe-") && !reply.body.contains(&console.token));
    }
    let long = |length| json!({"repo": "app", "question": "?".repeat(length)});
    assert_eq!(console.post("ask", &long(1 << 20)).status, 413);
    assert_eq!(console.post("ask", &long(2001)).status, 400);
    assert_ne!(console.token, Console::over_yard(&sandbox).token);
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_chosen_folders_is_read_until_its_folder_is_chosen() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new();
    let (repo, other) = (
        project(&sandbox, "yard/app"),
        project(&sandbox, "yard-2/other"),
    );
    repo.write("lib/app.py", "mine\n")
        .write(".env", "RETRIES=1\n");
    symlink(other.path.join("app.py"), repo.path.join("link.py")).unwrap();
    repo.commit("Add a folder, a secret file and a link");
    fs::remove_dir_all(repo.path.join("lib")).unwrap();
    symlink(&other.path, repo.path.join("lib")).unwrap();
    symlink(&other.path, sandbox.path("yard/door")).unwrap();
    let elsewhere = project(&sandbox, "yard/elsewhere");
    elsewhere.git(&["config", "core.worktree", other.path.to_str().unwrap()]);
    let search = [
        "time-of-death",
        "HEAD~",
        "HEAD",
        "--json",
        "--",
        "grep",
        "3",
        "app.py",
    ];
    let case = other.run(&search).exits(0).json()["case"].clone();

    let console = Console::over_yard(&sandbox);
    let shown_case = format!("case?case={}", case.as_str().unwrap());
    for route in [
        "graveyard?dir=..",
        "graveyard?dir=../absent",
        "record?repo=../yard-2/other",
        "record?repo=door",
        "record?repo=door/absent",
        "record?repo=elsewhere",
        "file?repo=app&path=../../yard-2/other/app.py",
        &format!("file?repo=app&path={}/app.py", other.path.display()),
        "file?repo=app&path=lib/app.py",
        "file?repo=app&path=.git/config",
        &shown_case,
    ] {
        assert_eq!(console.get(route).status, 403, "{route}");
    }
    for path in ["link.py", ".env"] {
        let reply = console.get(&format!("file?repo=app&path={path}"));
        assert!(
            reply.status >= 400 && !reply.body.contains("RETRIES"),
            "{}",
            reply.body
        );
    }
    let plan = json!({"repo": "app", "good": "HEAD~", "bad": "HEAD", "check": "lib/app.py"});
    assert_eq!(console.post("cases", &plan).status, 403);
    console.post("folders", &json!({"path": "yard-2"})).json();
    assert_eq!(console.get(&shown_case).json()["verdict"], "confirmed");
}

#[test]
fn the_built_in_answer_is_sent_while_the_model_is_still_reading() {
    let model = ScriptedServer::start(|_| Script::Hang(String::new()));
    let sandbox = model.as_ollama(&Sandbox::new());
    let reason = "The gateway drops up to six calls in a row, so fewer retries lose orders.";
    let repo = project(&sandbox, "yard/app");
    repo.write("pay.py", "RETRIES = 7\n")
        .commit(&format!("Retry\n\n{reason}"));
    let console = Console::over_yard(&sandbox);
    let client = console.send(
        "POST /api/why",
        &[("Accept", "application/x-ndjson")],
        r#"{"repo":"app","path":"pay.py","line":1}"#,
    );
    let mut events = BufReader::new(client).lines().map(Result::unwrap);
    let early = events.find(|line| line.contains(r#""event":"built_in""#));
    assert!(early.unwrap().contains(reason));
    model.wait_for_chat();
}

#[test]
fn a_client_that_leaves_stops_its_model_request_whether_or_not_it_streams() {
    for accept in ["application/json", "application/x-ndjson"] {
        let model = ScriptedServer::start(|_| Script::Hang(String::new()));
        let sandbox = model.as_ollama(&Sandbox::new());
        project(&sandbox, "yard/app");
        let console = Console::over_yard(&sandbox);
        let client = console.send(
            "POST /api/autopsy",
            &[("Accept", accept)],
            r#"{"repo":"app"}"#,
        );
        model.wait_for_chat();
        drop(client);
        model.wait_for_hang_up();
    }
}

#[cfg(unix)]
#[test]
fn the_browser_is_given_a_ticket_that_works_once_and_never_the_token() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    let browser = sandbox.write("browser", "#!/bin/sh\necho \"$1\" >told\n");
    fs::set_permissions(&browser, fs::Permissions::from_mode(0o755)).unwrap();
    let told = sandbox
        .command("mkfifo", sandbox.root())
        .arg("told")
        .status();
    assert!(told.unwrap().success());
    let console = Console::start(&sandbox.with_var("BROWSER", browser), &[]);
    let url = fs::read_to_string(sandbox.path("told")).unwrap();
    assert!(!url.contains(&console.token));
    let (_, ticket) = url.trim().split_once("?ticket=").unwrap();
    let redeem = |ticket| {
        let body = json!({ "ticket": ticket }).to_string();
        console.call("POST /ticket", &[("Authorization", "")], &body)
    };
    assert_eq!(redeem("guess").status, 401);
    assert_eq!(redeem(ticket).json()["token"], console.token);
    assert_eq!(redeem(ticket).status, 401);
}

#[test]
fn a_busy_port_a_missing_folder_and_an_outside_address_are_explained() {
    let sandbox = Sandbox::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let busy = sandbox.with_var("SEANCE_PORT", &port);
    let serve = |args: &[&str]| {
        busy.run(
            sandbox.root(),
            &[&["seance", "serve", "--no-open"], args].concat(),
        )
        .exits(2)
    };
    serve(&[])
        .complains(&format!("port {port} is already in use"))
        .complains("--port 0");
    serve(&["absent", "--port", "0"]).complains("cannot open");
    serve(&["--bind", "0.0.0.0"]).complains("will not listen on '0.0.0.0'");
    serve(&["--daily-limit", "5"]).complains("--public");
}

#[test]
fn an_export_replaces_an_earlier_recording_and_nothing_else() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "app");
    let before = snapshot(&repo.path);
    for question in ["Who wrote you?", "Why seven retries?"] {
        let ran = repo.run(&["seance", "export", "../site", "--ask", question]);
        ran.exits(0)
            .prints("index.html")
            .complains("read it before you share it");
    }
    let page = fs::read_to_string(sandbox.path("site/index.html")).unwrap();
    assert!(page.contains("Why seven retries?") && !page.contains("Who wrote you?"));
    assert!(before == snapshot(&repo.path));

    let mine = sandbox.write("blog/index.html", "mine");
    repo.run(&["seance", "export", "../blog"])
        .exits(2)
        .complains("is not a recording");
    assert_eq!(fs::read_to_string(mine).unwrap(), "mine");
    let ran = repo.run(&["seance", "export", "../new", "--room", "javascript:void(0)"]);
    ran.exits(2).complains("--room");
    assert!(!sandbox.path("new").exists());
}
