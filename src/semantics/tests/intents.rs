use insta::assert_snapshot;

use super::{describe_elements, load_page, tabulate_results};
use crate::semantics::{
    buttons, fields,
    lexicon::{ControlIntent, FieldKind},
    options,
};

#[test]
fn classifies_labels_by_intent() {
    let labels =
        ["Cancel", "OK", "Save", "Save draft", "No thanks", "Next", "›", "Load more", "Reject"];
    assert_snapshot!(tabulate_results(&labels, |label| {
        let intents = ControlIntent::ALL.iter().filter(|intent| intent.is_label(label));
        format!("{:?}", Vec::from_iter(intents))
    }));
}

#[test]
fn classifies_fields_by_kind() {
    let page = load_page("sign_in");
    assert_snapshot!(tabulate_results(
        &["Email", "Password", "Search products", "Full name"],
        |placeholder| {
            let field = page.elements().find(|field| field.placeholder == placeholder).unwrap();
            let kinds = FieldKind::ALL.iter().filter(|kind| kind.matches_field(field));
            format!("{:?}", Vec::from_iter(kinds))
        }
    ));
}

#[test]
fn finds_search_box_password_field_and_submit_button() {
    assert_snapshot!(tabulate_results(&["books", "order_form", "shipping", "sign_in"], |name| {
        let page = load_page(name);
        format!(
            "search: {}, password: {}, submit: {}",
            describe_elements(fields::find_search_box(&page)),
            describe_elements(fields::find_password_field(&page)),
            describe_elements(buttons::find_submit_button(page.root(), "submit")),
        )
    }));
}

#[test]
fn matches_option_by_case_and_inflection() {
    let page = load_page("books");
    let genre = page.elements().find(|field| field.tag == "select").unwrap();
    let find_option = |value| options::find_option(&genre.options, value).map(String::as_str);
    assert_eq!(find_option("novel"), Some("Novel"));
    assert_eq!(find_option("Plays"), Some("Play"));
    assert_eq!(find_option("Poem"), None);
}
