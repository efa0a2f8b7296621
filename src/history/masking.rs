//! Replaces each secret in a request with a variable reference.

use percent_encoding::percent_decode_str;
use regex::Captures;

use super::{
    RunRequest, to_json,
    variables::{VARIABLE_PATTERN, format_reference, get_environment_variable, resolve_variable},
};
use crate::{
    failure::Failure,
    guard::Redactor,
    runner::tasks::parse_task,
    scenario::{Overrides, Scenario, Secret, find_url_tokens, from_url, parse_url},
};

pub struct MaskedRequest {
    pub request: RunRequest,
    /// The secrets that `request` refers to and that are in neither the environment nor the scenario.
    pub inline_secrets: Vec<Secret>,
}

/// Returns `url_text` with a variable for its password, which is appended to `secrets`.
fn mask_url_password(url_text: &str, secrets: &mut Vec<Secret>) -> String {
    let Ok(mut url) = parse_url(url_text) else { return url_text.to_owned() };
    let login = from_url(url.clone(), &Overrides::default()).access.basic_auth;
    let Some((_, password)) = login else { return url_text.to_owned() };
    // Parsing encodes a variable's braces.
    let variable = match VARIABLE_PATTERN.captures(&password.value) {
        Some(captures) if password.value == format_reference(&captures[1]) => {
            captures[1].to_owned()
        }
        _ => secrets.push_mut(password).variable.clone(),
    };
    url.set_password(Some("-")).ok();
    url.as_str().replacen(":-@", &format!(":{}@", format_reference(&variable)), 1)
}

/// Returns `url` with a variable for each of its tokens, which are appended to `secrets`.
fn mask_url_tokens(url: &str, secrets: &mut Vec<Secret>) -> String {
    let mut masked = url.to_owned();
    for span in find_url_tokens(url) {
        let variable = format!("QA_URL_TOKEN_{}", secrets.len() + 1);
        masked = masked.replace(&url[span.clone()], &format_reference(&variable));
        // `expand_url_variables` encodes it again.
        let value = percent_decode_str(&url[span]).decode_utf8_lossy().into_owned();
        secrets.push(Secret { label: String::new(), variable, value, inline: true });
    }
    masked
}

impl RunRequest {
    /// Returns a copy that is safe to store. `scenarios` are this request's scenarios, `task_number`
    /// is its task's position in a conversation, and `inherited_secrets` are the inline secrets of
    /// earlier tasks. `previous_tasks` is not changed.
    pub fn mask_secrets(
        &self,
        scenarios: &[Scenario],
        task_number: usize,
        inherited_secrets: &[Secret],
    ) -> Result<MaskedRequest, Failure> {
        let declared_secrets: Vec<_> =
            scenarios.iter().flat_map(|scenario| scenario.secrets.clone()).collect();
        let (mut request, mut found_secrets) = (self.clone(), Vec::new());
        let redactor = Redactor::new(&declared_secrets);
        let urls = request.apps.iter_mut().filter(|app| app.contains("://"));
        for url_text in urls.chain(&mut request.url) {
            *url_text = mask_url_password(url_text, &mut found_secrets);
            *url_text = mask_url_tokens(url_text, &mut found_secrets);
            if let Some((page, query)) = url_text.split_once('?') {
                *url_text = format!("{page}?{}", redactor.redact_text(query));
            }
        }
        let get_name = |scenario: &Scenario| match scenario.path {
            Some(_) => redactor.redact_text(&scenario.name),
            None => redactor.redact_text(
                scenario.url[url::Position::BeforeHost..url::Position::AfterPath]
                    .trim_end_matches('/'),
            ),
        };
        request.names = scenarios.iter().map(get_name).collect();
        if let Some((task, scenario)) = request.task.as_mut().zip(scenarios.first()) {
            let variables = |name: &str| resolve_variable(name, inherited_secrets);
            let (_, task_secrets) =
                parse_task(&format!("chat {task_number}"), "do", task, scenario, &variables)?;
            // A secret that is typed again keeps its first variable.
            let is_new = |secret: &Secret| {
                !secret.inline || inherited_secrets.iter().all(|old| old.value != secret.value)
            };
            let task_secrets: Vec<_> = task_secrets.into_iter().filter(is_new).collect();
            *task = mask_task(
                task,
                &[&declared_secrets[..], &task_secrets, inherited_secrets].concat(),
                scenario,
            )?;
            let is_declared = |secret: &Secret| {
                declared_secrets.iter().any(|known| {
                    (&known.variable, &known.value) == (&secret.variable, &secret.value)
                })
            };
            found_secrets.extend(task_secrets.into_iter().filter(|secret| !is_declared(secret)));
        }
        let (text, mut inline_secrets) = (to_json(&request), Vec::<Secret>::new());
        for secret in found_secrets.into_iter().chain(inherited_secrets.iter().cloned()) {
            if text.contains(&format_reference(&secret.variable))
                && get_environment_variable(&secret.variable).as_ref() != Some(&secret.value)
                && inline_secrets.iter().all(|known| known.variable != secret.variable)
            {
                inline_secrets.push(secret);
            }
        }
        Ok(MaskedRequest { request, inline_secrets })
    }

    /// Replaces each reference to the variable `old` with a reference to `new`.
    pub fn rename_variable(&mut self, old: &str, new: &str) {
        for text in self.apps.iter_mut().chain(&mut self.url).chain(&mut self.task) {
            *text = text.replace(&format_reference(old), &format_reference(new));
        }
    }
}

fn mask_task(task: &str, secrets: &[Secret], scenario: &Scenario) -> Result<String, Failure> {
    let strip_default =
        |captures: &Captures| match secrets.iter().any(|secret| secret.variable == captures[1]) {
            true => format_reference(&captures[1]),
            false => captures[0].to_owned(),
        };
    let masked = Redactor::new(secrets)
        .redact_text(&VARIABLE_PATTERN.replace_all(task.trim(), strip_default));
    // The redactor skips a common word in some contexts where the parser still treats it as a password.
    let empty_scenario = Scenario::new(scenario.url.clone());
    let (_, remaining) = parse_task("masked", "do", &masked, &empty_scenario, &|name| {
        resolve_variable(name, secrets)
    })?;
    let is_remaining =
        |secret: &&Secret| remaining.iter().any(|new| new.inline && new.value == secret.value);
    let remaining = secrets.iter().filter(is_remaining);
    Ok(remaining.fold(masked, |text, secret| {
        text.replace(&secret.value, &format_reference(&secret.variable))
    }))
}
