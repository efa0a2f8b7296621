//! Runs all-MiniLM-L6-v2, which embeds each text as a unit vector.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rten::Model;
use rten_tensor::{NdTensor, prelude::*};
use rten_text::{
    normalizers::{
        BertOptions, Normalizer, {self},
    },
    pre_tokenizers::{
        PreTokenizer, {self},
    },
    tokenizer::Tokenizer,
};

const BATCH_SIZE: usize = 16;
/// The truncation limit. Labels and steps are short, and a longer text's prefix is representative.
const MAX_TOKENS: usize = 64;
/// Avoids tokenizing text that `MAX_TOKENS` would drop.
const MAX_BYTES: usize = 1024;

pub struct ModelFiles {
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
}

pub struct MiniLm {
    model: Model,
    tokenizer: Tokenizer,
}

impl MiniLm {
    pub fn load(ModelFiles { weights, tokenizer }: &ModelFiles) -> Result<Self> {
        let unreadable = |path: &PathBuf| format!("cannot load the embedder's {}", path.display());
        Ok(MiniLm {
            tokenizer: Tokenizer::from_file(tokenizer).with_context(|| unreadable(tokenizer))?,
            model: Model::load_file(weights).with_context(|| unreadable(weights))?,
        })
    }

    pub fn embed_texts(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in texts.chunks(BATCH_SIZE) {
            let tokens =
                batch.iter().map(|text| self.tokenize_text(text)).collect::<Result<Vec<_>>>()?;
            let states = self.compute_hidden_states(&tokens)?;
            let rows = tokens.iter().enumerate();
            vectors.extend(
                rows.map(|(row, tokens)| compute_normalized_mean(&states, row, tokens.len())),
            );
        }
        Ok(vectors)
    }

    /// Runs the tokenizer's stages individually, because `Tokenizer::encode` panics on some
    /// multi-token words while it computes offsets, which are unused here.
    fn tokenize_text(&self, text: &str) -> Result<Vec<u32>> {
        let normalizer =
            normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let (text, _) = normalizer.normalize(&text[..text.floor_char_boundary(MAX_BYTES)])?;
        let mut tokens = vec![self.tokenizer.get_token_id("[CLS]")?];
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text)? {
            tokens.extend(self.tokenizer.model().encode(word)?);
        }
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(self.tokenizer.get_token_id("[SEP]")?);
        Ok(tokens)
    }

    /// Indexed by text, token and feature.
    fn compute_hidden_states(&self, tokens: &[Vec<u32>]) -> Result<NdTensor<f32, 3>> {
        let shape = [tokens.len(), tokens.iter().map(Vec::len).max().unwrap_or(0)];
        let ids =
            NdTensor::from_fn(shape, |[row, column]| *tokens[row].get(column).unwrap_or(&0) as i32);
        let mask = NdTensor::from_fn(shape, |[row, column]| i32::from(column < tokens[row].len()));
        let node = |name| self.model.node_id(name);
        let inputs = vec![
            (node("input_ids")?, ids.into()),
            (node("attention_mask")?, mask.into()),
            (node("token_type_ids")?, NdTensor::<i32, 2>::zeros(shape).into()),
        ];
        let [states] = self.model.run_n(inputs, [node("last_hidden_state")?], None)?;
        Ok(states.try_into()?)
    }
}

/// Returns the normalized mean of the first `token_count` states of `row`; the rest are padding.
fn compute_normalized_mean(states: &NdTensor<f32, 3>, row: usize, token_count: usize) -> Vec<f32> {
    let mut sum = vec![0.; states.size(2)];
    for state in states.slice((row, ..token_count)).to_vec().chunks(sum.len()) {
        sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt();
    sum.into_iter().map(|value| value / length).collect()
}
