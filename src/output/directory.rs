//! The output directory: allows one writer at a time, and preserves files that qa did not write.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{
        File, TryLockError, {self},
    },
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    merge::extend_unique,
    reader::{join_within, read_versioned},
};

const LOCK_FILE: &str = ".qa-lock";
const TEMPORARY_FILE: &str = ".qa-draft";
const MANIFEST_FILE: &str = ".qa-manifest.json";
const MANIFEST_FORMAT: u32 = 1;
const UNREADABLE_MANIFEST_MESSAGE: &str =
    "cannot tell which files qa wrote (delete the manifest to keep them all)";

/// The SHA-256 of each file as qa last wrote it.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    files: BTreeMap<String, String>,
}

/// What to do when the destination is a file that the user edited or created.
#[derive(Clone, Copy, PartialEq)]
pub enum IfEdited {
    /// Keeps the file, and writes the new version beside it.
    Keep,
    /// Renames the file. For machine-readable files, where a stale result would be wrong.
    Rename,
}

pub struct OutputDirectory {
    pub path: PathBuf,
    /// Edited files that were left as they were.
    pub preserved_files: Vec<PathBuf>,
    /// A message for each edited file, which says where the other version is.
    pub notices: Vec<String>,
    /// Files whose contents changed.
    pub changed: BTreeSet<String>,
    manifest: Manifest,
    current_files: BTreeSet<String>,
    _lock: DirectoryLock,
}

/// Unlocks on drop. Closing is not enough: a child that another thread spawns briefly shares it.
struct DirectoryLock(File);

impl Drop for DirectoryLock {
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

fn hash_bytes(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Returns `NAME.new`, `NAME.new2` and so on, which Playwright does not treat as specs.
fn generate_suffixed_names(name: &str, suffix: &str) -> impl Iterator<Item = String> {
    let numbers = std::iter::once(String::new()).chain((2..).map(|number: u32| number.to_string()));
    numbers.map(move |number| format!("{name}.{suffix}{number}"))
}

impl OutputDirectory {
    pub fn lock(directory: &Path) -> anyhow::Result<Self> {
        let describe_error = || format!("cannot write to the directory {}", directory.display());
        fs::create_dir_all(directory).with_context(describe_error)?;
        let lock = File::options()
            .create(true)
            .append(true)
            .open(directory.join(LOCK_FILE))
            .with_context(describe_error)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error).with_context(describe_error),
            Err(TryLockError::WouldBlock) => {
                bail!(
                    "another qa is using {}. Wait for it, or use another directory",
                    directory.display()
                )
            }
        }
        let path = directory.join(MANIFEST_FILE);
        let manifest = if path.exists() {
            read_versioned(&path, MANIFEST_FORMAT).context(UNREADABLE_MANIFEST_MESSAGE)?
        } else {
            Manifest::default()
        };
        Ok(OutputDirectory {
            path: directory.into(),
            preserved_files: Vec::new(),
            notices: Vec::new(),
            changed: BTreeSet::new(),
            manifest,
            current_files: BTreeSet::new(),
            _lock: DirectoryLock(lock),
        })
    }

    /// Returns the relative paths of the files that qa has written here.
    pub fn list_files(&self) -> impl Iterator<Item = &str> {
        self.manifest.files.keys().map(String::as_str)
    }

    /// Returns the hash of the file `name`, if it exists. qa never writes a symlink or a
    /// directory there, so these get a value that matches no hash.
    fn read_hash(&self, name: &str) -> anyhow::Result<Option<String>> {
        let path = join_within(&self.path, name)?;
        let existing_hash = match path.symlink_metadata() {
            Ok(metadata) if metadata.is_file() => {
                fs::read(&path).map(|bytes| Some(hash_bytes(&bytes)))
            }
            Ok(_) => Ok(Some("not a file".into())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        };
        existing_hash.with_context(|| format!("cannot read {}", path.display()))
    }

    /// Writes `bytes` to `name`. Returns false, without writing, if a user's file is there.
    fn try_write_file(&mut self, name: &str, bytes: &[u8], new_hash: &str) -> anyhow::Result<bool> {
        let existing_hash = self.read_hash(name)?;
        if existing_hash.as_deref() != Some(new_hash) {
            if existing_hash.is_some() && existing_hash.as_ref() != self.manifest.files.get(name) {
                return Ok(false);
            }
            let path = self.path.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&self.path))
                .and_then(|()| self.write_atomically(&path, bytes))
                .with_context(|| format!("cannot write {}", path.display()))?;
            self.changed.insert(name.into());
        }
        self.manifest.files.insert(name.into(), new_hash.into());
        self.current_files.insert(name.into());
        Ok(true)
    }

    pub fn write_file(
        &mut self,
        name: &str,
        bytes: &[u8],
        if_edited: IfEdited,
    ) -> anyhow::Result<()> {
        let new_hash = hash_bytes(bytes);
        if self.try_write_file(name, bytes, &new_hash)? {
            return Ok(());
        }
        let path = self.path.join(name);
        if if_edited == IfEdited::Rename {
            let mut names =
                generate_suffixed_names(name, "edited").map(|name| self.path.join(name));
            let backup_path = names
                .find(|path| path.symlink_metadata().is_err())
                .expect("the sequence of names is infinite");
            fs::rename(&path, &backup_path)
                .with_context(|| format!("cannot move {}", path.display()))?;
            self.notices.push(format!(
                "Moved your {} to {}.",
                path.display(),
                backup_path.display()
            ));
            return self.write_file(name, bytes, if_edited);
        }
        self.current_files.insert(name.into());
        for sibling_name in generate_suffixed_names(name, "new") {
            if self.try_write_file(&sibling_name, bytes, &new_hash)? {
                let sibling_path = self.path.join(sibling_name);
                let notice = format!(
                    "Kept your {}. The new version is {}.",
                    path.display(),
                    sibling_path.display()
                );
                extend_unique(&mut self.notices, [notice]);
                break;
            }
        }
        extend_unique(&mut self.preserved_files, [path]);
        Ok(())
    }

    /// Removes the unedited files that match `is_removable` and were not written by this run.
    pub fn remove_stale_files(
        &mut self,
        is_removable: impl Fn(&str) -> bool,
    ) -> anyhow::Result<()> {
        let names = self
            .manifest
            .files
            .keys()
            .filter(|name| is_removable(name) && !self.current_files.contains(*name));
        let mut unedited = Vec::new();
        for name in names {
            match self.read_hash(name)? {
                Some(existing_hash) if existing_hash != self.manifest.files[name] => {
                    let path = self.path.join(name);
                    self.notices.push(format!(
                        "Kept your {}, which is no part of this run.",
                        path.display()
                    ));
                    self.preserved_files.push(path);
                }
                _ => unedited.push(name.clone()),
            }
        }
        let tests = self.path.join("tests");
        if self.preserved_files.iter().any(|path| path.starts_with(&tests)) {
            // An edited spec may still need these.
            unedited.retain(|name| {
                !name.starts_with("tests/support/") && !name.starts_with("tests/files/")
            });
        }
        for name in unedited {
            let path = self.path.join(&name);
            if path.exists() {
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
            let parents = path.ancestors().skip(1).take(name.matches('/').count());
            // This stops at the first directory that is not empty.
            let _ = parents.into_iter().try_for_each(fs::remove_dir);
            self.manifest.files.remove(&name);
        }
        Ok(())
    }

    pub fn save_manifest(&mut self) -> anyhow::Result<()> {
        self.manifest.format = MANIFEST_FORMAT;
        let path = self.path.join(MANIFEST_FILE);
        self.write_atomically(
            &path,
            (serde_json::to_string_pretty(&self.manifest)? + "\n").as_bytes(),
        )
        .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Replaces `path` with `bytes` atomically, so a full disk leaves the file unchanged.
    fn write_atomically(&self, path: &Path, bytes: &[u8]) -> std::io::Result<()> {
        let temporary_path = self.path.join(TEMPORARY_FILE);
        let written =
            fs::write(&temporary_path, bytes).and_then(|()| fs::rename(&temporary_path, path));
        written.inspect_err(|_| drop(fs::remove_file(&temporary_path)))
    }
}
