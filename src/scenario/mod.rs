//! Scenarios as plain data: goals, guardrails and the app's access settings.

mod access;
mod fields;
mod file;
mod guardrail;
mod keys;
pub mod language;
mod overrides;
mod passwords;
mod prose;
mod roam_settings;
mod rule;
mod secret_mask;
mod sensitive;
mod source;
mod string_visitor;
#[cfg(test)]
mod tests;
mod types;
mod values;
mod variables;
mod yaml;

pub use file::{from_url, parse};
pub use guardrail::{GuardrailError, parse_guardrail};
pub use keys::build_schema;
pub use overrides::Overrides;
pub use passwords::is_password_label;
pub use rule::{ActionKind, Guardrail, RequestPattern, Rule};
pub use sensitive::{find_url_tokens, is_sensitive_entry};
pub use source::{MAX_BYTES, ScenarioError, SourceFile};
pub use types::*;
pub use values::{
    ValueError, parse_locale_tag as parse_locale, parse_origin_url as parse_origin,
    parse_proxy_url as parse_proxy, parse_url, parse_viewport,
};
pub use variables::Environment;
