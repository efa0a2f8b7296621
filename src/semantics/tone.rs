//! Classifies a message as an error or a success.

use super::lexicon::messages::EXPLICIT_ERROR_PHRASES;
use super::{
    lexicon::messages::{IMPLICIT_ERROR_PHRASES, SUCCESS_PHRASES},
    lexicon::{failure::is_failure_message, messages::ERROR_DENIALS, negation::SUCCESS_NEGATIONS},
    words::contains_any_phrase,
};
use crate::{page::Element, scenario::language::MessageSeverity};

/// The markup of a container with more text is ignored when classifying a message in it.
const MAX_CONTAINER_LENGTH: usize = 600;

pub fn is_error_text(text: &str) -> bool {
    let is_negated = contains_any_phrase(text, SUCCESS_NEGATIONS);
    contains_any_phrase(text, EXPLICIT_ERROR_PHRASES) && !contains_any_phrase(text, ERROR_DENIALS)
        || contains_any_phrase(text, IMPLICIT_ERROR_PHRASES)
            && (is_negated || !contains_any_phrase(text, SUCCESS_PHRASES))
}

/// Classifies `text` that has no markup, such as the message of a native alert.
pub fn classify_text_tone(text: &str) -> Option<MessageSeverity> {
    if is_error_text(text) {
        Some(MessageSeverity::Error)
    } else {
        contains_any_phrase(text, SUCCESS_PHRASES).then_some(MessageSeverity::Success)
    }
}

/// Classifies the text of `text_element` as an error or a success.
pub fn classify_element_tone(text_element: Element<'_>) -> Option<MessageSeverity> {
    get_styled_tone(text_element)
        .or_else(|| is_unstyled_failure(text_element).then_some(MessageSeverity::Error))
}

/// Returns whether the text of `text_element` is a failure message, and not data or a label.
pub fn is_unstyled_failure(text_element: Element<'_>) -> bool {
    let is_content = |element: Element| {
        element.control && !element.role.is_empty()
            || matches!(&*element.role, "row" | "listitem" | "article" | "log")
            || matches!(&*element.tag, "label" | "details" | "code" | "pre" | "blockquote" | "dd")
    };
    is_failure_message(text_element.text())
        && !text_element.volatile
        && !text_element.self_and_ancestors().take(4).any(is_content)
}

pub fn get_styled_tone(text_element: Element<'_>) -> Option<MessageSeverity> {
    let containers = || {
        text_element
            .self_and_ancestors()
            .take(4)
            .filter(|ancestor| ancestor.text().len() < MAX_CONTAINER_LENGTH)
    };
    let is_control = text_element.self_and_ancestors().take(3).any(|ancestor| {
        ancestor.control && !ancestor.role.is_empty() || ancestor.tag == "label" && !ancestor.error
    });
    if is_control || text_element.volatile || !text_element.text().contains(char::is_alphabetic) {
        return None;
    }
    let is_alert = containers().any(|container| container.role == "alert" || container.message);
    let has_error_markup = containers()
        .any(|container| container.error && !container.controls().any(Element::is_field));
    let is_in_form = text_element.ancestors().any(|ancestor| ancestor.tag == "form")
        && !text_element.ancestors().any(|ancestor| ancestor.role == "row");
    let text_tone = classify_text_tone(text_element.text());
    let has_success_class = containers()
        .any(|container| contains_any_phrase(&container.classes, &["success", "positive"]));
    if has_success_class {
        return Some(MessageSeverity::Success);
    }
    let has_error_text = text_tone == Some(MessageSeverity::Error);
    let is_prominent = containers().any(|container| container.role == "alert")
        || contains_any_phrase(text_element.text(), EXPLICIT_ERROR_PHRASES)
            && containers().any(Element::is_message);
    if has_error_markup
        && (is_alert || is_in_form || has_error_text)
        && text_tone != Some(MessageSeverity::Success)
        || has_error_text && (text_element.red || is_prominent)
        || text_element.red && is_alert && text_tone.is_none()
    {
        return Some(MessageSeverity::Error);
    }
    text_tone
        .filter(|tone| *tone == MessageSeverity::Success && containers().any(Element::is_message))
}
