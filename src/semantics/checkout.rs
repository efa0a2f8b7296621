//! Recognises the controls and fields of a path from a product to an order.

use super::{
    lexicon::checkout::{
        ADVANCING_VERBS, ESSENTIAL_FIELDS, NON_DELIVERY_QUALIFIERS, NON_SELECTING_ACTIONS,
        OPTIONAL_FIELDS, ORDER_ALTERNATIVES, SELECTION_VERBS, SUPPORTING_FIELDS, UNBILLED_STATUSES,
    },
    words,
};
use crate::page::Element;

/// A container with more text than this holds more than one product.
const MAX_PRODUCT_TEXT_LENGTH: usize = 400;

fn get_first_word(control: Element<'_>) -> String {
    words::tokenize_text(control.label()).into_iter().next().unwrap_or_default()
}

/// Returns whether `control` opens the cart, or goes on to the next step of a checkout.
pub fn advances_checkout(control: Element<'_>) -> bool {
    let terms = words::extract_terms(control.label());
    let has_term = |term: &str| terms.iter().any(|own| own == term);
    let opens_cart = has_term("cart") && !has_term("add") && !has_term("delet");
    !control.is_field()
        && !has_term("shop")
        && (opens_cart
            || has_term("checkout")
            || ADVANCING_VERBS.contains(&get_first_word(control))
            || words::is_one_of(control.label(), &["next step"]))
}

/// Returns a name for the kind of `control` if it selects an item for a later step, as "Add to
/// cart" does. The same control of another product has the same name.
pub fn get_selection_kind(control: Element<'_>) -> Option<String> {
    let is_pressable = control.role == "radio" || !control.is_field() && control.role != "tab";
    let leaves_page = control.role == "link" && !control.href.ends_with('#');
    let terms = words::extract_terms(control.label());
    if terms.first().is_some_and(|term| term == "add") && terms.contains(&"cart".into()) {
        return Some("add to cart".into());
    }
    if !is_pressable
        || leaves_page
        || advances_checkout(control)
        || words::contains_any_phrase(control.label(), NON_SELECTING_ACTIONS)
    {
        return None;
    }
    let first_word = get_first_word(control);
    let is_product = |container: Element| {
        container.text().len() < MAX_PRODUCT_TEXT_LENGTH
            && !container.controls().any(|field| field.textual && field.input != "number")
            && container.find_amounts().iter().any(|amount| amount.is_money())
    };
    let is_selection = SELECTION_VERBS.contains(&first_word) && !terms.contains(&"all".into())
        || control.self_and_ancestors().take(3).any(is_product);
    is_selection.then(|| if control.role == "button" { first_word } else { control.role.clone() })
}

/// Returns whether the label or placeholder of `field` makes it optional.
pub fn is_optional_field(field: Element<'_>) -> bool {
    words::contains_any_phrase(field.label(), OPTIONAL_FIELDS)
        || words::contains_any_phrase(&field.placeholder, &["optional"])
}

/// Returns the indices of the `fields` that an order requires as a group: its delivery address and
/// its card. The result is empty if the form offers an alternative to them.
pub fn find_essential_fields(fields: &[Element<'_>]) -> Vec<usize> {
    let is_labelled = |field: Element, labels: &[&str]| {
        field.textual
            && words::contains_any_phrase(field.label(), labels)
            && !words::contains_any_phrase(field.label(), NON_DELIVERY_QUALIFIERS)
            && !is_optional_field(field)
    };
    let offers_alternative = |field: &Element| {
        let mut choices = field.options.iter().map(String::as_str).chain([field.label()]);
        !field.textual
            && choices.any(|choice| words::contains_any_phrase(choice, ORDER_ALTERNATIVES))
    };
    if fields.iter().any(offers_alternative)
        || !fields.iter().any(|field| is_labelled(*field, ESSENTIAL_FIELDS))
    {
        return Vec::new();
    }
    let labels = Vec::from_iter(ESSENTIAL_FIELDS.iter().chain(SUPPORTING_FIELDS));
    (0..fields.len()).filter(|index| is_labelled(fields[*index], &labels)).collect()
}

/// Returns whether the text or the class of `row` marks it as a line that is not billed.
pub fn is_unbilled_line(row: Element<'_>) -> bool {
    let is_status = |text_element: Element| {
        !text_element.self_and_ancestors().take(2).any(|owner| owner.control)
            && words::contains_any_phrase(text_element.text(), UNBILLED_STATUSES)
    };
    row.text_elements().any(is_status)
        || words::contains_any_phrase(&row.classes, UNBILLED_STATUSES)
}

/// Returns the text of the cell of `row` under a "Status" header.
pub fn get_line_status(row: Element<'_>) -> Option<String> {
    let is_status_header =
        |header: Element| words::contains_any_phrase(header.text(), &["status", "state"]);
    row.children()
        .find(|cell| cell.find_column_header().is_some_and(is_status_header))
        .map(Element::to_single_line)
}
