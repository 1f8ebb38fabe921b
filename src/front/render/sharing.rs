//! Text that is about to leave the machine in a file: redacted, and without the home folder.

use serde_json::Value;

use crate::base::env::Env;
use crate::base::platform;
use crate::base::redact::redact;

pub struct Sharing {
    /// As it is named and as it really is, longest first.
    homes: Vec<String>,
}

impl Sharing {
    pub fn new(env: &Env) -> Self {
        let home = env.home().filter(|home| home.parent().is_some());
        let real = home
            .as_ref()
            .and_then(|home| platform::canonicalize(home).ok());
        let names = home.into_iter().chain(real).map(|home| {
            let name = home.to_string_lossy();
            name.trim_end_matches(['/', '\\']).to_owned()
        });
        // On Windows, git and many tools write paths with forward slashes.
        let mut homes = Vec::from_iter(names.flat_map(|name| [name.replace('\\', "/"), name]));
        homes.retain(|home| !home.is_empty());
        homes.sort_by_key(|home| std::cmp::Reverse(home.len()));
        Self { homes }
    }

    pub fn text(&self, text: &str) -> String {
        let redacted = redact(text).into_string();
        self.homes
            .iter()
            .fold(redacted, |text, home| shortened(&text, home))
    }

    /// Treats every string in it.
    pub fn data(&self, data: &mut Value) {
        match data {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.data(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.data(field)),
            _ => {}
        }
    }
}

/// `/home/ann` is not the start of `/home/anna`, nor the end of `/mnt/home/ann`.
fn shortened(text: &str, home: &str) -> String {
    let is_of_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let (mut short, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(home) {
        let (before, end) = (&text[..at], at + home.len());
        // A compiler's option, as in `-I/home/ann`.
        let follows_option = before
            .rsplit(' ')
            .next()
            .is_some_and(|word| word.starts_with('-') && !word.contains('/'));
        if (follows_option || !before.ends_with(is_of_name)) && !text[end..].starts_with(is_of_name)
        {
            short.extend([&text[copied..at], "~"]);
            copied = end;
        }
    }
    short + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_home_folder_itself_is_shortened() {
        assert_eq!(
            shortened(
                "/home/ann/a (file:///home/ann) -I/home/ann /home/anna /mnt/home/ann",
                "/home/ann"
            ),
            "~/a (file://~) -I~ /home/anna /mnt/home/ann"
        );
    }
}
