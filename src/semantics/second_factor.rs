//! Recognises a page that prompts for a second authentication factor.

use super::{
    lexicon::access::{
        CODE_NOUNS, SECOND_FACTOR_CODES, SECOND_FACTOR_OFFERS, SECOND_FACTOR_PROMPTS,
        SECOND_FACTOR_TOPICS,
    },
    words,
};
use crate::page::{Element, Page};

/// A prompt without a field has little else on its page.
const MAX_PROMPT_CONTROLS: usize = 8;

/// Returns whether `text`, from an expectation, refers to a second-factor prompt.
pub fn is_about_second_factor(text: &str) -> bool {
    words::contains_any_phrase(text, SECOND_FACTOR_PROMPTS)
        || words::contains_any_phrase(text, SECOND_FACTOR_CODES)
        || words::contains_any_phrase(text, SECOND_FACTOR_TOPICS)
}

/// Finds the field or heading that asks for a second factor on `page`.
pub fn find_second_factor_prompt(page: &Page) -> Option<Element<'_>> {
    let scope = page.find_dialog().unwrap_or(page.root());
    let is_prompt = |text: &Element| {
        let line = text.text();
        !text.control
            && (words::contains_any_phrase(line, SECOND_FACTOR_PROMPTS)
                || words::contains_any_phrase(line, SECOND_FACTOR_CODES))
            && !words::contains_any_phrase(line, SECOND_FACTOR_OFFERS)
    };
    let has_prompt_text = || scope.text_elements().any(|text| is_prompt(&text));
    let is_code_field = |field: &Element| {
        let description = format!("{} {}", field.label(), words::split_camel_case(&field.hints));
        let is_single_digit =
            field.constraints.as_ref().is_some_and(|limits| limits.max_length == Some(1));
        words::contains_any_phrase(&description, SECOND_FACTOR_CODES)
            || (is_single_digit
                || field.label().is_empty()
                || words::contains_any_phrase(&description, CODE_NOUNS))
                && has_prompt_text()
    };
    let fields: Vec<_> =
        scope.controls().filter(|field| field.textual && field.role != "searchbox").collect();
    if fields.is_empty() {
        let is_sparse = scope.controls().count() <= MAX_PROMPT_CONTROLS;
        return scope
            .text_elements()
            .find(|text| is_sparse && text.is_heading() && is_prompt(text));
    }
    fields.iter().all(is_code_field).then(|| fields[0])
}
