//! Predicates on the size of a list.

use super::{
    AssertionTemplate, ConditionResult, EvaluationContext,
    assertion_templates::{
        assert_content, assert_count_within, assert_element_shown, assert_region_text,
        get_list_rows, get_list_subject,
    },
    presence,
};
use crate::{
    page::{Element, LocatorHints},
    scenario::language::{ElementKind, Target},
    semantics::{
        collections, containers,
        content::{is_placeholder_text, is_summary_text, retain_records},
        lexicon::failure::is_failure_message,
        region::Region,
        words::TextQuery,
    },
    trace::{ComparisonOperator, ContentAssertion, LocatorPart, MatchExtent},
};

/// The whole text of an empty container is asserted up to this length.
const MAX_ASSERTED_LENGTH: usize = 200;
/// An uncountable subset is asserted by each of its members, up to this many.
const MAX_ASSERTED_MEMBERS: usize = 20;

pub(super) fn evaluate_count(
    context: EvaluationContext<'_>,
    target: &Target,
    compare: ComparisonOperator,
    count: usize,
) -> ConditionResult {
    let Some(members) = collections::find_members(context.page, target, context.resolution) else {
        return ConditionResult::missing_container(target);
    };
    let holds = compare.evaluate(members.len() as f64, count as f64);
    let actual = format!("there are {}", members.len());
    if members.is_empty() {
        let result = evaluate_no_members(context, target);
        return match result.holds {
            Some(false) => ConditionResult { holds: Some(holds), actual, ..result },
            _ => ConditionResult::unknown(result.actual),
        };
    }
    let proven = if holds { Some(compare) } else { compare.negate() };
    let (compare, count) =
        proven.map_or((ComparisonOperator::Equal, members.len()), |compare| (compare, count));
    let is_widget = collections::is_widget(context.page, target);
    ConditionResult::new(
        holds,
        actual,
        assert_member_count(&members, target, is_widget, compare, count),
    )
}

/// Asserts the number of `members`, which `target` denotes.
pub(super) fn assert_member_count(
    members: &[Element<'_>],
    target: &Target,
    is_widget: bool,
    compare: ComparisonOperator,
    count: usize,
) -> Vec<AssertionTemplate> {
    let assert_count = |rows: &[Element], parts, compare, count| {
        assert_content(get_list_subject(rows, parts), ContentAssertion::Count { compare, count })
    };
    if is_widget {
        return vec![assert_count(members, Vec::new(), compare, count)];
    }
    let rows = get_list_rows(members);
    let mut records = rows.clone();
    retain_records(&mut records);
    if records.len() == members.len() {
        return vec![assert_count(&rows, Vec::new(), compare, count)];
    }
    let has_name = |row: &&Element| row.text().to_lowercase().contains(&target.name.to_lowercase());
    if records.iter().filter(has_name).eq(members) {
        return vec![assert_count(
            &rows,
            vec![LocatorPart::HasText { text: (&target.name).into() }],
            compare,
            count,
        )];
    }
    // No locator expresses the subset, so the spec asserts the list as it is.
    let each_row = records.iter().take(MAX_ASSERTED_MEMBERS).map(|record| {
        let index = rows.iter().position(|row| row == record).unwrap_or(0) as i32;
        let check = ContentAssertion::Text {
            text: record.to_single_line().into(),
            extent: MatchExtent::Whole,
            negated: false,
            section: None,
        };
        assert_content(get_list_subject(&rows, vec![LocatorPart::Nth { index }]), check)
    });
    [assert_count(&rows, Vec::new(), ComparisonOperator::Equal, records.len())]
        .into_iter()
        .chain(each_row)
        .collect()
}

/// Evaluates whether anything that `target` denotes exists, after `find_members` found nothing.
pub(super) fn evaluate_no_members(
    context: EvaluationContext<'_>,
    target: &Target,
) -> ConditionResult {
    let regions = containers::resolve_scope(context.page, target, context.resolution);
    let target = &Target { selector: None, ..target.clone() };
    if collections::is_widget(context.page, target) {
        return presence::evaluate_presence(context, target);
    }
    let rows = collections::find_main_list(&regions, target);
    let is_whole_list = collections::is_generic(target) && target.limits.is_empty();
    if is_whole_list || rows.is_empty() {
        let name = target.within.as_ref().map_or(&*target.name, |within| &within.name);
        return evaluate_without_records(&regions, name);
    }
    if !target.limits.is_empty() {
        let assertions =
            assert_member_count(&rows[..1], target, false, ComparisonOperator::Equal, rows.len());
        return ConditionResult::new(false, "there are 0".into(), assertions)
            .with_absence(&regions);
    }
    if !presence::is_absence_decidable(context, target) {
        return ConditionResult::unknown(format!(
            "qa cannot tell which rows are \"{}\". If they show a text, put it in quotes",
            target.phrase
        ));
    }
    let check = ContentAssertion::EachText {
        text: (&target.name).into(),
        extent: MatchExtent::Phrase,
        negated: true,
    };
    let assertion = assert_content(get_list_subject(&get_list_rows(&rows), Vec::new()), check);
    ConditionResult::new(false, "there are 0".into(), [assertion]).with_absence(&regions)
}

/// Evaluates whether the container `regions`, called `name`, has any record.
pub(super) fn evaluate_records(regions: &[Region<'_>], name: &str) -> ConditionResult {
    let target = Target { kind: Some(ElementKind::Row), ..Target::default() };
    let rows = collections::find_main_list(regions, &target);
    match rows.first() {
        Some(first) => {
            let actual = format!("it has \"{}\"", collections::get_record_name(*first));
            ConditionResult::new(
                true,
                actual,
                assert_member_count(&rows, &target, false, ComparisonOperator::More, 0),
            )
        }
        None => evaluate_without_records(regions, name),
    }
}

/// Confirms that `regions`, in which no record was found, have none. The result is then false.
fn evaluate_without_records(regions: &[Region<'_>], name: &str) -> ConditionResult {
    let text_elements = || {
        regions.iter().flat_map(|region| {
            region.root.text_elements().filter(|element| region.contains(*element))
        })
    };
    if let Some(failure) = text_elements().find(|element| is_failure_message(element.text())) {
        return ConditionResult::unknown(format!("it says \"{}\"", failure.to_single_line()));
    }
    let empty_state =
        text_elements().find(|element| collections::is_empty_state(element.text(), name));
    let is_layout = |element: Element| {
        let line = element.self_and_ancestors().find(|ancestor| ancestor.block).unwrap_or(element);
        element.self_and_ancestors().any(|ancestor| {
            ancestor.is_heading()
                || ancestor.control
                || matches!(&*ancestor.tag, "thead" | "tfoot" | "th" | "label")
        }) || is_placeholder_text(element.text())
            || line.self_and_ancestors().take(2).any(|block| is_summary_text(block.text()))
            || TextQuery::new(name).score(element.text()) > 0.0
    };
    let has_table = regions
        .iter()
        .flat_map(Region::elements)
        .any(|element| !element.hidden && matches!(&*element.role, "table" | "grid"));
    let is_page = regions.iter().all(|region| region.root.index == 0);
    if empty_state.is_none()
        && !has_table
        && !is_page
        && let Some(other) = text_elements().find(|element| !is_layout(*element))
    {
        return ConditionResult::unknown(format!(
            "qa cannot tell whether \"{}\" is an entry",
            other.to_single_line()
        ));
    }
    let mut assertions = Vec::new();
    for region in regions {
        let text: Vec<_> = region.root.text().lines().collect();
        let is_whole = region.elements().count() == region.root.subtree().count();
        if is_whole
            && !is_page
            && !text.is_empty()
            && region.root.text().len() <= MAX_ASSERTED_LENGTH
        {
            assertions.push(assert_region_text(region, &text.join(" "), MatchExtent::Whole, false));
            continue;
        }
        assertions.extend(
            empty_state.filter(|element| region.contains(*element)).into_iter().flat_map(
                |element| {
                    assert_element_shown(
                        element,
                        LocatorHints { without_numbers: true, ..region.hints.clone() },
                    )
                    .into_iter()
                    .take(1)
                },
            ),
        );
        let has_other_items =
            region.root.subtree().any(|element| !element.hidden && element.role == "listitem");
        let selector = if has_other_items || has_table { "tbody > tr" } else { "tbody > tr, li" };
        let has_other_rows =
            region.root.subtree().any(|element| element.role == "row" && !region.contains(element));
        if !has_other_rows {
            assertions.push(assert_count_within(
                region,
                vec![LocatorPart::Css { selector: selector.into() }],
                ComparisonOperator::Equal,
                0,
            ));
        }
    }
    let actual = empty_state.map_or("it has no entry".into(), |element| {
        format!("it says \"{}\"", element.to_single_line())
    });
    ConditionResult::new(false, actual, assertions).with_absence(regions)
}
