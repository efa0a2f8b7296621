//! The page that a row opens is about that row, and has its price.

use super::{
    carts, consistency,
    totals::{is_ambiguous, money},
};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, Page},
    roam::{
        normalization::get_url_pattern,
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{items, words},
    session::{ActionEffect, Result},
    text::{amount::Amount, number::NUMBER},
    trace::{Assertion, Locator, LocatorPart, TextMatch},
};

/// The row that a link stands for, if following it led to a page.
fn opened_row<'p>(link: Element<'p>, effect: &ActionEffect) -> Option<Element<'p>> {
    let row = items::find_enclosing_row(link).filter(|row| !items::is_site_chrome(*row))?;
    let title = items::get_item_title(row);
    let is_named = link.label().contains(&title) && title.len() >= 3;
    (is_named && effect.rejection.is_none() && effect.before.url != effect.after.url).then_some(row)
}

pub fn is_amiss(link: Element<'_>, effect: &ActionEffect) -> bool {
    opened_row(link, effect).is_some_and(|row| {
        other_record(link, row, &effect.after).is_some()
            || prices(row, &effect.after).is_some()
            || consistency::clash(row, &effect.after).is_some()
    })
}

/// `effect` is that of pressing the link.
pub async fn check(
    roamer: &mut ProbeContext<'_>,
    link: Element<'_>,
    effect: &ActionEffect,
) -> Result<()> {
    let Some(row) = opened_row(link, effect) else { return Ok(()) };
    match other_record(link, row, &effect.after) {
        Some(found) => roamer.report_violation(found).await,
        None if prices(row, &effect.after).is_some() => report_prices(roamer).await,
        None if consistency::clash(row, &effect.after).is_some() => {
            consistency::report(roamer, &effect.after).await
        }
        None => Ok(()),
    }
}

/// What a page says by itself, and not as a way to other pages, such as a list beside it.
pub fn statements(page: &Page) -> impl Iterator<Item = Element<'_>> {
    let is_way = |it: &Element| it.self_and_ancestors().any(|it| it.role == "link");
    page.root().text_elements().filter(move |it| !items::is_site_chrome(*it) && !is_way(it))
}

/// The heading or table row in which these words name what the page is about.
fn naming(words: Element<'_>) -> Option<Element<'_>> {
    let is_name = |it: Element| words::is_one_of(it.text(), &["subject", "title", "name"]);
    let is_naming = |it: &Element| {
        it.role == "heading" || it.role == "row" && it.children().next().is_some_and(is_name)
    };
    words.self_and_ancestors().take(4).find(is_naming)
}

/// It is about another row of the list, and says nothing of its own.
fn other_record(link: Element<'_>, row: Element<'_>, page: &Page) -> Option<Violation> {
    let (own, pattern) = (items::get_item_title(row), get_url_pattern(&link.href));
    let start = own.trim_end_matches(['…', '.', ' ']).to_lowercase();
    let says_own = |it: Element| it.text().to_lowercase().contains(&start);
    let mut headings = page.visible_elements().filter(|it| it.role == "heading");
    if !pattern.contains('*') || headings.any(says_own) || statements(page).any(says_own) {
        return None;
    }
    let others: Vec<_> =
        items::get_sibling_rows(row).into_iter().map(items::get_item_title).collect();
    let named: Vec<_> =
        statements(page).filter(|it| others.contains(&it.to_single_line())).collect();
    let (around, other) = named.iter().find_map(|it| Some((naming(*it)?, it.to_single_line())))?;
    let found = Violation::warning(
        "row-opens-other-record",
        format!("{pattern} other"),
        format!("A row of {} opens another record", ProbeContext::format_page_url(link.page)),
        format!("\"{own}\" opens its own page"),
        format!("It opens that of \"{other}\"."),
    );
    let kind = LocatorPart::Role { role: around.role.clone(), name: None, exact: false };
    let on = Locator([kind].into_iter().chain(build_text_locator(&own, false).0).collect());
    // A page that names several may be a list of what is related.
    named
        .iter()
        .all(|it| it.to_single_line() == other)
        .then(|| found.into_bug(Assertion::Visible { on }))
}

/// The first amount among them, if it stands alone. Words such as "from" or "incl. tax" may explain a difference.
fn bare_price<'p>(mut wordings: impl Iterator<Item = Element<'p>>) -> Option<Element<'p>> {
    let first = wordings.find(|it| !it.struck && !money(*it).is_empty())?;
    let line = first.self_and_ancestors().find(|it| it.block)?;
    let is_bare = |amount: &Amount| !is_ambiguous(amount) && amount.span.len() == line.text().len();
    matches!(&money(line)[..], [amount] if is_bare(amount)).then_some(first)
}

pub fn listed_price(row: Element<'_>) -> Option<Element<'_>> {
    bare_price(row.text_elements()).filter(|_| money(row).len() == 1)
}

/// A product's price in its row and on its page, if they differ.
fn prices<'r, 'p>(row: Element<'r>, page: &'p Page) -> Option<(Element<'r>, Element<'p>)> {
    let title = items::get_item_title(row);
    let heading =
        page.visible_elements().find(|it| it.tag == "h1" && it.to_single_line() == title)?;
    let adds = page.root().controls().find(|it| it.index > heading.index && carts::adds(*it))?;
    let area = heading.find_common_ancestor(adds);
    // Each variant may have a price of its own.
    if area.controls().any(|it| matches!(&*it.role, "combobox" | "radio")) {
        return None;
    }
    let listed = listed_price(row)?;
    let own = bare_price(area.text_elements().filter(|it| it.index > heading.index))?;
    let (there, here) = (money(listed).remove(0), money(own).remove(0));
    (there.value != here.value && there.unit == here.unit).then_some((listed, own))
}

/// Either price may be the wrong one, so the spec reads the first and expects it of the second.
async fn report_prices(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let link = roamer.restore_task_state().await?;
    let Some(row) = items::find_enclosing_row(link.element()) else { return Ok(()) };
    let Some(listed) = listed_price(row) else { return Ok(()) };
    let on = roamer.locate_amount(listed, Some(row)).await?;
    let price = roamer.capture_text(on, "price", Some(NUMBER)).await?;
    let page = roamer
        .perform_interaction(
            &ElementRef::from_element(&link.page, link.element()),
            Interaction::Click,
        )
        .await?
        .after;
    let Some((_, own)) = prices(row, &page) else { return Ok(()) };
    let found = Violation::warning(
        "detail-price-differs",
        "price",
        format!(
            "A product's page has another price than {}",
            ProbeContext::format_page_url(row.page)
        ),
        format!("\"{}\" costs the same in the list and on its page", items::get_item_title(row)),
        format!(
            "It is {} in the list, and {} on its page.",
            listed.to_single_line(),
            own.to_single_line()
        ),
    );
    let on = roamer.locate_amount(own, None).await?;
    roamer
        .report_violation(found.into_bug(Assertion::Text {
            on,
            text: price,
            text_match: TextMatch::Number,
            negated: false,
        }))
        .await
}
