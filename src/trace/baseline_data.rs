//! The state after each step of a flow, stored so that a later run can detect changes.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BaselineData {
    /// The flow started immediately after `reset`.
    pub had_fresh_data: bool,
    /// The viewport size, locale and time zone, which affect a page's content.
    pub emulation: String,
    /// The state after `setup`, then after each later step group that has an action.
    #[serde(rename = "stages")]
    pub checkpoints: Vec<Checkpoint>,
    /// Each is stored once, however many checkpoints refer to it.
    #[serde(rename = "scenes")]
    pub digests: Vec<PageDigest>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The index into the trace's `timeline`.
    #[serde(rename = "moment")]
    pub timeline_index: usize,
    /// The index into `digests`. `None` for a page that was still loading.
    #[serde(rename = "scene")]
    pub digest_index: Option<usize>,
    /// The label and value of each text field.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<(String, String)>,
}

/// A page's content without markup or time-dependent text. Tabs separate the cells of an entry.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PageDigest {
    /// With `*` for each id.
    #[serde(rename = "address")]
    pub url_pattern: String,
    /// The rows of each list of records.
    pub lists: Vec<Vec<String>>,
    /// All other texts.
    pub texts: Vec<String>,
    /// The texts that are error messages.
    pub errors: Vec<String>,
    /// Role, label, and URL or id.
    pub controls: Vec<String>,
    /// The content was truncated, so missing text is inconclusive.
    pub is_partial: bool,
}

impl BaselineData {
    pub fn is_empty(&self) -> bool {
        self.checkpoints.is_empty()
    }

    pub fn get_digest(&self, checkpoint_index: usize) -> Option<&PageDigest> {
        self.digests.get(self.checkpoints.get(checkpoint_index)?.digest_index?)
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let fields = self.checkpoints.iter_mut().flat_map(|checkpoint| &mut checkpoint.fields);
        let digest_texts = self.digests.iter_mut().flat_map(|digest| {
            let PageDigest { url_pattern, lists, texts, errors, controls, is_partial: _ } = digest;
            lists
                .iter_mut()
                .flatten()
                .chain(texts)
                .chain(errors)
                .chain(controls)
                .chain([url_pattern])
        });
        digest_texts.chain(fields.flat_map(|(label, value)| [label, value]))
    }
}
