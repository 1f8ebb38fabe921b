//! A check that was typed as one line, where no shell has read it.

use super::Check;
use crate::base::error::{Error, Result};
use crate::base::platform;

/// What a shell acts on outside quotes.
const SPECIAL: &str = ";&|<>()$`*?[]{}~#\n";
/// Commands that are no program, or not the same one.
const BUILT_IN: &str = "! . : cd command eval exec exit export set source type ulimit umask";

impl Check {
    /// Means what the line means to a shell. Plain words run without one, so that a missing
    /// program is told from a failing one, and their paths can be made to point into the clone.
    pub(crate) fn typed(line: &str) -> Result<Self> {
        let words = shell_words::split(line).map_err(|_| {
            Error::usage("the command has a quote that is never closed").hint("close it")
        })?;
        let Some(program) = words.first() else {
            return Err(Error::usage("there is no command").hint("give one, such as 'npm test'"));
        };
        let needs_a_shell = has_syntax(line) || BUILT_IN.split(' ').any(|name| name == program);
        Ok(Self::Command(match needs_a_shell {
            true => platform::shell_words_for(line),
            false => words,
        }))
    }
}

fn has_syntax(line: &str) -> bool {
    let (mut quote, mut letters) = (None, line.trim().chars());
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (Some(open), _) if letter == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(letters.next()),
            (_, '$' | '`') => return true,
            (None, '\'' | '"') => quote = Some(letter),
            (None, _) if SPECIAL.contains(letter) => return true,
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        match Check::typed(line) {
            Ok(Check::Command(words)) => words,
            other => panic!("{line} is {other:?}"),
        }
    }

    #[test]
    fn a_shell_runs_whatever_only_a_shell_understands() {
        for line in [
            "echo start; python3 t.py",
            "make&&./t",
            "pytest tests/*.py",
            "~/bin/check",
            "test \"$HOME\" = /",
            "t 2>/dev/null",
            "! grep x a",
            "exit 1",
            "grep 'it'\\''s' a | wc",
        ] {
            assert_eq!(words(line), platform::shell_words_for(line));
        }
    }

    #[test]
    fn plain_and_quoted_words_need_none() {
        assert_eq!(words("A=1 npm  test"), ["A=1", "npm", "test"]);
        assert_eq!(words(r#"grep '$a;' "b|c" \*"#), ["grep", "$a;", "b|c", "*"]);
        assert!(Check::typed("echo 'a").is_err() && Check::typed(" ").is_err());
    }
}
