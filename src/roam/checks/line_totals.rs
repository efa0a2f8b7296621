//! A line's total is its price times its quantity.

use super::{
    Invariant, InvariantResult,
    totals::{is_ambiguous, last_amount, money},
};
use crate::{
    interaction::error_detection::find_app_error,
    page::{Element, LocatorHints},
    roam::{probe_context::ProbeContext, violation::Violation},
    semantics::{items, words},
    session::{ActionEffect, Result},
    text::amount::Amount,
    trace::ComparisonOperator,
};

pub const WATCHER: Invariant = Invariant {
    kind: "line",
    title: "A line's total follows its quantity",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

const DEALS: [&str; 4] = ["offer", "discount", "deal", "saved"];

/// The row of a quantity of two or more, if it has a price and ends with a total.
fn line_of(field: Element<'_>) -> Option<(Element<'_>, [Amount; 2])> {
    let count: u32 = field.value.as_deref().filter(|_| field.input == "number")?.parse().ok()?;
    let is_own = |it: &Element| it.controls().filter(|it| it.input == "number").count() == 1;
    let row = field.ancestors().take_while(is_own).find(|it| money(*it).len() > 1)?;
    let amounts: [Amount; 2] = money(row).try_into().ok()?;
    let is_last = row.find_amounts().last() == Some(&amounts[1]);
    let heads = row.ancestors().take(3).map(|around| around.text().split(row.text()).next());
    let is_headed = heads.flatten().chain([row.text()]).any(|head| {
        words::contains_any_phrase(head, &["price"])
            && words::contains_any_phrase(head, &["total", "subtotal"])
    });
    (count > 1
        && !amounts.iter().any(is_ambiguous)
        && is_last
        && is_headed
        && amounts[0].value > 0.0)
        .then_some((row, amounts))
}

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    // Until then, a quantity may only have been typed.
    let is_counted = effect.has_loaded_page() || effect.wrote && effect.rejection.is_none();
    let fields = effect.after.root().controls().filter(|it| is_counted && !it.invalid);
    let lines: Vec<_> = fields.filter_map(|field| Some((field, line_of(field)?))).collect();
    let count_in =
        |field: &Element| field.value.as_ref().and_then(|it| it.parse().ok()).unwrap_or(1.0);
    // A lower total may have a discount in it, unless it is that of fewer pieces.
    let is_wrong = |(field, (_, [price, total])): &&(Element, (Element, [Amount; 2]))| {
        let (count, pieces) = (count_in(field), total.value / price.value);
        // A multiple of the quantity may be for nights or months.
        let is_whole = [1.0, count - 1.0, count + 1.0].iter().any(|it| (pieces - it).abs() < 1e-6);
        let is_sum = (total.value - price.value - count).abs() < 0.005;
        let may_be_a_deal = pieces > 1.0
            && pieces < count
            && words::contains_any_phrase(effect.after.text(), &DEALS);
        (pieces - count).abs() > 0.01 && (is_whole && !may_be_a_deal || is_sum)
    };
    let Some((field, (row, [price, total]))) = lines.iter().find(is_wrong) else {
        return Ok((!lines.is_empty()).then(Vec::new));
    };
    if find_app_error(effect, None).is_some() {
        return Ok(None);
    }
    let (address, count) =
        (ProbeContext::format_page_url(&effect.after), field.value.clone().unwrap_or_default());
    let found = Violation::warning(
        "line-total-ignores-quantity",
        &address,
        format!("A line's total on {address} does not follow its quantity"),
        format!("A line's total on {address} follows its quantity"),
        format!(
            "One costs {}, and {count} cost {}.",
            &row.text()[price.span.clone()],
            &row.text()[total.span.clone()]
        ),
    );
    let wish = LocatorHints {
        key: Some(items::get_item_title(*row)),
        without_numbers: true,
        ..LocatorHints::default()
    };
    let on = roamer.session.generate_locator(row.element_id(), &wish).await?;
    let reads = |number: f64| {
        last_amount(&on, total, ComparisonOperator::Equal, (number * 100.0).round() / 100.0)
    };
    let witnesses = [roamer.build_value_assertion(*field, &count).await?, reads(total.value)];
    Ok(Some(vec![
        found.with_preconditions(witnesses).into_bug(reads(price.value * count_in(field))),
    ]))
}
