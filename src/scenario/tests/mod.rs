mod format;
mod parse_errors;
mod secrets;

use super::{
    language::{Sentence, Statement},
    *,
};

const URL: &str = "url: http://app.test\n";

fn try_load(
    text: &str,
    env: &[(&str, &str)],
    overrides: &Overrides,
) -> Result<Scenario, ScenarioError> {
    let lookup =
        |name: &str| env.iter().find(|entry| entry.0 == name).map(|entry| entry.1.to_owned());
    parse(&SourceFile::new("suite/shop.yaml", text), &lookup, overrides)
}

/// Loads these lines under a `url`.
fn load_with_environment(text: &str, env: &[(&str, &str)]) -> Scenario {
    try_load(&format!("{URL}{text}"), env, &Overrides::default())
        .unwrap_or_else(|error| panic!("{text}\n{error:?}"))
}

fn load_scenario(text: &str) -> Scenario {
    load_with_environment(text, &[])
}

fn collect_statements(sentences: &[Sentence]) -> Vec<Statement> {
    sentences
        .iter()
        .flat_map(|sentence| &sentence.clauses)
        .map(|clause| clause.statement.clone())
        .collect()
}
