//! The HTTP client: host restrictions, and timeouts and retries for a cold or busy server.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use parking_lot::Mutex;
use reqwest::{Client, StatusCode, redirect::Policy};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::{LlmEndpoint, LlmEvent, LlmEventListener, endpoint::OLLAMA_CLOUD};

const COMPLETION_TIMEOUT: Duration = Duration::from_secs(600);
const FIRST_PROGRESS_DELAY: Duration = Duration::from_secs(5);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(30);
const INITIAL_RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 5;
const MAX_RESPONSE_BYTES: usize = 1 << 20;
/// Request fields that disable reasoning on some servers, and that other servers reject.
const OPTIONAL_FIELDS: [&str; 2] = ["reasoning_effort", "chat_template_kwargs"];

pub struct HttpClient {
    pub endpoint: LlmEndpoint,
    pub listener: LlmEventListener,
    /// Set once the model is verified to run on an allowed host.
    client: OnceCell<Client>,
    rejected_fields: Mutex<Vec<&'static str>>,
    is_warm: Mutex<bool>,
}

impl HttpClient {
    pub fn new(endpoint: LlmEndpoint, listener: LlmEventListener) -> Self {
        let (rejected_fields, is_warm) = Default::default();
        HttpClient { endpoint, listener, client: OnceCell::new(), rejected_fields, is_warm }
    }

    pub fn format_window_suggestion(&self) -> String {
        format!(
            "Give the model a context length of {} tokens on its server, or set --model-window to what it has",
            self.endpoint.context_window
        )
    }

    /// Sends one chat `request` and returns the whole response body.
    pub async fn request_completion(&self, request: Value) -> Result<Value> {
        let started = Instant::now();
        let mut pending_response = std::pin::pin!(self.post_completion(request));
        let mut progress_delay =
            if *self.is_warm.lock() { PROGRESS_INTERVAL } else { FIRST_PROGRESS_DELAY };
        while started.elapsed() < COMPLETION_TIMEOUT {
            if let Ok(response) = tokio::time::timeout(progress_delay, &mut pending_response).await
            {
                *self.is_warm.lock() = true;
                return response;
            }
            progress_delay = PROGRESS_INTERVAL;
            (self.listener)(LlmEvent::Waiting(&format!(
                "Waiting for {} ({} s). A model can take minutes to load, or to answer on a CPU.",
                self.endpoint.name,
                started.elapsed().as_secs()
            )));
        }
        bail!("it did not answer in {}", humantime::format_duration(COMPLETION_TIMEOUT))
    }

    async fn post_completion(&self, mut request: Value) -> Result<Value> {
        let client = self.client.get_or_try_init(|| self.connect()).await?;
        loop {
            for field in &*self.rejected_fields.lock() {
                request.as_object_mut().map(|object| object.shift_remove(*field));
            }
            let (status, body) =
                self.send_with_retry(client, "chat/completions", Some(&request)).await?;
            let response: Value = serde_json::from_str(&body).unwrap_or_default();
            if status.is_success() && response["choices"].is_array() {
                return Ok(response);
            }
            let is_rejected = |field: &&str| request.get(field).is_some() && body.contains(field);
            if let Some(field) = OPTIONAL_FIELDS.into_iter().find(is_rejected) {
                self.rejected_fields.lock().push(field);
                continue;
            }
            let message = response["error"]["message"].as_str().or(response["error"].as_str());
            let message: String = crate::page::normalize_whitespace(message.unwrap_or(&body))
                .chars()
                .take(300)
                .collect();
            let message =
                self.endpoint.key.iter().fold(message, |message, key| message.replace(key, "***"));
            let contains_any = |phrases: &[&str]| {
                phrases.iter().any(|phrase| message.to_lowercase().contains(phrase))
            };
            let suggestion = match status.as_u16() {
                401 | 403 => "Put the server's key in QA_MODEL_KEY".into(),
                _ if contains_any(&[
                    "context",
                    "too long",
                    "too many tokens",
                    "maximum length",
                ]) =>
                {
                    format!("The prompt is too long for it. {}", self.format_window_suggestion())
                }
                404 | 200 => {
                    "Check that the server has this model, and that the address ends in /v1".into()
                }
                _ => "The server's log may say more".into(),
            };
            bail!(
                "{} answered with status {}: {message}\n{suggestion}",
                self.endpoint.url,
                status.as_u16()
            );
        }
    }

    /// Builds a client that uses no proxy and follows redirects only to allowed hosts.
    async fn connect(&self) -> Result<Client> {
        crate::tls::install_crypto_provider();
        let endpoint = self.endpoint.clone();
        let redirects =
            Policy::custom(move |attempt| match endpoint.ensure_url_allowed(attempt.url()) {
                Err(error) => attempt.error(error),
                Ok(()) if attempt.previous().len() > MAX_REDIRECTS => attempt.stop(),
                Ok(()) => attempt.follow(),
            });
        let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        let client = Client::builder()
            .no_proxy()
            .redirect(redirects)
            .resolve_to_addrs("localhost", &loopback.map(|ip| SocketAddr::new(ip, 0)))
            .connect_timeout(Duration::from_secs(10))
            .build()?;
        // Ollama can relay to another host under any name. Other servers lack this endpoint.
        let (_, body) = self.send_with_retry(&client, "../api/tags", None).await?;
        let listed: Value = serde_json::from_str(&body).unwrap_or_default();
        let is_configured_model = |model: &&Value| {
            model["name"].as_str().map(normalize_model_name)
                == Some(normalize_model_name(&self.endpoint.name))
        };
        let entries = listed["models"].as_array().into_iter().flatten().filter(is_configured_model);
        for remote in entries
            .filter_map(|model| model["remote_host"].as_str())
            .filter(|host| !host.is_empty())
        {
            let permitted = match Url::parse(remote) {
                Ok(url) if url.has_host() => self.endpoint.ensure_url_allowed(&url),
                _ => self.endpoint.ensure_host_allowed(OLLAMA_CLOUD),
            };
            permitted.context("Ollama runs it elsewhere")?;
        }
        Ok(client)
    }

    /// Sends a request to `path`, and retries with backoff while the status is 429 or 503.
    async fn send_with_retry(
        &self,
        client: &Client,
        path: &str,
        body: Option<&Value>,
    ) -> Result<(StatusCode, String)> {
        let LlmEndpoint { url, key, name, .. } = &self.endpoint;
        let mut backoff = INITIAL_RETRY_DELAY;
        loop {
            let request = match body {
                Some(body) => client.post(url.join(path)?).json(body),
                None => client.get(url.join(path)?),
            };
            let request = key.iter().fold(request, |request, key| request.bearer_auth(key));
            let mut response = request.send().await.map_err(|error| match error.is_connect() {
                true => anyhow!(error)
                    .context(format!("nothing answers at {url}. Is the server running?")),
                false => error.into(),
            })?;
            let status = response.status();
            if !matches!(status.as_u16(), 429 | 503) {
                let mut bytes = Vec::new();
                while let Some(chunk) = response.chunk().await? {
                    bytes.extend(chunk);
                    ensure!(bytes.len() <= MAX_RESPONSE_BYTES, "its answer is larger than 1 MiB");
                }
                return Ok((status, String::from_utf8_lossy(&bytes).into_owned()));
            }
            let retry_after = response
                .headers()
                .get("retry-after")
                .and_then(|value| value.to_str().ok()?.parse().ok());
            let delay =
                retry_after.map_or(backoff, Duration::from_secs).clamp(backoff, MAX_RETRY_DELAY);
            (self.listener)(LlmEvent::Waiting(&format!(
                "The server of {name} is busy (status {}). Trying again in {}.",
                status.as_u16(),
                humantime::format_duration(delay)
            )));
            tokio::time::sleep(delay).await;
            backoff = (backoff * 2).min(MAX_RETRY_DELAY);
        }
    }
}

/// Normalizes `model`, since Ollama treats `library/Qwen3:latest` and `qwen3` as the same model.
fn normalize_model_name(model: &str) -> String {
    model.rsplit('/').next().unwrap_or(model).to_lowercase().trim_end_matches(":latest").into()
}
