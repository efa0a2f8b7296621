//! A form's choices: drop-down lists, ratings, and lists whose entries are moved to another.

use super::{Entries, Form, reopening, send};
use crate::{
    interaction::{ElementRef, Interaction},
    page::Element,
    roam::{checks::drop_downs, probe_context::ProbeContext, values, violation::Violation},
    semantics::{values::get_displayed_value, words},
    session::{Result, StepError},
    trace::{Assertion, TextMatch},
};

/// As an entry, it stands for whichever option a drop-down list turns out to have.
pub const ANY_OPTION: &str = "\0";
const MOST_CHOICES: usize = 4;

/// It shows no option, or words that ask for one.
pub fn is_unchosen(field: Element<'_>) -> bool {
    let shown = get_displayed_value(field);
    !shown.contains(char::is_alphanumeric)
        || words::contains_any_phrase(&shown, &["select", "choose", "please"])
}

pub fn is_drop_down(field: Element<'_>) -> bool {
    field.role == "combobox" && field.tag != "select"
}

/// Opens the list and takes its first real option. One that only suggests as it is typed into gets a word.
pub async fn choose_any(roamer: &mut ProbeContext<'_>, field: &ElementRef) -> Result<()> {
    let effect = roamer.perform_interaction(field, Interaction::Click).await?;
    let is_real = |it: &Element| {
        it.role == "option"
            && !it.disabled
            && effect.before.find(it.element_id()).is_none_or(|old| old.hidden)
            && it.text().contains(char::is_alphanumeric)
            && !words::contains_any_phrase(
                it.text(),
                &["select", "choose", "none", "no", "loading"],
            )
    };
    let (spot, deed) = match effect.after.visible_elements().find(is_real) {
        Some(option) => (ElementRef::from_element(&effect.after, option), Interaction::Click),
        None if field.element().textual => {
            (field.clone(), Interaction::Type(roamer.generate_token()))
        }
        None => (field.clone(), Interaction::Key("Escape")),
    };
    roamer.perform_interaction(&spot, deed).await.map(drop)
}

/// The star to press in a rating that is no field.
pub fn rating<'p>(form: &Form<'p>) -> Option<Element<'p>> {
    let is_star = |it: &Element| {
        let mut markup =
            it.self_and_ancestors().take(3).map(|it| words::split_camel_case(&it.classes));
        it.text().chars().count() < 2
            && markup.any(|it| words::contains_any_phrase(&it, &["star", "stars", "rating"]))
    };
    let fourth = |row: Element<'p>| {
        let star = row.children().filter(|it| !it.hidden && is_star(it)).nth(3);
        star.filter(|it| !it.subtree().any(Element::is_field))
    };
    form.area.subtree().find_map(fourth)
}

fn lists<'p>(form: &Form<'p>) -> Vec<Element<'p>> {
    form.fields().into_iter().filter(|it| it.multiple).collect()
}

/// What is moved to the list of chosen things is there when a record's form is opened again.
pub async fn check_transfers(roamer: &mut ProbeContext<'_>) -> Result<()> {
    // A form may have two such pairs. A button whose work is done is disabled.
    for rank in 0..2 {
        let button = roamer.restore_task_state().await?;
        let form = Form::of(button.element());
        let moves_all = |it: &Element| {
            !it.disabled && words::contains_any_phrase(it.label(), &["choose all", "add all"])
        };
        let Some(mover) = form.area.controls().find(moves_all).filter(|_| form.is_for_edits())
        else {
            break;
        };
        roamer.perform_interaction(&button.with_element(mover), Interaction::Click).await?;
        let moved = roamer.find_element(&button).await?;
        let (before, now) = (lists(&form), lists(&Form::of(moved.element())));
        let gain = |(at, (then, now)): (usize, (&Element, &Element))| {
            Some((at, now.options.iter().find(|it| !then.options.contains(it))?.clone()))
        };
        let Some((at, option)) = before.iter().zip(&now).enumerate().find_map(gain) else { break };
        if !send(roamer, &moved, &Vec::new(), Interaction::Click).await?.is_accepted() {
            break;
        }
        let again = roamer.revisit_task().await?;
        let (name, lists) = (form.name(), lists(&Form::of(again.element())));
        roamer.record_check(&format!("Choose \"{option}\" in \"{name}\""));
        let is_lost = |it: &&Element| lists.len() == now.len() && !it.options.contains(&option);
        let Some(list) = lists.get(at).filter(is_lost) else { continue };
        let found = Violation::warning(
            "selection-not-saved",
            format!("{} {rank} chosen", form.identity()),
            format!("\"{name}\" does not save what was chosen"),
            format!("\"{option}\" is among what was chosen when the form is opened again"),
            format!("The {list} does not have it."),
        );
        let on = roamer.session.generate_locator(list.element_id(), &Default::default()).await?;
        let check = Assertion::Text {
            on,
            text: option.into(),
            text_match: TextMatch::Contains,
            negated: false,
        };
        return roamer.report_violation(found.into_bug(check)).await;
    }
    Ok(())
}

/// Gives each of a record's lists another option. If they do not go together, it takes them one at a time.
pub async fn check_lists(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let button = roamer.restore_task_state().await?;
    let fields = Form::of(button.element()).fields().into_iter();
    for field in fields.filter(|it| drop_downs::is_unopened(*it)).take(MOST_CHOICES) {
        drop_downs::learn(roamer, &button.with_element(field)).await?;
    }
    for only in [None].into_iter().chain((0..MOST_CHOICES).map(Some)) {
        let button = roamer.restore_task_state().await?;
        let form = Form::of(button.element());
        let fields = form.fields();
        // A list of actions, or of things to add, shows none of its options as chosen.
        let is_chosen = |it: Element| {
            it.is_choice_list()
                && !is_unchosen(it)
                && !words::contains_any_phrase(it.label(), &["action", "language", "locale"])
        };
        let lists =
            fields.iter().enumerate().filter(|(_, it)| is_chosen(**it) && form.is_for_edits());
        let others =
            lists.filter_map(|(at, it)| Some((at, values::choose_valid_option(*it)?.into())));
        let entries: Entries =
            others.skip(only.unwrap_or(0)).take(only.map_or(MOST_CHOICES, |_| 1)).collect();
        if entries.is_empty() {
            break;
        }
        let reply = match send(roamer, &button, &entries, Interaction::Click).await {
            Err(StepError::Failed(_)) => continue,
            reply => reply?,
        };
        if reply.is_accepted() {
            reopening::check(roamer, &form, &entries, &reply.effect.after).await?;
            if only.is_none() {
                break;
            }
        }
    }
    Ok(())
}
