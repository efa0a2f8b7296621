//! The scenario settings that a spec needs. They name variables and contain no secret.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::scenario::{Emulation, Origins, RequestPattern, Scenario};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProjectSettings {
    /// The app's origin, after `--url`.
    pub base_url: String,
    /// The other origins inside the fence, trusted ones too. `None` when the fence is open.
    pub origins: Option<Vec<String>>,
    pub trusted_origins: Vec<String>,
    /// The scenario's guardrails on requests.
    pub forbidden: Vec<RequestPattern>,
    pub storage_state: bool,
    pub basic_auth: Option<Credential>,
    pub headers: Vec<Header>,
    pub proxy: bool,
    pub ignore_https_errors: bool,
    pub emulation: Emulation,
    #[serde(rename = "timeout_millis")]
    pub timeout_ms: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Credential {
    /// The user's name or, where that is a secret too, its variable.
    pub user: String,
    pub user_is_variable: bool,
    pub password_variable: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    pub variable: String,
}

fn format_origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

impl From<&Scenario> for ProjectSettings {
    fn from(scenario: &Scenario) -> Self {
        let (access, trusted) = (&scenario.access, &scenario.trusted_origins);
        let forbidden =
            scenario.guardrails.iter().filter_map(|guardrail| guardrail.rule.as_request().cloned());
        let basic_auth = access.basic_auth.as_ref().map(|(user, password)| {
            let secret = scenario.secrets.iter().find(|secret| secret.value == *user);
            Credential {
                user: secret.map_or(user, |secret| &secret.variable).clone(),
                user_is_variable: secret.is_some(),
                password_variable: password.variable.clone(),
            }
        });
        let headers = access.headers.iter();
        let headers = headers
            .map(|(name, value)| Header { name: name.clone(), variable: value.variable.clone() });
        ProjectSettings {
            base_url: format_origin(&scenario.url),
            origins: match &scenario.origins {
                Origins::Listed(listed) => {
                    Some(listed.iter().chain(trusted).map(format_origin).collect())
                }
                Origins::Any => None,
            },
            trusted_origins: trusted.iter().map(format_origin).collect(),
            forbidden: forbidden.collect(),
            storage_state: access.has_external_session(),
            basic_auth,
            headers: headers.collect(),
            proxy: access.proxy.is_some(),
            ignore_https_errors: access.ignore_https_errors,
            emulation: scenario.emulation.clone(),
            timeout_ms: scenario.timeout.as_millis() as u64,
        }
    }
}

impl ProjectSettings {
    /// The environment variables that hold its credentials.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let basic = self.basic_auth.iter().flat_map(|credential| {
            std::iter::once(&credential.password_variable)
                .chain(credential.user_is_variable.then_some(&credential.user))
        });
        let headers = self.headers.iter().map(|header| &header.variable);
        basic.chain(headers).map(String::as_str).chain(self.proxy.then_some("QA_PROXY"))
    }

    /// Returns whether access to the app needs a value from the environment.
    pub fn has_credentials(&self) -> bool {
        self.storage_state || self.variables().next().is_some()
    }
}
