//! Caches the results of earlier runs of a scenario, so that a later run needs no model or search.
//!
//! Only LLM plans and replies contain page text, and that is redacted. No entry is trusted: a score
//! or reply applies to one query, a route is only tried first, and a plan authorises nothing.

use std::{collections::BTreeMap, fs, path::PathBuf};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    atomic_file::write_atomically,
    ml::{Embedder, llm::LlmClient},
    scenario::Scenario,
};

const FORMAT_VERSION: u32 = 2;
const MAX_REPLIES: usize = 2_000;
const MAX_SCORES: usize = 20_000;
/// The length of the SHA-256 prefix that a digest keeps.
const DIGEST_BYTES: usize = 8;

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct CacheData {
    format: u32,
    scores: BTreeMap<String, f32>,
    routes: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    plans: BTreeMap<String, StepPlan>,
    /// By the digest of a prompt: the model's name and its reply.
    #[serde(default)]
    replies: BTreeMap<String, (String, serde_json::Value)>,
}

/// The steps, in the step language, that the LLM derived for a clause of a goal that passed.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepPlan {
    pub steps: Vec<String>,
    /// The assertion that the LLM proposed, if the goal has none.
    pub check: Option<String>,
    /// The plan starts from the state that the failed built-in attempt left.
    pub follows_attempt: bool,
}

pub struct PlanCache {
    embedder: Embedder,
    chat: Option<LlmClient>,
    /// `None` if there is no cache directory or owner, or if the file has a newer format.
    file: Option<PathBuf>,
    loaded: CacheData,
    current: Mutex<CacheData>,
}

pub fn compute_digest(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(parts.join("\0"))[..DIGEST_BYTES])
}

impl PlanCache {
    /// Opens the cache of `scenario`. `state_directory` holds what qa stores between runs.
    pub fn open(state_directory: Option<PathBuf>, scenario: &Scenario, embedder: Embedder) -> Self {
        let path = scenario.path.as_ref().and_then(|path| fs::canonicalize(path).ok());
        let owner = path.map(|path| path.to_string_lossy().into_owned());
        PlanCache::open_for_owner(state_directory, owner.as_deref(), embedder)
    }

    /// Opens the cache that is keyed by the name `owner`.
    pub fn open_for_owner(
        state_directory: Option<PathBuf>,
        owner: Option<&str>,
        embedder: Embedder,
    ) -> Self {
        let file = state_directory.zip(owner).map(|(directory, owner)| {
            directory.join("memory").join(compute_digest(&[owner]) + ".json")
        });
        let stored: serde_json::Value = file
            .as_ref()
            .and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok())
            .unwrap_or_default();
        let file = file.filter(|_| {
            stored["format"].as_u64().is_none_or(|format| format <= FORMAT_VERSION.into())
        });
        let loaded: CacheData =
            serde_json::from_value(stored).ok().filter(|_| file.is_some()).unwrap_or_default();
        PlanCache { embedder, chat: None, file, current: Mutex::new(loaded.clone()), loaded }
    }

    /// Sets the LLM client to query on a cache miss.
    pub fn with_chat(self, chat: Option<LlmClient>) -> Self {
        PlanCache { chat, ..self }
    }

    pub fn chat(&self) -> Option<&LlmClient> {
        self.chat.as_ref()
    }

    /// Returns the maximum token count of a prompt and its reply.
    pub fn get_context_window(&self) -> usize {
        self.chat()
            .map_or(crate::ml::llm::DEFAULT_CONTEXT_WINDOW, |chat| chat.endpoint().context_window)
    }

    pub fn get_plan(&self, key: &str) -> Option<StepPlan> {
        self.current.lock().plans.get(key).cloned()
    }

    pub fn has_plans(&self, owner: &str) -> bool {
        self.current.lock().plans.keys().any(|key| key.split('-').next() == Some(owner))
    }

    /// Stores `plan` under `key`, or removes the entry if `plan` is `None`.
    pub fn set_plan(&self, key: String, plan: Option<StepPlan>) {
        let plans = &mut self.current.lock().plans;
        match plan {
            Some(plan) => plans.insert(key, plan),
            None => plans.remove(&key),
        };
    }

    /// Returns the cached reply to `prompt`, unless it is from a different model.
    pub fn get_reply(&self, prompt: &str) -> Option<serde_json::Value> {
        let (model, reply) = self.current.lock().replies.get(prompt).cloned()?;
        self.chat().is_none_or(|chat| chat.endpoint().name == model).then_some(reply)
    }

    pub fn has_replies(&self) -> bool {
        !self.current.lock().replies.is_empty()
    }

    pub fn store_reply(&self, prompt: String, reply: serde_json::Value) {
        let model = self.chat().map(|chat| chat.endpoint().name.clone()).unwrap_or_default();
        self.current.lock().replies.insert(prompt, (model, reply));
    }

    /// Returns the embedding similarity of each of `candidates` to `query`.
    pub async fn compute_similarities(
        &self,
        query: &str,
        candidates: &[String],
    ) -> anyhow::Result<Vec<f32>> {
        let key = |candidate: &String| compute_digest(&[query, candidate]);
        let uncached: Vec<_> = candidates
            .iter()
            .filter(|candidate| !self.current.lock().scores.contains_key(&key(candidate)))
            .cloned()
            .collect();
        let new_scores = self.embedder.compute_similarities(query, &uncached).await?;
        let scores = &mut self.current.lock().scores;
        scores.extend(uncached.iter().map(key).zip(new_scores));
        Ok(candidates.iter().map(|candidate| scores[&key(candidate)]).collect())
    }

    pub fn get_route(&self, search: &str) -> Vec<String> {
        self.loaded.routes.get(search).cloned().unwrap_or_default()
    }

    pub fn store_route(&self, search: String, action_ids: Vec<String>) {
        self.current.lock().routes.insert(search, action_ids);
    }

    pub fn save(&self) -> anyhow::Result<()> {
        let mut current = self.current.lock();
        let Some(file) = self.file.as_ref().filter(|_| *current != self.loaded) else {
            return Ok(());
        };
        if current.scores.len() > MAX_SCORES {
            current.scores.retain(|key, _| !self.loaded.scores.contains_key(key));
        }
        if current.replies.len() > MAX_REPLIES {
            current.replies.retain(|key, _| !self.loaded.replies.contains_key(key));
        }
        current.format = FORMAT_VERSION;
        write_atomically(file, &serde_json::to_vec(&*current)?)?;
        Ok(())
    }
}
