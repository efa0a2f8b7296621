//! Builds a scenario's entry in `run.json`, without secrets.

use std::path::{Path, PathBuf, absolute};

use crate::{
    codegen::ProjectSettings,
    guard::Redactor,
    report::ScenarioEntry,
    scenario::{Goal, RequestPattern, Scenario, Secret},
    trace::Trace,
};

/// A shorter secret in a path, such as `admin`, is treated as a coincidence.
const MIN_TOKEN_LENGTH: usize = 8;

/// Returns the secrets of `scenario`, and the values that `traces` typed into password fields.
pub fn collect_secrets<'a>(
    scenario: &Scenario,
    traces: impl IntoIterator<Item = &'a Trace>,
) -> Vec<Secret> {
    let typed = scenario.collect_input_values();
    let detected = traces.into_iter().flat_map(|trace| &trace.secrets).filter_map(|source| {
        let value = typed.get(source.typed_value?)?.to_string();
        Some(Secret {
            label: String::new(),
            variable: source.variable.clone(),
            value,
            inline: true,
        })
    });
    scenario.secrets.iter().cloned().chain(detected).collect()
}

pub fn to_absolute_path(path: Option<&Path>) -> Option<PathBuf> {
    absolute(path?).ok()
}

fn mask_tokens(scenario: &Scenario, pattern: &RequestPattern) -> RequestPattern {
    let tokens = scenario.secrets.iter().filter(|secret| secret.value.len() >= MIN_TOKEN_LENGTH);
    let path = tokens.fold(pattern.path.clone(), |path, token| path.replace(&token.value, "*"));
    RequestPattern { path, ..pattern.clone() }
}

/// Builds the entry for `scenario`, with an empty spec directory.
pub fn build_scenario_entry(scenario: &Scenario) -> ScenarioEntry {
    let mut settings = ProjectSettings::from(scenario);
    settings.forbidden.iter_mut().for_each(|pattern| *pattern = mask_tokens(scenario, pattern));
    ScenarioEntry {
        name: Redactor::new(&scenario.secrets).redact_text(&scenario.name),
        spec_directory: String::new(),
        path: to_absolute_path(scenario.path.as_deref()),
        manages_app: scenario.serve.is_some() || scenario.reset.is_some(),
        disposable: scenario.disposable,
        storage_state: to_absolute_path(scenario.access.storage_state.as_deref()),
        settings,
        coverage: None,
    }
}

/// Returns the request patterns that the guardrails of the goal of `trace` forbid.
pub fn get_forbidden_requests(scenario: &Scenario, trace: &Trace) -> Vec<RequestPattern> {
    let redactor = Redactor::new(&collect_secrets(scenario, [trace]));
    let matches_trace =
        |goal: &&Goal| goal.name == trace.name || redactor.redact_text(&goal.name) == trace.name;
    let guardrails = scenario.goals.iter().filter(matches_trace).flat_map(|goal| &goal.guardrails);
    let patterns = guardrails.filter_map(|guardrail| guardrail.rule.as_request());
    patterns.map(|pattern| mask_tokens(scenario, pattern)).collect()
}
