//! What a chat model is asked, and how little of it is believed.
//!
//! It sees redacted text, and chooses among names that qa offers. What it chooses is carried out
//! like any step, on the authority of the user's words and never of its own.

mod action_loop;
mod completion;
pub(super) mod disambiguation;
pub(super) mod fallback;
mod llm_action;
mod page_view;
pub(super) mod planning;
pub(super) mod question;
pub mod step_format;

pub use self::page_view::{Control, View};
use serde::de::DeserializeOwned;

use super::plan_cache::{PlanCache, compute_digest};
use crate::{
    ml::llm::{LlmEvent, Prompt, find_schema_violation},
    session::{Result, Session, StepError},
};

/// The reply that memory has to this very prompt, or else the model's. `None` with neither.
pub async fn consult<T: DeserializeOwned>(
    session: &mut Session,
    memory: &PlanCache,
    mut prompt: Prompt,
) -> Result<Option<T>> {
    prompt.text = session.redact_text(&prompt.text);
    let key = compute_digest(&[prompt.rules, &prompt.text, &prompt.schema.to_string()]);
    let is_repeatable = prompt.screenshot_jpeg.is_none();
    let known =
        memory.get_reply(&key).filter(|it| find_schema_violation(it, &prompt.schema, "").is_none());
    let reply = match (known.filter(|_| is_repeatable), memory.chat()) {
        (Some(reply), _) => reply,
        (None, None) => return Ok(None),
        (None, Some(chat)) => {
            let account =
                |call| chat.emit_event(LlmEvent::CallCompleted(&session.record_llm_call(call)));
            let reply = chat.request_reply(&prompt, account).await.map_err(StepError::Internal)?;
            let text = reply.to_string();
            if is_repeatable && session.redact_text(&text) == text {
                memory.store_reply(key, reply.clone());
            }
            reply
        }
    };
    serde_json::from_value(reply).map(Some).map_err(|error| StepError::Internal(error.into()))
}

/// The start of a text, on one line.
pub fn shortened(text: &str, longest: usize) -> String {
    crate::text::truncate::truncate_chars(&crate::page::normalize_whitespace(text), longest)
}
