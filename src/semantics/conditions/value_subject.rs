//! Resolves the one value that a predicate is about, and builds its assertion.

use super::{
    AssertionSubject, AssertionTemplate, ConditionResult, EvaluationContext,
    assertion_templates::{assert_content, assert_element, build_value_hints},
};
use crate::{
    page::{Element, LocatorHints},
    scenario::language::Target,
    semantics::values::{self, PageValue},
    text::phrase::contains_lines,
    trace::{Assertion, ContentAssertion, MatchExtent},
};

/// Returns the one value that `subject` has, or a result that explains why there is none.
pub(super) fn resolve_value<'a>(
    context: EvaluationContext<'a>,
    subject: &Target,
) -> Result<PageValue<'a>, Box<ConditionResult>> {
    let mut values = values::resolve_values(context.page, subject, context.resolution);
    if values.iter().any(|value| value.text != values[0].text) {
        let texts: Vec<_> =
            values.iter().take(4).map(|value| format!("\"{}\"", value.text)).collect();
        let actual =
            format!("it could be any of {}. Say which row or section is meant", texts.join(", "));
        return Err(ConditionResult::unknown(actual).into());
    }
    values.truncate(1);
    values.pop().ok_or_else(|| {
        ConditionResult::unknown(format!("the page gives no value for \"{}\"", subject.phrase))
            .into()
    })
}

/// Returns the subject that contains `value` together with its label.
pub fn get_value_subject(value: &PageValue<'_>) -> AssertionSubject {
    let hints = LocatorHints { without_numbers: true, ..build_value_hints(value) };
    match value.get_scope() {
        scope if scope.index == 0 => AssertionSubject::Page,
        scope if scope == value.element => AssertionSubject::One(scope.element_id(), hints),
        scope => AssertionSubject::One(
            scope.element_id(),
            LocatorHints {
                key: hints.key.clone().or(value.caption.map(Element::to_single_line)),
                ..hints
            },
        ),
    }
}

/// Asserts that `value` equals its current content.
pub fn assert_value(value: &PageValue<'_>) -> AssertionTemplate {
    let element = value.element;
    if element.tag == "select" {
        let options: Vec<_> = element.selected_options.iter().map(Into::into).collect();
        return assert_element(element, value.hints.clone(), move |on| Assertion::Selected {
            on,
            options: options.clone(),
        });
    }
    if !element.input.is_empty() {
        let text = value.text.clone();
        return assert_element(element, value.hints.clone(), move |on| Assertion::Value {
            on,
            value: (&text).into(),
            negated: false,
        });
    }
    let text = value.get_labelled_text();
    let extent = if contains_lines(value.get_scope().text(), &text) {
        MatchExtent::Lines
    } else {
        MatchExtent::Phrase
    };
    assert_content(
        get_value_subject(value),
        ContentAssertion::Text { text: text.into(), extent, negated: false, section: None },
    )
}
