//! Looks up the scenario's `data` and `secrets`, and fills forms from them.

use super::variables::get_variable;
use crate::{
    interaction::{ActionContext, ElementRef, fill::set_field},
    scenario::is_password_label,
    semantics::{
        controls,
        lexicon::FieldKind,
        matcher::NameQuery,
        values::get_displayed_value,
        words::{self, CONTAINS_SCORE, MIN_LABEL_SCORE, TextQuery},
    },
    session::{Result, Session},
};

/// How much better another field must match a label to receive its value instead.
const MIN_BETTER_FIELD_MARGIN: f32 = 0.1;

/// Returns the scenario's `data` and labelled `secrets`.
pub fn get_test_data(session: &Session) -> Vec<(String, String)> {
    let scenario = session.scenario();
    let secrets = scenario
        .secrets
        .iter()
        .filter(|secret| !secret.label.is_empty())
        .map(|secret| (secret.label.clone(), secret.value.clone()));
    scenario.data.iter().cloned().chain(secrets).collect()
}

/// Finds the variable called `name`, or the `data` value whose label scores at least `min_score`.
pub fn find_data_value(session: &Session, name: &str, min_score: f32) -> Option<String> {
    let query = TextQuery::new(name);
    let score_label = |label: &str| {
        query.score(label).max(if query.find_extra_terms(label).is_some() {
            MIN_LABEL_SCORE
        } else {
            0.0
        })
    };
    let best = get_test_data(session)
        .into_iter()
        .rev()
        .max_by(|a, b| score_label(&a.0).total_cmp(&score_label(&b.0)));
    get_variable(session, name)
        .or(best.filter(|(label, _)| score_label(label) >= min_score).map(|(_, value)| value))
}

/// Fills each empty field that `data` has a value for; returns how many.
pub async fn fill_from_data(context: &mut ActionContext<'_>, form: &ElementRef) -> Result<usize> {
    let data = get_test_data(context.session);
    let mut filled = 0;
    for field in form.element().controls().filter(|control| {
        control.is_field()
            && !control.disabled
            && control.role != "searchbox"
            && (!control.textual || get_displayed_value(*control).is_empty())
    }) {
        let score_label = |label: &str| {
            let is_secret = is_password_label(label);
            if is_secret != (field.input == "password") && (is_secret || field.input == "password")
            {
                return 0.0;
            }
            let query = NameQuery::for_control(label, false);
            // A confirmation field gets the same value.
            let repetitions = words::extract_terms("confirm confirmation repeat again");
            let score = match words::extract_terms(field.label())
                .iter()
                .any(|term| repetitions.contains(term))
            {
                true => controls::score_element(field, &query.words),
                false => controls::score_name(field, &query, &Default::default()),
            };
            score.max(if is_secret { MIN_LABEL_SCORE } else { 0.0 })
        };
        let has_better_field = |label: &str| {
            form.element().controls().any(|other| {
                other != field
                    && other.is_field()
                    && field.input != "password"
                    && controls::score_element(other, &TextQuery::new(label))
                        > score_label(label) + MIN_BETTER_FIELD_MARGIN
                    && !FieldKind::Repetition.occurs_in(field.label())
            })
        };
        let best = data
            .iter()
            .rev()
            .filter(|(label, _)| score_label(label) >= CONTAINS_SCORE && !has_better_field(label))
            .max_by(|a, b| score_label(&a.0).total_cmp(&score_label(&b.0)));
        if let Some((_, value)) = best {
            set_field(context, &form.with_element(field), value).await?;
            filled += 1;
        }
    }
    Ok(filled)
}
