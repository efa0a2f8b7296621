//! Pairs each text of a step with how it is used, for redaction.

use super::{Locator, Text};

/// How a text is used, since URLs are redacted differently from prose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextContext {
    Url,
    Locator,
    Value,
}

pub(super) type TextsWithContext<'a> = Vec<(TextContext, &'a mut Text)>;

pub(super) fn collect_texts<'a>(
    locators: impl IntoIterator<Item = &'a mut Locator>,
    values: impl IntoIterator<Item = &'a mut Text>,
) -> TextsWithContext<'a> {
    let located = locators.into_iter().flat_map(Locator::texts_mut);
    let located = located.map(|text| (TextContext::Locator, text));
    located.chain(values.into_iter().map(|text| (TextContext::Value, text))).collect()
}
