//! Executes a goal's sentences. Each decision goes to the cheapest layer that is confident: the
//! plan cache, then text and structure, then the embedder, then an LLM if one is configured.
//! If no layer is confident, the step fails.

mod answer_builder;
mod answers;
mod clauses;
mod executor;
mod expected_state;
mod goal;
mod instructions;
pub mod llm;
mod navigation;
mod persistence;
mod plan_cache;
mod pronouns;
mod ranking;
mod semantic_match;
mod step_log;
mod step_results;
mod steps;
mod target_resolver;
mod tasks;
mod test_data;
mod variables;
mod verification;

pub use goal::{Agent, ConversationState};
pub use plan_cache::PlanCache;
