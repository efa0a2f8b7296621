//! Semantic similarity of short texts.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock, mpsc},
};

use anyhow::{Context, Result, anyhow};
use tokio::sync::oneshot;

use super::{
    minilm::MiniLm,
    store::{EmbedderStatus, ModelStore},
};

/// About 30 MB of vectors.
const MAX_CACHED_VECTORS: usize = 20_000;

/// Clones share one model and one cache of vectors.
#[derive(Clone)]
pub struct Embedder {
    store: Arc<ModelStore>,
    /// The model has a thread of its own, since its tokenizer cannot move between threads.
    thread: Arc<OnceLock<mpsc::Sender<SimilarityRequest>>>,
}

struct SimilarityRequest {
    query: String,
    candidates: Vec<String>,
    reply: oneshot::Sender<Result<Vec<f32>>>,
}

impl Embedder {
    /// Loads nothing until first use. `announce` is called before a download starts.
    pub fn new(offline: bool, announce: impl Fn(&str) + Send + Sync + 'static) -> Embedder {
        let store = Arc::new(ModelStore::from_environment(offline, Box::new(announce)));
        Embedder { store, thread: Arc::default() }
    }

    /// Returns the cosine similarity of `query` to each of `candidates`, in order.
    pub async fn compute_similarities(
        &self,
        query: &str,
        candidates: &[String],
    ) -> Result<Vec<f32>> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let thread = self.thread.get_or_init(|| {
            let (store, (sender, comparisons)) = (self.store.clone(), mpsc::channel());
            std::thread::spawn(move || serve_requests(&store, comparisons));
            sender
        });
        let (reply, response) = oneshot::channel();
        thread
            .send(SimilarityRequest { query: query.into(), candidates: candidates.into(), reply })
            .ok();
        response.await.context("the embedder has crashed")?
    }

    /// Returns whether the model's files are available locally, and their directory.
    pub fn get_status(&self) -> EmbedderStatus {
        self.store.get_status()
    }

    /// Downloads the model's files if they are missing.
    pub async fn fetch_files(&self) -> Result<()> {
        let store = self.store.clone();
        tokio::task::spawn_blocking(move || store.fetch_files().map(drop)).await?
    }
}

/// Handles `requests` until the last `Embedder` is dropped.
fn serve_requests(store: &ModelStore, requests: mpsc::Receiver<SimilarityRequest>) {
    // A failure is cached too, so that a network timeout occurs only once.
    let model = store.fetch_files().and_then(|files| MiniLm::load(&files));
    let mut vectors = HashMap::new();
    for SimilarityRequest { query, candidates, reply } in requests {
        let result = match &model {
            Ok(model) => compute_cosines(model, &mut vectors, &query, &candidates),
            Err(error) => Err(anyhow!("{error:#}")),
        };
        reply.send(result).ok();
    }
}

fn compute_cosines(
    model: &MiniLm,
    vectors: &mut HashMap<String, Vec<f32>>,
    query: &str,
    candidates: &[String],
) -> Result<Vec<f32>> {
    if vectors.len() > MAX_CACHED_VECTORS {
        vectors.clear();
    }
    let texts = candidates.iter().map(String::as_str).chain([query]);
    let mut uncached: Vec<&str> = texts.filter(|text| !vectors.contains_key(*text)).collect();
    // Texts of similar length share a batch, which minimises padding.
    uncached.sort_unstable_by_key(|text| (text.len(), *text));
    uncached.dedup();
    vectors.extend(uncached.iter().map(|text| text.to_string()).zip(model.embed_texts(&uncached)?));

    let query = &vectors[query];
    let cosine = |text| query.iter().zip(&vectors[text]).map(|(a, b)| a * b).sum();
    Ok(candidates.iter().map(cosine).collect())
}
