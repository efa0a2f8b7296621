//! Detects the error message with which an app rejects an action.

use crate::{
    page::Element,
    scenario::language::MessageSeverity,
    semantics::{
        lexicon::messages::EXPLICIT_ERROR_PHRASES,
        lexicon::{ControlIntent, failure::is_failure_message},
        tone::{get_styled_tone, is_error_text, is_unstyled_failure},
        words::contains_any_phrase,
    },
    session::ActionEffect,
};

/// An action that adds more texts than this has opened a view, and not displayed a response.
const MAX_RESPONSE_TEXTS: usize = 8;
/// How many elements, from a clicked control upwards, are checked for being a list item.
const ITEM_SEARCH_DEPTH: usize = 3;
/// How many elements, from a text upwards, are checked for being an error message.
const MESSAGE_SEARCH_DEPTH: usize = 4;
/// The maximum number of error texts that are joined into one message.
const MAX_REPORTED_ERRORS: usize = 3;

/// Returns whether the unstyled failure message in `message` is a response to the action, which
/// could also have revealed it or echoed it from a field.
fn is_unstyled_response(
    message: Element<'_>,
    effect: &ActionEffect,
    appeared: &[Element<'_>],
) -> bool {
    let clicked = effect.acted_on.and_then(|id| effect.before.find(id));
    let reveals = clicked.is_some_and(|control| {
        control.expanded.is_some()
            || control.role == "tab"
            || !effect.wrote
                && control.self_and_ancestors().take(ITEM_SEARCH_DEPTH).any(|ancestor| {
                    ancestor.is_item()
                        && ancestor.text() == control.text()
                        && ancestor.role != "button"
                        && ancestor.tag != "button"
                })
            || control.label().ends_with('?')
            || ControlIntent::Reveal.occurs_in(control.label())
            || contains_any_phrase(control.label(), EXPLICIT_ERROR_PHRASES)
    });
    let is_echo = effect.before.visible_elements().filter(|field| field.textual).any(|field| {
        field
            .value
            .as_deref()
            .is_some_and(|value| is_failure_message(value) && message.text().contains(value))
    });
    !reveals
        && !is_echo
        && appeared.len() <= MAX_RESPONSE_TEXTS
        && !appeared.iter().any(|element| element.is_field())
}

/// Returns the app's error message for the action of `effect`, if any. `previous_error` is the
/// message for the previous attempt.
pub fn find_app_error(effect: &ActionEffect, previous_error: Option<&str>) -> Option<String> {
    let alerts = effect
        .dialogs
        .iter()
        .filter(|dialog| dialog.kind == "alert")
        .map(|dialog| dialog.message.to_string());
    let native_error = effect
        .settle_result
        .validation_errors
        .iter()
        .cloned()
        .chain(alerts.filter(|message| is_error_text(message)))
        .next();
    let clicked = effect.acted_on.and_then(|id| effect.before.find(id));
    let submitted =
        effect.wrote || clicked.is_some_and(|control| control.submits || control.textual);
    let get_path = |url: &str| url.split('?').next().map(String::from);
    let has_navigated =
        effect.opened_tab || get_path(&effect.before.url) != get_path(&effect.after.url);
    let find_displayed_error = || {
        let mut appeared = effect.get_changes().appeared;
        appeared.retain(|element| !effect.is_background(*element));
        // A new page or dialog may have its own red text, which is not a response to the action.
        let is_new_view = |element: &Element| {
            has_navigated
                || !submitted
                    && (effect.has_loaded_page()
                        || appeared.len() > MAX_RESPONSE_TEXTS
                        || element.ancestors().any(Element::is_dialog))
        };
        let is_response = |element: &Element| {
            !is_new_view(element)
                || submitted
                    && element.self_and_ancestors().take(MESSAGE_SEARCH_DEPTH).any(|ancestor| {
                        ancestor.error && (ancestor.message || ancestor.role == "alert")
                    })
        };
        let is_error = |element: Element| match get_styled_tone(element) {
            Some(tone) => tone == MessageSeverity::Error,
            None => {
                is_unstyled_failure(element) && is_unstyled_response(element, effect, &appeared)
            }
        };
        let errors = appeared.iter().filter(|element| is_error(**element) && is_response(element));
        let lines: Vec<_> =
            errors.take(MAX_REPORTED_ERRORS).map(|element| element.to_single_line()).collect();
        (!lines.is_empty()).then(|| lines.join(" "))
    };
    let find_repeated_error = || {
        previous_error
            .filter(|message| {
                submitted
                    && crate::page::normalize_whitespace(effect.after.text()).contains(message)
            })
            .map(String::from)
    };
    let find_transient_error = || {
        effect
            .settle_result
            .transient_text
            .iter()
            .find(|text| {
                (submitted && contains_any_phrase(text, EXPLICIT_ERROR_PHRASES)
                    || is_failure_message(text))
                    && !has_navigated
                    && !effect.before.text().contains(*text)
            })
            .cloned()
    };
    native_error
        .or_else(find_displayed_error)
        .or_else(find_repeated_error)
        .or_else(find_transient_error)
        .or_else(|| effect.rejection.clone())
}
