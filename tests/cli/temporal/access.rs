//! Reaching a server: wrong addresses, namespaces, TLS and API keys.

use std::net::TcpStream;

use super::cluster::{Process, Temporal, free_port, with_var, worker};
use crate::support::TestRepo;
use crate::time_of_death::{CHECK, receipts, search, shop, wait_until};

const KEY: &str = "open-sesame";

#[test]
fn a_server_that_is_not_there_is_an_error_and_the_case_can_go_on_here() {
    let (repo, culprit) = shop();
    repo.run(&search(&["--temporal", "me:hunter2@127.0.0.1:0"], CHECK))
        .exits(2)
        .complains("HOST:PORT");
    repo.run(&["time-of-death", "list"])
        .prints("No saved cases");

    let nowhere = ["--temporal", "127.0.0.1:0"];
    let work = [&["time-of-death", "worker", "--repo", "."], &nowhere[..]].concat();
    for args in [work, search(&nowhere, CHECK)] {
        repo.run(&args)
            .exits(2)
            .complains("cannot reach Temporal at '127.0.0.1:0'")
            .complains("start-dev");
    }
    repo.run(&["time-of-death", "resume", "--no-temporal"])
        .exits(0)
        .prints(&culprit[..7]);
}

/// The development server has no TLS and no keys, so nginx stands in front of it, as a gateway
/// would. It wants a client certificate and the API key.
fn gateway(repo: &TestRepo, server: &Temporal) -> (Process, String) {
    let (sandbox, port) = (&repo.sandbox, free_port());
    let certify = |name: &str, options: &str| {
        let args = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
             -subj /CN={name} -keyout {name}.key -out {name}.pem {options}"
        );
        let mut openssl = sandbox.command("openssl", sandbox.root());
        let made = openssl.args(args.split_whitespace()).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    };
    let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
    certify("ca", "");
    certify("client", signed);
    certify(
        "server",
        &format!("{signed} -addext subjectAltName=IP:127.0.0.1"),
    );
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let folders = folders.map(|kind| format!("{kind}_temp_path nginx-{kind};"));
    // `user` counts only for root, whose default group Debian lacks.
    let config = format!(
        r#"daemon off; user root root; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {} server {{
            listen 127.0.0.1:{port} ssl http2;
            ssl_certificate server.pem; ssl_certificate_key server.key;
            ssl_client_certificate ca.pem; ssl_verify_client on;
            if ($http_authorization != "Bearer {KEY}") {{ return 401; }}
            location / {{ grpc_pass grpc://{}; grpc_read_timeout 1h; }}
        }} }}"#,
        folders.concat(),
        server.address
    );
    let config = sandbox.write("nginx.conf", config);
    let mut nginx = sandbox.command("nginx", sandbox.root());
    nginx.args(["-e", "stderr", "-p"]).arg(sandbox.root());
    let nginx = Process::start(sandbox, nginx.arg("-c").arg(config));
    let address = format!("127.0.0.1:{port}");
    wait_until(|| TcpStream::connect(&address).is_ok());
    (nginx, address)
}

#[test]
#[ignore = "needs temporal and nginx"]
fn tls_and_an_api_key_open_a_guarded_server_and_the_key_goes_nowhere_else() {
    let (repo, culprit) = shop();
    let server = Temporal::start(&repo.sandbox);
    let (_gateway, address) = gateway(&repo, &server);
    let check = format!("env; {CHECK}");
    let args = search(&["--json", "--temporal", &address], &check);
    let file = |name| repo.sandbox.path(name);

    let keyed = with_var(&repo, "SEANCE_TEMPORAL_API_KEY", KEY);
    let certified = with_var(&keyed, "SEANCE_TEMPORAL_CERT", file("client.pem"));
    certified.run(&args).exits(2).complains("set both");
    let certified = with_var(&certified, "SEANCE_TEMPORAL_KEY", file("client.key"));
    let misled = with_var(&certified, "SEANCE_TEMPORAL_CA", file("client.pem"));
    misled.run(&args).exits(2).complains("SEANCE_TEMPORAL_CA");
    let admitted = with_var(&certified, "SEANCE_TEMPORAL_CA", file("ca.pem"));
    with_var(&admitted, "SEANCE_TEMPORAL_API_KEY", "wrong")
        .run(&args)
        .exits(2)
        .complains("check SEANCE_TEMPORAL_API_KEY");
    with_var(&admitted, "SEANCE_TEMPORAL_NAMESPACE", "nope")
        .run(&args)
        .exits(2)
        .complains("--namespace");

    let _worker = worker(&admitted, &address, "one", ".");
    let report = Process::ours(&admitted, &args).finish().exits(0).json();
    assert_eq!(report["culprit"], culprit);
    let output = receipts(&report)[0]["output"].as_str().unwrap();
    assert!(output.contains("WORKER=one") && !output.contains("SEANCE_TEMPORAL_API_KEY"));
    assert!(!report.to_string().contains(KEY));
}
