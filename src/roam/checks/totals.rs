//! A total follows its lines. Where anything between them is not understood, there is no verdict.

use std::collections::BTreeSet;

use super::{Invariant, InvariantResult, lists::listing};
use crate::{
    page::{Element, LocatorHints, Page},
    roam::{probe_context::ProbeContext, violation::Violation},
    semantics::{
        checkout::{get_line_status, is_unbilled_line},
        items, words,
    },
    session::{ActionEffect, Result, SettleMode},
    text::{amount::Amount, number::NUMBER},
    trace::{Assertion, ComparisonOperator, Locator, TextMatch},
};

pub const WATCHER: Invariant = Invariant {
    kind: "total",
    title: "Totals follow their lines",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

const MOST_LINES: usize = 30;
const MOST_FIGURES: usize = 8;
const TOTALS: [&str; 6] = ["total", "totals", "subtotal", "sum", "summe", "gesamt"];
/// All that a label may say besides, and still mean the sum of everything above it.
const PLAIN: [&str; 15] = [
    "order",
    "cart",
    "basket",
    "bag",
    "grand",
    "sub",
    "item",
    "items",
    "price",
    "amount",
    "cost",
    "your",
    "invoice",
    "estimated",
    "the",
];
const CHARGES: [&str; 7] = ["shipping", "delivery", "postage", "handling", "fee", "fees", "tip"];
const TAXES: [&str; 5] = ["tax", "taxes", "vat", "gst", "mwst"];
const DISCOUNTS: [&str; 10] = [
    "discount",
    "discounts",
    "coupon",
    "voucher",
    "promo",
    "promotion",
    "off",
    "savings",
    "saved",
    "credit",
];
const MORE_LINES: [&str; 6] = ["next", "previous", "more", "show all", "view all", "see all"];
const BILLS: [&str; 7] = ["cart", "basket", "bag", "order", "invoice", "checkout", "receipt"];

/// Returns the monetary amounts that `element` shows.
pub fn money(element: Element<'_>) -> Vec<Amount> {
    element.find_amounts().into_iter().filter(Amount::is_money).collect()
}

/// Returns whether `amount` has two readings, and so supports no verdict.
pub fn is_ambiguous(amount: &Amount) -> bool {
    amount.checked_value().is_err()
}

/// The check on an element's last number, which is written as `like` is.
pub fn last_amount(
    on: &Locator,
    like: &Amount,
    compare: ComparisonOperator,
    number: f64,
) -> Assertion {
    let (pattern, decimal_comma) = (format!("{NUMBER}[^0-9]*$"), like.decimal_comma);
    Assertion::Number { on: on.clone(), pattern, decimal_comma, compare, number }
}

/// A labelled amount below the lines.
struct SummaryAmount<'p> {
    label: String,
    amount: Amount,
    /// The smallest element with the amount.
    element: Element<'p>,
    /// With its label.
    whole: Element<'p>,
}

fn figures(page: &Page) -> Vec<SummaryAmount<'_>> {
    let mut figures: Vec<SummaryAmount> = Vec::new();
    let has_digit = |it: &Element| it.text().len() < 80 && it.text().contains(char::is_numeric);
    for wording in page.root().text_elements().filter(has_digit).filter(|it| !it.struck) {
        let Some(element) = wording.self_and_ancestors().take(2).find(|it| money(*it).len() == 1)
        else {
            continue;
        };
        let amount = money(element).remove(0);
        let written = &element.text()[amount.span.clone()];
        let whole = element.self_and_ancestors().find(|it| it.text() != written).unwrap_or(element);
        let label = match money(whole).len() {
            1 => whole.text().replacen(written, "", 1),
            // In a definition list or a grid, the label is the element before.
            _ => {
                let before = whole.children().take_while(|it| !it.contains(element));
                let label = before.filter(|it| !it.text().is_empty()).last();
                label.map(Element::to_single_line).unwrap_or_default()
            }
        };
        let whole = if money(whole).len() == 1 { whole } else { element };
        if figures.last().is_none_or(|last| last.element != element) {
            figures.push(SummaryAmount { label, amount, element, whole });
        }
    }
    figures
}

fn is_total(label: &str) -> bool {
    let is_known = |word: &String| {
        TOTALS.contains(&&**word) || PLAIN.contains(&&**word) || word.parse::<u32>().is_ok()
    };
    words::contains_any_phrase(label, &TOTALS) && words::tokenize_text(label).iter().all(is_known)
}

struct Line<'p> {
    row: Element<'p>,
    amounts: Vec<Amount>,
    quantity: Option<f64>,
    field: Option<Element<'p>>,
}

impl<'p> Line<'p> {
    fn read(row: Element<'p>) -> Option<Self> {
        let is_quantity = |text: &str| words::extract_terms(text).contains(&"quantiti".into());
        let is_on_offer = |it: Element| {
            it.checked.is_some()
                || words::contains_any_phrase(it.label(), &["add to", "buy", "add"])
        };
        let amounts = money(row);
        let is_named = row.text_elements().any(|it| money(it).is_empty() || it.text().len() > 12);
        if amounts.is_empty()
            || !is_named
            || row.controls().any(is_on_offer)
            || row.subtree().any(|it| it.struck)
        {
            return None;
        }
        let field = row.controls().find(|it| it.is_field());
        let cell = row
            .children()
            .find(|it| it.find_column_header().is_some_and(|it| is_quantity(it.text())));
        let quantity = match (field, cell) {
            (Some(field), _) => {
                Some(field.value.as_ref().or(field.selected_options.first())?.parse().ok()?)
            }
            (_, Some(cell)) => Some(cell.find_amounts().first()?.value),
            _ => written_quantity(row.text()),
        };
        quantity.is_none_or(|it: f64| it > 0.0).then_some(Line { row, amounts, quantity, field })
    }
}

/// As in "2 × Mug", "Mug x2" or "Qty: 2", or a number alone between a stepper's buttons.
fn written_quantity(text: &str) -> Option<f64> {
    let spaced = text.replace('×', " x ").to_lowercase();
    let parts: Vec<_> =
        spaced.split([' ', '\n', ':', '(', ')']).filter(|it| !it.is_empty()).collect();
    let is_mark = |part: &str| matches!(part, "x" | "qty" | "quantity" | "-" | "−" | "+");
    let beside_mark = parts.windows(2).find_map(|pair| match pair {
        [number, "x" | "+"] => number.parse::<u16>().ok(),
        [mark, number] if is_mark(mark) => number.parse().ok(),
        _ => None,
    });
    let joined = |part: &&str| {
        let number = part.strip_prefix('x').or(part.strip_suffix('x'));
        number.or(part.strip_prefix(['-', '−']).and_then(|it| it.strip_suffix('+')))?.parse().ok()
    };
    beside_mark.or_else(|| parts.iter().find_map(joined)).map(f64::from)
}

/// A total, and what it may rightly be.
struct PriceSummary<'p> {
    lines: Vec<Line<'p>>,
    total: SummaryAmount<'p>,
    /// The figures between them.
    between: Vec<SummaryAmount<'p>>,
    fair: Vec<f64>,
    /// The page calls it a cart, an order or the like, or its lines have quantities.
    is_for_goods: bool,
}

impl PriceSummary<'_> {
    fn adds_up(&self) -> bool {
        let has_cents =
            self.lines.iter().flat_map(|it| &it.amounts).any(|it| it.value.fract() != 0.0);
        let is_rounded =
            self.total.amount.value.fract() == 0.0 && !self.total.element.text().contains("00");
        let units: f64 = self.lines.iter().map(|it| it.quantity.unwrap_or(1.0)).sum();
        let slack = match has_cents {
            true if is_rounded => 1.0,
            true => 0.0051 * (units + self.between.len() as f64 + 1.0),
            false => 0.51 * (self.lines.len() + self.between.len()) as f64,
        };
        self.fair.iter().any(|it| (it - self.total.amount.value).abs() <= slack)
    }
}

/// Returns each sum that `lines` may rightly have: of all, and without those that their status excludes.
fn get_valid_sums(lines: &[Line]) -> Vec<f64> {
    let statuses: Vec<_> = lines.iter().map(|line| get_line_status(line.row)).collect();
    let sum_where = |is_counted: &dyn Fn(usize) -> bool| {
        let counted: Vec<_> = (0..lines.len())
            .filter(|index| is_counted(*index))
            .map(|index| &lines[index])
            .collect();
        if counted.is_empty() { vec![0.0] } else { sums(&counted) }
    };
    let mut valid = sum_where(&|_| true);
    valid.extend(sum_where(&|index| !is_unbilled_line(lines[index].row)));
    let distinct: BTreeSet<_> = statuses.iter().filter(|status| status.is_some()).collect();
    for status in distinct.iter().filter(|_| distinct.len() > 1) {
        valid.extend(sum_where(&|index| statuses[index] != **status));
        valid.extend(sum_where(&|index| statuses[index] == **status));
    }
    valid.sort_by(f64::total_cmp);
    valid.dedup();
    valid
}

/// A line may show its unit price, its amount or both, in any order.
fn sums(lines: &[&Line]) -> Vec<f64> {
    let most = lines.iter().map(|it| it.amounts.len()).max().unwrap_or(0);
    let sum = |column: usize, times: bool| -> f64 {
        let of = |line: &&Line| {
            line.amounts[column.min(line.amounts.len() - 1)].value
                * line.quantity.filter(|_| times).unwrap_or(1.0)
        };
        lines.iter().map(of).sum()
    };
    let is_product = |line: &&Line| match (&line.amounts[..], line.quantity) {
        ([unit, amount], Some(count)) => (unit.value * count - amount.value).abs() < 0.005,
        _ => false,
    };
    if lines.iter().all(is_product) {
        return vec![sum(1, false)];
    }
    let is_per_unit = |line: &Line| {
        words::contains_any_phrase(line.row.text(), &["each", "per unit", "unit price"])
    };
    if most == 1 && lines.iter().all(|it| it.quantity.is_some() && is_per_unit(it)) {
        return vec![sum(0, true)];
    }
    (0..most).flat_map(|column| [sum(column, false), sum(column, true)]).collect()
}

/// The first total under the page's lines that is wrong, or else the last one.
fn bill(page: &Page) -> Option<PriceSummary<'_>> {
    if !["otal", "OTAL", "Sum", "Gesamt"].iter().any(|word| page.text().contains(word)) {
        return None;
    }
    let mut figures = figures(page);
    let is_summary = |row: &Element| {
        figures.iter().any(|it| {
            row.contains(it.whole) && it.whole.text() == row.text() && is_total(&it.label)
        })
    };
    let (lines, start) = listing::all(page).into_iter().rev().find_map(|rows| {
        let rows: Vec<_> = rows.into_iter().take_while(|row| !is_summary(row)).collect();
        let end = rows.last().filter(|_| rows.len() <= MOST_LINES)?.end();
        let is_extra = |row: &Element| {
            words::contains_any_phrase(row.text(), &[&CHARGES[..], &TAXES, &DISCOUNTS].concat())
        };
        let lines: Vec<_> = rows.iter().map(|row| Line::read(*row)).collect::<Option<_>>()?;
        let is_followed = figures.iter().any(|it| it.element.index >= end && is_total(&it.label));
        (is_followed && !rows.iter().any(is_extra)).then_some((lines, end))
    })?;
    let first = lines[0].row;
    let last_total = figures.iter().rfind(|it| it.element.index >= start && is_total(&it.label))?;
    let area = first.find_common_ancestor(last_total.element);
    figures.retain(|it| {
        area.contains(it.element) && !lines.iter().any(|line| line.row.contains(it.element))
    });
    let unit = &lines[0].amounts[0].unit;
    let topics = [&TOTALS[..], &BILLS, &CHARGES, &DISCOUNTS, &["summary"]].concat();
    let is_other_topic = |it: Element| {
        !it.hidden
            && (it.role == "radio"
                || it.is_heading() && !words::contains_any_phrase(it.text(), &topics))
    };
    // Amounts above the lines may be more lines, as in a cart with a group to each seller.
    if figures
        .iter()
        .any(|it| it.element.index < start || !it.amount.is_in(unit) || is_ambiguous(&it.amount))
        || lines.iter().flat_map(|it| &it.amounts).any(|it| !it.is_in(unit) || is_ambiguous(it))
        || (start..figures.last()?.element.index)
            .map(|index| page.get_element(index))
            .any(is_other_topic)
        || area.controls().any(|it| words::contains_any_phrase(it.label(), &MORE_LINES))
    {
        return None;
    }
    // An extra that is named without an amount may be in the total all the same.
    let is_unpriced = |it: Element| {
        words::contains_any_phrase(it.text(), &[&CHARGES[..], &TAXES, &DISCOUNTS].concat())
            && !it.self_and_ancestors().any(|it| it.control || it.tag == "label" || it.is_heading())
            && !words::contains_any_phrase(&it.parent().unwrap_or(it).to_single_line(), &["free"])
            && !figures
                .iter()
                .any(|figure| figure.whole.contains(it) || figure.label == it.to_single_line())
    };
    if area.text_elements().any(is_unpriced) {
        return None;
    }
    let heading = first.find_preceding_heading().map(Element::to_single_line).unwrap_or_default();
    let is_for_goods = lines.iter().all(|it| it.quantity.is_some())
        || words::contains_any_phrase(&heading, &BILLS);
    let last = figures.iter().rposition(|it| is_total(&it.label))?;
    let has_later_extras = last + 1 < figures.len();
    let goods = get_valid_sums(&lines);
    let mut figures = figures.into_iter().take(last + 1);
    let (total, fair) = (figures.next()?, goods.clone());
    let mut bill = PriceSummary { lines, total, between: Vec::new(), fair, is_for_goods };
    for next in figures {
        let (label, value) = (&bill.total.label, bill.total.amount.value);
        let says = |kind: &[&str]| words::contains_any_phrase(label, kind);
        // Prices may already have the tax in them, and the discount out of them.
        let changes = match () {
            () if is_total(label) => {
                bill.fair.extend(&goods);
                if !bill.adds_up() {
                    return (!has_later_extras).then_some(bill);
                }
                bill.fair.retain(|_| !bill.between.is_empty());
                bill.fair.push(value);
                vec![0.0]
            }
            () if words::tokenize_text(label).len() > 4
                || says(&TOTALS)
                || says(&["free"]) && value > 0.0 =>
            {
                return None;
            }
            () if says(&DISCOUNTS) => vec![-value.abs(), 0.0],
            () if says(&TAXES) => vec![value, 0.0],
            () if says(&CHARGES) && !says(&["incl", "included", "including"]) => vec![value],
            () => return None,
        };
        bill.fair =
            bill.fair.iter().flat_map(|sum| changes.iter().map(move |it| sum + it)).collect();
        bill.between.push(std::mem::replace(&mut bill.total, next));
        if bill.between.len() > MOST_FIGURES {
            return None;
        }
    }
    Some(bill).filter(|it| it.adds_up() || !has_later_extras)
}

/// A quantity may have been typed and not yet counted.
fn is_pending(bill: &PriceSummary, earlier: Option<&PriceSummary>) -> bool {
    let Some(field) = bill.lines.iter().find_map(|it| it.field) else { return false };
    let amounts =
        |bill: &PriceSummary| bill.lines.iter().map(|it| it.amounts.clone()).collect::<Vec<_>>();
    let has_counted = earlier.is_some_and(|it| {
        it.lines.len() == bill.lines.len()
            && (amounts(it) != amounts(bill) || it.total.amount != bill.total.amount)
    });
    let area = field.find_common_ancestor(bill.total.element);
    let awaits_button = area.controls().any(|it| {
        words::contains_any_phrase(
            it.label(),
            &["update", "recalculate", "refresh", "save", "apply"],
        )
    });
    let is_typing = bill.lines.iter().any(|it| it.field.is_some_and(|it| it.focused));
    !has_counted && (awaits_button || is_typing)
}

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    match bill(&effect.after) {
        None => return Ok(None),
        Some(bill) if bill.adds_up() => return Ok(Some(Vec::new())),
        Some(_)
            if effect.has_suppressed_write
                || effect.wrote && !roamer.environment.scenario.disposable =>
        {
            return Ok(None);
        }
        Some(_) => {}
    }
    let page = roamer.session.take_settled_snapshot(SettleMode::Default).await?;
    let earlier = bill(&effect.before);
    let is_counted =
        |it: &PriceSummary| effect.has_loaded_page() || !is_pending(it, earlier.as_ref());
    let Some(bill) = bill(&page).filter(|it| !it.adds_up() && is_counted(it)) else {
        return Ok(None);
    };
    let (total, label) = (&bill.total, words::tokenize_text(&bill.total.label).join(" "));
    let shown = total.amount.value;
    let rounded = |sum: f64| (sum * 100.0).round() / 100.0;
    let least = rounded(bill.fair.iter().copied().fold(f64::MAX, f64::min));
    let most = rounded(bill.fair.iter().copied().fold(f64::MIN, f64::max));
    let is_in_table =
        total.element.ancestors().any(|it| it.tag == "table" && it.contains(bill.lines[0].row));
    if !bill.is_for_goods && !is_in_table {
        return Ok(None);
    }
    let address = ProbeContext::format_page_url(&page);
    let lines: Vec<_> = bill.lines.iter().map(|it| it.row.to_single_line()).collect();
    let found = Violation::warning(
        "total-differs-from-lines",
        format!("{address} {label}"),
        format!("The {label} on {address} does not follow its lines"),
        format!("The {label} on {address} is the sum of its lines"),
        format!(
            "It is {}, for: {}.",
            &total.element.text()[total.amount.span.clone()],
            lines.join("; ")
        ),
    );
    // A total that is too high may hold a charge that is not listed, unless it did not a moment ago.
    let is_explained = !bill.between.is_empty() || earlier.is_some_and(|it| it.adds_up());
    let (compare, number) = match () {
        () if !bill.is_for_goods => return Ok(Some(vec![found])),
        () if least == most && (shown < least || is_explained) => {
            (ComparisonOperator::Equal, least)
        }
        () if shown < least => (ComparisonOperator::AtLeast, least),
        () if shown > most && is_explained => (ComparisonOperator::AtMost, most),
        () => return Ok(Some(vec![found])),
    };

    let mut witnesses = Vec::new();
    for line in &bill.lines {
        let wish =
            LocatorHints { key: Some(items::get_item_title(line.row)), ..LocatorHints::default() };
        let on = roamer.session.generate_locator(line.row.element_id(), &wish).await?;
        let text = line.row.text()[line.amounts[line.amounts.len() - 1].span.clone()].into();
        witnesses.push(Assertion::Text {
            on,
            text,
            text_match: TextMatch::Contains,
            negated: false,
        });
        if let Some((field, value)) =
            line.field.and_then(|it| Some((it, it.node().value.as_ref()?)))
        {
            let wish = LocatorHints { scope: Some(line.row.element_id()), ..wish };
            let on = roamer.session.generate_locator(field.element_id(), &wish).await?;
            witnesses.push(Assertion::Value { on, value: value.into(), negated: false });
        }
    }
    let written = &total.element.text()[total.amount.span.clone()];
    let wish = LocatorHints {
        excluded_text: Some(written.into()),
        without_numbers: true,
        ..LocatorHints::default()
    };
    let on = roamer.session.generate_locator(total.element.element_id(), &wish).await?;
    let reads = |compare, number| last_amount(&on, &total.amount, compare, number);
    witnesses.push(reads(ComparisonOperator::Equal, shown));
    Ok(Some(vec![found.with_preconditions(witnesses).into_bug(reads(compare, number))]))
}
