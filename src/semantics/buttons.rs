//! Finds the buttons of forms, dialogs and banners by their labels.

use super::{
    controls,
    lexicon::{ControlIntent, controls::EXCLUSION_WORDS, negation::IMPERATIVE_NEGATIONS},
    matcher::paraphrase::differs_in_scope,
    regions,
    resolution::find_best_element,
    words::{self, EQUIVALENT_SCORE, MIN_LABEL_SCORE, TextQuery},
};
use crate::page::Element;

/// Prefers a button to a link with the same label.
const BUTTON_ROLE_BONUS: f32 = 0.05;

/// Finds a button in `area` for the first of `labels` that matches one.
pub fn find_button<'a>(area: Element<'a>, labels: &[&str]) -> Option<Element<'a>> {
    let buttons = || {
        area.controls().filter(|control| {
            !control.is_field() && !control.disabled && control.controls().count() == 1
        })
    };
    let get_role_bonus =
        |control: Element| if control.role == "button" { BUTTON_ROLE_BONUS } else { 0.0 };
    labels.iter().map(|label| TextQuery::new(label)).find_map(|query| {
        find_best_element(buttons(), MIN_LABEL_SCORE, |button| {
            controls::score_element(button, &query) + get_role_bonus(button)
        })
    })
}

/// Returns whether `control` is labelled with `verb` or with a word for submitting.
pub fn has_submit_label(control: Element<'_>, verb: &str) -> bool {
    [verb]
        .into_iter()
        .chain(ControlIntent::Submit.phrases())
        .any(|word| controls::score_element(control, &TextQuery::new(word)) >= MIN_LABEL_SCORE)
}

/// Returns whether `button` negates or widens `verb`, as "Don't save" and "Save all" do.
pub fn is_other_submission(button: Element<'_>, verb: &str) -> bool {
    let is_negated = words::tokenize_text(button.label())
        .first()
        .is_some_and(|first| IMPERATIVE_NEGATIONS.contains(first));
    let has_verb = !verb.is_empty()
        && TextQuery::new(verb).is_subset_of(&words::extract_terms(button.label()));
    differs_in_scope(verb, button.label())
        && (is_negated || has_verb && !words::contains_any_phrase(button.label(), EXCLUSION_WORDS))
}

/// Finds the button that submits `form`. `verb` is the step's word for submitting.
pub fn find_submit_button<'a>(form: Element<'a>, verb: &str) -> Option<Element<'a>> {
    let buttons: Vec<_> = form
        .controls()
        .filter(|control| {
            (control.role == "button"
                || control.role.is_empty()
                    && !control.is_wrapper()
                    && has_submit_label(*control, verb))
                && !control.is_field()
                && control.expanded.is_none()
                && !ControlIntent::NonSubmit.occurs_in(control.label())
                && !is_other_submission(*control, verb)
        })
        .collect();
    let has_submit = buttons.iter().any(|button| button.submits);
    let buttons: Vec<_> =
        buttons.into_iter().filter(|button| button.submits || !has_submit).collect();
    let find_by_label = |word: &str, min_score: f32| {
        find_best_element(buttons.iter().copied(), min_score, |button| {
            controls::score_element(button, &TextQuery::new(word))
        })
    };
    let find_labelled = |min_score: f32| {
        [verb]
            .into_iter()
            .chain(ControlIntent::Submit.phrases())
            .find_map(|word| find_by_label(word, min_score))
    };
    find_labelled(EQUIVALENT_SCORE)
        .or_else(|| find_labelled(MIN_LABEL_SCORE))
        .or(buttons.first().copied().filter(|_| has_submit || buttons.len() == 1))
}

fn has_intent(control: Element<'_>, intent: ControlIntent) -> bool {
    intent
        .phrases()
        .iter()
        .any(|phrase| TextQuery::new(phrase).score(control.label()) >= MIN_LABEL_SCORE)
}

/// Returns whether `control` submits a filled-in password, and at most a user name with it.
pub fn is_sign_in(control: Element<'_>) -> bool {
    let fields = || regions::find_form(control).controls().filter(|field| field.textual);
    let passwords = fields()
        .filter(|field| field.input == "password" && field.value.as_deref() != Some(""))
        .count();
    let has_sign_in_label = |element: Element| has_intent(element, ControlIntent::SignIn);
    passwords == 1
        && (has_sign_in_label(control)
            || fields().count() <= 2
                && (control.textual || control.submits)
                && !regions::find_form(control).controls().any(|button| {
                    button.role == "button" && has_intent(button, ControlIntent::ChangeAccount)
                }))
}
