//! A saved record's form, opened again, shows what was entered, and every other field as it was.

use super::{Entries, Form, all, choosing::ANY_OPTION, label_of, rows_with, send};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, LocatorHints, Page, normalize_whitespace},
    roam::{
        probe_context::ProbeContext,
        values::{self, SPECIAL_CHARACTERS, is_garbled},
        violation::{Violation, build_selected_assertion},
    },
    semantics::{values::get_displayed_value, words},
    session::Result,
    trace::{AssertedState, Assertion},
};

const MOST_TICKS: usize = 3;
/// Such a box asks for a deed, and holds no state.
const DEEDS: [&str; 22] = [
    "send",
    "notify",
    "notification",
    "email",
    "remember",
    "confirm",
    "agree",
    "accept",
    "reset",
    "clear",
    "remove",
    "delete",
    "generate",
    "regenerate",
    "initialize",
    "all",
    "another",
    "now",
    "apply",
    "same",
    "show",
    "preview",
];
/// The app keeps such a field up to date by itself.
const DERIVED: [&str; 7] = ["slug", "updated", "modified", "time", "date", "version", "captcha"];

/// A tag or a category may be put into small letters on purpose.
const KEEPS_CASE: [&str; 7] =
    ["title", "subject", "description", "first name", "last name", "full name", "notes"];

/// Notes on the change itself, and what an app only takes in.
const NOT_SHOWN_AGAIN: [&str; 12] = [
    "comment",
    "reason",
    "message",
    "summary",
    "confirm",
    "confirmation",
    "add",
    "new",
    "secret",
    "token",
    "key",
    "password",
];

/// The field that has this one's label, and its rank among those with that label.
fn twin<'p>(field: Element<'_>, own: &[Element<'_>], among: &[Element<'p>]) -> Option<Element<'p>> {
    let is_twin =
        |it: &&Element| it.get_caption() == field.get_caption() && it.input == field.input;
    let count = |fields: &[Element]| fields.iter().filter(is_twin).count();
    let rank = own.iter().filter(is_twin).position(|it| *it == field)?;
    let is_sure = !field.label().is_empty() && count(own) == count(among);
    among.iter().filter(is_twin).nth(rank).copied().filter(|_| is_sure)
}

/// Apps may trim, change case, and write a number or a code in their own way.
fn is_same(shown: &str, wanted: &str) -> bool {
    let bare = |text: &str| words::tokenize_text(text).concat();
    match (shown.parse::<f64>(), wanted.parse::<f64>()) {
        (Ok(shown), Ok(wanted)) => shown == wanted,
        _ if wanted.starts_with(SPECIAL_CHARACTERS) => {
            normalize_whitespace(shown).to_lowercase() == wanted.to_lowercase()
                && !values::is_lowercased(shown, wanted)
        }
        _ => bare(shown) == bare(wanted),
    }
}

/// A time that the app keeps up to date moves by the second. One that a time zone moves keeps its seconds.
fn is_shifted(before: &str, now: &str) -> bool {
    let past_the_hour = |time: &str| {
        Some(time.split_once(':')?.1.to_owned()).filter(|it| it.len() == 5 && it != "00:00")
    };
    before != now && past_the_hour(before).is_some_and(|it| Some(it) == past_the_hour(now))
}

fn holds_word(form: &Form<'_>, word: &str) -> bool {
    form.fields().iter().any(|it| it.value.as_deref().is_some_and(|it| it.contains(word)))
}

/// A message may only repeat what was entered.
fn is_stated(page: &Page, word: &str) -> bool {
    let mut wordings = page.root().text_elements();
    wordings.any(|it| it.text().contains(word) && !it.self_and_ancestors().any(Element::is_message))
}

/// What leads from this page towards the form of the record with this word.
fn way_to<'p>(page: &'p Page, word: &str) -> Option<Element<'p>> {
    let edits = |it: &Element| !it.is_field() && words::is_one_of(it.label(), &["edit", "change"]);
    let in_row = rows_with(page, word).into_iter().find_map(|row| row.controls().find(edits));
    let is_its_page = page.visible_elements().any(|it| it.is_heading() && it.text().contains(word));
    let on_page = || page.root().controls().find(edits).filter(|_| is_its_page);
    let link = || {
        let is_link = |it: &Element| it.role == "link" && it.text().contains(word);
        page.root().controls().find(|it| is_link(it) && it.href != page.url)
    };
    in_row.or_else(on_page).or_else(link)
}

async fn open_new_record(roamer: &mut ProbeContext<'_>, word: &str) -> Result<Option<ElementRef>> {
    for _ in 0..3 {
        let page = roamer.get_page().await?;
        if let Some(form) = all(&page).into_iter().find(|form| holds_word(form, word)) {
            return Ok(Some(ElementRef::from_element(&page, form.button)));
        }
        let Some(way) = way_to(&page, word) else { break };
        if roamer
            .perform_interaction(&ElementRef::from_element(&page, way), Interaction::Click)
            .await?
            .has_loaded_page()
        {
            roamer.discover_without_path().await?;
        }
    }
    Ok(None)
}

/// `saved` is the page that sending the form led to.
pub async fn check(
    roamer: &mut ProbeContext<'_>,
    form: &Form<'_>,
    entries: &Entries,
    saved: &Page,
) -> Result<()> {
    let marked = super::saving::marked(roamer, entries);
    let page = roamer.get_page().await?;
    let reopened = match marked.iter().find(|(_, _, word)| page.text().contains(word)) {
        _ if form.is_filled() => roamer.revisit_task().await.ok(),
        Some((_, _, word)) => open_new_record(roamer, word).await?,
        None => None,
    };
    let Some(button) = reopened else { return Ok(()) };
    let again = Form::of(button.element());
    let (before, now) = (form.fields(), again.fields());
    let typed = |index: usize| entries.iter().find(|(at, _)| *at == index).map(|(_, it)| it);
    // If nothing of the edit is there, this may be a form for new records that has defaults.
    let is_an_edit = words::contains_any_phrase(form.button.label(), &["save", "update"])
        && !marked.iter().any(|(_, _, word)| is_stated(saved, word) && is_stated(&page, word))
        && before
            .iter()
            .map(|it| get_displayed_value(*it))
            .eq(now.iter().map(|it| get_displayed_value(*it)));
    let is_kept = |(_, value, word): &(_, &str, &str)| {
        holds_word(&again, word)
            || holds_word(&again, &value[..value.floor_char_boundary(4)])
                && value.starts_with(SPECIAL_CHARACTERS)
    };
    let texts = |fields: &[Element]| {
        Vec::from_iter(
            fields.iter().filter(|it| it.input == "text").map(|it| get_displayed_value(*it)),
        )
    };
    let is_same_record = marked.is_empty() && form.is_for_edits() && texts(&before) == texts(&now);
    if !marked.iter().any(is_kept) && !is_an_edit && !is_same_record {
        return Ok(());
    }
    roamer.record_check(&format!("Open \"{}\" again", form.name()));
    for (index, field) in before.iter().enumerate() {
        let Some(current) = twin(*field, &before, &now) else { continue };
        let is_text = field.textual && !matches!(&*field.input, "" | "password" | "tel");
        let is_choice = field.is_choice_list() && !field.multiple;
        let is_untouched = form.is_filled()
            && !get_displayed_value(*field).is_empty()
            && (!words::contains_any_phrase(field.label(), &DERIVED)
                || is_shifted(&get_displayed_value(*field), &get_displayed_value(current)));
        let wanted = typed(index)
            .filter(|it| *it != ANY_OPTION)
            .cloned()
            .or(is_untouched.then(|| get_displayed_value(*field)));
        let shown = get_displayed_value(current);
        let Some(wanted) = wanted.filter(|it| (is_text || is_choice) && !is_same(&shown, it))
        else {
            continue;
        };
        // An app may strip markup from a note, or make a name into a handle.
        let word = roamer.find_token(&wanted);
        let is_spoilt = is_garbled(&shown, &wanted)
            || values::is_lowercased(&shown, &wanted)
                && words::contains_any_phrase(field.label(), &KEEPS_CASE);
        let is_tidied = word.is_some_and(|word| shown.contains(word)) && !is_spoilt;
        let is_rewritten = word.is_none() && !shown.is_empty() && field.input == "text";
        if words::contains_any_phrase(field.label(), &NOT_SHOWN_AGAIN)
            || is_tidied && !values::is_free_text(*field)
        {
            continue;
        }
        let (name, label) = (form.name(), label_of(*field));
        let code =
            if typed(index).is_some() { "field-not-saved" } else { "unedited-field-changed" };
        let found = Violation::warning(
            code,
            format!("{} changed", form.identity()),
            match typed(index) {
                Some(_) => format!("\"{name}\" does not save {label} as it was entered"),
                None => format!("Saving \"{name}\" changes {label}, which was not edited"),
            },
            format!("{label} is \"{wanted}\" when the form is opened again"),
            format!("It is \"{shown}\"."),
        );
        // A field after a choice that is off may count only once that is on.
        let is_unused = shown == get_displayed_value(*field)
            && index.checked_sub(1).is_some_and(|it| before[it].checked == Some(false));
        if is_tidied || is_unused || is_rewritten && typed(index).is_some() {
            roamer.report_violation(found).await?;
            continue;
        }
        let wish = LocatorHints {
            excluded_text: is_choice.then(|| shown.clone()).filter(|it| !it.is_empty()),
            ..LocatorHints::default()
        };
        let on = roamer.session.generate_locator(current.element_id(), &wish).await?;
        let check = match wanted.parse::<f64>() {
            _ if is_choice => build_selected_assertion(on, current, &wanted),
            // The mended app may show the number with decimals.
            Ok(_) => Assertion::Value { on, value: shown.into(), negated: true },
            Err(_) => Assertion::Value { on, value: wanted.into(), negated: false },
        };
        return roamer.report_violation(found.into_bug(check)).await;
    }
    if form.is_filled() { compare_ticks(roamer, form, &again, &[]).await.map(drop) } else { Ok(()) }
}

fn is_state(field: Element<'_>) -> bool {
    (field.role == "checkbox" && !field.required || field.role == "radio")
        && !field.label().is_empty()
        && !field.self_and_ancestors().any(|it| it.role == "row")
        && !words::contains_any_phrase(field.label(), &DEEDS)
}

/// Whether each box is as it was left. Once one was flipped, the others may rightly follow it.
async fn compare_ticks(
    roamer: &mut ProbeContext<'_>,
    form: &Form<'_>,
    again: &Form<'_>,
    flipped: &[Element<'_>],
) -> Result<bool> {
    let (before, now) = (form.fields(), again.fields());
    let judged = before.iter().filter(|it| is_state(**it));
    for field in judged.filter(|it| flipped.is_empty() || flipped.contains(it)) {
        let wanted = field.checked == Some(flipped.is_empty());
        let current = twin(*field, &before, &now).filter(|it| it.checked != Some(wanted));
        let Some(current) = current else { continue };
        let (name, label) = (form.name(), label_of(*field));
        let state = |is_on: bool| if is_on { "checked" } else { "unchecked" };
        let code =
            if flipped.is_empty() { "unedited-checkbox-changed" } else { "checkbox-not-saved" };
        let found = Violation::warning(
            code,
            format!("{name} {label}"),
            match flipped {
                [] => format!("Saving \"{name}\" changes {label}, which was not edited"),
                _ => format!("\"{name}\" does not save {label}"),
            },
            format!("{label} is {} when the form is opened again", state(wanted)),
            format!("It is {}.", state(!wanted)),
        );
        let on = roamer.session.generate_locator(current.element_id(), &Default::default()).await?;
        let check = Assertion::State { on, state: AssertedState::Checked, negated: !wanted };
        return roamer.report_violation(found.into_bug(check)).await.map(|()| false);
    }
    Ok(true)
}

/// Flips a record's boxes one at a time, since they may depend on each other.
pub async fn check_ticks(roamer: &mut ProbeContext<'_>) -> Result<()> {
    // From the last, since the first is often the one that switches the record off.
    for rank in 0..MOST_TICKS {
        let button = roamer.restore_task_state().await?;
        let form = Form::of(button.element());
        let fields = form.fields();
        // Radio buttons after another choice may count only for one of its answers.
        let is_free_choice = |it: Element| {
            let is_rival = |other: &Element| other.role == "radio" && other.group == it.group;
            let mut earlier = fields.iter().take_while(|other| **other != it);
            it.checked == Some(false)
                && earlier.all(|other| other.checked.is_none() || is_rival(other))
                && fields.iter().any(|other| is_rival(other) && other.checked == Some(true))
        };
        let can_flip = |it: Element| is_state(it) && (it.role != "radio" || is_free_choice(it));
        let mut boxes = fields.iter().enumerate().rev().filter(|(_, it)| can_flip(**it));
        let Some((index, field)) = boxes.nth(rank).filter(|_| form.is_for_edits()) else { break };
        let flip = if field.checked == Some(true) { "no" } else { "yes" };
        if !send(roamer, &button, &vec![(index, flip.into())], Interaction::Click)
            .await?
            .is_accepted()
        {
            continue;
        }
        let button = roamer.revisit_task().await?;
        roamer.record_check(&format!("Flip {} in \"{}\"", label_of(*field), form.name()));
        if !compare_ticks(roamer, &form, &Form::of(button.element()), &[*field]).await? {
            break;
        }
    }
    Ok(())
}
