//! In a table of counts, prices and amounts, each amount is its count times its price.

use super::{
    Invariant, InvariantResult,
    totals::{is_ambiguous, last_amount, money},
};
use crate::{
    page::Element,
    roam::{probe_context::ProbeContext, violation::Violation},
    semantics::{checkout::is_unbilled_line, items, words},
    session::{ActionEffect, Result},
    trace::ComparisonOperator,
};

pub const WATCHER: Invariant = Invariant {
    kind: "product",
    title: "An amount in a table is its count times its price",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

const MOST_ROWS: usize = 60;

/// The last cell of a row whose only numbers are a count and two amounts, and what it should be.
fn product(row: Element<'_>) -> Option<(Element<'_>, f64)> {
    let has_number = |it: &Element| it.text().contains(char::is_numeric);
    let cells: Vec<_> = row.children().skip(1).filter(has_number).collect();
    let [one, other, amount] = cells[..] else { return None };
    let (count, price) = if money(one).is_empty() { (one, other) } else { (other, one) };
    let is_headed = |cell: Element, names: &[&str]| {
        cell.find_column_header().is_some_and(|it| words::contains_any_phrase(it.text(), names))
    };
    let ([price_of_one], [shown]) = (&money(price)[..], &money(amount)[..]) else {
        return None;
    };
    let product = count.text().parse::<u16>().ok()? as f64 * price_of_one.value;
    (![price_of_one, shown].into_iter().any(is_ambiguous)
        && is_headed(price, &["price", "fee", "rate", "each"])
        && is_headed(amount, &["amount", "total", "subtotal"]))
    .then_some((amount, product))
}

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    let rows = effect.after.visible_elements().filter(|it| it.role == "row").take(MOST_ROWS);
    let rows = rows.filter(|row| !is_unbilled_line(*row));
    let lines: Vec<_> = rows.filter_map(|row| Some((row, product(row)?))).collect();
    // A price may be shown rounded, by up to half a cent for each piece.
    let is_wrong = |(_, (cell, product)): &&(Element, (Element, f64))| {
        (money(*cell)[0].value - product).abs() > 0.01 + product * 0.002
    };
    let wrong: Vec<_> = lines.iter().filter(is_wrong).collect();
    // Where many differ, there is a rule that the table does not show. One row may have a discount.
    let is_explained = words::contains_any_phrase(
        effect.after.text(),
        &["discount", "offer", "prorated", "waived"],
    );
    let Some((row, (cell, product))) =
        wrong.first().filter(|_| lines.len() >= 3 * wrong.len() && !is_explained)
    else {
        return Ok((!lines.is_empty()).then(Vec::new));
    };
    let address = ProbeContext::format_page_url(&effect.after);
    let found = Violation::warning(
        "row-amount-wrong",
        &address,
        format!("An amount on {address} is not its count times its price"),
        format!("The amount of \"{}\" is its count times its price", items::get_item_title(*row)),
        format!("The row is \"{}\".", row.to_single_line()),
    );
    let (on, shown) = (roamer.locate_amount(*cell, Some(*row)).await?, &money(*cell)[0]);
    let reads = |number: f64| {
        last_amount(&on, shown, ComparisonOperator::Equal, (number * 100.0).round() / 100.0)
    };
    Ok(Some(vec![found.with_preconditions([reads(shown.value)]).into_bug(reads(*product))]))
}
