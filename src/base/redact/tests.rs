use proptest::prelude::*;

use super::*;

/// Made here, so that no scanner takes this file for a leak.
fn key(prefix: &str) -> String {
    format!("{prefix}{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8")
}

fn key_body(lines: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(7);
    let line = |_| (0..64).map(|_| random.alphanumeric()).collect();
    (0..lines).map(line).collect()
}

fn fence(word: &str) -> String {
    format!("-----{word} RSA PRIVATE KEY-----")
}

/// In each case the secret stands between « and ».
#[track_caller]
fn assert_hides(cases: &[&str]) {
    let mut wrong = Vec::new();
    for case in cases {
        let text = case.replace(['«', '»'], "");
        let parts = case.split(['«', '»']).enumerate();
        let wanted: String = parts
            .map(|(at, part)| if at % 2 == 1 { MARKER } else { part })
            .collect();
        let clean = redact(&text);
        if (clean.as_str(), clean.hidden()) != (&wanted, case.matches('«').count()) {
            wrong.push(format!("{case}  =>  {clean}"));
        }
        assert_eq!(
            redact(&clean).as_str(),
            clean.as_str(),
            "a second pass changed it"
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn known_key_shapes_are_hidden_wherever_they_stand() {
    for prefix in [
        "sk-",
        "sk-proj-",
        "ghp_",
        "github_pat_",
        "hf_",
        "xoxb-",
        "glpat-",
        "AIza",
        "npm_",
    ] {
        let key = key(prefix);
        assert_hides(&[
            &format!("Revert the commit that leaked «{key}»."),
            &format!("+client = Client('«{key}»')"),
            &format!("\x1b[31m«{key}»\x1b[0m"),
            &format!("\"first\\n«{key}»\""),
            &format!("키는«{key}»입니다"),
        ]);
    }
    assert_hides(&[
        &format!(
            "id «AKIA{}» and «hf_{}»",
            "IOSFODNN7EXAMPLE", "abcdefghijklmnopqrst"
        ),
        &format!("jwt «{0}.{0}.c2lnbmF0dXJl».", key("eyJ")),
    ]);
}

#[test]
fn passwords_in_addresses_are_hidden() {
    assert_hides(&[
        "postgres://app:«hunter2»@db.example/shop",
        "redis://:«p@ss/w0rd»@cache:6379",
        "mysql://root:«a/b#c»@db",
        "https://«0123456789abcdef0123456789abcdef01234567»@git.example/x.git",
        "https://hooks.slack.com/services/«T000/B000/abc123»",
        "https://example.com/?user=me&access_token=«abcdef»&page=2",
    ]);
}

#[test]
fn secret_named_values_are_hidden_in_any_syntax() {
    assert_hides(&[
        r#"password = "«correct horse battery»""#,
        r#"{"apiKey": "«abc»", "user": "me", "client_secret":"«x\"y»"}"#,
        r#"log: {\"password\": \"«swordfish»\"}"#,
        "db:\n  password: «swordfish»\r\n  host: db\n",
        "+  POSTGRES_PASSWORD: «my_secret_word» # for now",
        "export DB_PASSWORD=«p@ss;w0rd!» && run",
        "PGPASSWORD=«swordfish» psql",
        "+const apiKey =\n+  '«abc»';",
        "secret: process.env.SECRET || '«keyboard cat»',",
        "password: '«it''s me»'",
        "level=error password=«swordfish» user=me",
        "ENV API_KEY «abcdef123456»",
        "The staging password is «hunter2».",
        r#"password = "«My Password 1»""#,
        "DB_PASS=«my.own.words»",
        "  token: «swordfish»",
        "password = «swordfish»",
        "spring.datasource.password=«swordfish»",
        "aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»",
        r#"const API_KEY: &'static str = "«abc»";"#,
        r#"var password string = "«abc»""#,
        r#"static char passwd[] = "«abc»";"#,
        r#"#define WIFI_PASSWORD "«swordfish»""#,
        r#"headers["X-Api-Key"] = '«abc»'"#,
        r#":secret => "«keyboard cat»","#,
        r#"token := "«s3cr3t»""#,
        r#"SECRET_KEY = b'«abc»'"#,
        r#"if password == "«letmein»":"#,
        r#"define('DB_PASSWORD', '«hunter2»');"#,
        r#"STRIPE_KEY_LIVE = "«9f8e7d6c5b4a39281706»""#,
        "<password>«swordfish»</password>",
        "Server=db;Password=«swordfish»;Port=1",
        "mysql --password=«swordfish» --api-key «abc123def» shop",
        "curl -H 'Authorization: Basic «dXNlcjpwYXNz»'",
        "sent Bearer «abcdef0123456789abcdef» twice",
        "- name: DB_PASSWORD\n  value: «swordfish»\n",
        "password: |\n  «swordfish»\nhost: db",
        "The old password: «hunter2» was rotated.",
        "token: «abc123def456»",
        "password = \"«cut off her»",
    ]);
}

#[test]
fn ordinary_code_and_prose_survive() {
    assert_hides(&[
        r#"tokenizer = "bert-base""#,
        "token = next_token()",
        "password: see below",
        "max_tokens = 4096",
        r#"pad_token = "<pad>""#,
        r#"token_url = "https://example.com/oauth2/token1234567890""#,
        r#"token = ";""#,
        "    self.password = password",
        "    password = user.password",
        "connect(user=user, password=password)",
        "password = os.environ['DB_PASSWORD']",
        "    password: Option<String>,",
        "    password: str",
        "    api_key: SecretStr",
        "password: ${{ secrets.PASSWORD }}",
        "DB_PASSWORD=$DB_PASSWORD",
        "DB_PASSWORD=\nHOST=db",
        r#"password = """#,
        r#"word = input("Password: ") + suffix("x")"#,
        r#"url = "?password=" + password + "&x""#,
        r#""password": "Enter your password""#,
        r#"ACCESS_TOKEN = "access_token""#,
        r#"fields = ["password", "username"]"#,
        "fetch(url, { credentials: 'same-origin' })",
        "id-token: write",
        "elif token == 'options':",
        "pkg-config libsecret-1 glib-2.0",
        "<input type=password size=10>",
        "if not password:\n    \"\"\"Ask.\"\"\"",
        "password:\n  \"label\": 1",
        "f(password='', user='me')",
        "The password is hashed first.",
        r#"<input type="password" name="user[pass]">"#,
        "credential: `approve` now asks twice",
        "Send AUTH=XOAUTH2 first.",
        "PWD=/home/me/src2024",
        "credential: fix a leak in the helper",
        "Author: Someone <someone@example.com>",
        "See 5d1c0aa41f9c2b77b20e15d1c0aa41f9c2b77b20 and task-1234567890abcdef0123.",
        "disk-usage-2024-report, sk-learn-pipeline, hf_hub_download, npm_config_registry",
        "http://localhost:8080/@scope/name and ssh://git@example.com:22/x",
        "postgres://app:${PASSWORD}@db",
        "Bearer authentication is now the default.",
        "Token::Identifier => 1,",
        &format!(
            "if line == \"{}\" {{\n    read_private_key(lines)\n}}",
            fence("BEGIN")
        ),
    ]);
}

#[test]
fn a_private_key_in_a_diff_keeps_its_lines_and_markers() {
    for marker in ["", "+", "-", "+    "] {
        let mut lines = vec![fence("BEGIN")];
        lines.extend(key_body(3));
        lines.extend(["AbC=".to_owned(), fence("END")]);
        let block: String = lines
            .iter()
            .map(|line| format!("{marker}{line}\r\n"))
            .collect();
        let clean = redact(&format!("before\n{block}after\n"));
        let masked = format!("{marker}{MARKER}\r\n").repeat(6);
        assert_eq!(clean.as_str(), format!("before\n{masked}after\n"));
        assert_eq!(clean.hidden(), 1);
    }
}

#[test]
fn a_private_key_is_hidden_however_it_is_cut_or_quoted() {
    let body = key_body(4);
    let (begin, end, plain) = (fence("BEGIN"), fence("END"), body.join("\n"));
    for text in [
        format!("{begin}\n{plain}\nZq9cut\nThe tests failed."),
        format!(
            "{begin}\nProc-Type: 4,ENCRYPTED\n\n{}\nThe tests failed.",
            body[0]
        ),
        format!("The tests failed.\n{plain}\nZq9cut==\n{end}"),
        format!(
            "The tests failed.\n@@ -3,4 +3,4 @@ {}\n {}\n-{}\n+{}\n",
            body[0], body[1], body[2], body[3]
        ),
        format!(
            "The tests failed. {{\"k\": \"{begin}\\n{}\\n{end}\\n\"}}",
            body.join("\\n")
        ),
        format!(
            "k = \"{begin}\\n\" +\n  \"{}\\n\" +\n  \"{end}\";\nThe tests failed.",
            body.join("\\n\" +\n  \"")
        ),
    ] {
        let clean = redact(&text);
        assert!(
            body.iter().all(|line| !clean.contains(&line[2..20])),
            "{clean}"
        );
        assert!(
            !clean.contains("Zq9cut") && clean.contains("The tests failed."),
            "{clean}"
        );
        assert_eq!(
            (clean.hidden(), clean.lines().count()),
            (1, text.lines().count()),
            "{clean}"
        );
    }
}

#[test]
fn a_hunk_that_begins_inside_a_key_keeps_its_header() {
    let (body, end) = (key_body(2), fence("END"));
    let clean = redact(&format!(
        "@@ -7,2 +7,3 @@ {}\n {}\n {end}\n+new\n",
        body[0], body[1]
    ));
    assert_eq!(
        clean.as_str(),
        "@@ -7,2 +7,3 @@ [REDACTED]\n [REDACTED]\n [REDACTED]\n+new\n"
    );
}

#[test]
fn a_certificate_is_no_secret() {
    let body = key_body(3).join("\n");
    assert_hides(&[&format!(
        "-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----"
    )]);
}

#[test]
fn composed_text_adds_up_what_was_hidden() {
    let line = redact("password = \"é\" é");
    let whole = Redacted::format(
        "{\"n\": {}} {}",
        &[&2, &Redacted::join([&line, &line], "|")],
    );
    let wanted = "{\"n\": 2} password = \"[REDACTED]\" é|password = \"[REDACTED]\" é";
    assert_eq!((whole.as_str(), whole.hidden()), (wanted, 2));
    assert_eq!(
        line.head(line.len() - 1).as_str(),
        "password = \"[REDACTED]\" "
    );
    assert_eq!((line.head(5).hidden(), line.slice(5..999).hidden()), (0, 1));
}

#[test]
fn secret_files_are_known_by_name() {
    let secret = ".env app/.env.local prod.env .ENV .env~ certs/tls.key a.pem id_rsa id_ed25519_work.bak \
        .aws/credentials config/secrets.yml credentials.json .npmrc C:\\me\\.netrc .kube/config .ssh/deploy";
    for path in secret.split(' ') {
        assert!(is_secret_file(path), "{path}");
    }
    let open = ".env.example id_rsa.pub src/env.rs credentials.py credential.c docs/secrets.md keys.js \
        .env/lib/site.py .environment.ts .docker/Dockerfile config.json";
    for path in open.split(' ') {
        assert!(!is_secret_file(path), "{path}");
    }
}

/// Quadratic work on any of these would take hours, not moments.
#[test]
fn huge_repetitive_lines_are_read_once() {
    let begin = fence("BEGIN");
    for piece in [
        "token=",
        "sk-",
        "a://b:",
        "password:\"",
        "-",
        "key",
        "Bearer a1-",
        &begin,
        "secret: |\n ",
    ] {
        let text = piece.repeat(200_000 / piece.len());
        assert_eq!(redact(&text).lines().count(), text.lines().count());
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn any_text_keeps_its_lines_and_loses_a_planted_key(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "password", "token", "Authorization", "Bearer ", "=", ": ", "\"", "'", "\\", "\n", "\r\n", " ",
            "é", "묘", "://", "@", ":", "|", ">", "</", "<", "+", "-", "sk-", "eyJ", "abc123XYZ", "@@ -1 @@",
            "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", "----", "END ", "value", "(", "b",
        ]), 0..30),
        place in any::<prop::sample::Index>(),
    ) {
        let (front, back) = pieces.split_at(place.index(pieces.len() + 1));
        let text = format!("{} {} {}", front.concat(), key("ghp_"), back.concat());
        let clean = redact(&text);
        prop_assert!(!clean.contains("g7H8i9J0"));
        prop_assert_eq!(clean.matches('\n').count(), text.matches('\n').count());
        redact(&pieces.concat());
    }
}
