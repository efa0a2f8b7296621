//! A loaded scenario: variables expanded, sentences parsed, overrides applied.

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    language::{InputValue, Instruction, Sentence, Statement},
    rule::{Guardrail, RequestPattern},
};

#[derive(Debug, Clone)]
pub struct Scenario {
    pub name: String,
    /// The source file. Commands run in its directory, and upload paths are relative to it.
    pub path: Option<PathBuf>,
    pub url: Url,
    pub serve: Option<String>,
    pub reset: Option<String>,
    /// Label and value.
    pub data: Vec<(String, String)>,
    /// Declared secrets, then passwords written inline or under `data`, and the credentials in `access`.
    pub secrets: Vec<Secret>,
    /// The variables of the `secrets` that are redacted but may go to any origin inside the fence:
    /// card data for a payment provider's frame, one-time codes and tokens in URLs.
    pub unconfined_secrets: Vec<String>,
    pub setup: Vec<Sentence>,
    pub goals: Vec<Goal>,
    /// Includes prohibitions written in `setup`.
    pub guardrails: Vec<Guardrail>,
    pub explore: Option<Duration>,
    /// What to roam first and report by name, in the user's words.
    pub areas: Vec<String>,
    /// Conditions that must hold in every state that roaming reaches.
    pub always: Vec<Sentence>,
    /// The ids of known findings, which do not fail the run.
    pub accept: Vec<String>,
    pub origins: Origins,
    pub trusted_origins: Vec<Url>,
    pub allow: Vec<String>,
    pub disposable: bool,
    pub reads: Vec<RequestPattern>,
    pub writes: Vec<RequestPattern>,
    pub access: AccessSettings,
    pub emulation: Emulation,
    /// How long a step or expectation waits for the page.
    pub timeout: Duration,
}

#[derive(Debug, Clone)]
pub struct Goal {
    pub name: String,
    pub steps: Vec<Sentence>,
    pub expect: Vec<Sentence>,
    /// Questions among the steps stay there, and are answered at that point.
    pub ask: Vec<Sentence>,
    /// Prohibitions among its steps. They hold from the goal's start.
    pub guardrails: Vec<Guardrail>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Secret {
    /// The key under `secrets` or `data`. Empty for one that is not matched to fields.
    pub label: String,
    /// The environment variable that specs read it from.
    pub variable: String,
    pub value: String,
    /// Set if qa generated the variable's name, which must then be reported to the user.
    pub inline: bool,
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "${{{}}}", self.variable)
    }
}

/// What pages may load from, besides `url`'s origin and the trusted ones.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origins {
    Listed(Vec<Url>),
    Any,
}

/// Credentials and connection settings. Each credential is also in `Scenario::secrets`.
#[derive(Debug, Clone, Default)]
pub struct AccessSettings {
    /// A file in Playwright's format.
    pub storage_state: Option<PathBuf>,
    /// User name and password.
    pub basic_auth: Option<(String, Secret)>,
    /// Name and value, sent to `url`'s origin and the trusted ones only.
    pub headers: Vec<(String, Secret)>,
    /// The HTTP proxy's URL, which may include credentials.
    pub proxy: Option<Url>,
    pub ignore_https_errors: bool,
    /// Goals run in the user's own browser, and share its profile.
    pub own_browser: bool,
}

impl AccessSettings {
    /// Returns whether qa starts from an existing signed-in session that it did not create.
    pub fn has_external_session(&self) -> bool {
        self.own_browser || self.storage_state.is_some()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Emulation {
    /// One of Playwright's device names.
    pub device: Option<String>,
    pub viewport: Option<(u32, u32)>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
}

impl Scenario {
    /// Creates a scenario for `url` with the default settings.
    pub fn new(url: Url) -> Self {
        Scenario {
            name: url.host_str().unwrap_or("app").to_owned(),
            path: None,
            url,
            serve: None,
            reset: None,
            data: Vec::new(),
            secrets: Vec::new(),
            unconfined_secrets: Vec::new(),
            setup: Vec::new(),
            goals: Vec::new(),
            guardrails: Vec::new(),
            explore: None,
            areas: Vec::new(),
            always: Vec::new(),
            accept: Vec::new(),
            origins: Origins::Listed(Vec::new()),
            trusted_origins: Vec::new(),
            allow: Vec::new(),
            disposable: false,
            reads: Vec::new(),
            writes: Vec::new(),
            access: AccessSettings::default(),
            emulation: Emulation::default(),
            timeout: Duration::from_secs(5),
        }
    }

    /// Returns the directory in which commands run and upload paths are resolved.
    pub fn get_directory(&self) -> &Path {
        let parent = self.path.as_deref().and_then(Path::parent);
        parent.filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Returns every value that the scenario could have typed, in a fixed order.
    pub fn collect_input_values(&self) -> Vec<&str> {
        let sentences = self.setup.iter().chain(self.goals.iter().flat_map(|goal| &goal.steps));
        let clauses = sentences.flat_map(|sentence| &sentence.clauses);
        let step_values = clauses.flat_map(|clause| match &clause.statement {
            Statement::Do(instruction) => get_input_values(instruction),
            _ => Vec::new(),
        });
        self.data.iter().map(|(_, value)| value.as_str()).chain(step_values).collect()
    }
}

fn get_input_values(instruction: &Instruction) -> Vec<&str> {
    match instruction {
        Instruction::Fill {
            value: InputValue::Literal(value) | InputValue::Ambiguous(value),
            ..
        } => {
            vec![value]
        }
        Instruction::FillForm { fields, .. } => fields.iter().map(|(_, value)| &**value).collect(),
        Instruction::SignIn { user, password } => {
            user.iter().chain(password).map(String::as_str).collect()
        }
        Instruction::Task(task) => {
            let names = task.details.iter().map(|detail| detail.target.name.as_str());
            names.flat_map(|name| [name, name.rsplit(' ').next().unwrap_or(name)]).collect()
        }
        _ => Vec::new(),
    }
}
