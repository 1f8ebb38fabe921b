//! Passwords and tokens inside addresses.

use std::ops::Range;

use memchr::memmem;

use super::line_after;
use super::values::{is_placeholder, looks_generated};

/// Longer than any real password or token in an address.
const LONGEST_ADDRESS: usize = 2048;

/// Addresses whose path is itself the secret.
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
];

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut schemes = memmem::find_iter(text.as_bytes(), "://").peekable();
    while let Some(at) = schemes.next() {
        let start = at + "://".len();
        let room = schemes.peek().map_or(LONGEST_ADDRESS, |next| next - start);
        let line = line_after(text, start, room.min(LONGEST_ADDRESS));
        let mut words = line.split([' ', '\t', '"', '\'', '`', '<', '>']);
        let address = words.next().unwrap_or_default();
        let secret = webhook_path(address).or_else(|| password(address));
        let secret = secret.filter(|span| !is_placeholder(&address[span.clone()]));
        spans.extend(secret.map(|span| start + span.start..start + span.end));
    }
    spans
}

fn webhook_path(address: &str) -> Option<Range<usize>> {
    let host = WEBHOOKS.iter().find(|host| address.starts_with(**host))?;
    Some(host.len()..address.len())
}

/// `address` begins after the scheme.
fn password(address: &str) -> Option<Range<usize>> {
    let first_at = address.find('@')?;
    // People write `@`, `/` and `#` in passwords without escaping them.
    let path = address[first_at..].find(['/', '?', ',']);
    let path = path.map(|path| first_at + path);
    let is_host = |end: &usize| address[first_at..*end].contains(['.', ':']);
    let host_end = path.filter(is_host).unwrap_or(address.len());
    let credentials = &address[..address[..host_end].rfind('@')?];

    let Some((user, password)) = credentials.split_once(':') else {
        let is_token = credentials.len() >= 20
            && !credentials.contains(['/', '.'])
            && looks_generated(credentials);
        return is_token.then_some(0..credentials.len());
    };
    let after_digits = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.starts_with(['/', '?']);
    let is_path = user.contains(['/', '[', '?']) || password.contains('/') && user.contains('.');
    if is_port || is_path {
        return None;
    }
    // Some hosts take the token as the user's name, with a fixed word as the password.
    let user_is_token = user.len() >= 32 && looks_generated(user);
    Some(if user_is_token { 0 } else { user.len() + 1 }..credentials.len())
}
