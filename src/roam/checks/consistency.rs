//! What a row says under a label, its own page says under that label too.

use super::{
    details::statements,
    lists::listing::with_text,
    totals::{is_ambiguous, money},
};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, LocatorHints, Page},
    roam::{probe_context::ProbeContext, violation::Violation},
    semantics::{items, words},
    session::Result,
    trace::{Assertion, Locator, LocatorPart, TextMatch},
};

/// Opening a record may rightly change these.
const UNOPENED: [&str; 7] = ["new", "unread", "unseen", "unopened", "delivered", "sent", "pending"];

/// A value that one page has, and another value that the other has in its place.
pub struct FieldMismatch<'r, 'p> {
    label: String,
    listed: Element<'r>,
    /// Without its label, if that stands in the same element.
    value: String,
    own: Element<'p>,
}

/// Each value of a row with its column's header, or with the words before its colon.
fn labelled(row: Element<'_>) -> impl Iterator<Item = (String, String, Element<'_>)> {
    row.text_elements().filter(|it| !it.volatile && !it.struck).filter_map(|it| {
        let (label, value) = match it.find_column_header() {
            Some(header) => (header.to_single_line(), it.to_single_line()),
            None => it
                .to_single_line()
                .split_once(": ")
                .map(|(label, value)| (label.into(), value.into()))?,
        };
        Some((label, value, it))
    })
}

/// The one value that the page states beside this label.
fn stated<'p>(page: &'p Page, label: &str) -> Option<Element<'p>> {
    let is_label = |it: &Element| {
        it.text().trim_end_matches([':', ' ']).eq_ignore_ascii_case(label)
            && (it.tag == "dt" || it.tag == "th" && it.find_column_header().is_none())
    };
    let values =
        page.visible_elements().filter(is_label).filter_map(|it| it.following_siblings().next());
    let mut values = values.filter(|it| matches!(&*it.tag, "dd" | "td"));
    values.next().filter(|_| values.next().is_none())
}

fn email_in(text: &str) -> Option<&str> {
    let mut pieces = text.split(|it: char| it.is_whitespace() || "<>(),;".contains(it));
    pieces.find(|it| {
        it.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
    })
}

/// Two pages may write one value in two ways, so only values that are plainly of one kind can differ.
fn differs(
    label: &str,
    value: &str,
    cell: Element<'_>,
    row: Element<'_>,
    own: Element<'_>,
) -> bool {
    let said = own.to_single_line();
    if let Some(email) = email_in(value) {
        return email == value && email_in(&said).is_some();
    }
    if let ([listed], [shown]) = (&money(cell)[..], &money(own)[..]) {
        let is_bare = listed.span.len() == value.len()
            && shown.span.len() == own.text().len()
            && ![listed, shown].into_iter().any(is_ambiguous);
        // A list may round, and a page may give the amount again with its tax.
        let is_elsewhere = money(own.page.root()).iter().any(|it| it.value == listed.value);
        let is_rounded = (listed.value - shown.value).abs() < 1.0;
        return is_bare && listed.unit == shown.unit && !is_elsewhere && !is_rounded;
    }
    let is_of_another_row = |other: Element| {
        labelled(other).any(|(name, it, _)| name == label && it.eq_ignore_ascii_case(&said))
    };
    value.len() >= 3
        && !value.contains(char::is_numeric)
        && !value.ends_with(['…', '.'])
        && !words::contains_any_phrase(value, &UNOPENED)
        && !words::contains_any_phrase(
            &format!("{value} {said}"),
            &["ago", "now", "today", "yesterday"],
        )
        && items::get_sibling_rows(row).into_iter().any(is_of_another_row)
}

/// `page` is what the row opened.
pub fn clash<'r, 'p>(row: Element<'r>, page: &'p Page) -> Option<FieldMismatch<'r, 'p>> {
    let title = items::get_item_title(row);
    if !statements(page).any(|it| it.text().contains(&title)) {
        return None;
    }
    labelled(row).find_map(|(label, value, listed)| {
        let own = stated(page, &label)?;
        let is_lacking = !own.to_single_line().to_lowercase().contains(&value.to_lowercase());
        // A cell may hold several values, of which the page needs only one.
        let is_alone = listed
            .self_and_ancestors()
            .find(|it| it.is_cell())
            .is_none_or(|it| it.to_single_line() == value);
        let is_wrong = is_lacking && is_alone && differs(&label, &value, listed, row, own);
        is_wrong.then_some(FieldMismatch { label, listed, value, own })
    })
}

/// Either value may be the wrong one, so the spec reads the first and expects it of the second.
pub async fn report(roamer: &mut ProbeContext<'_>, opened: &Page) -> Result<()> {
    // The list is read anew, since opening the record may have changed it.
    let link = roamer.restore_task_state().await?;
    let Some(row) = items::find_enclosing_row(link.element()) else { return Ok(()) };
    let Some(FieldMismatch { listed, value, .. }) = clash(row, opened) else { return Ok(()) };
    let title = items::get_item_title(row);
    let wish = LocatorHints {
        scope: Some(row.element_id()),
        key: Some(title.clone()),
        excluded_text: Some(value.clone()),
        ..LocatorHints::default()
    };
    let on = roamer.session.generate_locator(listed.element_id(), &wish).await?;
    let pattern = (listed.to_single_line() != value).then_some(": (.+)");
    let remembered = roamer.capture_text(on, "listed", pattern).await?;
    let page = roamer
        .perform_interaction(
            &ElementRef::from_element(&link.page, link.element()),
            Interaction::Click,
        )
        .await?
        .after;
    let Some(FieldMismatch { label, own, .. }) = clash(row, &page) else { return Ok(()) };
    let list = ProbeContext::format_page_url(row.page);
    let found = Violation::warning(
        "detail-differs-from-row",
        format!("{} {label}", ProbeContext::format_page_url(&page)),
        format!("A record's page has another \"{label}\" than its row on {list}"),
        format!("\"{title}\" has the same \"{label}\" in the list and on its page"),
        format!("It is \"{value}\" in the list, and \"{}\" on its page.", own.to_single_line()),
    );
    let on = beside(own);
    roamer
        .report_violation(found.into_bug(Assertion::Text {
            on,
            text: remembered,
            text_match: TextMatch::Contains,
            negated: false,
        }))
        .await
}

/// Finds a stated value whatever it says.
fn beside(value: Element<'_>) -> Locator {
    let css = |selector: &str| LocatorPart::Css { selector: selector.into() };
    let heading =
        value.parent().and_then(|row| row.children().take_while(|it| *it != value).last());
    if let Some(heading) = heading.filter(|it| it.tag == "th") {
        let rows =
            with_text(Locator(vec![css("tr"), LocatorPart::Visible]), &heading.to_single_line());
        return rows.then(LocatorPart::Nth { index: -1 }).then(css("th + td"));
    }
    let terms = value.page.visible_elements().filter(|it| it.tag == "dt");
    let described =
        terms.filter_map(|it| it.following_siblings().next()).filter(|it| it.tag == "dd");
    let index = described.take_while(|it| *it != value).count() as i32;
    Locator(vec![css("dt + dd"), LocatorPart::Visible, LocatorPart::Nth { index }])
}
