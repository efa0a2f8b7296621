//! Predicates on every member, or any member, of a list: "every row", "no checkbox".

use super::{
    ConditionResult, EvaluationContext,
    assertion_templates::{assert_content, get_list_rows, get_list_subject},
    evaluate_predicate, lists, states,
};
use crate::{
    page::Element,
    scenario::language::{ElementKind, Predicate, Selector, Target},
    semantics::{
        collections, containers,
        content::{matches_text, retain_records},
        values,
    },
    trace::{ComparisonOperator, ContentAssertion, MatchExtent},
};

/// Evaluates `predicate` if its subject or one of its containers is quantified.
pub(super) fn evaluate_quantified(
    context: EvaluationContext<'_>,
    predicate: &Predicate,
) -> Option<ConditionResult> {
    let subject = predicate.subject()?;
    let is_quantified =
        |target: &Target| matches!(target.selector, Some(Selector::All | Selector::Any));
    let (depth, set) = std::iter::successors(Some(subject), |target| target.within.as_deref())
        .enumerate()
        .filter(|(_, target)| is_quantified(target))
        .last()?;
    if depth == 0 && matches!(predicate, Predicate::Visible(_) | Predicate::Count { .. }) {
        let mut unquantified = predicate.clone();
        unquantified.subject_mut()?.selector = None;
        return Some(evaluate_predicate(context, &unquantified));
    }
    let is_universal = set.selector == Some(Selector::All);
    if depth == 0
        && let Some(by_column) = rewrite_as_column(context, predicate, subject)
    {
        let result = evaluate_predicate(context, &by_column);
        // "Every order is Paid" is about the rows, although a column is called "Order".
        if result.holds == Some(true) || !is_first_column(context, subject) {
            return Some(result);
        }
    }
    let Some(members) = collections::find_members(context.page, set, context.resolution) else {
        return Some(ConditionResult::missing_container(set));
    };
    if members.is_empty() {
        let result = lists::evaluate_no_members(context, set);
        let is_empty_list = !is_universal
            && result.holds == Some(false)
            && !collections::is_widget(context.page, set);
        return Some(if is_empty_list {
            result
        } else {
            ConditionResult::unknown(format!("the page has nothing for \"{}\"", set.phrase))
        });
    }
    let is_widget = collections::is_widget(context.page, set);
    if let (Predicate::HasText { value, exact: whole, .. }, 0, false) =
        (predicate, depth, is_widget)
        && let Some(result) = evaluate_row_texts(
            context,
            set,
            &members,
            value,
            if *whole { MatchExtent::Lines } else { MatchExtent::Phrase },
        )
    {
        return Some(result);
    }
    let evaluate_member = |(index, member): (usize, &Element<'_>)| match predicate {
        Predicate::HasState(_, quality) if depth == 0 => {
            states::evaluate_control_state(*member, *quality)
        }
        _ => evaluate_predicate(context, &select_member(predicate, depth, index)),
    };
    let mut assertions = lists::assert_member_count(
        &members,
        set,
        is_widget,
        ComparisonOperator::Equal,
        members.len(),
    );
    for (index, result) in members.iter().enumerate().map(evaluate_member).enumerate() {
        if result.holds != Some(is_universal) {
            let actual =
                format!("for number {} of {}, {}", index + 1, members.len(), result.actual);
            return Some(ConditionResult { actual, ..result });
        }
        assertions.extend(result.assertions);
    }
    let actual = format!(
        "that is so for {} of {}",
        if is_universal { "all" } else { "none" },
        members.len()
    );
    let result = ConditionResult::new(is_universal, actual, assertions);
    Some(if is_universal {
        result
    } else {
        result.with_absence(&containers::resolve_scope(context.page, set, context.resolution))
    })
}

/// Returns `predicate` with the quantifier at `depth` replaced by the position `index`.
fn select_member(predicate: &Predicate, depth: usize, index: usize) -> Predicate {
    let mut selected = predicate.clone();
    let set = (0..depth).fold(selected.subject_mut(), |target, _| target?.within.as_deref_mut());
    set.into_iter().for_each(|set| set.selector = Some(Selector::Position(index as i32)));
    selected
}

/// Rewrites "every price" as "the price in every row", if the first row has such a value.
fn rewrite_as_column(
    context: EvaluationContext<'_>,
    predicate: &Predicate,
    subject: &Target,
) -> Option<Predicate> {
    if !matches!(predicate, Predicate::HasText { .. } | Predicate::Amount { .. })
        || subject.kind.is_some()
        || collections::is_generic(subject)
    {
        return None;
    }
    let mut rewritten = predicate.clone();
    *rewritten.subject_mut()? = get_cell_target(subject, subject.selector.clone()?);
    let first_cell = get_cell_target(subject, Selector::Position(0));
    (!values::resolve_values(context.page, &first_cell, context.resolution).is_empty())
        .then_some(rewritten)
}

fn get_cell_target(subject: &Target, row_pick: Selector) -> Target {
    let row = Target {
        phrase: "item".into(),
        kind: Some(ElementKind::Row),
        selector: Some(row_pick),
        within: subject.within.clone(),
        ..Target::default()
    };
    Target {
        phrase: subject.name.clone(),
        selector: None,
        within: Some(Box::new(row)),
        ..subject.clone()
    }
}

fn is_first_column(context: EvaluationContext<'_>, subject: &Target) -> bool {
    let values = values::resolve_values(
        context.page,
        &get_cell_target(subject, Selector::Position(0)),
        context.resolution,
    );
    values.first().is_some_and(|value| {
        value.element.parent().and_then(|row| row.children().next()) == Some(value.element)
    })
}

/// Evaluates one text on all `rows` with one assertion. Returns `None` if they are only part of
/// their list.
fn evaluate_row_texts(
    context: EvaluationContext<'_>,
    set: &Target,
    rows: &[Element<'_>],
    text: &str,
    extent: MatchExtent,
) -> Option<ConditionResult> {
    let mut list = get_list_rows(rows);
    let subject = get_list_subject(&list, Vec::new());
    retain_records(&mut list);
    if list != rows {
        return None;
    }
    let is_universal = set.selector == Some(Selector::All);
    let exception = rows.iter().find(|row| matches_text(row.text(), text, extent) != is_universal);
    if let Some(row) = exception {
        let actual = format!("one row is \"{}\"", row.to_single_line());
        return Some(ConditionResult::new(
            !is_universal,
            actual,
            [assert_content(
                subject,
                ContentAssertion::Count { compare: ComparisonOperator::More, count: 0 },
            )],
        ));
    }
    let each = assert_content(
        subject.clone(),
        ContentAssertion::EachText { text: text.into(), extent, negated: !is_universal },
    );
    let is_populated = assert_content(
        subject,
        ContentAssertion::Count { compare: ComparisonOperator::More, count: 0 },
    );
    let actual =
        format!("{} of the {} rows show it", if is_universal { "all" } else { "none" }, rows.len());
    let result = ConditionResult::new(is_universal, actual, [is_populated, each]);
    Some(if is_universal {
        result
    } else {
        result.with_absence(&containers::resolve_scope(context.page, set, context.resolution))
    })
}
