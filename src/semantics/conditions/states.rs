//! Predicates on the state of a control, a form or a list.

use super::{
    AssertionSubject, ConditionResult, EvaluationContext,
    assertion_templates::{assert_content, assert_element},
    lists,
    value_subject::assert_value,
};
use crate::{
    page::{Element, LocatorHints},
    scenario::language::{ControlState, ElementKind, Target},
    semantics::{
        containers,
        controls::{self, RequiredCapability},
        page_identity::identify_page,
        region::Region,
        regions,
        resolution::ElementMatch,
        values::{self, PageValue},
        words::{EQUIVALENT_SCORE, TextQuery},
    },
    trace::{AssertedState, Assertion, ContentAssertion},
};

fn get_state(quality: ControlState) -> Option<AssertedState> {
    match quality {
        ControlState::Checked => Some(AssertedState::Checked),
        ControlState::Enabled => Some(AssertedState::Enabled),
        ControlState::Focused => Some(AssertedState::Focused),
        ControlState::Editable => Some(AssertedState::Editable),
        ControlState::Empty | ControlState::Filled => None,
    }
}

pub(super) fn evaluate_quality(
    context: EvaluationContext<'_>,
    target: &Target,
    quality: ControlState,
) -> ConditionResult {
    let EvaluationContext { page, resolution, .. } = context;
    let Some(state) = get_state(quality) else {
        return evaluate_filled(context, target, quality == ControlState::Filled);
    };
    let capability = match state {
        AssertedState::Checked => RequiredCapability::Toggle,
        AssertedState::Editable => RequiredCapability::Field,
        _ => RequiredCapability::Click,
    };
    let matches = controls::resolve_controls(page, target, capability, resolution, false);
    let query = TextQuery::new(&target.name);
    let is_option = state == AssertedState::Checked
        && matches.iter().all(|candidate| candidate.element.checked.is_none());
    let has_option = |list: &Element| {
        query.get_max_score(list.options.iter().map(String::as_str)) >= EQUIVALENT_SCORE
    };
    if is_option && let Some(list) = page.visible_elements().find(has_option) {
        let value = PageValue::from_field(list, LocatorHints::default());
        let holds = query.get_max_score(list.selected_options.iter().map(String::as_str))
            >= EQUIVALENT_SCORE;
        return ConditionResult::new(
            holds,
            format!("{list} has \"{}\"", value.text),
            [assert_value(&value)],
        );
    }
    match &matches[..] {
        [ElementMatch { element, hints, .. }] => evaluate_state(*element, hints.clone(), state),
        _ => ConditionResult::unknown(format!(
            "{} controls fit \"{}\"",
            matches.len(),
            target.phrase
        )),
    }
}

/// Evaluates `quality` on one control, or on the checkbox of one row.
pub(super) fn evaluate_control_state(
    element: Element<'_>,
    quality: ControlState,
) -> ConditionResult {
    match get_state(quality) {
        Some(AssertedState::Checked) => {
            let toggle = element.controls().find(|control| control.checked.is_some());
            evaluate_state(
                toggle.unwrap_or(element),
                LocatorHints::default(),
                AssertedState::Checked,
            )
        }
        Some(_) if !element.control => {
            ConditionResult::unknown(format!("{element} is not a control"))
        }
        Some(state) => evaluate_state(element, LocatorHints::default(), state),
        None => evaluate_fields(
            &Vec::from_iter(Some(element).filter(is_entry_field)),
            quality == ControlState::Filled,
        ),
    }
}

fn evaluate_state(
    element: Element<'_>,
    hints: LocatorHints,
    state: AssertedState,
) -> ConditionResult {
    let holds = match (state, element.checked) {
        (AssertedState::Checked, Some(checked)) => checked,
        (AssertedState::Checked, None) => return evaluate_current(element, hints),
        (AssertedState::Enabled, _) => !element.disabled,
        (AssertedState::Focused, _) => element.focused,
        (AssertedState::Editable, _) => !element.disabled && !element.readonly,
    };
    let actual = format!(
        "{element} is {}{}",
        if holds { "" } else { "not " },
        format!("{state:?}").to_lowercase()
    );
    ConditionResult::new(
        holds,
        actual,
        [assert_element(element, hints, move |on| Assertion::State { on, state, negated: !holds })],
    )
}

/// Evaluates whether a tab or a link, which has no checked state, is shown as the selected one.
fn evaluate_current(element: Element<'_>, hints: LocatorHints) -> ConditionResult {
    let holds = element.is_current();
    let actual = format!("{element} is {}marked as selected", if holds { "" } else { "not " });
    let check = ContentAssertion::Marked { negated: !holds };
    ConditionResult::new(
        holds,
        actual,
        [assert_content(AssertionSubject::One(element.element_id(), hints), check)],
    )
}

fn is_entry_field(element: &Element<'_>) -> bool {
    !element.hidden && (element.textual || element.tag == "select") && element.role != "searchbox"
}

fn evaluate_filled(
    context: EvaluationContext<'_>,
    target: &Target,
    filled: bool,
) -> ConditionResult {
    let EvaluationContext { page, resolution, history } = context;
    let is_form = target.kind == Some(ElementKind::Form);
    let containers = match target.kind {
        Some(ElementKind::Field) => Vec::new(),
        _ => containers::resolve_container(page, target, resolution),
    };
    let named_fields: Vec<_> =
        controls::resolve_controls(page, target, RequiredCapability::Field, resolution, false)
            .iter()
            .filter(|candidate| {
                !is_form && (candidate.score >= EQUIVALENT_SCORE || containers.is_empty())
            })
            .map(|candidate| candidate.element)
            .filter(is_entry_field)
            .collect();
    if !named_fields.is_empty() {
        return evaluate_fields(&named_fields, filled);
    }
    let get_fields = |regions: &[Region<'_>]| -> Vec<usize> {
        regions
            .iter()
            .flat_map(Region::elements)
            .filter(is_entry_field)
            .map(|field| field.index)
            .collect()
    };
    let mut fields = get_fields(&containers);
    // "The checkout form" is the one that was last filled, on the page that a step opened as
    // "checkout".
    let query = TextQuery::new(&target.name);
    let is_current_page = || {
        identify_page(page, &target.name).is_some()
            || history.destinations.last().is_some_and(|name| query.score(name) > 0.0)
    };
    let last_field =
        resolution.last_field.and_then(|key| page.find(key)).filter(|field| !field.hidden);
    if is_form
        && let Some(field) = last_field
        && (target.name.is_empty()
            || fields.contains(&field.index)
            || fields.is_empty() && is_current_page())
    {
        fields = get_fields(&[Region::from_root(regions::find_form(field))]);
    }
    match containers.first() {
        Some(first) if !is_form && first.root.tag != "form" && !(filled && !fields.is_empty()) => {
            let result = lists::evaluate_records(&containers, &target.name);
            ConditionResult {
                holds: result.holds.map(|has_records| has_records == filled),
                ..result
            }
        }
        None if fields.is_empty() => {
            ConditionResult::unknown(format!("the page has no {}", target.phrase))
        }
        _ => evaluate_fields(
            &fields.into_iter().map(|index| page.get_element(index)).collect::<Vec<_>>(),
            filled,
        ),
    }
}

/// Evaluates whether all `fields` are filled, or all are empty. Optional fields may stay empty.
fn evaluate_fields(fields: &[Element<'_>], filled: bool) -> ConditionResult {
    if fields.is_empty() {
        return ConditionResult::unknown("it has no field".into());
    }
    let is_empty = |field: &Element| values::get_displayed_value(*field).is_empty();
    let has_required = fields.iter().any(|field| field.required);
    let holds = fields
        .iter()
        .filter(|field| !filled || field.required || !has_required)
        .all(|field| is_empty(field) != filled);
    let describe = |field: &Element| {
        let value = if field.input == "password" {
            "(hidden)".into()
        } else {
            values::get_displayed_value(*field)
        };
        format!("{}: {value}", field.label())
    };
    let assertions = fields
        .iter()
        .filter(|field| field.tag == "select" || !field.input.is_empty())
        .map(|field| {
            if field.tag == "select" {
                return assert_value(&PageValue::from_field(*field, LocatorHints::default()));
            }
            let negated = !is_empty(field);
            assert_element(*field, LocatorHints::default(), move |on| Assertion::Value {
                on,
                value: "".into(),
                negated,
            })
        });
    ConditionResult::new(
        holds,
        fields.iter().map(describe).collect::<Vec<_>>().join(", "),
        assertions,
    )
}
