//! Predicates on the text of a value or a container.

use super::{
    AssertionSubject, ConditionResult, EvaluationContext, amounts,
    assertion_templates::{
        assert_content, assert_count_within, assert_element_shown, build_value_hints,
    },
    presence,
    value_subject::{assert_value, get_value_subject, resolve_value},
    visibility,
};
use crate::{
    page::{Element, LocatorHints, normalize_whitespace},
    scenario::language::{ElementKind, Target, parse_target},
    semantics::{
        containers, items,
        lexicon::subject::IDENTIFIERS,
        region::Region,
        resolution::{ElementMatch, build_named_target},
        tone::classify_text_tone,
        values::PageValue,
        words,
    },
    text::{
        date::{DateError, DateFormat},
        number::parse_amount,
        phrase::{find_affirmed_phrase, normalize_text},
    },
    trace::{ComparisonOperator, ContentAssertion, LocatorPart, MatchExtent},
};

pub(super) fn evaluate_text(
    context: EvaluationContext<'_>,
    subject: &Target,
    expected: &str,
    whole: bool,
) -> ConditionResult {
    match subject.kind {
        Some(ElementKind::Message) if !subject.quoted => {
            let tone = classify_text_tone(&subject.name);
            return presence::evaluate_message(
                context,
                tone,
                Some(expected),
                subject.within.clone(),
            );
        }
        Some(ElementKind::Heading) if !subject.quoted => {
            return evaluate_heading(context, subject, expected, whole);
        }
        _ => {}
    }
    let evaluate_as_container = || {
        let inside = Target {
            within: Some(Box::new(subject.clone())),
            quoted: true,
            ..build_named_target(expected)
        };
        Some(visibility::evaluate_visibility(context, &inside))
            .filter(|result| result.holds.is_some())
    };
    let value = resolve_value(context, subject);
    // "Cart: 1 item" and the link "Cart (1)" summarize a container, and do not list its contents.
    let is_summary = |value: &PageValue| {
        !whole
            && !value.element.is_field()
            && !expected.contains(|character: char| character.is_ascii_digit())
            && find_affirmed_phrase(&value.text, expected).is_none()
            && (value.is_in_link
                || value
                    .text
                    .trim_start_matches('(')
                    .starts_with(|character: char| character.is_ascii_digit()))
    };
    let is_scalar = |value: &PageValue| {
        value.element.is_field() || !value.label.is_empty() && !is_summary(value)
    };
    if !whole
        && !value.as_ref().is_ok_and(is_scalar)
        && let Some(result) = evaluate_as_container()
    {
        return result;
    }
    match value {
        Ok(value) if is_summary(&value) => {
            ConditionResult::missing_container(&build_named_target(&subject.phrase))
        }
        Ok(value) => evaluate_value(context, subject, &value, expected, whole),
        // In "Invoice 1042 is paid", the subject is a row and the value is a word in it.
        Err(result) => {
            let regions = containers::resolve_container(context.page, subject, context.resolution);
            let is_one_row = matches!(&regions[..], [region] if region.root.is_item());
            let earlier = || {
                presence::find_transient(context.history, |text| {
                    find_affirmed_phrase(text, expected).map(normalize_whitespace)
                })
                .filter(|_| subject.kind == Some(ElementKind::Dialog))
            };
            is_one_row.then(evaluate_as_container).flatten().or_else(earlier).unwrap_or(*result)
        }
    }
}

fn evaluate_heading(
    context: EvaluationContext<'_>,
    subject: &Target,
    expected: &str,
    whole: bool,
) -> ConditionResult {
    let EvaluationContext { page, resolution, .. } = context;
    // "The dialog heading" is the heading in the dialog.
    let is_unnamed = subject.name.is_empty()
        || words::is_one_of(&subject.name, &["page", "main", "top", "page s"]);
    let owner = parse_target(&subject.name);
    let regions = match is_unnamed {
        true => containers::resolve_scope(page, subject, resolution),
        false => containers::resolve_container(page, &owner, resolution),
    };
    let mut headings: Vec<_> = regions
        .iter()
        .flat_map(Region::elements)
        .filter(|element| !element.hidden && element.role == "heading")
        .collect();
    if headings.is_empty() {
        return ConditionResult::unknown(format!("the page has no {}", subject.phrase));
    }
    if subject.selector.is_some() {
        let matches = headings.into_iter().map(|heading| ElementMatch::new(heading, 1.0)).collect();
        headings = items::apply_pick(matches, subject.selector.as_ref(), resolution)
            .into_iter()
            .map(|candidate| candidate.element)
            .collect();
    }
    let actual = format!(
        "the headings are {:?}",
        headings.iter().take(4).map(|heading| heading.to_single_line()).collect::<Vec<_>>()
    );
    let find_match = |heading: &Element| {
        find_affirmed_phrase(heading.text(), expected)
            .filter(|_| !whole || is_same_text(heading.text(), expected))
            .map(normalize_whitespace)
    };
    match headings.iter().find_map(|heading| Some((*heading, find_match(heading)?))) {
        Some((heading, text)) => {
            let hints =
                LocatorHints { key: Some(text), without_numbers: true, ..LocatorHints::default() };
            ConditionResult::new(true, actual, assert_element_shown(heading, hints))
        }
        None => {
            let part = LocatorPart::Role {
                role: "heading".into(),
                name: Some(expected.into()),
                exact: whole,
            };
            let assertions = regions.iter().map(|region| {
                assert_count_within(region, vec![part.clone()], ComparisonOperator::Equal, 0)
            });
            ConditionResult::new(false, actual, assertions).with_absence(&regions)
        }
    }
}

/// Returns whether `actual` is `expected`, apart from case, icons and closing punctuation.
fn is_same_text(actual: &str, expected: &str) -> bool {
    let is_decoration =
        |character: char| !character.is_alphanumeric() && !"+-−#%$€£¥".contains(character);
    normalize_text(actual) == normalize_text(expected)
        || find_affirmed_phrase(actual, expected).is_some_and(|matched_text| {
            actual.replacen(matched_text, "", 1).chars().all(is_decoration)
        })
}

fn evaluate_value(
    context: EvaluationContext<'_>,
    subject: &Target,
    value: &PageValue<'_>,
    expected: &str,
    whole: bool,
) -> ConditionResult {
    let actual = format!("it is \"{}\"", value.text);
    let is_remembered = context.history.remembered.iter().any(|remembered| remembered == expected);
    let is_same = is_same_text(&value.text, expected);
    if whole
        && !(is_same && is_remembered)
        && is_quantity(subject, &value.text, expected)
        && let Some(result) = amounts::evaluate_equality(value, expected)
        && (result.holds.is_some() || !is_same)
    {
        return result;
    }
    let mut holds =
        if whole { is_same } else { find_affirmed_phrase(&value.text, expected).is_some() };
    let is_only_date = words::tokenize_text(expected).len() == 3;
    if whole
        && !holds
        && is_only_date
        && let Ok(date) = DateFormat::default().parse_date(expected)
    {
        let column = value.element.get_column().into_iter().map(Element::text);
        match context.page.date_format().with_column(column).parse_date(&value.text) {
            Ok(actual_date) => holds = actual_date == date,
            Err(DateError::Missing) => {}
            Err(error) => return ConditionResult::unknown(format!("{actual}, and {error}")),
        }
    }
    let is_field = value.element.tag == "select" || !value.element.input.is_empty();
    let assertions = if holds && whole || is_field {
        vec![assert_value(value)]
    } else {
        let subject =
            || AssertionSubject::One(value.element.element_id(), build_value_hints(value));
        let (text, extent) = match whole {
            true => {
                (value.get_labelled_text().replacen(&value.text, expected, 1), MatchExtent::Lines)
            }
            false => (expected.to_owned(), MatchExtent::Phrase),
        };
        let is_in_label =
            !holds && !whole && find_affirmed_phrase(value.element.text(), expected).is_some();
        let scope = if whole { get_value_subject(value) } else { subject() };
        let check =
            ContentAssertion::Text { text: text.into(), extent, negated: !holds, section: None };
        vec![if is_in_label { assert_value(value) } else { assert_content(scope, check) }]
    };
    ConditionResult::new(holds, actual, assertions)
}

/// Returns whether `actual` and `expected` are compared as numbers. 01234, the 12 of "12-34" and
/// the 1.10 of a version are compared as text.
fn is_quantity(subject: &Target, actual: &str, expected: &str) -> bool {
    let has_leading_zero = |text: &str| {
        text.strip_prefix('0')
            .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
    };
    let first_number =
        actual.split(' ').find(|word| word.contains(|character: char| character.is_ascii_digit()));
    let is_sequence = first_number.is_some_and(|word| {
        let is_digit = |character: char| character.is_ascii_digit();
        let digits = word.trim_end_matches(|character| !is_digit(character));
        digits
            .trim_start_matches(|character: char| !character.is_alphanumeric())
            .contains(['-', '/', ':'])
    });
    let is_identifier =
        words::tokenize_text(&subject.name).last().is_some_and(|noun| IDENTIFIERS.contains(noun));
    parse_amount(expected).is_some()
        && !has_leading_zero(expected)
        && !has_leading_zero(actual)
        && !is_sequence
        && !is_identifier
}
