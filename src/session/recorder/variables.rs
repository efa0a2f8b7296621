//! Converts between literal values and references to variables and secrets.

use std::collections::{BTreeMap, HashMap};

use crate::{
    scenario::Secret,
    trace::{Action, Step, Text, TextSegment, UNIQUE},
};

/// A shorter variable value would match unrelated text.
const MIN_VARIABLE_LENGTH: usize = 4;

/// The values of a flow's variables and secrets.
pub struct RecordedVariables {
    values: HashMap<String, String>,
    secrets: Vec<Secret>,
}

impl RecordedVariables {
    /// Creates the variables with a new unique token.
    pub fn new(secrets: Vec<Secret>) -> Self {
        // Letters and digits alternate, so that a URL segment with the token is classified as an
        // id.
        let digit_and_letter = || [fastrand::digit(10), fastrand::lowercase()];
        let unique =
            [fastrand::lowercase()].into_iter().chain((0..3).flat_map(|_| digit_and_letter()));
        let values = HashMap::from([(UNIQUE.into(), ['q'].into_iter().chain(unique).collect())]);
        RecordedVariables { values, secrets }
    }

    pub fn values(&self) -> &HashMap<String, String> {
        &self.values
    }

    pub fn get_unique_token(&self) -> &str {
        &self.values[UNIQUE]
    }

    pub fn set_value(&mut self, name: &str, value: String) {
        self.values.insert(name.into(), value);
    }

    pub fn add_secret(&mut self, secret: Secret) {
        self.secrets.push(secret);
    }

    /// Replaces the variables' values in `step`, which belongs to `sentence`, with references.
    pub fn parameterize_step(&self, step: &mut Step, sentence: &str) {
        let is_remembering =
            matches!(&step, Step::Action(act) if matches!(act.action, Action::Remember { .. }));
        for (name, value) in self.values.iter().collect::<BTreeMap<_, _>>() {
            if is_remembering && name != UNIQUE
                || value.len() < MIN_VARIABLE_LENGTH && !sentence.contains(name.as_str())
            {
                continue;
            }
            for (_, text) in step.texts_mut() {
                text.rewrite_literals(|literal| insert_variable_references(literal, name, value));
            }
        }
    }

    /// Replaces the unique token in `text` with a reference, since a replay has its own token.
    pub fn parameterize_text(&self, text: &mut Text) {
        text.rewrite_literals(|literal| {
            insert_variable_references(literal, UNIQUE, self.get_unique_token())
        });
    }

    /// Returns `step` with each variable and secret reference replaced by its value.
    pub fn resolve_references(&self, mut step: Step) -> Step {
        let get_value = |piece: &TextSegment| match piece {
            TextSegment::Literal(text) => text.clone(),
            TextSegment::Variable { variable } => {
                self.values.get(variable).cloned().unwrap_or_default()
            }
            TextSegment::Secret { secret } => self
                .secrets
                .iter()
                .find(|candidate| candidate.variable == *secret)
                .map(|candidate| candidate.value.clone())
                .unwrap_or_default(),
        };
        for (_, text) in step.texts_mut() {
            *text = text.0.iter().map(get_value).collect::<String>().into();
        }
        step
    }
}

/// Returns `literal` with each whole-word occurrence of `value` replaced by the variable `name`.
fn insert_variable_references(literal: &str, name: &str, value: &str) -> Text {
    let (mut pieces, mut offset) = (Vec::new(), 0);
    for (start, _) in literal.match_indices(value).filter(|_| !value.is_empty()) {
        let is_word_character = |neighbour: Option<char>| {
            neighbour.is_some_and(char::is_alphanumeric) && name != UNIQUE
        };
        if !is_word_character(literal[..start].chars().next_back())
            && !is_word_character(literal[start + value.len()..].chars().next())
        {
            pieces.extend(Text::from(&literal[offset..start]).0);
            pieces.push(TextSegment::Variable { variable: name.into() });
            offset = start + value.len();
        }
    }
    pieces.extend(Text::from(&literal[offset..]).0);
    Text(pieces)
}
