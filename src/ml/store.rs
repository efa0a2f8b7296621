//! Locates and downloads the embedder's files.

use std::{
    env, fmt, fs,
    io::Read,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use url::Url;

use super::minilm::ModelFiles;
use crate::atomic_file::write_atomically;

const HUB: &str = "https://huggingface.co";
const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";

struct RemoteFile {
    path: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const TOKENIZER: RemoteFile = RemoteFile {
    path: "tokenizer.json",
    bytes: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};
const WEIGHTS: RemoteFile = RemoteFile {
    path: "onnx/model.onnx",
    bytes: 90_387_606,
    sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EmbedderStatus {
    /// The files are in this directory.
    Ready(PathBuf),
    /// The first use downloads them into this directory.
    NotDownloaded(PathBuf),
    /// The reason why the embedder is unavailable, with a suggested fix.
    Unavailable(String),
}

impl fmt::Display for EmbedderStatus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ready(directory) => write!(f, "ready in {}", directory.display()),
            Self::NotDownloaded(directory) => {
                write!(f, "will be downloaded into {} when first needed", directory.display())
            }
            Self::Unavailable(reason) => f.write_str(reason),
        }
    }
}

type StatusCallback = Box<dyn Fn(&str) + Send + Sync>;

pub struct ModelStore {
    /// The directory from `QA_EMBEDDER`, which is only read.
    custom_directory: Option<PathBuf>,
    cache_directory: Option<PathBuf>,
    hub_url: String,
    offline: bool,
    announce: StatusCallback,
}

impl ModelStore {
    pub fn from_environment(offline: bool, announce: StatusCallback) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        ModelStore {
            custom_directory: variable("QA_EMBEDDER").map(PathBuf::from),
            cache_directory: dirs::cache_dir()
                .map(|cache| cache.join("qa").join("all-MiniLM-L6-v2")),
            hub_url: variable("HF_ENDPOINT").map_or(HUB.into(), |hub| hub.to_string_lossy().into()),
            offline,
            announce,
        }
    }

    pub fn get_status(&self) -> EmbedderStatus {
        match (&self.custom_directory, &self.cache_directory) {
            (Some(directory), _) => {
                let ModelFiles { weights, tokenizer } = locate_files(directory);
                if weights.is_file() && tokenizer.is_file() {
                    return EmbedderStatus::Ready(directory.clone());
                }
                EmbedderStatus::Unavailable(format!(
                    "QA_EMBEDDER names {}, which must hold model.onnx and tokenizer.json \
                     from {HUB}/{REPOSITORY}",
                    directory.display()
                ))
            }
            (_, Some(cache)) if find_missing_files(cache).is_empty() => {
                EmbedderStatus::Ready(cache.clone())
            }
            (_, Some(_)) if self.offline => EmbedderStatus::Unavailable(format!(
                "the embedder is not downloaded yet, and --offline forbids that. \
                 Run once without --offline, or {}",
                format_manual_setup_hint()
            )),
            (_, Some(cache)) => EmbedderStatus::NotDownloaded(cache.clone()),
            (None, None) => EmbedderStatus::Unavailable(format!(
                "this user has no cache folder for the embedder, so {}",
                format_manual_setup_hint()
            )),
        }
    }

    /// Returns the model's files, and downloads them first if they are missing.
    pub fn fetch_files(&self) -> Result<ModelFiles> {
        match self.get_status() {
            EmbedderStatus::Ready(directory) => Ok(locate_files(&directory)),
            EmbedderStatus::Unavailable(reason) => bail!(reason),
            EmbedderStatus::NotDownloaded(directory) => {
                self.download_files(&directory).with_context(|| {
                    format!(
                        "cannot download the embedder (to do without that, {})",
                        format_manual_setup_hint()
                    )
                })?;
                Ok(locate_files(&directory))
            }
        }
    }

    fn download_files(&self, directory: &Path) -> Result<()> {
        let hub = Url::parse(&self.hub_url).ok().filter(Url::has_host);
        let hub = hub.context("HF_ENDPOINT must be a whole URL, starting with https://")?;
        let _lock = lock_directory(directory).with_context(|| format_write_error(directory))?;
        let missing_files = find_missing_files(directory);
        if missing_files.is_empty() {
            return Ok(());
        }
        (self.announce)(&format!(
            "Downloading the embedder, {REPOSITORY} ({} MB, once), from {} into {}",
            missing_files.iter().map(|file| file.bytes).sum::<u64>().div_ceil(1_000_000),
            hub.origin().ascii_serialization(),
            directory.display()
        ));
        crate::tls::install_crypto_provider();
        let client = reqwest::blocking::Client::builder()
            .user_agent(concat!("qa/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10))
            // The timeout applies to each I/O operation, not to the whole download.
            .timeout(Duration::from_secs(120))
            .build()?;
        let base = hub.as_str().trim_end_matches('/');
        for file in missing_files {
            let url = format!("{base}/{REPOSITORY}/resolve/main/{}", file.path);
            let contents = file.read_verified(client.get(url).send()?.error_for_status()?)?;
            write_atomically(&directory.join(file.path), &contents)
                .with_context(|| format_write_error(directory))?;
        }
        Ok(())
    }
}

impl RemoteFile {
    /// Reads `source` into memory, so that an interrupted download leaves no partial file.
    fn read_verified(&self, source: impl Read) -> Result<Vec<u8>> {
        let mut contents = Vec::new();
        source.take(self.bytes + 1).read_to_end(&mut contents)?;
        let sha256 = hex::encode(Sha256::digest(&contents));
        ensure!(sha256 == self.sha256, "{} arrived with the wrong checksum", self.path);
        Ok(contents)
    }
}

/// Returns the paths in `directory`. The weights are in `onnx/` or beside the tokenizer.
fn locate_files(directory: &Path) -> ModelFiles {
    let published = Some(directory.join(WEIGHTS.path)).filter(|path| path.is_file());
    let weights = published.unwrap_or_else(|| directory.join("model.onnx"));
    ModelFiles { weights, tokenizer: directory.join(TOKENIZER.path) }
}

/// Returns the files in `cache` that are absent or truncated. Compares only sizes, because
/// checksums were verified on download.
fn find_missing_files(cache: &Path) -> Vec<RemoteFile> {
    let size =
        |file: &RemoteFile| fs::metadata(cache.join(file.path)).map(|found| found.len()).ok();
    [TOKENIZER, WEIGHTS].into_iter().filter(|file| size(file) != Some(file.bytes)).collect()
}

/// Locks `directory`, and waits for any other process that is downloading into it.
fn lock_directory(directory: &Path) -> Result<fs::File> {
    fs::create_dir_all(directory)?;
    let lock = fs::File::create(directory.join(".lock"))?;
    lock.lock()?;
    Ok(lock)
}

fn format_write_error(directory: &Path) -> String {
    format!("cannot write in {}", directory.display())
}

fn format_manual_setup_hint() -> String {
    format!(
        "set QA_EMBEDDER to a folder with model.onnx and tokenizer.json from {HUB}/{REPOSITORY}"
    )
}

#[cfg(test)]
mod tests;
