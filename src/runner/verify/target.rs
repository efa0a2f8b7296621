//! The app that a scenario's specs run against, and the secrets that they need.

use std::ffi::OsString;

use serde_json::Value;
use url::Url;

use super::{VerifyEvent, plan::Spec};
use crate::{
    failure::Failure,
    guard::Redactor,
    output::collect_secrets,
    report::{ScenarioEntry, sanitize_text},
    runner::load::{Overrides, load_scenario},
    scenario::{
        Scenario, {self},
    },
};

pub struct VerifyTarget {
    pub scenario: Scenario,
    pub is_disposable: bool,
    spec_directory: String,
    redactor: Redactor,
}

impl VerifyTarget {
    pub fn resolve(
        entry: &ScenarioEntry,
        specs: &[Spec],
        url: Option<&Url>,
        listener: &mut impl FnMut(VerifyEvent),
    ) -> Result<Self, Failure> {
        let recorded: Url = entry.settings.base_url.parse().map_err(Failure::usage)?;
        // A run against `--url` must not be verified with the local app's `serve` and `reset`.
        let url = url.cloned().or_else(|| (!entry.manages_app).then(|| recorded.clone()));
        let configured_state = std::env::var_os("QA_STORAGE_STATE").map(Into::into);
        let storage_state = configured_state.or_else(|| entry.storage_state.clone());
        let overrides = Overrides { url, storage_state, ..Overrides::default() };
        let scenario = match &entry.path {
            Some(path) if path.exists() => load_scenario(path, &overrides)?,
            missing_path => {
                if let Some(path) = missing_path {
                    let path = sanitize_text(&path.display().to_string());
                    let notice = "The app must be running, with its secrets in the environment.";
                    listener(VerifyEvent::Notice(format!("{path} no longer exists. {notice}")));
                }
                scenario::from_url(recorded.clone(), &overrides)
            }
        };
        if entry.settings.storage_state && scenario.access.storage_state.is_none() {
            return Err(Failure::usage(
                "These specs start signed in. Save a sign-in with `qa login`, and name its file in QA_STORAGE_STATE.",
            ));
        }
        Ok(VerifyTarget {
            is_disposable: entry.disposable
                && (scenario.disposable || scenario.url.origin() == recorded.origin()),
            spec_directory: entry.spec_directory.clone(),
            redactor: build_redactor(&scenario, entry, specs),
            scenario,
        })
    }

    /// Returns the environment variables that the generated config and `specs` read.
    pub fn build_environment(&self, specs: &[Spec]) -> Vec<(String, OsString)> {
        let Scenario { url, access, .. } = &self.scenario;
        let secrets =
            collect_secrets(&self.scenario, specs.iter().map(|spec| spec.trace)).into_iter();
        // qa reports the variable names that it generates, so the user may have set them.
        let secrets =
            secrets.filter(|secret| !secret.inline || std::env::var_os(&secret.variable).is_none());
        let state = access.storage_state.as_ref().and_then(|path| std::path::absolute(path).ok());
        let settings = [
            ("QA_SCENARIO", Some(self.spec_directory.clone().into())),
            ("QA_BASE_URL", Some(url.origin().ascii_serialization().into())),
            ("QA_STORAGE_STATE", state.map(OsString::from)),
            ("QA_PROXY", access.proxy.as_ref().map(|proxy| proxy.as_str().into())),
        ];
        let settings = settings.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        secrets.map(|secret| (secret.variable, secret.value.into())).chain(settings).collect()
    }

    /// Redacts Playwright's output. Strips colours first, as a diff puts them inside values.
    pub fn redact_text(&self, text: &str) -> String {
        sanitize_text(self.redactor.redact_text(&console::strip_ansi_codes(text)).trim())
    }
}

fn build_redactor(scenario: &Scenario, entry: &ScenarioEntry, specs: &[Spec]) -> Redactor {
    let traces = specs.iter().map(|spec| spec.trace);
    let mut redactor = Redactor::new(&collect_secrets(scenario, traces.clone()));
    redactor.record_public_url(&scenario.url);
    let typed = traces.flat_map(|trace| &trace.secrets).map(|secret| secret.variable.as_str());
    for variable in typed.chain(entry.settings.variables()) {
        redactor.register_secret(variable, &std::env::var(variable).unwrap_or_default());
    }
    let state = scenario.access.storage_state.as_ref().and_then(|path| std::fs::read(path).ok());
    let state: Value =
        state.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let stored = iterate_array_items(&state["origins"])
        .flat_map(|origin| iterate_array_items(&origin["localStorage"]));
    for item in iterate_array_items(&state["cookies"]).chain(stored) {
        redactor.register_token(item["value"].as_str().unwrap_or_default());
    }
    redactor
}

fn iterate_array_items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
