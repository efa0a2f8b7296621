//! Recognises overlays and confirmations: a dialog, a page, a pop-over, or buttons inside a row.

use super::{
    lexicon::{
        ControlIntent, WordList, controls::CONFIRMATION_REQUESTS, messages::CONFIRMATION_PROMPTS,
        names::HIGH_RISK_VERBS,
    },
    words,
};
use crate::page::{Element, Page};

/// The maximum text length of a confirmation, which has only a question and a few buttons.
const MAX_TEXT_LENGTH: usize = 400;

/// Finds the confirmation dialog or page that an action opened. `appeared` are the elements that
/// are new in `after`, and `has_loaded_page` says whether the action loaded a document.
pub fn find_confirmation<'a>(
    before: &Page,
    after: &'a Page,
    appeared: &[Element<'a>],
    has_loaded_page: bool,
) -> Option<Element<'a>> {
    let has_no_entry = |area: &Element| {
        !area.controls().any(|control| {
            control.textual
                && control.role != "searchbox"
                && !control.ancestors().any(|ancestor| ancestor.role == "navigation")
        })
    };
    let dialog = after.find_dialog().filter(|_| before.find_dialog().is_none());
    let is_prompt = |element: &Element| {
        !element.control && words::contains_any_phrase(element.text(), CONFIRMATION_PROMPTS)
    };
    let find_prompt_area = || {
        let question = appeared.iter().copied().find(is_prompt)?;
        question
            .ancestors()
            .find(|ancestor| ancestor.controls().any(|control| control.role == "button"))
    };
    let find_inline = || find_inline_confirmation(appeared).filter(|_| !has_loaded_page);
    dialog.or_else(find_prompt_area).or_else(find_inline).filter(has_no_entry)
}

/// Finds the container of a confirmation among the elements that `appeared` after an action.
pub fn find_inline_confirmation<'a>(appeared: &[Element<'a>]) -> Option<Element<'a>> {
    let find_button = |list: &WordList| {
        appeared.iter().copied().find(|element| {
            element.control && !element.is_field() && starts_with(element.label(), list)
        })
    };
    let question = appeared.iter().copied().find(|element| element.text().ends_with('?'));
    let dismissal = find_button(ControlIntent::Decline.phrases());
    let answer = find_button(ControlIntent::Affirm.phrases())
        .or_else(|| question.and(find_button(HIGH_RISK_VERBS)))?;
    // A button that only changes its label to "Confirm" is also a confirmation.
    let is_relabelled = || {
        appeared.iter().all(|element| answer.contains(*element))
            && words::contains_any_phrase(answer.label(), CONFIRMATION_REQUESTS)
    };
    let mut parts = question.into_iter().chain(dismissal).peekable();
    if parts.peek().is_none() && !is_relabelled() {
        return None;
    }
    let container = parts.fold(answer, Element::find_common_ancestor);
    (container.index > 0 && container.text().len() < MAX_TEXT_LENGTH).then_some(container)
}

/// Returns whether `label` is that of a button which declines a confirmation.
pub fn is_dismissal(label: &str) -> bool {
    starts_with(label, ControlIntent::Decline.phrases())
}

fn starts_with(label: &str, list: &WordList) -> bool {
    words::tokenize_text(label).first().is_some_and(|token| list.contains(token))
}

/// Returns the whole banner or dialog that contains the element `overlay`.
pub fn get_overlay_root(overlay: Element<'_>) -> Element<'_> {
    let layer = overlay
        .self_and_ancestors()
        .filter(|ancestor| ancestor.index > 0 && (ancestor.floating || ancestor.is_dialog()))
        .last()
        .unwrap_or(overlay);
    let find_foreground = || {
        overlay.page.find_dialog().or_else(|| {
            layer
                .following_siblings()
                .find(|sibling| sibling.floating && !sibling.hidden && !sibling.text().is_empty())
        })
    };
    if layer.text().is_empty() { find_foreground().unwrap_or(layer) } else { layer }
}
