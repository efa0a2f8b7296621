//! A record that was made is listed, and once, and an edit makes none.

use super::{Form, Reply, has_pages, rows_with};
use crate::{
    page::{Element, Page},
    roam::{
        checks::rows,
        normalization::strip_digits,
        replay::TOKEN_SUFFIX_LENGTH,
        violation::{Violation, build_text_locator},
    },
    semantics::{items, values::get_displayed_value, words},
    trace::{Assertion, ComparisonOperator, Locator},
};

/// With these, a record is rightly not listed yet.
const PUT_OFF: [&str; 12] = [
    "approval",
    "approved",
    "moderation",
    "moderated",
    "pending",
    "review",
    "reviewed",
    "shortly",
    "invitation",
    "invited",
    "queued",
    "sent",
];

/// `word` was entered into `field`, and `page` is what follows the form.
pub fn judge(
    form: &Form<'_>,
    reply: &Reply,
    page: &Page,
    field: Element<'_>,
    word: &str,
) -> Option<Violation> {
    if form.is_filled() {
        return copied(form, page, word);
    }
    listed_twice(form, page, word)
        .or_else(|| unlisted(form, reply, page, field, word))
        .or_else(|| undescribed(form, page, field, word))
}

/// The edit is listed as a record of its own, beside one with all that the form held before.
fn copied(form: &Form<'_>, page: &Page, word: &str) -> Option<Violation> {
    let new = rows_with(page, word).into_iter().find(|row| row.controls().any(rows::edits))?;
    let texts = form.fields().into_iter().filter(|it| it.input == "text").map(get_displayed_value);
    let old: Vec<_> = texts.filter(|it| it.len() > 3).collect();
    let is_old =
        |row: &Element| old.iter().all(|it| words::find_substring(row.text(), it).is_some());
    let name = old.first().filter(|_| old.len() > 1 && form.is_for_edits())?;
    items::get_sibling_rows(new).iter().find(|row| **row != new && is_old(row))?;
    let found = Violation::warning(
        "edit-duplicates-record",
        format!("{} twice", form.identity()),
        format!("Saving \"{}\" adds a record and keeps the old one", form.name()),
        format!("Saving \"{}\" changes the record", form.name()),
        format!("\"{name}\" is listed as it was, beside the edit."),
    );
    Some(found.into_bug(one_fewer(page, name)))
}

/// The check that these words are shown less often than now.
fn one_fewer(page: &Page, words: &str) -> Assertion {
    let now = page.root().text_elements().filter(|it| it.text().contains(words)).count();
    let on = Locator(build_text_locator(words, false).0[..2].to_vec());
    Assertion::Count { on, compare: ComparisonOperator::AtMost, count: now.saturating_sub(1) }
}

fn listed_twice(form: &Form<'_>, page: &Page, word: &str) -> Option<Violation> {
    let showing = page.root().text_elements().filter(|it| it.text().contains(word));
    let showing: Vec<_> =
        showing.filter(|it| !it.self_and_ancestors().any(Element::is_message)).collect();
    let around = showing.first()?.find_common_ancestor(*showing.last()?);
    let rows: Vec<_> = around.children().filter(|it| it.text().contains(word)).collect();
    let [first, second] = rows[..] else { return None };
    let is_copy = first.is_item()
        && first.is_similar_to(second)
        && strip_digits(first.text()) == strip_digits(second.text());
    let name = form.name();
    let found = Violation::warning(
        "record-created-twice",
        format!("{} twice", form.identity()),
        format!("Sending \"{name}\" once makes two records"),
        format!("Sending \"{name}\" makes one record"),
        format!("Two rows show \"{}\".", items::get_item_title(first)),
    );
    is_copy.then(|| found.into_bug(one_fewer(page, word)))
}

/// The form has led to the list that it adds to, whose whole length is in sight.
fn unlisted(
    form: &Form<'_>,
    reply: &Reply,
    page: &Page,
    field: Element<'_>,
    word: &str,
) -> Option<Violation> {
    let name = form.name();
    let is_a_name = words::contains_any_phrase(field.label(), &["name", "title", "subject"])
        && form.fields().iter().find(|it| it.input == "text") == Some(&field);
    let adds_another = |it: Element| {
        let terms = words::extract_terms(it.label());
        let is_same = terms.len() > 1 && terms == words::extract_terms(&name);
        !items::is_site_chrome(it)
            && terms.first().is_some_and(|it| it == "add")
            && (is_same || it.href == form.area.page.url)
    };
    let puts_off = |it: &Element| {
        it.self_and_ancestors().any(Element::is_message)
            && words::contains_any_phrase(it.text(), &PUT_OFF)
    };
    let is_sure = is_a_name
        && reply.effect.wrote
        && !reply.form_stays
        && !has_pages(page)
        && page.root().controls().any(adds_another)
        && !page.text().contains(&crate::roam::values::SPECIAL_CHARACTERS[..7])
        && !page.text().to_lowercase().contains(word)
        && !reply.effect.get_changes().appeared.iter().any(puts_off);
    let found = Violation::warning(
        "created-record-not-listed",
        format!("{} lost", form.identity()),
        format!("What \"{name}\" saves is not in the list"),
        format!("What \"{name}\" saves is listed"),
        "The form was taken, and the list that follows it has no such record.",
    );
    is_sure.then(|| found.into_bug(Assertion::Visible { on: build_text_locator(word, false) }))
}

/// The new record's own page says that it has no such text as was entered.
fn undescribed(form: &Form<'_>, page: &Page, field: Element<'_>, word: &str) -> Option<Violation> {
    let texts: Vec<_> = form.fields().into_iter().filter(|it| it.tag == "textarea").collect();
    let markup = format!("{} {}", field.label(), words::split_camel_case(&field.hints));
    let is_description = words::contains_any_phrase(&markup, &["description", "content", "body"]);
    // Its name was entered in the same go, and so has the same unique beginning.
    let unique = &word[..word.len() - TOKEN_SUFFIX_LENGTH];
    let is_own_page =
        page.visible_elements().any(|it| it.role == "heading" && it.text().contains(unique));
    let denies = |it: &Element| {
        words::tokenize_text(it.text()).len() <= 4
            && words::contains_any_phrase(it.text(), &["no description"])
            && !form.area.page.text().contains(it.text())
    };
    if texts != [field] || !is_description || !is_own_page || page.text().contains(word) {
        return None;
    }
    let denial = page.root().text_elements().find(denies)?;
    let name = form.name();
    let found = Violation::warning(
        "description-not-saved",
        format!("{} description", form.identity()),
        format!("\"{name}\" does not save the description"),
        format!("The description that was entered in \"{name}\" is shown"),
        format!("The record's page says \"{}\".", denial.to_single_line()),
    );
    let is_denied = Assertion::Visible { on: build_text_locator(denial.text(), false) };
    Some(
        found
            .with_preconditions([is_denied])
            .into_bug(Assertion::Visible { on: build_text_locator(word, false) }),
    )
}
