//! Replaces a file so that a reader never sees partial contents.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use tempfile::NamedTempFile;

/// Replaces `path` with `contents`, creating its directory. Only the owner can read the file.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let directory =
        path.parent().ok_or_else(|| io::Error::other("the path has no parent directory"))?;
    fs::create_dir_all(directory)?;
    let mut file = NamedTempFile::new_in(directory)?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
