//! The files that specs upload.

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::Context;

use super::reader;
use crate::trace::{Action, RecordedAction, Step, Trace};

/// The directory that contains the files that a trace uploads.
#[derive(Clone)]
pub enum UploadSource {
    /// The scenario's directory.
    Scenario(PathBuf),
    /// The output directory of an earlier run.
    Run(PathBuf),
}

/// Contents, by their path under `tests/files/`.
#[derive(Default)]
pub struct Uploads(pub BTreeMap<String, Vec<u8>>);

impl Uploads {
    /// Reads the files that `trace` uploads. They keep their names, which the app sees, so
    /// different files with the same name each get a subdirectory.
    pub fn add_files(&mut self, trace: &mut Trace, source: &UploadSource) -> anyhow::Result<()> {
        for step in trace.flow.step_groups.iter_mut().flat_map(|group| &mut group.steps) {
            let Step::Action(RecordedAction { action: Action::Upload { files, .. }, .. }) = step
            else {
                continue;
            };
            for file in files {
                let path = match source {
                    UploadSource::Scenario(directory) => directory.join(&*file),
                    UploadSource::Run(directory) => {
                        reader::join_within(&directory.join("tests/files"), file)?
                    }
                };
                let bytes = fs::read(&path).with_context(|| format!("cannot read {file}"))?;
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let is_available = |name: &String| {
                    self.0.iter().all(|(other, other_bytes)| {
                        other.to_lowercase() != name.to_lowercase() || *other_bytes == bytes
                    })
                };
                let numbered = (2..).map(|number| format!("{number}/{name}"));
                let mut names = std::iter::once(name.to_string()).chain(numbered);
                *file = names.find(is_available).expect("the sequence of names is infinite");
                self.0.insert(file.clone(), bytes);
            }
        }
        Ok(())
    }
}
