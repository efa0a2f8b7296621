//! Finds the field for a detail of a task, such as "with priority High".

use super::{
    controls,
    fields::{find_editable_fields, is_list_filter},
    lexicon::{
        FieldKind, names,
        steps::{CONTENT_MARKERS, NON_LABEL_WORDS},
    },
    matcher::NameQuery,
    options::find_option,
    resolution::{ElementMatch, select_best_matches},
    words::{self, CONTAINS_SCORE, EQUIVALENT_SCORE, MIN_LABEL_SCORE, TextQuery},
};
use crate::{
    page::{Element, Page},
    scenario::{
        is_password_label,
        language::{ElementKind, TaskComplement},
    },
};

/// Ranks a drop-down that has the value as an option above any label match.
const OPTION_BONUS: f32 = 0.3;
/// The fraction of a value's terms that the label of a checkbox must have.
const MIN_CHECKBOX_OVERLAP: f32 = 0.5;

/// Finds the field of `page` for `detail`, and the value to set.
pub fn find_detail_field<'a>(
    page: &'a Page,
    verb: &str,
    detail: &TaskComplement,
) -> Option<(Element<'a>, String)> {
    let target = &detail.target;
    let value = if target.quoted { &target.name } else { &target.phrase };
    let with_value = |field| (field, value.clone());
    let is_body_text = CONTENT_MARKERS.contains(&detail.preposition)
        || target.quoted
            && target.noun.is_empty()
            && matches!(target.kind, Some(ElementKind::Text | ElementKind::Message));
    if is_body_text {
        return find_editable_fields(page)
            .find(|field| field.textual && field.tag != "input")
            .map(with_value);
    }
    let by_label = list_interpretations(verb, detail, value)
        .into_iter()
        .filter_map(|(label, value)| Some((find_labelled_field(page, &label, &value)?, value)))
        .reduce(|best, next| if next.0.score > best.0.score { next } else { best });
    if let Some((found, value)) = by_label {
        return Some((found.element, value));
    }
    let ends_with_preposition = |field: &Element| {
        field.textual && words::tokenize_text(field.label()).last() == Some(&detail.preposition)
    };
    find_editable_fields(page)
        .find(ends_with_preposition)
        .or_else(|| find_field_by_value(page, value))
        .map(with_value)
        .or_else(|| Some((find_checkbox(page, value).filter(|_| !target.quoted)?, "yes".into())))
}

/// Returns each interpretation of `detail` as a label and a value.
fn list_interpretations(verb: &str, detail: &TaskComplement, value: &str) -> Vec<(String, String)> {
    let target = &detail.target;
    let parts: Vec<_> = target.phrase.split(' ').collect();
    let mut interpretations = match target.quoted {
        true => vec![(target.noun.clone(), target.name.clone())],
        false => (1..parts.len())
            .map(|index| (parts[..index].join(" "), parts[index..].join(" ")))
            .flat_map(|(head, tail)| [(head.clone(), tail.clone()), (tail, head)])
            .collect(),
    };
    let verb = if detail.preposition.is_empty() || detail.preposition == "as" { verb } else { "" };
    let labels = [verb, &detail.preposition]
        .into_iter()
        .filter(|label| label.len() > 2 && !NON_LABEL_WORDS.contains(label));
    interpretations.extend(labels.map(|label| (label.into(), value.into())));
    interpretations
}

/// Finds the field that best matches `label`, among those that accept `value`.
fn find_labelled_field<'a>(page: &'a Page, label: &str, value: &str) -> Option<ElementMatch<'a>> {
    let query = NameQuery::for_control(label, false);
    let accepts_value = |field: &Element| match () {
        () if field.tag == "select" => find_option(&field.options, value).is_some(),
        () if is_list_filter(*field) && !FieldKind::Filter.occurs_in(label) => false,
        () => field.checked.is_none() && (field.input == "password") == is_password_label(label),
    };
    let score_field = |field: Element| {
        Some(controls::score_name(field, &query, &Default::default()))
            .filter(|name_score| *name_score >= CONTAINS_SCORE)
            .map_or(0.0, |name_score| {
                name_score + if field.tag == "select" { OPTION_BONUS } else { 0.0 }
            })
    };
    let matches = find_editable_fields(page)
        .filter(accepts_value)
        .map(|field| ElementMatch::new(field, score_field(field)));
    select_best_matches(matches.collect(), 0.0).into_iter().next()
}

/// Finds a drop-down that has `value`, or the email field if `value` is an email address.
fn find_field_by_value<'a>(page: &'a Page, value: &str) -> Option<Element<'a>> {
    let query = TextQuery::new(value);
    let has_option = |field: &Element| {
        query.get_max_score(field.options.iter().map(String::as_str)) >= EQUIVALENT_SCORE
    };
    let accepts_email = |field: &Element| {
        value.contains('@')
            && !value.contains(' ')
            && controls::score_element(*field, &TextQuery::new("email")) >= MIN_LABEL_SCORE
    };
    find_editable_fields(page)
        .find(has_option)
        .or_else(|| find_editable_fields(page).find(accepts_email))
}

/// Finds the only checkbox whose label has the first term of `value` and the most of its others.
fn find_checkbox<'a>(page: &'a Page, value: &str) -> Option<Element<'a>> {
    let query = TextQuery::new(value);
    let changes_meaning = |token: &String| {
        !query.tokens.contains(token)
            && (names::NEGATIONS.contains(token) || names::DISTINGUISHING.contains(token))
    };
    let score_overlap = |checkbox: Element| {
        if words::tokenize_text(checkbox.label()).iter().any(changes_meaning) {
            0.0
        } else {
            query.count_shared_terms(checkbox.label()) as f32 / query.terms.len() as f32
        }
    };
    let checkboxes = find_editable_fields(page)
        .filter(|field| field.checked.is_some())
        .map(|checkbox| ElementMatch::new(checkbox, score_overlap(checkbox)));
    let [only] = &select_best_matches(checkboxes.collect(), 0.0)[..] else { return None };
    let is_match = only.score >= MIN_CHECKBOX_OVERLAP
        && words::extract_terms(only.element.label()).contains(&query.terms[0]);
    is_match.then_some(only.element)
}
