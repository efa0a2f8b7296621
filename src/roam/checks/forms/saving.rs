//! What was saved comes back unchanged, in one record, once.

use super::{Entries, Form, Reply, entries, send};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, Page},
    roam::{
        probe_context::ProbeContext,
        values::{self, SPECIAL_CHARACTERS, is_garbled},
        violation::{Violation, build_element_text_locator, build_text_locator},
    },
    semantics::{items, words},
    session::{Result, StepError},
    text::date::find_date_candidates,
    trace::{Assertion, ComparisonOperator},
};

/// The rows that show a word. A message that repeats it is no record.
pub fn rows_with<'p>(page: &'p Page, word: &str) -> Vec<Element<'p>> {
    let is_record = |it: &Element| {
        it.text().contains(word)
            && !it.self_and_ancestors().any(|it| it.is_message() || it.role == "navigation")
    };
    let mut rows: Vec<_> = page
        .root()
        .text_elements()
        .filter(is_record)
        .filter_map(items::find_enclosing_item)
        .collect();
    rows.dedup();
    rows
}

/// Each entry that has a token, with that token.
pub fn marked<'e>(
    roamer: &ProbeContext<'_>,
    entries: &'e Entries,
) -> Vec<(usize, &'e str, &'e str)> {
    let mark =
        |(index, value): &'e (usize, String)| Some((*index, &**value, roamer.find_token(value)?));
    entries.iter().filter_map(mark).collect()
}

pub async fn check(
    roamer: &mut ProbeContext<'_>,
    button: &ElementRef,
    entries: &Entries,
    reply: &Reply,
) -> Result<()> {
    let form = Form::of(button.element());
    let identity = form.identity();
    let (name, fields, marked) = (form.name(), form.fields(), marked(roamer, entries));
    let saved = reply.effect.after.clone();
    // Reloading the answer to a POST would send it again.
    let is_repost = roamer.is_post_response();
    let is_in_page_only =
        !reply.effect.wrote && reply.effect.before.storage_hash == saved.storage_hash;
    let page = if is_repost || is_in_page_only {
        saved.clone()
    } else {
        roamer.reload_page().await?.after
    };
    roamer.record_check(&format!("See that \"{name}\" saved what was entered"));
    for (index, value, token) in &marked {
        let label = fields[*index].label();
        let shown = page.root().text_elements().find(|it| it.text().contains(token));
        let rows = rows_with(&page, token);
        let is_changed = value.starts_with(SPECIAL_CHARACTERS)
            && fields[*index].tag == "input"
            && words::find_substring(page.text(), value).is_none();
        let is_spoilt = |it: &Element| {
            is_garbled(it.text(), value) || is_changed && values::is_unescaped(&page)
        };
        if let Some(shown) =
            shown.filter(|it| is_spoilt(it) || is_changed && !it.text().ends_with(['…', '.']))
        {
            let found = Violation::warning(
                "saved-value-altered",
                format!("{identity} changed"),
                format!("{label} is changed when \"{name}\" is saved"),
                format!("{label} comes back as it was entered"),
                format!("\"{value}\" came back as \"{}\".", shown.to_single_line()),
            );
            let found = found
                .with_suggestion("Store text as it is, and escape it once, where it is shown.");
            if is_spoilt(&shown) {
                // A longer text may be drawn as Markdown, which curls quotes and drops tags.
                let check = match is_changed {
                    true => Assertion::Visible { on: build_text_locator(value, false) },
                    false => {
                        Assertion::Hidden { on: build_text_locator(&shown.to_single_line(), true) }
                    }
                };
                let witness = Assertion::Visible { on: build_text_locator(token, false) };
                return roamer
                    .report_violation(found.into_bug(check).with_preconditions([witness]))
                    .await;
            }
            roamer.report_violation(found).await?;
        }
        if let Some(found) = super::creating::judge(&form, reply, &page, fields[*index], token) {
            return roamer.report_violation(found).await;
        }
        let is_cut = |it: &Element| {
            value.starts_with(it.text()) && it.text().len() >= 10 && !saved.text().contains(token)
        };
        if let Some(cut) = page.root().text_elements().find(is_cut).filter(|_| shown.is_none()) {
            let found = Violation::warning(
                "saved-value-truncated",
                format!("{identity} changed"),
                format!("{label} is cut short when \"{name}\" is saved"),
                format!("{label} comes back as it was entered"),
                format!("\"{value}\" came back as \"{}\".", cut.to_single_line()),
            );
            return roamer
                .report_violation(
                    found
                        .with_suggestion("Store the whole text, or state the limit on the field.")
                        .into_bug(Assertion::Visible { on: build_text_locator(value, false) }),
                )
                .await;
        }
        let was_listed = rows_with(&saved, token);
        let list_stays = was_listed.first().is_some_and(|row| {
            page.visible_elements().any(|it| {
                it.is_similar_to(*row)
                    && saved.visible_elements().any(|old| {
                        old.is_similar_to(it) && old.to_single_line() == it.to_single_line()
                    })
            })
        });
        if shown.is_none()
            && list_stays
            && page.url == saved.url
            && !page
                .visible_elements()
                .any(|it| it.value.as_deref().is_some_and(|it| it.contains(token)))
            && !has_pages(&page)
        {
            let found = Violation::warning(
                "saved-record-lost-on-reload",
                format!("{name} lost"),
                format!("What \"{name}\" saves is gone after a reload"),
                format!("{label} is still there after a reload"),
                format!("\"{value}\" was listed, and after a reload it is not."),
            );
            return roamer
                .report_violation(
                    found.into_bug(Assertion::Visible { on: build_text_locator(token, false) }),
                )
                .await;
        }
        if let [first, second, ..] = rows[..]
            && form.is_filled()
            && first.parent() == second.parent()
            && items::get_item_title(first) != items::get_item_title(second)
        {
            let found = Violation::warning(
                "edit-changes-other-records",
                format!("{name} spread"),
                format!("Saving \"{name}\" changes other records too"),
                "An edit changes one record",
                format!("{} rows now show \"{value}\".", rows.len()),
            );
            let on = crate::trace::Locator(build_text_locator(token, false).0[..2].to_vec());
            return roamer
                .report_violation(found.into_bug(Assertion::Count {
                    on,
                    compare: ComparisonOperator::AtMost,
                    count: 1,
                }))
                .await;
        }
        if let Some(now) = rows.first().filter(|_| form.is_filled())
            && let Some(other) = overwritten(&form, was_listed.first().copied(), *now)
        {
            let found = Violation::warning(
                "edit-overwrites-other-record",
                format!("{name} spread"),
                format!("Saving \"{name}\" overwrites another record"),
                format!("\"{other}\" stays when another record is edited"),
                "After a reload it is gone.",
            );
            return roamer
                .report_violation(
                    found.into_bug(Assertion::Visible { on: build_text_locator(&other, false) }),
                )
                .await;
        }
        for (at, typed) in entries.iter().filter(|(at, _)| fields[*at].input == "date") {
            let (Some(row), Ok(day)) = (rows.first(), typed.parse::<jiff::civil::Date>()) else {
                continue;
            };
            let near = row.text_elements().find(|it| {
                find_date_candidates(it.text())
                    .iter()
                    .any(|shown| (*shown - day).get_days().abs() == 1)
            });
            if let Some(near) = near.filter(|_| {
                !row.text_elements().any(|it| find_date_candidates(it.text()).contains(&day))
            }) {
                let found = Violation::warning(
                    "saved-date-shifted",
                    format!("{identity} date"),
                    format!("{} is a day off once \"{name}\" is saved", fields[*at].label()),
                    format!("{} comes back as it was entered", fields[*at].label()),
                    format!("{typed} came back as \"{}\".", near.to_single_line()),
                );
                return roamer
                    .report_violation(
                        found
                            .with_suggestion("Keep a calendar date apart from any time zone.")
                            .into_bug(Assertion::Hidden { on: build_element_text_locator(near) }),
                    )
                    .await;
            }
        }
    }
    super::reopening::check(roamer, &form, entries, &saved).await
}

/// The title of a row that stood beside the edited one, and is gone from a list of the same length.
/// `saved` is the edited row before the reload.
fn overwritten(form: &Form<'_>, saved: Option<Element<'_>>, now: Element<'_>) -> Option<String> {
    let is_in_list = |it: &Element| {
        it.is_similar_to(now)
            && it
                .parent()
                .zip(now.parent())
                .is_some_and(|(a, b)| a.is_similar_to(b) && !a.classes.is_empty())
    };
    let behind_form = form
        .area
        .page
        .visible_elements()
        .find(is_in_list)
        .filter(|_| form.area.page.url == now.page.url);
    let values: Vec<_> = form
        .fields()
        .iter()
        .filter_map(|it| it.node().value.as_deref())
        .filter(|it| !it.is_empty())
        .collect();
    [saved, behind_form].into_iter().flatten().find_map(|then| {
        let rows = items::get_sibling_rows(then);
        let is_whole = rows.len() == items::get_sibling_rows(now).len() && !has_pages(now.page);
        let is_other = |row: &Element| {
            !row.text().contains(now.text())
                && !row.contains(form.area)
                && !values.iter().any(|it| items::get_item_title(*row).contains(it))
        };
        let titles =
            rows.into_iter().filter(|row| is_whole && is_other(row)).map(items::get_item_title);
        // A title with a number may be a time.
        titles.filter(|it| !it.contains(char::is_numeric)).find(|it| !now.page.text().contains(it))
    })
}

pub fn has_pages(page: &Page) -> bool {
    page.root().controls().any(|it| {
        !it.disabled
            && words::is_one_of(it.label(), &["next", "next page", "2", "load more", "show more"])
    })
}

/// A double click makes one record. A browser itself drops the first of two page loads.
pub async fn check_double_submit(
    roamer: &mut ProbeContext<'_>,
    name: &str,
    good: &Reply,
) -> Result<()> {
    let button = roamer.restore_task_state().await?;
    let form = Form::of(button.element());
    let [(to, status)] = &good.writes[..] else { return Ok(()) };
    if form.is_filled() || good.effect.has_loaded_page() || to.method != "POST" {
        return Ok(());
    }
    let entries = entries(roamer, &form, false);
    let reply = match send(roamer, &button, &entries, Interaction::DoubleClick).await {
        Err(StepError::Failed(_)) => return Ok(()),
        outcome => outcome?,
    };
    roamer.record_check(&format!("Double-click \"{}\"", form.button.label()));
    if reply.writes.iter().filter(|(other, answer)| other == to && answer == status).count() < 2 {
        return Ok(());
    }
    let found = Violation::warning(
        "double-click-submits-twice",
        format!("{name} twice"),
        format!("A double click sends \"{name}\" twice"),
        format!("A double click on \"{}\" sends it once", form.button.label()),
        format!("{} {} was accepted twice.", to.method, to.pattern),
    );
    let found = found.with_suggestion(
        "Disable the button while the request is under way, or make the request idempotent.",
    );
    let is_doubled = marked(roamer, &entries)
        .iter()
        .any(|(_, _, token)| rows_with(&reply.effect.after, token).len() > 1);
    let is_sure =
        is_doubled || *status == 201 || crate::guard::classify_risk(form.button.label()).is_some();
    roamer
        .report_violation(if is_sure {
            found.into_bug(Assertion::SentAtMost { to: to.clone(), times: 1 })
        } else {
            found
        })
        .await
}
