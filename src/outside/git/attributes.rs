//! What `.gitattributes` says of some files.

use std::collections::HashMap;

use bstr::{BString, ByteSlice};

use super::Repo;
use crate::base::error::Result;

impl Repo {
    /// Whether an attribute is on or off, for those of the paths for which it is either.
    pub fn attribute<'a>(
        &self,
        name: &str,
        paths: impl Iterator<Item = &'a BString>,
    ) -> Result<HashMap<BString, bool>> {
        let input = Vec::from_iter(paths.flat_map(|path| path.iter().copied().chain([0])));
        let git = self.git(["check-attr", "-z", "--stdin", name])?;
        let output = git.input(input).run()?;
        let fields = Vec::from_iter(output.split_str("\0"));
        let stated = fields.chunks_exact(3).filter(|it| it[2] != b"unspecified");
        let is_on = |value: &[u8]| value != b"unset" && value != b"false";
        Ok(stated.map(|it| (it[0].into(), is_on(it[2]))).collect())
    }
}
