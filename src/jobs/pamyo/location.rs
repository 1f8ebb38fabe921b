//! Reads `PATH:LINE` in the forms that editors, compilers and forges write it, and `PATH:NAME`.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::outside::git::Repo;

/// More lines than this are a file, and have no one reason.
pub const MOST_LINES: usize = 500;

/// What a question is about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Absolute, or from the folder that the request names.
    pub path: PathBuf,
    pub part: Part,
}

/// A part of a file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// Counted from 1, and inclusive.
    Lines { first: usize, last: usize },
    /// The function, class or constant of this name, which may be qualified, as in `Pool.get`.
    Name(String),
    /// The file itself.
    #[default]
    Whole,
}

impl Location {
    pub fn new(path: impl Into<PathBuf>, part: Part) -> Self {
        let path = path.into();
        Self { path, part }
    }

    /// Reads a location as it is typed in a shell. Where it can be read in several ways, the one
    /// that names a file in the current folder wins.
    pub(crate) fn typed(text: &OsStr, env: &Env) -> Result<Self> {
        let text = platform::path_to_git(text.as_ref());
        let likely = readings(text.trim_end());
        let whole = Self::new(platform::path_from_git(&text), Part::Whole);
        let mut all = Vec::from_iter(likely.iter().cloned().chain([whole.clone()]));
        all.extend(Vec::from_iter(all.iter().flat_map(Self::respellings)));
        let is_file = |reading: &Self| env.absolute(&reading.path).is_file();
        match all.into_iter().find(is_file).or(likely.into_iter().next()) {
            Some(location) => Ok(location),
            None if !text.is_empty() && !text.contains(&b':') => Ok(whole),
            None => Err(Error::usage(format!("'{text}' names no line"))
                .hint("write PATH:LINE, PATH:LINE-END, PATH:NAME or PATH, as in src/main.c:40")),
        }
    }

    /// Accents and Hangul look the same composed, as keyboards type them, and in pieces, as a Mac
    /// may have stored them.
    fn respellings(&self) -> impl Iterator<Item = Self> {
        let path = self.path.to_str().filter(|path| !path.is_ascii());
        let spellings = path.map(|path| [path.nfc().to_string(), path.nfd().to_string()]);
        let spellings = spellings.into_iter().flatten();
        spellings.map(|path| Self::new(path, self.part.clone()))
    }
}

impl Part {
    pub(super) fn check(&self) -> Result<()> {
        let &Self::Lines { first, last } = self else {
            return Ok(());
        };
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
        Ok(())
    }
}

/// `a:1:2` is line 1, column 2 of `a`, or else line 2 of a file named `a:1`.
fn readings(text: &[u8]) -> Vec<Location> {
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
    let lines = |form: &Regex| {
        let found = form.captures(text)?;
        let number = |group| found.get(group)?.as_bytes().to_str().ok()?.parse().ok();
        let first = number(2)?;
        let has_end = found.get(3).is_some_and(|end| !end.is_empty());
        let last = if has_end { number(3)? } else { first };
        let path = platform::path_from_git(found.get(1)?.as_bytes());
        Some(Location::new(path, Part::Lines { first, last }))
    };
    // Also `a.py::Pool::get`, as test runners write it.
    let name = |colon: usize| {
        let name = text[colon..].to_str().ok()?.trim_start_matches(':');
        let is_name = name.starts_with(|it: char| it.is_alphabetic() || "_$@#".contains(it))
            && !name.contains(['/', '\\', ' ']);
        let path = platform::path_from_git(&text[..colon]);
        let name = Part::Name(name.trim_end_matches("()").to_owned());
        (is_name && colon > 0).then(|| Location::new(path, name))
    };
    let names = text.find_iter(":").filter_map(name);
    FORMS.iter().filter_map(lines).chain(names).collect()
}

/// A path from the top of the repository. `typed` is absolute, or starts at `folder`.
pub fn within(repo: &Repo, folder: &Path, typed: &Path) -> Result<PathBuf> {
    let real = platform::real_path;
    let top = real(repo.root());
    // A bare repository has no folders to stand in.
    let is_inside = repo.work_tree().is_some() && real(folder).starts_with(&top);
    let base = if is_inside { real(folder) } else { top.clone() };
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
    relative.map(Path::to_owned).map_err(|_| {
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

    fn read(text: &str) -> Result<Location> {
        let env = Env::new([], "/nowhere".into())?;
        let location = Location::typed(text.as_ref(), &env)?;
        location.part.check().map(|()| location)
    }

    fn parts(text: &str) -> (String, usize, usize) {
        let Location { path, part } = read(text).unwrap();
        let Part::Lines { first, last } = part else {
            panic!("{text} is {part:?}");
        };
        (path.display().to_string(), first, last)
    }

    #[test]
    fn a_name_or_nothing_may_follow_the_path() {
        let name = |name: &str| Part::Name(name.to_owned());
        for (text, part) in [
            ("a.c", Part::Whole),
            ("a.c:run", name("run")),
            ("a.c:run()", name("run")),
            ("a.c:Pool.get", name("Pool.get")),
            ("a.c::Pool::get", name("Pool::get")),
        ] {
            assert_eq!(read(text).unwrap(), Location::new("a.c", part));
        }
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
            "",
            "a.c:",
            ":3",
            "a.c:0",
            "a.c:9-2",
            "a.c:1-9999",
            "a.c:1-99999999999999999999999",
        ] {
            assert!(!read(text).unwrap_err().hints.is_empty(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded(256))]
        #[test]
        fn whatever_is_accepted_is_a_real_range(text in "[a:#LC0-9,\\-한]{0,12}") {
            if let Ok(Location { path, part: Part::Lines { first, last } }) = read(&text) {
                prop_assert!(0 < first && first <= last);
                prop_assert!(text.starts_with(path.to_str().unwrap()));
            }
        }
    }
}
