//! Replacing a file so that no reader, and no crash, finds half of it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use crate::base::error::{IoContext, Result};

/// Who may read the new file.
#[derive(Debug, Clone, Copy)]
pub enum Readers {
    OnlyTheUser,
    /// Whoever may read any new file, such as a web server.
    Usual,
    /// Whoever could read the file that it replaces.
    AsBefore,
}

/// Makes the folders above it. A link at `path` is replaced, never written through.
pub fn write_whole(path: &Path, content: &[u8], readers: Readers) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut draft = match readers {
            Readers::Usual => Builder::new().make_in(folder, |path| File::create_new(path))?,
            Readers::OnlyTheUser | Readers::AsBefore => NamedTempFile::new_in(folder)?,
        };
        draft.write_all(content)?;
        if let Readers::AsBefore = readers {
            let permissions = path.symlink_metadata()?.permissions();
            draft.as_file().set_permissions(permissions)?;
        }
        draft.persist(path)?;
        Ok(())
    };
    write().cannot("write", path)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_file_is_replaced_for_the_readers_named_and_no_draft_is_left() {
        let top = tempfile::tempdir().unwrap();
        let (plain, folder) = (top.path().join("plain"), top.path().join("new"));
        let file = folder.join("file");
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();

        write_whole(&file, b"one", Readers::Usual).unwrap();
        assert_eq!(mode(&file), mode(&plain));
        write_whole(&file, b"two", Readers::OnlyTheUser).unwrap();
        assert_eq!(mode(&file), 0o600);
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        write_whole(&file, b"three", Readers::AsBefore).unwrap();
        assert_eq!(mode(&file), 0o640);

        assert_eq!(fs::read(&file).unwrap(), b"three");
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    }
}
