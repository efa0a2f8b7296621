//! Drives calendars and native date and time inputs.

use super::{
    action::{perform_on_element, press_escape},
    context::ActionContext,
    element_ref::ElementRef,
};
use crate::{
    page::Element,
    scenario::language::{Instruction, Statement},
    semantics::{
        calendar::{find_calendar, find_popup_calendar, get_calendar_month},
        controls,
        lexicon::{ControlIntent, controls::YEAR_WORDS},
        options::matches_value,
        resolution::find_best_element,
        values::get_displayed_value,
        words::{self, MIN_LABEL_SCORE, TextQuery},
    },
    session::{ActionEffect, Result, fail},
    text::date::find_date_candidates,
    trace::{Action, Assertion, ClickKind},
};

const MAX_MONTH_STEPS: usize = 240;
/// Converts `value` to the format of a native date or time input.
pub fn to_native_value(field: Element<'_>, value: &str) -> Result<String> {
    if field.input == "time" {
        let parse_time = |format| {
            jiff::civil::Time::strptime(format, value.to_uppercase().replace(' ', "")).ok()
        };
        return Ok(parse_time("%I:%M%p")
            .or(parse_time("%H:%M"))
            .map_or(value.into(), |time| time.strftime("%H:%M").to_string()));
    }
    match &find_date_candidates(value)[..] {
        [day] => Ok(day.to_string()),
        [first, second] => fail!(
            "\"{value}\" could be {first} or {second}\nWrite the one that you mean in that form."
        ),
        _ => Ok(value.into()),
    }
}

/// Whether the action with this `effect` left a pop-up calendar open.
pub fn has_open_calendar(effect: &ActionEffect) -> bool {
    find_popup_calendar(&effect.after).is_some()
}

/// Makes a date picker keep the typed `value`, which it holds as a draft while its calendar is
/// open.
pub async fn commit_date(
    context: &mut ActionContext<'_>,
    field_ref: &ElementRef,
    value: &str,
) -> Result<()> {
    if matches!(context.clause.next_statement, Some(Statement::Do(Instruction::Press { .. }))) {
        return Ok(());
    }
    let page = context.session.get_page().await?;
    let confirm_button = find_popup_calendar(&page).and_then(|layer| {
        layer.controls().find(|control| ControlIntent::ApplySelection.is_label(control.label()))
    });
    let is_next_target = |button: Element| matches!(&context.clause.next_statement, Some(Statement::Do(Instruction::Click(target, _))) if target.name.eq_ignore_ascii_case(button.label()));
    let effect = match confirm_button.filter(|button| !button.disabled) {
        Some(button) if is_next_target(button) => return Ok(()),
        Some(button) => {
            let click = |on| Action::Click { on, kind: ClickKind::Single };
            perform_on_element(context, &ElementRef::from_element(&page, button), click).await?
        }
        // Enter could submit the form.
        None => {
            perform_on_element(context, field_ref, |on| Action::Press {
                on: Some(on),
                key: "Tab".into(),
            })
            .await?
        }
    };
    // If another field has the focus, the calendar belongs to that field, such as a range's end.
    let is_in_field = effect.after.visible_elements().any(|field| field.textual && field.focused);
    if has_open_calendar(&effect) && !is_in_field && effect.after.find_dialog().is_none() {
        press_escape(context).await?;
    }
    match field_ref.resolve_in(&context.session.get_page().await?) {
        Some(current) if !matches_value(&get_displayed_value(current.element()), value) => {
            pick_date(context, &current, value).await
        }
        _ => Ok(()),
    }
}

pub async fn pick_date(
    context: &mut ActionContext<'_>,
    field_ref: &ElementRef,
    value: &str,
) -> Result<()> {
    let field = field_ref.element();
    let days = find_date_candidates(value);
    perform_on_element(context, field_ref, |on| Action::Click { on, kind: ClickKind::Single })
        .await?;
    // If day and month are ambiguous, the field's own date format decides.
    for day in &days {
        for _ in 0..MAX_MONTH_STEPS {
            let page = context.session.get_page().await?;
            let Some((displayed_month, calendar)) = find_calendar(&page) else {
                fail!("{field} is read-only, and opens no calendar")
            };
            let month_offset =
                i32::from(day.year()) * 12 + i32::from(day.month()) - displayed_month;
            let control = if month_offset == 0 {
                // The grid starts with the last days of the month before.
                let cells =
                    calendar.text_elements().filter(|cell| cell.text().parse::<u8>().is_ok());
                cells
                    .skip_while(|cell| cell.text() != "1")
                    .find(|cell| cell.text().parse() == Ok(day.day()))
            } else {
                let query = TextQuery::new(if month_offset > 0 { "next" } else { "previous" });
                find_best_element(
                    calendar
                        .controls()
                        .filter(|control| !words::contains_any_phrase(control.label(), YEAR_WORDS)),
                    MIN_LABEL_SCORE,
                    |control| controls::score_element(control, &query),
                )
            };
            let Some(control) = control else {
                fail!("the calendar of {field} has no control to reach {day}")
            };
            let effect =
                perform_on_element(context, &ElementRef::from_element(&page, control), |on| {
                    Action::Click { on, kind: ClickKind::Single }
                })
                .await?;
            if month_offset == 0 {
                break;
            } else if get_calendar_month(&effect.after) == Some(displayed_month) {
                fail!("the calendar of {field} cannot navigate to {day}");
            }
        }
        let Some(current) = field_ref.resolve_in(&context.session.get_page().await?) else {
            return Ok(());
        };
        let displayed = get_displayed_value(current.element());
        let numbers = |text: &str| {
            words::tokenize_text(text)
                .iter()
                .map(|token| token.parse::<u32>().ok())
                .collect::<Vec<_>>()
        };
        if days.len() == 1 && find_date_candidates(&displayed).contains(day)
            || numbers(&displayed) == numbers(value)
        {
            context.session.add_note(format!(
                    "The spec reaches {value} from the month that the calendar opened on. If that is the current month, the spec fails in another."
                ));
            let on = context
                .session
                .generate_locator(current.element().element_id(), &current.hints)
                .await?;
            return context
                .session
                .record_if_passing(Assertion::Value { on, value: displayed.into(), negated: false })
                .await
                .map(drop);
        }
        perform_on_element(context, field_ref, |on| Action::Click { on, kind: ClickKind::Single })
            .await?;
    }
    fail!("{field} does not display the date {value}\nWrite the date as year-month-day.")
}
