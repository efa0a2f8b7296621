//! Builds Playwright's `expect` expressions.

use super::js::{JsExpression, build_atom, build_call};
use crate::trace::ComparisonOperator;

pub(super) fn build_expect(
    subject: JsExpression,
    negated: bool,
    matcher: &str,
    arguments: impl Into<Vec<JsExpression>>,
) -> JsExpression {
    let not = if negated { "not." } else { "" };
    build_call("expect", [subject]).call_method(&format!("{not}{matcher}"), arguments)
}

pub(super) fn build_poll(value: JsExpression) -> JsExpression {
    build_atom("expect").call_method("poll", [JsExpression::Thunk(Box::new(value))])
}

pub(super) fn get_matcher(compare: ComparisonOperator) -> &'static str {
    match compare {
        ComparisonOperator::Less => "toBeLessThan",
        ComparisonOperator::AtMost => "toBeLessThanOrEqual",
        ComparisonOperator::Equal => "toBe",
        ComparisonOperator::AtLeast => "toBeGreaterThanOrEqual",
        ComparisonOperator::More => "toBeGreaterThan",
    }
}
