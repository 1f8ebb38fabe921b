//! A plain `diff -u` names two copies of a file, and neither need be its path in the repository.

use bstr::{BString, ByteSlice};

use crate::base::error::Result;
use crate::outside::git::{quoted, unquote};

/// Gives each file of a plain `diff -u` its path in the repository, whatever the two copies were
/// called. `folder` is where the user is. Files with git's own header are left alone.
pub fn with_repository_paths(
    patch: &[u8],
    folder: &[u8],
    exists: impl Fn(&[u8]) -> Result<bool>,
) -> Result<Vec<u8>> {
    let mut lines: Vec<BString> = patch.lines_with_terminator().map(BString::from).collect();
    let headers = plain_headers(&lines);
    let mut places = Vec::new();
    for header in &headers {
        places.push(header.place(folder, &exists)?);
    }
    // A new file is named in the same way as the others.
    let usual = places.iter().flatten().next().copied();
    for (header, place) in headers.iter().zip(places) {
        let place = place.or(usual).unwrap_or_else(|| header.guess());
        let path = header.path(place, folder);
        let name = |prefix: &[u8], is_absent| {
            if is_absent {
                "/dev/null".to_owned()
            } else {
                quoted(&[prefix, &path].concat())
            }
        };
        let is_added = header.is_added && !exists(&path)?;
        lines[header.at] = format!("--- {}\n", name(b"a/", is_added)).into();
        lines[header.at + 1] = format!("+++ {}\n", name(b"b/", header.is_deleted)).into();
    }
    Ok(bstr::concat(lines))
}

struct PlainHeader {
    /// The index of its `---` line.
    at: usize,
    /// The new name and the old one, as components.
    names: [Vec<BString>; 2],
    is_added: bool,
    is_deleted: bool,
}

/// How to make a path from a header.
#[derive(Clone, Copy)]
struct Place {
    name: usize,
    strip: usize,
    in_folder: bool,
}

impl PlainHeader {
    fn path(&self, place: Place, folder: &[u8]) -> Vec<u8> {
        let named = Some(&self.names[place.name]).filter(|name| !name.is_empty());
        let name = named.unwrap_or(&self.names[1 - place.name]);
        let strip = place.strip.min(name.len().saturating_sub(1));
        let start = Some(folder).filter(|folder| place.in_folder && !folder.is_empty());
        bstr::join(
            "/",
            start
                .into_iter()
                .chain(name[strip..].iter().map(|part| &part[..])),
        )
    }

    /// The longest tail of either name that is a file.
    fn place(
        &self,
        folder: &[u8],
        exists: impl Fn(&[u8]) -> Result<bool>,
    ) -> Result<Option<Place>> {
        let longest = self.names.iter().map(Vec::len).max().unwrap_or(0);
        for kept in (1..=longest).rev().filter(|_| !self.is_added) {
            for (name, in_folder) in [(0, true), (1, true), (0, false), (1, false)] {
                let Some(strip) = self.names[name].len().checked_sub(kept) else {
                    continue;
                };
                let place = Place {
                    name,
                    strip,
                    in_folder,
                };
                if exists(&self.path(place, folder))? {
                    return Ok(Some(place));
                }
            }
        }
        Ok(None)
    }

    fn guess(&self) -> Place {
        let [new, old] = [&self.names[0], &self.names[1]].map(|name| name.first());
        let is_prefixed = new.is_some_and(|new| new == "b" || old.is_some_and(|old| old != new));
        Place {
            name: 0,
            strip: usize::from(is_prefixed),
            in_folder: !is_prefixed,
        }
    }
}

fn plain_headers(lines: &[BString]) -> Vec<PlainHeader> {
    let mut headers = Vec::new();
    let mut is_gits = false;
    for (at, three) in lines.windows(3).enumerate() {
        is_gits |= three[0].starts_with(b"diff --git ");
        let names = three[0]
            .strip_prefix(b"--- ")
            .zip(three[1].strip_prefix(b"+++ "));
        let Some((old, new)) = names.filter(|_| three[2].starts_with(b"@@ -")) else {
            continue;
        };
        if !std::mem::take(&mut is_gits) {
            // `diff -N` dates a missing file at the epoch.
            let is_epoch = ["\t1970-01-01", "\t1969-12-31"]
                .iter()
                .any(|day| new.contains_str(day));
            let names = [components(new), components(old)];
            headers.push(PlainHeader {
                at,
                is_added: names[1].is_empty() || three[2].starts_with(b"@@ -0,0 "),
                is_deleted: names[0].is_empty() || (is_epoch && three[2].contains_str(" +0,0 ")),
                names,
            });
        }
    }
    headers
}

/// None for `/dev/null`.
fn components(field: &[u8]) -> Vec<BString> {
    let name = unquote(field.split_str("\t").next().unwrap_or_default().trim_end());
    let parts = name.split(|byte| b"/\\".contains(byte));
    let parts = parts.filter(|part| !matches!(*part, b"" | b"." | b"..") && name != "/dev/null");
    parts.map(BString::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header_for(old: &str, new: &str, folder: &str) -> String {
        let patch = format!("--- {old}\n+++ {new}\n@@ -1 +1 @@\n-a\n+b\n");
        let exists = |path: &[u8]| Ok(path == b"src/app.py" || path == b"app.py");
        let patch = with_repository_paths(patch.as_bytes(), folder.as_bytes(), exists).unwrap();
        patch.lines().nth(1).unwrap().to_str().unwrap().to_owned()
    }

    #[test]
    fn a_plain_diff_finds_its_file_whatever_the_copies_were_called() {
        for (old, new, folder) in [
            (
                "src/app.py.orig\t2024-01-01 10:00",
                "src/app.py\t2024-01-02",
                "",
            ),
            ("./src/app.py", "/tmp/fixed.py", ""),
            ("old/src/app.py", "new/src/app.py", ""),
            ("app.py~", "app.py", "src"),
            ("C:\\work\\src\\app.py", "C:\\work\\src\\app.new", ""),
        ] {
            assert_eq!(
                header_for(old, new, folder),
                "+++ \"b/src/app.py\"",
                "{old}"
            );
        }
    }
}
