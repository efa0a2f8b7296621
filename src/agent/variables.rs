//! Substitutes the values that earlier steps stored.

use crate::{
    scenario::language::Statement,
    session::{Result, Session, fail},
};

const MIN_VARIABLE_NAME_SCORE: f32 = 0.9;

/// Returns `statement` with each `{{name}}` replaced by the value of that variable.
pub fn substitute_variables(session: &Session, statement: &Statement) -> Result<Statement> {
    let (mut statement, mut unknown) = (statement.clone(), None);
    let secrets = &session.scenario().secrets;
    statement.visit_strings_mut(&mut |text: &mut String| {
        let mut from = 0;
        while !secrets.iter().any(|secret| secret.value == *text)
            && let Some(start) = text[from..].find("{{").map(|offset| from + offset)
            && let Some(end) = text[start..].find("}}").map(|offset| start + offset + 2)
        {
            let name = text[start + 2..end - 2].trim();
            let Some(value) = get_variable(session, name) else {
                return unknown = Some(name.to_owned());
            };
            text.replace_range(start..end, &value);
            from = start + value.len();
        }
    });
    match unknown {
        Some(name) => fail!(
            "nothing was remembered as \"{name}\"\nAn earlier step can say: Remember the ... as \"{name}\""
        ),
        None => Ok(statement),
    }
}

pub fn get_variable(session: &Session, name: &str) -> Option<String> {
    let query = crate::semantics::words::TextQuery::new(name);
    let variables = session.variables();
    let find_similar = || {
        variables
            .iter()
            .filter(|(known, _)| query.score(known) >= MIN_VARIABLE_NAME_SCORE)
            .map(|(_, value)| value)
            .min()
    };
    variables.get(name).or_else(find_similar).cloned()
}
