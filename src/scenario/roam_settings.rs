//! The keys that configure roaming: `explore`, `areas`, `always` and `accept`.

use super::{
    Scenario,
    fields::MappingFields,
    language::{Sentence, Statement},
    source::ParseError,
    values::{self, ValueError},
    variables::Variables,
};

const CONDITION_EXAMPLE: &str = "Write what must be true, such as `\"NaN\" is not visible`.";

pub(super) fn parse_roam_settings(
    scenario: &mut Scenario,
    fields: &MappingFields,
    always: Vec<Sentence>,
    variables: &mut Variables,
) -> Result<(), ParseError> {
    let budget = |text: &str| match values::parse_flag(text) {
        Ok(false) => Ok(None),
        _ => values::parse_duration(text).map(Some),
    };
    scenario.explore = variables.parse_field(fields, "explore", budget)?.flatten();
    scenario.areas = variables.parse_list(fields, "areas", |name| Ok(strip_bullet(name).into()))?;
    scenario.accept = variables.parse_list(fields, "accept", parse_finding_id)?;
    always.iter().try_for_each(validate_condition)?;
    scenario.always = always;

    // With an explicit `explore: false`, these keys are allowed and unused.
    for (key, count) in [("areas", scenario.areas.len()), ("always", scenario.always.len())] {
        if let (Some(node), None, 1..) = (fields.get(key), fields.get("explore"), count) {
            let message = format!("`{key}` does nothing without `explore`");
            let help = "It applies while qa roams. Add a line such as `explore: 60s`.";
            return Err(ParseError::new(&node.span, message, help));
        }
    }
    Ok(())
}

/// Removes the bullet that `line` retains when a list is pasted into a block.
fn strip_bullet(line: &str) -> &str {
    ["- ", "* ", "• "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line).trim()
}

fn parse_finding_id(line: &str) -> Result<String, ValueError> {
    let id = strip_bullet(line).split(" #").next().unwrap_or_default().trim();
    if id.contains([' ', '\t', ',']) {
        return Err(ValueError::InvalidFindingId);
    }
    Ok(id.into())
}

fn validate_condition(sentence: &Sentence) -> Result<(), ParseError> {
    let build_error = |help: &str| {
        Err(ParseError::new(
            &sentence.span,
            "This sentence under `always` is not a condition",
            help,
        ))
    };
    let mut statements = sentence.clauses.iter().map(|clause| &clause.statement);
    for statement in statements.clone() {
        match statement {
            Statement::Verify(_) | Statement::Comment => {}
            Statement::Forbid(_) => {
                return build_error("It is a guardrail: put it under `guardrails`.");
            }
            _ => return build_error(CONDITION_EXAMPLE),
        }
    }
    match statements.any(|statement| matches!(statement, Statement::Verify(_))) {
        true => Ok(()),
        false => build_error(CONDITION_EXAMPLE),
    }
}
