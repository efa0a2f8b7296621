//! Resolves the model's name and URL from flags, the environment and the user's config file.

use std::{fs, io::ErrorKind, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use url::{Host, Url};

const SERVERS: [(&str, u16); 4] =
    [("ollama", 11434), ("lmstudio", 1234), ("llamacpp", 8080), ("vllm", 8000)];
pub const DEFAULT_CONTEXT_WINDOW: usize = 4096;
const CONTEXT_WINDOW_RANGE: std::ops::RangeInclusive<usize> = 2048..=1_048_576;
pub(super) const OLLAMA_CLOUD: &str = "ollama.com";

/// The model settings from one source. The fields are the keys of the config file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub model: Option<String>,
    pub model_url: Option<String>,
    pub model_window: Option<usize>,
    pub model_vision: bool,
    pub allow_remote_model: Option<String>,
}

/// A model endpoint that is allowed to receive page content.
#[derive(Clone)]
pub struct LlmEndpoint {
    /// The model name that is sent to the server.
    pub name: String,
    /// Ends in a slash, as in `/v1/`.
    pub url: Url,
    /// The maximum number of tokens in a prompt and its reply together.
    pub context_window: usize,
    pub vision: bool,
    pub(super) key: Option<String>,
    /// The one remote host that the user has allowed.
    allowed_host: Option<String>,
}

/// Returns the user's config file, never a project's, so a cloned repository cannot opt anyone in.
fn get_config_path() -> Option<PathBuf> {
    let home = std::env::var_os("QA_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    Some(home.or_else(|| Some(dirs::config_dir()?.join("qa")))?.join("config.yaml"))
}

impl ModelSettings {
    /// Returns the endpoint that these settings or the config file specify, if any.
    pub fn resolve_endpoint(self) -> Result<Option<LlmEndpoint>> {
        let Some(file) = get_config_path() else {
            return self.resolve_with_defaults(ModelSettings::default());
        };
        let stored = match fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => text
                .map_err(anyhow::Error::from)
                .and_then(|text| Ok(serde_saphyr::from_str::<Option<ModelSettings>>(&text)?)),
        };
        self.resolve_with_defaults(
            stored
                .with_context(|| format!("{} cannot be read", file.display()))?
                .unwrap_or_default(),
        )
    }

    fn resolve_with_defaults(self, stored: ModelSettings) -> Result<Option<LlmEndpoint>> {
        let non_blank = |text: Option<String>| text.filter(|value| !value.trim().is_empty());
        let (requested_model, url) = (non_blank(self.model), non_blank(self.model_url));
        // `--model lmstudio:x` does not use the URL that the file has for another server.
        let is_same_server = requested_model.as_deref().is_none_or(|requested| {
            let port = |model| parse_server_prefix(model).0;
            port(requested).is_none() || port(requested) == stored.model.as_deref().and_then(port)
        });
        let Some(model) = requested_model.or(non_blank(stored.model)) else {
            ensure!(url.is_none(), "--model-url needs a model: add --model NAME");
            return Ok(None);
        };
        if model == "none" {
            return Ok(None);
        }
        let (port, name) = parse_server_prefix(&model);
        ensure!(!name.is_empty(), "--model needs a name after the colon, as in ollama:qwen3:8b");
        let url = url.or(non_blank(stored.model_url).filter(|_| is_same_server));
        let Some(url) = url.or(port.map(|port| format!("http://127.0.0.1:{port}"))) else {
            bail!(
                "qa does not know where \"{model}\" is served. Write ollama:{model} or lmstudio:{model}, or add --model-url"
            )
        };
        let window = self.model_window.or(stored.model_window).unwrap_or(DEFAULT_CONTEXT_WINDOW);
        ensure!(
            CONTEXT_WINDOW_RANGE.contains(&window),
            "--model-window takes {} to {} tokens",
            CONTEXT_WINDOW_RANGE.start(),
            CONTEXT_WINDOW_RANGE.end()
        );
        let endpoint = LlmEndpoint {
            name: name.into(),
            url: parse_base_url(&url)?,
            context_window: window,
            vision: self.model_vision || stored.model_vision,
            key: non_blank(std::env::var("QA_MODEL_KEY").ok()),
            allowed_host: non_blank(self.allow_remote_model).or(stored.allow_remote_model),
        };
        ensure!(
            !endpoint.vision || window >= DEFAULT_CONTEXT_WINDOW,
            "--model-vision needs a window of at least {DEFAULT_CONTEXT_WINDOW} tokens"
        );
        endpoint.ensure_url_allowed(&endpoint.url)?;
        let tag = name.rsplit_once(':').map_or("", |(_, tag)| tag).to_lowercase();
        if tag == "cloud" || tag.ends_with("-cloud") {
            endpoint
                .ensure_host_allowed(OLLAMA_CLOUD)
                .context("that is one of Ollama's cloud models")?;
        }
        Ok(Some(endpoint))
    }
}

/// Splits `model` into the default port of its server prefix, if any, and the model name.
fn parse_server_prefix(model: &str) -> (Option<u16>, &str) {
    let known = model.split_once(':').and_then(|(prefix, name)| {
        SERVERS.iter().find(|(server, _)| *server == prefix).map(|(_, port)| (Some(*port), name))
    });
    known.unwrap_or((None, model))
}

fn parse_base_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|parsed| matches!(parsed.scheme(), "http" | "https"));
    let mut url = url.context("--model-url takes an address such as http://127.0.0.1:8080/v1")?;
    ensure!(
        url.username().is_empty() && url.password().is_none() && url.query().is_none(),
        "--model-url takes no credentials or query. Put a key in QA_MODEL_KEY"
    );
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(&if path.is_empty() { "/v1/".into() } else { path + "/" });
    Ok(url)
}

impl LlmEndpoint {
    /// Fails unless page content may be sent to `url`.
    pub(super) fn ensure_url_allowed(&self, url: &Url) -> Result<()> {
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if is_local { Ok(()) } else { self.ensure_host_allowed(url.host_str().unwrap_or_default()) }
    }

    pub(super) fn ensure_host_allowed(&self, host: &str) -> Result<()> {
        ensure!(
            self.allowed_host.as_ref().is_some_and(|allowed| allowed.eq_ignore_ascii_case(host)),
            "page content would leave this machine for {host}. If you want that, add --allow-remote-model {host}"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_settings(model: &str, url: &str, allowed: &str) -> ModelSettings {
        let [model, model_url, allow_remote_model] =
            [model, url, allowed].map(|value| Some(value.into()));
        ModelSettings { model, model_url, allow_remote_model, ..ModelSettings::default() }
    }

    fn describe_endpoint(flags: ModelSettings, stored: ModelSettings) -> String {
        match flags.resolve_with_defaults(stored) {
            Ok(Some(endpoint)) => format!("{} at {}", endpoint.name, endpoint.url),
            Ok(None) => "no model".into(),
            Err(error) => format!("{error:#}"),
        }
    }

    #[test]
    fn resolves_model_names_and_urls() {
        for (model, url, allowed, expected) in [
            ("", "", "", "no model"),
            ("ollama:qwen3:8b", "", "", "qwen3:8b at http://127.0.0.1:11434/v1/"),
            ("lmstudio:qwen/q3", "", "", "qwen/q3 at http://127.0.0.1:1234/v1/"),
            ("qwen3:8b", "http://localhost:9/v1", "", "qwen3:8b at http://localhost:9/v1/"),
            ("m", "http://[::1]:9/x/v1/chat/completions", "", "m at http://[::1]:9/x/v1/"),
            ("qwen3:8b", "", "", "Write ollama:qwen3:8b"),
            ("ollama:", "", "", "needs a name"),
            ("", "http://localhost:9", "", "needs a model"),
            ("m", "localhost:9", "", "takes an address"),
            ("m", "http://me:pw@localhost", "", "no credentials"),
            ("m", "http://gpu.test/v1", "", "--allow-remote-model gpu.test"),
            ("m", "http://localhost.gpu.test", "gpu.test", "would leave this machine"),
            ("m", "http://gpu.test", "GPU.test", "m at http://gpu.test/v1/"),
            ("ollama:gpt-oss:120b-cloud", "", "", "--allow-remote-model ollama.com"),
            ("ollama:glm:Cloud", "", "gpu.test", "cloud models"),
            ("ollama:glm:cloud", "", "ollama.com", "glm:cloud at"),
        ] {
            let outcome =
                describe_endpoint(build_settings(model, url, allowed), ModelSettings::default());
            assert!(outcome.contains(expected), "{model} {url}: {outcome}");
        }
    }

    #[test]
    fn flags_override_config_file() {
        for (model, expected) in [
            ("", "a at http://localhost:9/v1/"),
            ("none", "no model"),
            ("b", "b at http://localhost:9/v1/"),
            ("ollama:b", "b at http://localhost:9/v1/"),
            ("lmstudio:b", "b at http://127.0.0.1:1234/v1/"),
        ] {
            let stored = build_settings("ollama:a", "http://localhost:9", "");
            assert_eq!(describe_endpoint(build_settings(model, "", ""), stored), expected);
        }
    }
}
