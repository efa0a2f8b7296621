//! Finds the fields of a page by their purpose.

use super::{
    controls,
    lexicon::FieldKind,
    matcher::NameQuery,
    regions,
    resolution::find_best_element,
    words::{self, MIN_LABEL_SCORE, TextQuery},
};
use crate::{
    page::{Element, Page},
    scenario::language::{ElementKind, Target},
};

/// A field that is named as a search box scores 1.
const MIN_SEARCH_BOX_SCORE: f32 = 0.5;
const LOOKUP_FIELD_SCORE: f32 = 0.7;
const SEARCHBOX_ROLE_SCORE: f32 = 0.9;
const MAIN_CONTENT_BONUS: f32 = 0.1;
const NAVIGATION_PENALTY: f32 = 0.3;
/// Accepts "add" anywhere in a long placeholder.
const MIN_ENTRY_FIELD_SCORE: f32 = 0.55;

/// Finds the search field of `page`, preferring one in the main content to one in the navigation.
pub fn find_search_box(page: &Page) -> Option<Element<'_>> {
    let scope = page.find_dialog().unwrap_or(page.root());
    find_best_element(
        scope
            .controls()
            .filter(|field| field.textual && !field.readonly && field.input != "password"),
        MIN_SEARCH_BOX_SCORE,
        |field| {
            let description = format!(
                "{} {} {} {}",
                field.label(),
                field.placeholder,
                words::split_camel_case(&field.hints),
                field
                    .ancestors()
                    .take(4)
                    .map(|ancestor| format!("{} {} ", ancestor.role, ancestor.anchor))
                    .collect::<String>()
            );
            let score_mentions = |kind: FieldKind| f32::from(kind.occurs_in(&description));
            let text_score = score_mentions(FieldKind::Search)
                .max(LOOKUP_FIELD_SCORE * score_mentions(FieldKind::Lookup));
            let is_in =
                |role: &str| f32::from(field.ancestors().any(|ancestor| ancestor.role == role));
            text_score.max(SEARCHBOX_ROLE_SCORE * f32::from(field.role == "searchbox"))
                + MAIN_CONTENT_BONUS * is_in("main")
                - NAVIGATION_PENALTY * is_in("navigation")
        },
    )
}

/// Finds the standalone field that adds an entry to a list.
pub fn find_entry_field(page: &Page) -> Option<Element<'_>> {
    let entries = || {
        page.root().controls().filter(|field| {
            field.textual
                && field.input != "password"
                && find_search_box(page) != Some(*field)
                && field.value.as_deref() == Some("")
        })
    };
    find_best_element(entries(), MIN_ENTRY_FIELD_SCORE, |field| {
        controls::score_element(field, &TextQuery::new("add"))
    })
    .or_else(|| entries().next().filter(|_| entries().count() == 1))
}

/// Returns the fields that a task may fill.
pub fn find_editable_fields(page: &Page) -> impl Iterator<Item = Element<'_>> + Clone {
    let search = find_search_box(page).filter(|field| {
        field.role == "searchbox"
            || regions::find_form(*field).controls().filter(|control| control.textual).count() == 1
    });
    let is_field = |element: &Element| {
        (element.is_field() || element.expanded.is_some() && element.role != "button")
            && !element.disabled
            && !element
                .ancestors()
                .any(|ancestor| ancestor.role == "navigation" || ancestor.role == "banner")
    };
    page.find_dialog()
        .unwrap_or(page.root())
        .controls()
        .filter(is_field)
        .filter(move |field| Some(*field) != search)
}

/// Returns whether `field` only narrows a list beside it, so that its text is not saved.
pub fn is_list_filter(field: Element<'_>) -> bool {
    let description = format!("{} {}", field.label(), field.placeholder);
    field.role != "combobox" && field.textual && FieldKind::Filter.occurs_in(&description)
}

/// Finds the field for the name of a record of the kind `noun`.
pub fn find_name_field<'a>(page: &'a Page, noun: &str) -> Option<Element<'a>> {
    let entries = || {
        find_editable_fields(page).filter(|field| {
            field.textual && field.tag == "input" && field.input != "password" && !field.readonly
        })
    };
    let mut labels = vec![format!("{noun} name"), format!("{noun}name")];
    labels.extend(FieldKind::RecordName.phrases().iter().map(String::from));
    labels.push(noun.into());
    let step = controls::StepContext { terms: words::extract_terms(noun), names_record: false };
    let labelled = labels.iter().find_map(|label| {
        let query = NameQuery::for_control(label, false);
        find_best_element(entries(), MIN_LABEL_SCORE, |field| {
            controls::score_name(field, &query, &step)
        })
    });
    labelled
        .or_else(|| entries().find(|field| field.focused))
        .or_else(|| entries().next().filter(|_| entries().count() == 1))
}

/// Finds the password field of a sign-in form: the only one in its form.
pub fn find_password_field(page: &Page) -> Option<Element<'_>> {
    let is_password = |element: &Element| element.input == "password";
    page.root()
        .controls()
        .filter(is_password)
        .find(|field| regions::find_form(*field).controls().filter(is_password).count() == 1)
}

/// Returns whether neither `input` nor `target` says which file is meant.
pub fn is_unlabelled_upload(input: Element<'_>, target: &Target) -> bool {
    let is_generic = |name: &str| name.is_empty() || FieldKind::File.occurs_in(name);
    !controls::is_near_miss(input, target)
        && (is_generic(input.label())
            || is_generic(&target.name)
            || target.kind == Some(ElementKind::Form))
}
