//! Groups fields and buttons into forms on a page that has no `<form>` element for them.

use crate::{
    guard::classify_risk,
    page::Element,
    semantics::{buttons, words},
};

/// A container with more text than this holds more than a form and its summary.
const MAX_CONTAINER_TEXT_LENGTH: usize = 3000;
/// Labels of the buttons that assist with a field and submit nothing.
const FIELD_HELPERS: [&str; 6] = ["show", "hide", "shopping", "sign out", "log out", "logout"];

/// Returns whether `element` is in a form or dialog, whose markup does the grouping.
pub fn has_form_markup(element: Element<'_>) -> bool {
    element
        .self_and_ancestors()
        .any(|owner| owner.tag == "form" || owner.role == "form" || owner.is_dialog())
}

pub fn places_order(button: Element<'_>) -> bool {
    matches!(classify_risk(button.label()), Some("buy" | "pay"))
}

fn is_text_field(control: Element<'_>) -> bool {
    control.textual && control.input != "number"
}

/// Returns the smallest container of `button` that has a text field before it.
pub fn find_container(button: Element<'_>) -> Option<Element<'_>> {
    button
        .ancestors()
        .take_while(|owner| owner.text().len() < MAX_CONTAINER_TEXT_LENGTH)
        .find(|owner| owner.controls().take_while(|control| *control != button).any(is_text_field))
}

fn may_submit(control: Element<'_>) -> bool {
    let is_order_button = !control.is_field() && !control.is_wrapper() && places_order(control);
    (is_order_button || buttons::find_submit_button(control, "") == Some(control))
        && control.label().chars().filter(|character| character.is_alphabetic()).count() > 1
        && !words::contains_any_phrase(control.label(), &FIELD_HELPERS)
}

/// Returns the buttons that may submit `field`: the nearest ones after it, up to the next text field.
pub fn find_buttons(field: Element<'_>) -> Vec<Element<'_>> {
    let containers =
        field.ancestors().take_while(|owner| owner.text().len() < MAX_CONTAINER_TEXT_LENGTH);
    for container in containers {
        let is_own = |control: &Element| {
            may_submit(*control) && find_container(*control).is_some_and(|own| own.contains(field))
        };
        let following = container.controls().filter(|control| control.index > field.index);
        let run = following.skip_while(|control| !is_own(control));
        let mut buttons: Vec<_> =
            run.take_while(|control| !is_text_field(*control)).filter(is_own).collect();
        // The buttons of a list that follows the form are not the form's.
        let row = buttons.first().and_then(|first| first.ancestors().nth(1));
        buttons.retain(|button| row.is_none_or(|row| row.contains(*button)));
        if !buttons.is_empty() {
            return buttons;
        }
    }
    Vec::new()
}

/// Returns the button that submits `field`, if one clearly does.
pub fn find_submit_button(field: Element<'_>) -> Option<Element<'_>> {
    let buttons = find_buttons(field);
    let mut order_buttons = buttons.iter().copied().filter(|button| places_order(*button));
    let order_button = order_buttons.next().filter(|_| order_buttons.next().is_none());
    let container = find_container(*buttons.first()?)?;
    let worded =
        || buttons::find_submit_button(container, "").filter(|button| buttons.contains(button));
    let has_several_fields =
        container.controls().filter(|control| is_text_field(*control)).count() > 1;
    let only = buttons.first().copied().filter(|_| buttons.len() == 1 && has_several_fields);
    order_button.or_else(worded).or(only)
}

/// Removes the `fields` before and after those of `button` that other buttons submit.
pub fn retain_own_fields(fields: &mut Vec<Element<'_>>, button: Element<'_>) {
    let is_own = |field: &Element| find_buttons(*field).contains(&button);
    let Some(first_index) = fields.iter().find(|field| is_own(field)).map(|field| field.index)
    else {
        return;
    };
    fields.retain(|field| {
        (first_index..button.index).contains(&field.index)
            || field.index > button.index && find_buttons(*field).is_empty()
    });
}
