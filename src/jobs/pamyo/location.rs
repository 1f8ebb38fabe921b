//! Reads `PATH:LINE` in the forms that editors, compilers and forges write it.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use regex::bytes::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::outside::git::Repo;

/// More lines than this are a file, and have no one reason.
pub const MOST_LINES: usize = 500;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// From the top of the repository.
    pub path: BString,
    /// Counted from 1, and inclusive.
    pub first: usize,
    pub last: usize,
}

impl Location {
    /// Reads a location whose path starts at the top of the repository.
    pub fn parse(text: &[u8]) -> Result<Self> {
        readings(text)?.swap_remove(0).checked()
    }

    /// Reads a location as typed in a shell: its path is absolute or starts at the current folder.
    pub fn typed(text: &[u8], env: &Env, repo: &Repo) -> Result<Self> {
        let mut readings = readings(text)?;
        readings.extend(Vec::from_iter(readings.iter().flat_map(Self::respellings)));
        let exists = |reading: &Self| {
            env.absolute(platform::path_from_git(&reading.path))
                .is_file()
        };
        let mut location = readings.swap_remove(readings.iter().position(exists).unwrap_or(0));
        location.path = within(repo, env, &platform::path_from_git(&location.path))?;
        location.checked()
    }

    /// Accents and Hangul look the same composed, as keyboards type them, and in pieces, as a Mac
    /// may have stored them.
    fn respellings(&self) -> impl Iterator<Item = Self> {
        let path = self.path.to_str().ok().filter(|path| !path.is_ascii());
        let spellings = path.map(|path| [path.nfc().to_string(), path.nfd().to_string()]);
        spellings.into_iter().flatten().map(|path| Self {
            path: path.into(),
            ..*self
        })
    }

    fn checked(self) -> Result<Self> {
        let Self { first, last, .. } = self;
        if first == 0 {
            return Err(Error::usage("there is no line 0").hint("lines are counted from 1"));
        }
        if last < first {
            return Err(
                Error::usage(format!("the range {first}-{last} runs backwards"))
                    .hint(format!("write {last}-{first}")),
            );
        }
        if last - first >= MOST_LINES {
            let message = format!("{first}-{last} is more than {MOST_LINES} lines");
            return Err(Error::new(ErrorKind::Limit, message)
                .hint("ask about the few lines that puzzle you"));
        }
        Ok(self)
    }
}

/// `a:1:2` is line 1, column 2 of `a`, or else line 2 of a file named `a:1`. Never empty.
fn readings(text: &[u8]) -> Result<Vec<Location>> {
    static FORMS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        [
            r"(?s-u)^(.+):([0-9]+)():[0-9]+:?$",
            r"(?s-u)^(.+):([0-9]+)(?:[-,]([0-9]+))?:?$",
            r"(?s-u)^(.+)#L([0-9]+)(?:C[0-9]+)?(?:-L?([0-9]+)(?:C[0-9]+)?)?$",
            // As tsc and MSVC write it, and a whole line from grep or a compiler.
            r"(?s-u)^(.+?)\(([0-9]+)()(?:,[0-9]+)?\)(?::.*)?$",
            r"(?s-u)^(.+?):([0-9]+)():.+$",
        ]
        .map(|pattern| Regex::new(pattern).expect("the patterns are fixed"))
    });
    let read = |form: &Regex| {
        let found = form.captures(text.trim_end())?;
        let number = |group| {
            found
                .get(group)?
                .as_bytes()
                .to_str()
                .ok()?
                .parse::<usize>()
                .ok()
        };
        let first = number(2)?;
        let has_end = found.get(3).is_some_and(|end| !end.is_empty());
        Some(Location {
            path: found.get(1)?.as_bytes().into(),
            first,
            last: if has_end { number(3)? } else { first },
        })
    };
    let readings: Vec<Location> = FORMS.iter().filter_map(read).collect();
    if readings.is_empty() {
        let message = format!("'{}' names no line", text.as_bstr());
        return Err(
            Error::usage(message).hint("write PATH:LINE or PATH:LINE-END, as in src/main.c:40")
        );
    }
    Ok(readings)
}

fn within(repo: &Repo, env: &Env, typed: &Path) -> Result<BString> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let top = real(repo.root());
    // A bare repository has no folders to stand in.
    let is_inside = repo.work_tree().is_some() && real(env.cwd()).starts_with(&top);
    let base = if is_inside {
        real(env.cwd())
    } else {
        top.clone()
    };
    let mut absolute = PathBuf::new();
    for part in base.join(typed).components() {
        match part {
            Component::ParentDir => drop(absolute.pop()),
            part => absolute.push(part),
        }
    }
    // A link is followed to the file that holds the lines, as long as that is in the repository.
    let followed = real(&absolute);
    let relative = followed
        .strip_prefix(&top)
        .or_else(|_| absolute.strip_prefix(&top));
    relative.map(platform::path_to_git).map_err(|_| {
        let message = format!(
            "'{}' is outside the repository at '{}'",
            typed.display(),
            top.display()
        );
        Error::new(ErrorKind::NotFound, message)
            .hint("run this in the file's own repository, or name it with 'git -C PATH'")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn parts(text: &str) -> (String, usize, usize) {
        let location = Location::parse(text.as_bytes()).unwrap();
        (location.path.to_string(), location.first, location.last)
    }

    #[test]
    fn editors_compilers_and_forges_are_all_understood() {
        for text in [
            "a.c:8",
            "a.c:8:3",
            "a.c:8:",
            "a.c:8:3:",
            "a.c#L8",
            "a.c#L8C2",
            "a.c(8)",
            "a.c(8,3): error",
            "a.c:8:n = 7;",
            "a.c:8:3: error: no",
            "a.c:8\r",
        ] {
            assert_eq!(parts(text), ("a.c".into(), 8, 8), "{text}");
        }
        for text in ["a.c:8-12", "a.c:8,12", "a.c#L8-L12", "a.c#L8-12"] {
            assert_eq!(parts(text), ("a.c".into(), 8, 12), "{text}");
        }
        assert_eq!(
            parts("C:/x: 주문 [1].py:2"),
            ("C:/x: 주문 [1].py".into(), 2, 2)
        );
    }

    #[test]
    fn a_location_with_no_usable_line_is_refused_with_a_hint() {
        for text in [
            "a.c",
            "a.c:",
            ":3",
            "a.c:0",
            "a.c:9-2",
            "a.c:1-9999",
            "a.c:1-99999999999999999999999",
        ] {
            assert!(
                !Location::parse(text.as_bytes())
                    .unwrap_err()
                    .hints
                    .is_empty(),
                "{text}"
            );
        }
    }

    proptest! {
        #![proptest_config(seeded(256))]
        #[test]
        fn whatever_is_accepted_is_a_real_range(text in "[a:#LC0-9,\\-한]{0,12}") {
            if let Ok(location) = Location::parse(text.as_bytes()) {
                prop_assert!(0 < location.first && location.first <= location.last);
                prop_assert!(text.as_bytes().starts_with(&location.path));
            }
        }
    }
}
