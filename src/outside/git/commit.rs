//! Commits, parsed from their raw bytes so that both readers give the same answer.

use bstr::ByteSlice;

use super::objects::unreadable;
use super::{Oid, Repo};
use crate::base::date::Date;
use crate::base::error::Result;
use crate::base::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    /// Empty at a root, and where a shallow clone is cut off.
    pub parents: Vec<Oid>,
    /// It has parents that this shallow clone lacks.
    pub cut_off: bool,
    pub author: Signature,
    pub committer: Signature,
    /// Decoded, with plain line endings. Not yet redacted.
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Signature {
    pub name: String,
    pub email: String,
    pub date: Date,
}

impl Commit {
    /// The first paragraph on one line, as git's `%s`.
    pub fn subject(&self) -> String {
        let lines = self.message.trim_start().lines().map(str::trim);
        let paragraph: Vec<&str> = lines.take_while(|line| !line.is_empty()).collect();
        paragraph.join(" ")
    }

    pub(super) fn parse(id: Oid, raw: &[u8]) -> Option<Self> {
        let (headers, message) = raw.split_once_str("\n\n").unwrap_or((raw, b""));
        let values = |name: &'static str| {
            let lines = headers.lines();
            lines.filter_map(move |line| line.strip_prefix(name.as_bytes()))
        };
        let declared = values("encoding ").next();
        let decode = |bytes: &[u8]| text::decode_declared(bytes, declared).into_owned();
        let signature = |name| {
            let line = values(name).next();
            line.map(|line| Signature::parse(&decode(line)))
                .unwrap_or_default()
        };
        Some(Self {
            id,
            tree: Oid::from_hex(values("tree ").next()?)?,
            parents: values("parent ")
                .map(Oid::from_hex)
                .collect::<Option<_>>()?,
            cut_off: false,
            author: signature("author "),
            committer: signature("committer "),
            message: decode(message).replace("\r\n", "\n"),
        })
    }
}

impl Signature {
    /// Old converters wrote all sorts, so a part that is absent is left empty.
    pub(super) fn parse(line: &str) -> Self {
        let (name, rest) = line.split_once('<').unwrap_or((line, ""));
        let email = rest.split('>').next().unwrap_or_default();
        let date = rest.rsplit('>').next().and_then(Date::from_raw);
        Self {
            name: name.trim().to_owned(),
            email: email.to_owned(),
            date: date.unwrap_or_default(),
        }
    }
}

impl Repo {
    /// With the mailmap applied.
    pub fn commit(&self, id: Oid) -> Result<Commit> {
        self.mapped(self.unmapped_commit(id)?)
    }

    pub(super) fn mapped(&self, mut commit: Commit) -> Result<Commit> {
        let mailmap = self.mailmap()?;
        mailmap.apply(&mut commit.author);
        mailmap.apply(&mut commit.committer);
        Ok(commit)
    }

    /// Cheaper than the whole commit. It knows nothing of grafts.
    pub(super) fn tree_and_parents(&self, id: Oid) -> Result<(Oid, Vec<Oid>)> {
        let is_cut_off = self.shape.shallow.contains(&id);
        let read = |raw: &[u8]| {
            let mut lines = raw.lines();
            let tree = Oid::from_hex(lines.next()?.strip_prefix(b"tree ")?)?;
            let parents =
                lines.map_while(|line| line.strip_prefix(b"parent ").filter(|_| !is_cut_off));
            Some((tree, parents.map(Oid::from_hex).collect::<Option<_>>()?))
        };
        self.with_object(id, read)?
            .ok_or_else(|| unreadable(id, "commit"))
    }

    pub(super) fn unmapped_commit(&self, id: Oid) -> Result<Commit> {
        let commit = self.with_object(id, |raw| Commit::parse(id, raw))?;
        let mut commit = commit.ok_or_else(|| unreadable(id, "commit"))?;
        if let Some(parents) = self.shape.grafts.get(&id) {
            commit.parents.clone_from(parents);
        }
        if self.shape.shallow.contains(&id) {
            commit.cut_off = !std::mem::take(&mut commit.parents).is_empty();
        }
        Ok(commit)
    }
}
