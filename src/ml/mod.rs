//! The embedder and the LLM client, used where text and structure matching is not enough.

mod embedder;
pub mod llm;
mod minilm;
mod store;

pub use self::{embedder::Embedder, store::EmbedderStatus};
