//! A quantity, toggle or choice that stands by itself keeps its new value, within its bounds.

use super::totals::money;
use crate::{
    interaction::{ElementRef, Interaction, error_detection::find_app_error},
    page::Element,
    roam::{
        probe_context::ProbeContext,
        values,
        violation::{Violation, build_selected_assertion, build_text_locator},
    },
    semantics::{items, regions, words},
    session::{ActionEffect, Result},
    text::{amount::Amount, number::find_amounts},
    trace::{AssertedState, Assertion, Locator},
};

const BELOW_ZERO: &str = "-3";

pub fn is_adjustable(field: Element<'_>) -> bool {
    field.input == "number" || field.checked.is_some() || field.is_choice_list() && !field.multiple
}

fn update_button(field: Element<'_>) -> Option<Element<'_>> {
    let updates = |it: &Element| {
        it.role == "button" && words::contains_any_phrase(it.label(), &["update", "recalculate"])
    };
    regions::find_form(field)
        .controls()
        .filter(updates)
        .min_by_key(|it| it.index.abs_diff(field.index))
}

/// Enters a number and puts it to work. The effect is that of all the steps.
async fn enter(
    roamer: &mut ProbeContext<'_>,
    spot: &ElementRef,
    value: &str,
) -> Result<ActionEffect> {
    let typed = roamer.perform_interaction(spot, Interaction::Type(value.into())).await?;
    let mut last = roamer.perform_interaction(spot, Interaction::Key("Tab")).await?;
    if let Some(button) = update_button(spot.element()) {
        last = roamer.perform_interaction(&spot.with_element(button), Interaction::Click).await?;
    }
    Ok(ActionEffect { before: typed.before, wrote: typed.wrote || last.wrote, ..last })
}

/// The field after a reload, if the app took the change as one to keep. A search may be a POST too.
async fn stored(
    roamer: &mut ProbeContext<'_>,
    spot: &ElementRef,
    effect: &ActionEffect,
) -> Result<Option<ElementRef>> {
    let requests = &roamer.session.observed_events().requests;
    let is_update = requests.iter().any(|(_, it)| ["PUT", "PATCH"].contains(&&*it.method))
        || spot.element().role == "switch"
        || is_for_state(spot.element()) && items::find_enclosing_item(spot.element()).is_some()
        || update_button(spot.element()).is_some() && is_quantity(spot.element());
    let has_remark = find_app_error(effect, None).is_some() || !effect.dialogs.is_empty();
    if !effect.wrote
        || effect.has_suppressed_write
        || !is_update
        || has_remark
        || roamer.is_post_response()
    {
        return Ok(None);
    }
    if !effect.has_loaded_page() {
        roamer.reload_page().await?;
    }
    Ok(roamer.find_element(spot).await.ok())
}

fn is_for_state(field: Element<'_>) -> bool {
    let header = field.find_column_header().map_or("", Element::text);
    let states = ["status", "state", "role", "priority", "done", "active", "enabled", "completed"];
    words::contains_any_phrase(&format!("{} {header}", field.label()), &states)
}

pub fn is_quantity(field: Element<'_>) -> bool {
    let is_priced =
        field.ancestors().take(4).any(|it| it.text().len() < 200 && !money(it).is_empty());
    field.input == "number"
        && (is_priced
            || words::contains_any_phrase(
                &format!("{} {}", field.label(), field.hints),
                &["quantity", "qty"],
            ))
}

async fn locate(roamer: &mut ProbeContext<'_>, spot: &ElementRef) -> Result<Locator> {
    roamer.session.generate_locator(spot.element().element_id(), &Default::default()).await
}

fn name_of(field: Element<'_>) -> &str {
    if is_quantity(field) { "Quantity" } else { field.label() }
}

pub async fn run(roamer: &mut ProbeContext<'_>, spot: &ElementRef) -> Result<()> {
    let field = spot.element();
    let other = field
        .options
        .iter()
        .rfind(|option| !field.selected_options.contains(option) && !option.is_empty());
    let value = match (field.checked, other) {
        (Some(checked), _) => {
            if checked && field.role != "radio" { "no" } else { "yes" }.to_owned()
        }
        (_, Some(option)) => option.clone(),
        _ => {
            let most = field.constraints.as_ref().and_then(|it| it.max.parse().ok());
            let now = field.value.as_deref().and_then(|it| it.parse::<i64>().ok());
            (now.unwrap_or(1) + 2).min(most.unwrap_or(i64::MAX)).to_string()
        }
    };
    let effect = match field.input == "number" {
        true => enter(roamer, spot, &value).await?,
        false => roamer.perform_interaction(spot, Interaction::Set(value.clone())).await?,
    };
    let name = name_of(field);
    roamer.record_check(&format!("Set \"{name}\" to {value}"));
    if let Some(now) = roamer.find_element(spot).await.ok().filter(|_| field.input == "number") {
        let on = locate(roamer, &now).await?;
        if roamer
            .record_assertion(Assertion::Value { on, value: (&value).into(), negated: false })
            .await?
        {
            roamer.record_feature(format!("\"{name}\" can be changed"));
        }
    }
    roamer.discover_page().await?;
    super::rows::check(roamer, spot, &effect).await?;
    let state = |it: Element| (it.value.clone(), it.checked, it.selected_options.clone());
    // An app may lower a quantity to what it has, but not to where it was.
    if let Some(now) = stored(roamer, spot, &effect).await?
        && state(now.element()) == state(field)
        // A list of actions goes back to its first option.
        && other.is_none_or(|_| field.selected_options.first() != field.options.first() || is_for_state(field))
        && !effect.get_changes().appeared.iter().any(|it| {
            words::contains_any_phrase(it.text(), &["only", "stock", "available", "maximum", "limit"])
        })
    {
        let on = locate(roamer, &now).await?;
        let check = match field.checked {
            Some(_) => {
                Assertion::State { on, state: AssertedState::Checked, negated: value == "no" }
            }
            None if other.is_some() => build_selected_assertion(on, field, &value),
            None => Assertion::Value { on, value: (&value).into(), negated: false },
        };
        let found = Violation::warning(
            "input-change-not-saved",
            format!("{name} kept"),
            format!("A change of \"{name}\" is not kept"),
            format!("\"{name}\" keeps its new value"),
            "The app took the request, and after a reload the field is as it was before.",
        );
        return roamer.report_violation(found.into_bug(check)).await;
    }
    if field.input == "number" { overstep(roamer, spot).await } else { Ok(()) }
}

/// Empties a number, for the watchers to judge, and then goes past its bounds.
async fn overstep(roamer: &mut ProbeContext<'_>, spot: &ElementRef) -> Result<()> {
    let name = name_of(spot.element());
    let emptied = roamer.restore_task_state().await?;
    roamer.perform_interaction(&emptied, Interaction::Type(String::new())).await?;
    roamer.perform_interaction(&emptied, Interaction::Key("Tab")).await?;
    let negative = is_quantity(spot.element()).then(|| (BELOW_ZERO.into(), "below zero".into()));
    for (value, fault) in
        values::generate_invalid_values(spot.element()).into_iter().chain(negative)
    {
        let spot = roamer.restore_task_state().await?;
        let effect = enter(roamer, &spot, &value).await?;
        let Ok(now) = roamer.find_element(&spot).await else { continue };
        let changes = effect.get_changes();
        // A sum that the page also shows as a price would still be there once the app is mended.
        let is_new = |sum: &str| words::find_substring(effect.before.text(), sum).is_none();
        // With no bound declared, only a sum below zero shows that the value was taken.
        let follows = |sum: &str| value != BELOW_ZERO || sum.contains(['-', '−']);
        let is_priced = |sum: &str| {
            find_amounts(sum).iter().any(Amount::is_money) && is_new(sum) && follows(sum)
        };
        let priced = changes.appeared.iter().find(|it| is_priced(it.text()));
        let is_kept = now.element().value.as_ref() == Some(&value) && !now.element().invalid;
        let Some(shown) = priced.filter(|_| is_kept && find_app_error(&effect, None).is_none())
        else {
            continue;
        };
        let found = Violation::warning(
            "invalid-input-accepted",
            format!("{name} bounds"),
            format!("{name} accepts a value {fault}"),
            format!("{name} refuses a value {fault}"),
            format!("With {value} entered, the page shows \"{}\".", shown.to_single_line()),
        );
        let witness = Assertion::Value {
            on: locate(roamer, &now).await?,
            value: value.into(),
            negated: false,
        };
        let check = Assertion::Hidden { on: build_text_locator(&shown.to_single_line(), true) };
        roamer.report_violation(found.into_bug(check).with_preconditions([witness])).await?;
    }
    Ok(())
}
