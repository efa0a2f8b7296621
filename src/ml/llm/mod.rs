//! A client for OpenAI-compatible servers. It returns only replies that match their schema.

mod endpoint;
mod http_client;
mod prompt;
mod reply;

use std::{sync::Arc, time::Instant};

use self::http_client::HttpClient;
pub use self::{
    endpoint::{DEFAULT_CONTEXT_WINDOW, LlmEndpoint, ModelSettings},
    prompt::{Prompt, estimate_tokens, schema},
    reply::find_schema_violation,
};
use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use serde_json::{Value, json};

use crate::trace::LlmCall;

const MAX_ATTEMPTS: usize = 3;
/// The tokens that a prompt must reserve for the validation error in a retry.
pub const RETRY_TOKENS: usize = 100;

/// A progress event that a front end can display. All text in it is redacted.
pub enum LlmEvent<'a> {
    Waiting(&'a str),
    CallCompleted(&'a LlmCall),
    /// A step that the model chose was executed. The text is in the step language.
    StepExecuted(&'a str),
}

type LlmEventListener = Arc<dyn Fn(LlmEvent) + Send + Sync>;

#[derive(Clone)]
pub struct LlmClient(Arc<HttpClient>);

impl LlmClient {
    /// Makes no connection until the first request.
    pub fn new(endpoint: LlmEndpoint, listener: impl Fn(LlmEvent) + Send + Sync + 'static) -> Self {
        LlmClient(Arc::new(HttpClient::new(endpoint, Arc::new(listener))))
    }

    pub fn endpoint(&self) -> &LlmEndpoint {
        &self.0.endpoint
    }

    pub fn emit_event(&self, event: LlmEvent) {
        (self.0.listener)(event);
    }

    /// Returns a reply to `prompt` that matches its schema. `on_call` receives every call,
    /// including those with an invalid reply.
    pub async fn request_reply(
        &self,
        prompt: &Prompt,
        mut on_call: impl FnMut(LlmCall),
    ) -> Result<Value> {
        let LlmEndpoint { name, context_window: window, .. } = self.endpoint();
        ensure!(
            prompt.estimate_total_tokens() + RETRY_TOKENS <= *window,
            "the prompt does not fit a window of {window} tokens. If the server's is larger, set --model-window"
        );
        let mut last_error = String::new();
        for _ in 0..MAX_ATTEMPTS {
            let started = Instant::now();
            let response = self.0.request_completion(self.build_request(prompt, &last_error)).await;
            let response =
                response.with_context(|| format!("the model {name} could not be used"))?;
            let (choice, usage) = (&response["choices"][0], &response["usage"]);
            let reply = reply::extract_json(&choice["message"])
                .and_then(|value| {
                    find_schema_violation(&value, &prompt.schema, "the reply")
                        .map(reply::ReplyError::SchemaViolation)
                        .map_or(Ok(value), Err)
                })
                .map_err(|error| match choice["finish_reason"].as_str() {
                    Some("length") => {
                        reply::ReplyError::Truncated { max_tokens: prompt.max_reply_tokens }
                    }
                    _ => error,
                });
            let count = |tokens: &Value| u64::from(tokens.as_u64().unwrap_or(0) as u32);
            let prompt_tokens = count(&usage["prompt_tokens"]);
            on_call(LlmCall {
                purpose: prompt.purpose.into(),
                reasoning: match &reply {
                    Ok(reply) => reply["why"].as_str().map_or(reply.to_string(), String::from),
                    Err(error) => format!("Discarded: {error}."),
                },
                duration_ms: started.elapsed().as_millis() as u64,
                prompt_tokens,
                completion_tokens: count(&usage["completion_tokens"]),
                reasoning_tokens: count(&usage["completion_tokens_details"]["reasoning_tokens"]),
            });
            ensure!(
                prompt_tokens == 0 || prompt_tokens >= prompt.estimate_min_tokens(),
                "the server cut the prompt: {name} read only {prompt_tokens} tokens of it. {}",
                self.0.format_window_suggestion()
            );
            match reply {
                Ok(reply) => return Ok(reply),
                Err(error) => last_error = error.to_string(),
            }
        }
        bail!(
            "the model {name} gave no usable reply in {MAX_ATTEMPTS} tries: {last_error}. It needs a server that supports `response_format: json_schema`, and thinking turned off"
        )
    }

    fn build_request(&self, prompt: &Prompt, last_error: &str) -> Value {
        let text = match last_error {
            "" => prompt.text.clone(),
            error => format!(
                "{}\n\nYour last reply was no use: {error}. Reply with the JSON only, and be brief.",
                prompt.text
            ),
        };
        let content = match &prompt.screenshot_jpeg {
            Some(jpeg) => {
                let url = format!(
                    "data:image/jpeg;base64,{}",
                    base64::prelude::BASE64_STANDARD.encode(jpeg)
                );
                json!([{ "type": "text", "text": text }, { "type": "image_url", "image_url": { "url": url } }])
            }
            None => text.into(),
        };
        json!({
            "model": self.endpoint().name,
            "messages": [{ "role": "system", "content": prompt.rules }, { "role": "user", "content": content }],
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": "reply", "strict": true, "schema": prompt.schema },
            },
            "temperature": 0,
            "max_tokens": prompt.max_reply_tokens,
            "stream": false,
            "reasoning_effort": "none",
            "chat_template_kwargs": { "enable_thinking": false },
        })
    }
}
