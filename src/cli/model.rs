use crate::{
    failure::Failure,
    ml::llm::{LlmEndpoint, ModelSettings},
};

/// The chat model, for each command that can use one.
#[derive(clap::Args)]
#[command(next_help_heading = "Chat model")]
pub struct ModelArgs {
    /// A model on this machine, such as ollama:qwen3:8b or lmstudio:NAME; `none` uses none.
    #[arg(long, value_name = "NAME", env = "QA_MODEL")]
    model: Option<String>,
    /// The URL of the model's OpenAI-compatible server, such as http://127.0.0.1:8080/v1.
    #[arg(long, value_name = "URL", env = "QA_MODEL_URL", hide_env_values = true)]
    model_url: Option<String>,
    /// The context window: the maximum tokens in a prompt plus its reply. Default: 4096.
    #[arg(long, value_name = "TOKENS", env = "QA_MODEL_WINDOW")]
    model_window: Option<usize>,
    /// Also send the model a screenshot, with secrets masked.
    #[arg(long, env = "QA_MODEL_VISION", value_parser = clap::builder::FalseyValueParser::new())]
    model_vision: bool,
    /// Allow sending page content to a model on this remote host.
    #[arg(long, value_name = "HOST", env = "QA_ALLOW_REMOTE_MODEL")]
    allow_remote_model: Option<String>,
}

impl ModelArgs {
    /// Resolves the model endpoint from these flags. The config file supplies any unset values.
    pub fn resolve_endpoint(self) -> Result<Option<LlmEndpoint>, Failure> {
        let ModelArgs { model, model_url, model_window, model_vision, allow_remote_model } = self;
        let preferences =
            ModelSettings { model, model_url, model_window, model_vision, allow_remote_model };
        preferences.resolve_endpoint().map_err(Failure::usage)
    }
}
