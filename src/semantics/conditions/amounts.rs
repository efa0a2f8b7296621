//! Predicates on the amount of a value.

use super::{
    AssertionTemplate, ConditionResult, EvaluationContext,
    assertion_templates::assert_content,
    value_subject::{assert_value, get_value_subject, resolve_value},
};
use crate::{
    page::Element,
    scenario::language::{NumericLimit, Target},
    semantics::values::PageValue,
    text::{
        amount::Amount,
        amount_template::build_template,
        currency::{is_currency, is_same_currency},
        number::{find_amounts, parse_amount},
        number_format::NumberFormat,
    },
    trace::{ComparisonOperator, ContentAssertion},
};

pub(super) fn evaluate_limit(
    context: EvaluationContext<'_>,
    subject: &Target,
    limit: &NumericLimit,
) -> ConditionResult {
    let value = match resolve_value(context, subject) {
        Ok(value) => value,
        Err(result) => return *result,
    };
    match find_value_amounts(&value).iter().find(|amount| is_in_unit(&value, amount, &limit.unit)) {
        Some(amount) => compare_amount(&value, amount, limit.compare, limit.amount),
        None => ConditionResult::unknown(format!("it is \"{}\"", value.text)),
    }
}

/// Compares `value` with the amount `expected`. Returns `None` if either is not an amount.
pub(super) fn evaluate_equality(value: &PageValue<'_>, expected: &str) -> Option<ConditionResult> {
    let (number, unit) = parse_amount(expected)?;
    let actual = format!("it is \"{}\"", value.text);
    let amounts = find_value_amounts(value);
    let has_unit = |amount: &&Amount| is_currency(&unit) && amount.is_money();
    let Some(amount) = amounts.iter().find(has_unit).or(amounts.first()) else {
        let is_struck = !find_amounts(&value.text).is_empty();
        return is_struck.then(|| {
            ConditionResult::new(false, format!("{actual}, struck through"), [assert_value(value)])
        });
    };
    Some(match is_in_unit(value, amount, &unit) {
        true => compare_amount(value, amount, ComparisonOperator::Equal, number),
        false => ConditionResult::new(
            false,
            actual,
            [assert_amount(value, amount, ComparisonOperator::Equal, amount.value)],
        ),
    })
}

/// An amount with no unit is in the currency of its label or column header, if that has one.
fn is_in_unit(value: &PageValue<'_>, amount: &Amount, unit: &str) -> bool {
    let header =
        value.element.find_column_header().or(value.caption).map_or(&*value.label, Element::text);
    let stated = header.split([' ', '(', ')', ',', ':']).find(|word| is_currency(word));
    amount.is_in(unit)
        && stated
            .filter(|_| amount.unit.is_empty() && is_currency(unit))
            .is_none_or(|stated| is_same_currency(stated, unit))
}

/// Returns the amounts of `value` that are not struck through. For text, their spans index the
/// text of `value.get_scope()`.
pub fn find_value_amounts(value: &PageValue<'_>) -> Vec<Amount> {
    let element = value.element;
    if element.input == "number" {
        return NumberFormat::from_locale("en").find_amounts(&value.text);
    }
    if element.tag == "select" || !element.input.is_empty() {
        return element.page.number_format().find_amounts(&value.text);
    }
    let (scope, range) = (value.get_scope(), value.get_range());
    let offset = element.text().as_ptr() as usize - scope.text().as_ptr() as usize;
    let shift = |span: &std::ops::Range<usize>| span.start + offset..span.end + offset;
    let amounts = element.find_amounts().into_iter().map(|mut amount| {
        (amount.span, amount.digits) = (shift(&amount.span), shift(&amount.digits));
        // With no colon, "Refund (20.00)" is ambiguous: a negative amount or a parenthetical.
        if amount.value > 0.0
            && find_amounts(&value.text).first().is_some_and(|alone| alone.value == -amount.value)
        {
            amount.alternative = Some(-amount.value);
        }
        amount
    });
    amounts.filter(|amount| range.contains(&amount.digits.start)).collect()
}

fn compare_amount(
    value: &PageValue<'_>,
    amount: &Amount,
    compare: ComparisonOperator,
    number: f64,
) -> ConditionResult {
    let actual = format!("it is \"{}\"", value.text);
    let holds = compare.evaluate(amount.value, number);
    if let Err(error) = amount.checked_value()
        && compare.evaluate(error.alternative, number) != holds
    {
        return ConditionResult::unknown(format!("{actual}, and {error}"));
    }
    let side =
        if amount.value < number { ComparisonOperator::Less } else { ComparisonOperator::More };
    let proven = if holds { compare } else { compare.negate().unwrap_or(side) };
    ConditionResult::new(holds, actual, [assert_amount(value, amount, proven, number)])
}

/// Asserts the comparison on `amount`, with the label, sign, currency and magnitude that it has
/// now.
pub fn assert_amount(
    value: &PageValue<'_>,
    amount: &Amount,
    compare: ComparisonOperator,
    number: f64,
) -> AssertionTemplate {
    if value.element.tag == "select" || !value.element.input.is_empty() {
        return assert_value(value);
    }
    let (template, style) =
        build_template(&value.get_scope().get_amount_text(), value.get_label_range(), amount);
    assert_content(
        get_value_subject(value),
        ContentAssertion::Amount { template: template.into(), style, compare, number },
    )
}
