//! Parses tasks that arrive one at a time, outside any file, and serializes them as a scenario.

use std::path::absolute;

use serde_json::{Map, Value, json};

use crate::{
    failure::Failure,
    guard::Redactor,
    scenario::{
        Environment, Goal, MAX_BYTES, Origins, Overrides, RequestPattern, Scenario, Secret,
        SourceFile,
        language::Statement,
        {self},
    },
};

/// The maximum size of the text of a task.
const MAX_TASK_BYTES: usize = MAX_BYTES / 4;

/// Parses `text` as the value of a goal's `key`, so that its passwords and guardrails apply.
/// Also returns the secrets that `base_scenario` lacks, whose variables are named after `name`.
pub fn parse_task(
    name: &str,
    key: &str,
    text: &str,
    base_scenario: &Scenario,
    environment: Environment,
) -> Result<(Goal, Vec<Secret>), Failure> {
    if text.len() > MAX_TASK_BYTES {
        return Err(Failure::usage(format!(
            "A task may have at most {} KiB.",
            MAX_TASK_BYTES / 1024
        )));
    }
    // A goal cannot be empty, but a task may be only a guardrail. The dummy `ask` is removed below.
    let text = Value::from(text.trim());
    let file =
        format!("url: http://127.0.0.1\ngoals:\n  - {key}: {text}\n    ask: What is the title?\n");
    let get_variable = |name: &str| {
        let secret = base_scenario.secrets.iter().find(|secret| secret.variable == name);
        secret.map(|secret| secret.value.clone()).or_else(|| environment(name))
    };
    let mut parsed =
        scenario::parse(&SourceFile::new(name, &file), &get_variable, &Overrides::default())
            .map_err(|error| Failure::usage(format!("{}. {}", error.message, error.help)))?;
    parsed.secrets.retain(|new| {
        !new.inline || base_scenario.secrets.iter().all(|secret| secret.value != new.value)
    });
    let goal = Goal { ask: Vec::new(), ..parsed.goals.remove(0) };
    let mut clauses = goal.steps.iter().chain(&goal.expect).flat_map(|sentence| &sentence.clauses);
    if clauses.all(|clause| clause.statement == Statement::Comment) {
        return Err(Failure::usage("That asks for nothing. Say what to do, or ask a question."));
    }
    Ok((goal, parsed.secrets))
}

/// Formats `scenario` as YAML, with `steps` as its only goal. `typed_variables` names the
/// secrets that the steps typed.
pub fn format_scenario(
    scenario: &Scenario,
    name: &str,
    steps: &[String],
    typed_variables: &[String],
) -> anyhow::Result<String> {
    let Scenario { access, emulation, secrets, .. } = scenario;
    let format_reference = |secret: &Secret| format!("${{{}}}", secret.variable);
    // Only a secret's name stays a variable, so page text such as `${HOME}` is not expanded.
    let redactor = Redactor::new(secrets);
    let escape_text = |text: &str| {
        let escaped = redactor.redact_text(text).replace("${", "$${");
        secrets
            .iter()
            .map(|secret| &secret.variable)
            .chain(typed_variables)
            .fold(escaped, |text, name| {
                text.replace(&format!("$${{{name}}}"), &format!("${{{name}}}"))
            })
    };
    let escape_texts = |texts: &mut dyn Iterator<Item = &String>| {
        Value::from_iter(texts.map(|text| escape_text(text)))
    };
    let origins = |urls: &[url::Url]| {
        Value::from_iter(urls.iter().map(|url| url.origin().ascii_serialization()))
    };
    let patterns = |patterns: &[RequestPattern]| {
        Value::from_iter(patterns.iter().map(|pattern| {
            escape_text(
                format!("{} {}", pattern.method.as_deref().unwrap_or(""), pattern.path).trim(),
            )
        }))
    };
    let mut rules: Vec<_> = scenario.guardrails.iter().map(|guardrail| &guardrail.text).collect();
    rules.dedup();
    let labelled = secrets.iter().filter(|secret| !secret.label.is_empty());
    let document = json!({
        "url": escape_text(scenario.url.as_str()),
        "serve": scenario.serve.as_deref().map(escape_text),
        "reset": scenario.reset.as_deref().map(escape_text),
        "data": Map::from_iter(scenario.data.iter().map(|(label, value)| (label.clone(), escape_text(value).into()))),
        "secrets": Map::from_iter(labelled.map(|secret| (secret.label.clone(), format_reference(secret).into()))),
        "setup": escape_texts(&mut scenario.setup.iter().map(|sentence| &sentence.text)),
        "goals": [{ "name": escape_text(name), "do": escape_texts(&mut steps.iter()) }],
        "guardrails": escape_texts(&mut rules.into_iter()),
        "origins": match &scenario.origins {
            Origins::Any => "any".into(),
            Origins::Listed(listed) => origins(listed),
        },
        "trusted_origins": origins(&scenario.trusted_origins),
        "allow": escape_texts(&mut scenario.allow.iter()),
        "disposable": scenario.disposable,
        "reads": patterns(&scenario.reads),
        "writes": patterns(&scenario.writes),
        "storage_state": access.storage_state.as_ref().map(absolute).transpose()?,
        "basic_auth": access.basic_auth.as_ref().map(|(user, password)| json!({ "user": escape_text(user), "password": format_reference(password) })),
        "headers": Map::from_iter(access.headers.iter().map(|(name, value)| (name.clone(), format_reference(value).into()))),
        "proxy": access.proxy.as_ref().map(|proxy| escape_text(proxy.as_str())),
        "ignore_https_errors": access.ignore_https_errors,
        "device": emulation.device,
        "viewport": emulation.viewport.map(|(width, height)| format!("{width}x{height}")),
        "locale": emulation.locale,
        "timezone": emulation.timezone,
        "timeout": (scenario.timeout != Scenario::new(scenario.url.clone()).timeout).then(|| format!("{}ms", scenario.timeout.as_millis())),
    });
    let is_set = |(_, value): &(&String, &Value)| {
        ![json!(null), json!(false), json!([]), json!({})].contains(value)
    };
    let keys: indexmap::IndexMap<_, _> =
        document.as_object().into_iter().flatten().filter(is_set).collect();
    Ok(serde_saphyr::to_string(&keys)?)
}
