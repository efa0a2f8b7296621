//! A control in a row works on that row, and not on one beside it.

use super::forms;
use crate::{
    interaction::{ElementRef, error_detection::find_app_error},
    page::{Element, LocatorHints, Page, compute_hash},
    roam::{probe_context::ProbeContext, violation::Violation},
    semantics::{items, words},
    session::{ActionEffect, Result},
    trace::{AssertedState, Assertion, TextMatch},
};

/// A row by what it shows and holds.
fn looks(row: Element<'_>) -> u64 {
    let states: Vec<_> = row.controls().map(|it| (&it.node().value, it.checked)).collect();
    compute_hash((row.to_single_line(), states))
}

/// The row on a later page, if its title tells it from the others.
fn successor<'p>(row: Element<'_>, page: &'p Page) -> Option<Element<'p>> {
    let title = items::get_item_title(row);
    let is_it = |it: &Element| {
        let is_in_list = it.parent().zip(row.parent()).is_some_and(|(a, b)| a.is_similar_to(b));
        is_in_list && it.tag == row.tag && items::get_item_title(*it) == title
    };
    let mut found = page.visible_elements().filter(is_it);
    found.next().filter(|_| found.next().is_none())
}

/// `effect` is that of working `control`.
pub async fn check(
    roamer: &mut ProbeContext<'_>,
    control: &ElementRef,
    effect: &ActionEffect,
) -> Result<()> {
    let Some(row) =
        items::find_enclosing_item(control.element()).filter(|it| !items::is_site_chrome(*it))
    else {
        return Ok(());
    };
    check_opened_form(roamer, control.element(), row, effect).await?;
    let is_done = (effect.wrote || effect.before.storage_hash != effect.after.storage_hash)
        && !effect.has_suppressed_write
        && find_app_error(effect, None).is_none();
    if is_done {
        check_neighbours(roamer, control.element(), row, &effect.after).await
    } else {
        Ok(())
    }
}

/// Its own row is as it was, and just one other is not.
async fn check_neighbours(
    roamer: &mut ProbeContext<'_>,
    control: Element<'_>,
    row: Element<'_>,
    page: &Page,
) -> Result<()> {
    let rows = items::get_sibling_rows(row);
    let pairs = rows.iter().take(50).map(|then| Some((*then, successor(*then, page)?)));
    let Some(pairs) = pairs.collect::<Option<Vec<_>>>() else { return Ok(()) };
    let (label, own) = (control.label(), items::get_item_title(row));
    roamer.record_check(&format!("See that \"{label}\" keeps to its row"));
    let changed: Vec<_> = pairs.iter().filter(|(then, now)| looks(*then) != looks(*now)).collect();
    let [(then, now)] = changed[..] else { return Ok(()) };
    let title = items::get_item_title(*then);
    // A choice of one row takes the mark from another, and time passes by itself.
    let is_exclusive = control.role == "radio"
        || words::contains_any_phrase(
            label,
            &["default", "primary", "select", "choose", "move", "up", "down"],
        );
    let is_said =
        |it: &Element| !it.volatile && !words::contains_any_phrase(it.text(), &["ago", "now"]);
    let lost = then.text_elements().filter(is_said).find(|it| !now.text().contains(it.text()));
    let flipped = then.controls().zip(now.controls()).find(|(a, b)| a.checked != b.checked);
    if *then == row || is_exclusive {
        return Ok(());
    }
    let wish = LocatorHints {
        key: Some(title.clone()),
        is_key_unique: true,
        without_numbers: true,
        ..LocatorHints::default()
    };
    let check = match (flipped, lost) {
        (Some((old, tick)), _) => Assertion::State {
            on: roamer
                .session
                .generate_locator(
                    tick.element_id(),
                    &LocatorHints { scope: Some(now.element_id()), ..wish },
                )
                .await?,
            state: AssertedState::Checked,
            negated: old.checked == Some(false),
        },
        (_, Some(lost)) => Assertion::Text {
            on: roamer.session.generate_locator(now.element_id(), &wish).await?,
            text: lost.to_single_line().into(),
            text_match: TextMatch::Contains,
            negated: false,
        },
        _ => return Ok(()),
    };
    let found = Violation::warning(
        "action-changes-other-row",
        format!("{} {} other row", ProbeContext::format_page_url(page), control.hints),
        format!("\"{label}\" changes another row than its own"),
        format!("\"{title}\" stays as it is when \"{label}\" is used for \"{own}\""),
        format!("\"{}\" became \"{}\".", then.to_single_line(), now.to_single_line()),
    );
    roamer.report_violation(found.expect_unchanged(check)).await
}

/// The field of a newly shown form that has the title of another row, where none has this row's.
pub fn strange_field<'p>(row: Element<'_>, page: &'p Page) -> Option<(Element<'p>, String)> {
    let own = row.to_single_line();
    let titles: Vec<_> =
        items::get_sibling_rows(row).into_iter().map(items::get_item_title).collect();
    forms::all(page).into_iter().find_map(|form| {
        let texts = form.area.controls().filter(|it| it.input == "text" && it.role != "combobox");
        let mut values = texts.filter_map(|it| Some((it, it.value.clone()?)));
        let (field, value) = values.next().filter(|(_, value)| value.len() > 2)?;
        let is_another = titles.iter().any(|title| words::find_substring(title, &value).is_some());
        let names_own = values.any(|(_, it)| it == items::get_item_title(row));
        (is_another && !names_own && words::find_substring(&own, &value).is_none())
            .then_some((field, value))
    })
}

pub fn edits(control: Element<'_>) -> bool {
    words::extract_terms(control.label()).first().is_some_and(|it| it == "edit")
}

async fn check_opened_form(
    roamer: &mut ProbeContext<'_>,
    control: Element<'_>,
    row: Element<'_>,
    effect: &ActionEffect,
) -> Result<()> {
    // An editor that was open for another row may stay open.
    let is_new = |(field, _): &(Element, String)| {
        effect
            .before
            .find(field.element_id())
            .is_none_or(|old| old.hidden || old.value != field.value)
    };
    let strange = strange_field(row, &effect.after).filter(|it| edits(control) && is_new(it));
    let Some((field, value)) = strange else { return Ok(()) };
    let found = Violation::warning(
        "form-opens-other-record",
        format!("{} other form", ProbeContext::format_page_url(row.page)),
        format!("\"{}\" opens the form of another record", control.label()),
        format!("\"{}\" opens the form of \"{}\"", control.label(), items::get_item_title(row)),
        format!("The {field} holds \"{value}\"."),
    );
    let holds_another = roamer.build_negated_value_assertion(field, &value).await?;
    roamer.report_violation(found.into_bug(holds_another)).await
}
