//! What is added to a cart is in it, once, at the price that it was listed with.

use std::sync::Arc;

use super::{
    Candidate, Probe, deleting::deletes_row, details::listed_price, lists::listing::main_rows,
    standalone_input::is_quantity, totals::money,
};
use crate::{
    guard::classify_risk,
    interaction::{ElementRef, Interaction, error_detection::find_app_error},
    page::{Element, LocatorHints, Page},
    roam::{
        normalization::strip_digits,
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    scenario::Scenario,
    semantics::{items, words},
    session::{ActionEffect, Result},
    text::number::NUMBER,
    trace::{Assertion, ComparisonOperator, Text, TextMatch},
};

pub const PROBE: Probe = Probe {
    kind: "cart",
    title: "What is added to a cart is in it, once, at its price",
    topics: "cart add product price",
    find_candidates,
    run: |roamer, _| Box::pin(run(roamer)),
};

/// With these on its page, a cart may rightly show another price than the list.
const REPRICING: [&str; 7] = ["tax", "vat", "gst", "discount", "off", "offer", "save"];

pub fn adds(control: Element<'_>) -> bool {
    let terms = words::extract_terms(control.label());
    !control.disabled
        && terms.first().is_some_and(|it| it == "add")
        && terms.contains(&"cart".into())
}

fn way_to_cart(page: &Page) -> Option<Element<'_>> {
    page.root().controls().find(|it| {
        let terms = words::extract_terms(&strip_digits(it.label()));
        matches!(&*it.role, "link" | "button")
            && it.expanded.is_none()
            && terms.contains(&"cart".into())
            && terms.iter().all(|it| ["cart", "view", "go", "show", "item"].contains(&&**it))
    })
}

/// Each row with such a button that is told from the others by its title.
fn listed_products(page: &Page) -> Vec<(Element<'_>, Element<'_>)> {
    let rows = main_rows(page).unwrap_or_default();
    let titles: Vec<_> =
        rows.iter().map(|row| items::get_item_title(*row).to_lowercase()).collect();
    let is_plain = |(row, title): &(&Element, &String)| {
        !title.ends_with(['…', '.'])
            && titles.iter().filter(|it| it.contains(*title)).count() == 1
            && row.subtree().any(|it| {
                matches!(&*it.role, "heading" | "link")
                    && it.to_single_line().to_lowercase() == **title
            })
            && !row.controls().any(Element::is_field)
    };
    let plain = rows.iter().zip(&titles).filter(is_plain);
    plain.filter_map(|(row, _)| Some((*row, row.controls().find(|it| adds(*it))?))).collect()
}

/// On a product's own page, what stands between its name and its button. Variants may have other names.
fn lone_product(page: &Page) -> Option<(Element<'_>, Element<'_>)> {
    let heading =
        page.visible_elements().find(|it| it.tag == "h1" && !items::is_site_chrome(*it))?;
    let button = page.root().controls().find(|it| it.index > heading.index && adds(*it))?;
    let area = heading.find_common_ancestor(button);
    let is_plain = !area.controls().any(|it| matches!(&*it.role, "combobox" | "radio"))
        && area.controls().filter(|it| adds(*it)).count() == 1
        && items::get_item_title(area) == heading.to_single_line();
    is_plain.then_some((area, button))
}

/// Each product that can be added with one press.
fn products(page: &Page) -> Vec<(Element<'_>, Element<'_>)> {
    lone_product(page).map_or_else(|| listed_products(page), |it| vec![it])
}

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let first = way_to_cart(page).and_then(|_| products(page).first().copied());
    // The cart may hold one product already, and then another's page will do.
    let key = lone_product(page).map_or("list", |_| "page").into();
    Vec::from_iter(first.map(|(_, control)| Candidate { control, key, priority: 1.0 }))
}

/// The cart, if it has a page or dialog of its own.
async fn open_cart(roamer: &mut ProbeContext<'_>) -> Result<Option<Arc<Page>>> {
    let page = roamer.get_page().await?;
    let Some(way) = way_to_cart(&page) else { return Ok(None) };
    let effect = roamer
        .perform_interaction(&ElementRef::from_element(&page, way), Interaction::Click)
        .await?;
    let is_cart =
        |it: &Element| it.is_heading() && words::extract_terms(it.text()).contains(&"cart".into());
    Ok(effect.get_changes().appeared.iter().any(is_cart).then_some(effect.after))
}

struct Added {
    title: String,
    count: u32,
    /// As the list had it, and as a spec will have read it there.
    price: Option<(f64, Text)>,
}

/// `None` if the press did more or less than add it.
async fn add(roamer: &mut ProbeContext<'_>, title: &str, variable: &str) -> Result<Option<Added>> {
    let page = roamer.get_page().await?;
    let found = products(&page).into_iter().find(|(row, _)| items::get_item_title(*row) == title);
    let Some((row, button)) = found else { return Ok(None) };
    let mut price = None;
    if let Some(listed) = listed_price(row) {
        let on = roamer.locate_amount(listed, Some(row)).await?;
        let read = roamer.capture_text(on, variable, Some(NUMBER)).await?;
        price = Some((money(listed)[0].value, read));
    }
    let quantity = row.controls().find(|it| is_quantity(*it) && it.value.as_deref() == Some("1"));
    if let Some(field) = quantity {
        roamer
            .perform_interaction(
                &ElementRef::from_element(&page, field),
                Interaction::Type("3".into()),
            )
            .await?;
    }
    let effect = roamer
        .perform_interaction(&ElementRef::from_element(&page, button), Interaction::Click)
        .await?;
    let is_added = (effect.wrote || effect.before.storage_hash != effect.after.storage_hash)
        && !effect.has_suppressed_write
        // It may have led on to a sign-in, or to a choice of size.
        && (effect.before.url == effect.after.url || words::extract_terms(&effect.after.url).contains(&"cart".into()))
        && effect.dialogs.is_empty()
        && effect.after.find_dialog().is_none()
        && find_app_error(&effect, None).is_none();
    Ok(is_added.then(|| Added { title: title.into(), count: quantity.map_or(1, |_| 3), price }))
}

async fn run(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let list = roamer.get_page().await?;
    let Some(cart) = open_cart(roamer).await? else { return Ok(()) };
    let titles = products(&list).into_iter().map(|(row, _)| items::get_item_title(row));
    // From the end, since a wrong button mostly adds the first.
    let new: Vec<_> = titles.rev().filter(|it| !cart.text().contains(it)).take(2).collect();
    roamer.is_ineffective = new.is_empty();
    let before = roamer.restore_task_state().await?.page;
    let mut added = Vec::new();
    for (title, variable) in new.iter().zip(["firstPrice", "secondPrice"]) {
        added.extend(add(roamer, title, variable).await?);
    }
    if added.is_empty() {
        return Ok(());
    }
    let Some(cart) = open_cart(roamer).await? else { return Ok(()) };
    roamer.record_check("Add to the cart, and open it");
    check_lines(roamer, &cart, &added).await?;
    check_count(roamer, &before, &cart).await?;
    match cart.url == before.url {
        true => roamer.discover_page().await,
        false => roamer.discover_by_route().await,
    }
}

async fn check_lines(roamer: &mut ProbeContext<'_>, cart: &Page, added: &[Added]) -> Result<()> {
    for product in added {
        if let Some(found) = judge(roamer, cart, product).await? {
            return roamer.report_violation(found).await;
        }
        roamer
            .record_assertion(Assertion::Visible { on: build_text_locator(&product.title, false) })
            .await?;
    }
    roamer.record_feature("What is added to the cart is in it".into());
    Ok(())
}

/// The count beside the way to the cart has gone up since `before`.
async fn check_count(roamer: &mut ProbeContext<'_>, before: &Page, cart: &Page) -> Result<()> {
    let count_on = |page| {
        let way = way_to_cart(page).filter(|it| money(*it).is_empty())?;
        Some((way, words::tokenize_text(way.text()).iter().find_map(|it| it.parse::<u32>().ok())?))
    };
    let Some(((_, then), (way, now))) = count_on(before).zip(count_on(cart)) else { return Ok(()) };
    let found = Violation::warning(
        "cart-count-not-updated",
        "count",
        "The cart's count does not follow what is added".into(),
        "The cart's count goes up when something is added",
        format!("It still says \"{}\".", way.to_single_line()),
    );
    let on = roamer.locate_amount(way, None).await?;
    let (pattern, number) = (NUMBER.into(), then.into());
    let check = Assertion::Number {
        on,
        pattern,
        decimal_comma: false,
        compare: ComparisonOperator::More,
        number,
    };
    if now > then { Ok(()) } else { roamer.report_violation(found.into_bug(check)).await }
}

/// `effect` may be that of placing an order at the end of a checkout, which empties the cart.
pub async fn check_emptied(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<()> {
    let pressed = effect.acted_on.and_then(|key| effect.before.find(key));
    let is_order = pressed
        .is_some_and(|it| matches!(classify_risk(it.label()), Some("buy" | "pay")))
        && words::extract_terms(&format!("{} {}", effect.before.url, effect.before.title))
            .contains(&"checkout".into())
        && effect.wrote
        && !effect.has_suppressed_write;
    let thanks = |it: &Element| {
        words::contains_any_phrase(it.text(), &["thank you", "confirmation", "placed"])
    };
    if !is_order || !effect.get_changes().appeared.iter().any(thanks) {
        return Ok(());
    }
    let Some(cart) = open_cart(roamer).await? else { return Ok(()) };
    roamer.record_check("Order, and open the cart");
    let lines =
        cart.root().controls().filter(|it| deletes_row(*it)).filter_map(items::find_enclosing_item);
    let mut titles = lines.map(items::get_item_title);
    // What was put by for later may be listed there too.
    let Some(title) = titles.find(|it| effect.before.text().contains(it)) else { return Ok(()) };
    let found = Violation::warning(
        "cart-not-emptied",
        "ordered",
        "What was ordered is still in the cart".into(),
        "An order empties the cart",
        format!("\"{title}\" is in it."),
    );
    roamer
        .report_violation(
            found.into_bug(Assertion::Hidden { on: build_text_locator(&title, true) }),
        )
        .await
}

async fn judge(
    roamer: &mut ProbeContext<'_>,
    cart: &Page,
    product: &Added,
) -> Result<Option<Violation>> {
    let title = &product.title;
    let suspicion = |code, wrong: &str, right: &str, actual: String| {
        let expected = format!("\"{title}\" {right}");
        Violation::warning(
            code,
            wrong,
            format!("What is added to the cart {wrong}"),
            expected,
            actual,
        )
    };
    let is_its = |it: &Element| {
        // A cart may shorten a long name.
        let is_cut =
            it.text().len() > 15 && title.starts_with(it.text().trim_end_matches(['…', '.']));
        (words::find_substring(it.text(), title).is_some() || is_cut)
            && !it.self_and_ancestors().any(Element::is_message)
    };
    let Some(name) = cart.root().text_elements().find(is_its) else {
        let found = suspicion(
            "cart-item-missing",
            "is not in it",
            "is in the cart once it is added",
            "It is not.".into(),
        );
        return Ok(Some(
            found.into_bug(Assertion::Visible { on: build_text_locator(title, false) }),
        ));
    };
    let is_priced = |it: &Element| !money(*it).is_empty();
    let Some(line) = name.ancestors().find(is_priced).filter(|it| money(*it).len() <= 2) else {
        return Ok(None);
    };
    let wish =
        LocatorHints { key: Some(title.clone()), without_numbers: true, ..LocatorHints::default() };
    let quantity = line.controls().find(|it| it.input == "number");
    let least = quantity.and_then(|it| it.node().constraints.as_ref()).map_or("", |it| &it.min);
    let wanted = product.count.to_string();
    // An app may lower a quantity to what it has.
    let wrong = if product.count == 1 { "2" } else { "1" };
    let is_limited =
        words::contains_any_phrase(cart.text(), &["only", "maximum", "limit", "limited"]);
    let is_wrong = |it: &Element| it.value.as_deref() == Some(wrong) && least != "2";
    if let Some(field) = quantity.filter(|it| is_wrong(it) && (product.count == 1 || !is_limited)) {
        let on = roamer
            .session
            .generate_locator(
                field.element_id(),
                &LocatorHints { scope: Some(line.element_id()), ..wish },
            )
            .await?;
        let right = format!("has the quantity {wanted} in the cart");
        let found = suspicion(
            "cart-quantity-wrong",
            "has another quantity there",
            &right,
            format!("It is {wrong}."),
        );
        return Ok(Some(found.into_bug(Assertion::Value {
            on,
            value: wanted.into(),
            negated: false,
        })));
    }
    let is_one = quantity.is_none_or(|it| it.value.as_deref() == Some("1"));
    let is_other = |(price, _): &&(f64, Text)| money(line).iter().all(|it| it.value != *price);
    let is_explained = cart.text().lines().any(|it| words::contains_any_phrase(it, &REPRICING));
    let Some((price, read)) = product.price.as_ref().filter(is_other) else { return Ok(None) };
    let actual = format!("The list says {price}, and the cart \"{}\".", line.to_single_line());
    let found = suspicion(
        "cart-price-wrong",
        "has another price there",
        "costs the same in the list and the cart",
        actual,
    );
    let on = roamer.session.generate_locator(line.element_id(), &wish).await?;
    let check =
        Assertion::Text { on, text: read.clone(), text_match: TextMatch::Contains, negated: false };
    Ok((is_one && !is_explained).then(|| found.into_bug(check)))
}
