//! Works each button, toggle and lone field, and notices those that do nothing.

use std::collections::HashMap;

use super::{
    Candidate, Probe, carts, declining, deleting, forms, get_active_region, is_own_account, links,
    rows, standalone_input, toggle_persistence,
};
use crate::{
    guard::{classify_risk, is_sign_out_label},
    interaction::{ElementRef, Interaction, error_detection::find_app_error},
    page::{Element, Page},
    roam::{
        normalization::strip_digits, probe_context::ProbeContext, replay::find_selection,
        site_map::compute_fingerprint, violation::Violation,
    },
    scenario::Scenario,
    semantics::{
        checkout::{advances_checkout, get_selection_kind},
        items, regions, words,
    },
    session::{ActionEffect, Result},
    trace::Assertion,
};

pub const PROBE: Probe = Probe {
    kind: "control",
    title: "Buttons do something",
    topics: "button empty",
    find_candidates,
    run: |roamer, control| {
        let may_ask = is_sweeping(control.element()) && roamer.environment.scenario.disposable;
        Box::pin(run(
            roamer,
            control,
            if may_ask { Interaction::ClickAndDecline } else { Interaction::Click },
        ))
    },
};

const MOST_ROWS: usize = 8;
/// A button that starts with one of these always has something to show for itself.
const PROMISES: [&str; 28] = [
    "star", "unstar", "follow", "unfollow", "watch", "unwatch", "reopen", "reply", "preview",
    "toggle", "comment", "place", "add", "new", "create", "edit", "remove", "delete", "next",
    "continue", "checkout", "proceed", "open", "view", "show", "buy", "order", "details",
];

/// These do their work outside the page, or another probe presses them.
const SLIGHT: [&str; 11] = [
    "help", "cancel", "close", "dismiss", "back", "copy", "print", "share", "search", "download",
    "upload",
];

fn is_worded_as_promise(control: Element<'_>) -> bool {
    let first = words::tokenize_text(control.label()).into_iter().next().unwrap_or_default();
    // A link to "#" is a button in all but name.
    matches!(&*control.role, "button" | "link") && PROMISES.contains(&&*first)
        || control.role == "button"
            && (words::contains_any_phrase(control.label(), &["choose all", "mark all"])
                || words::is_one_of(control.label(), &["about", "settings", "menu"]))
}

fn find_candidates<'p>(page: &'p Page, scenario: &Scenario) -> Vec<Candidate<'p>> {
    let mut alike: HashMap<String, usize> = HashMap::new();
    let forms = forms::all(page);
    let submitters: Vec<_> = forms.iter().map(|form| form.button).collect();
    let is_lone_field = |field: Element| {
        standalone_input::is_adjustable(field)
            && !forms.iter().any(|form| form.area.contains(field))
    };
    let is_pressable = |it: &Element| {
        let is_plain = !it.is_field()
            && links::destination(*it).is_none()
            && !it.is_wrapper()
            && (!it.role.is_empty() || it.text().len() < 40);
        (is_plain && !submitters.contains(it) && !deleting::deletes_row(*it) || is_lone_field(*it))
            && !it.disabled
            && !is_sign_out_label(it.label())
            && it.role != "option"
            && !it.is_dialog()
            && !(it.label().chars().count() < 2 && it.ancestors().any(Element::is_message))
    };
    let offer = |control: Element<'p>| {
        let is_shared = control
            .ancestors()
            .any(|it| matches!(&*it.role, "navigation" | "banner" | "contentinfo"));
        let row = items::find_enclosing_item(control).filter(|row| row.text() != control.text());
        let name = if row.is_some() && control.role != "button" && control.input != "number" {
            control.hints.as_str()
        } else {
            control.label()
        };
        let place = if is_shared { String::new() } else { ProbeContext::format_page_url(page) };
        let mut key = strip_digits(&format!("{place} {} {name}", control.role));
        // Each step of a wizard has its own.
        key.extend(is_for_next_step(control).then(|| format!(" {}", compute_fingerprint(page))));
        let rank = *alike.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        let is_risky = classify_risk(control.label()).is_some();
        let is_in_form = forms.iter().any(|form| form.area.contains(control));
        let promise = promise_of(control, rank, is_in_form, scenario);
        let is_own = (is_risky || control.submits || control.is_field())
            && is_own_account(row.unwrap_or(regions::find_form(control)), scenario);
        (rank < if control.is_field() { 1 } else { MOST_ROWS } && !is_own).then(|| Candidate {
            control,
            key: format!("{key} {rank}"),
            priority: promise,
        })
    };
    // A row's menu may hold the only way to edit it.
    let is_offered = |it: &Element| {
        it.control
            && (!it.hidden
                || rows::edits(*it)
                    && items::find_enclosing_item(*it).is_some_and(|row| !row.hidden)
                    && !it.ancestors().any(Element::is_dialog))
    };
    get_active_region(page)
        .subtree()
        .filter(is_offered)
        .filter(is_pressable)
        .filter_map(offer)
        .collect()
}

/// `rank` counts the like controls before it, as in the rows above.
fn promise_of(control: Element<'_>, rank: usize, is_in_form: bool, scenario: &Scenario) -> f32 {
    let consequence = classify_risk(control.label());
    let is_work = toggle_persistence::is_switch(control)
        || control.role == "tab"
        || words::contains_any_phrase(control.label(), &["mark"])
        || is_worded_as_promise(control)
            && !words::contains_any_phrase(control.label(), &["toggle"]);
    let is_minor = control.role != "button" && !is_work
        || !control.label().contains(char::is_alphabetic)
        || !is_work && words::contains_any_phrase(control.label(), &SLIGHT)
        || control.label().ends_with('?')
        || control.ancestors().take(2).any(|it| it.role == "columnheader")
        || !toggle_persistence::is_switch(control)
            && (is_in_form && (control.submits || control.text().is_empty())
                || control.ancestors().any(|it| it.role == "toolbar"));
    if is_for_next_step(control)
        || matches!(consequence, Some("buy" | "pay")) && scenario.disposable
    {
        // The pages of an order lie behind it.
        0.9
    } else if opens_form(control) && rank == 0 && !is_minor && !is_in_form {
        1.05
    } else if declining::declines(control) {
        0.9
    } else if is_sweeping(control)
        && scenario.reset.is_some()
        && control.page.find_dialog().is_none()
    {
        // It mostly asks first. If not, the main work has been done, and proofs get their data back.
        0.55
    } else if consequence.is_some() {
        0.05
    } else if standalone_input::is_quantity(control) {
        // A quantity moves money.
        0.85
    } else if rank > 1 || is_minor && control.role == "button" {
        0.3
    } else if is_minor {
        0.5
    } else {
        // The second row shows a mix-up of records, which the first cannot.
        0.06 * rank as f32 + if is_work { 0.85 } else { 0.7 }
    }
}

/// As "New contact" does, and not "Add to cart" or a form's own "Add".
fn opens_form(control: Element<'_>) -> bool {
    let terms = words::extract_terms(control.label());
    matches!(&terms[..], [first, _, ..] if first == "add")
        && control.role == "button"
        && !control.submits
        && !words::contains_any_phrase(control.label(), &["to", "all", "another"])
}

fn is_for_next_step(control: Element<'_>) -> bool {
    let first = words::tokenize_text(control.label()).into_iter().next().unwrap_or_default();
    control.role == "button" && matches!(&*first, "continue" | "proceed" | "review")
        || words::is_one_of(control.label(), &["next step"])
}

fn is_sweeping(control: Element<'_>) -> bool {
    classify_risk(control.label()) == Some("delete")
        && words::contains_any_phrase(control.label(), &["all"])
}

async fn run(roamer: &mut ProbeContext<'_>, spot: ElementRef, press: Interaction) -> Result<()> {
    let control = spot.element();
    if control.is_field() {
        return standalone_input::run(roamer, &spot).await;
    }
    let label = control.label();
    let mut effect = roamer.perform_interaction(&spot, press).await?;
    declining::check(roamer, control, &effect).await?;
    if effect.dialogs.iter().any(|it| !it.accepted) && is_sweeping(control) {
        roamer.defer_continuation(0.05, |roamer| {
            Box::pin(async {
                let spot = roamer.restore_task_state().await?;
                run(roamer, spot, Interaction::Click).await
            })
        });
        return Ok(());
    }
    let has_shown = |effect: &ActionEffect| effect.is_observable() || effect.has_suppressed_write;
    // A link may be to the view that is shown, with nothing to say so.
    let is_own_view = control
        .page
        .visible_elements()
        .any(|it| it.is_heading() && it.to_single_line() == control.to_single_line());
    let is_worded_so = is_worded_as_promise(control)
        && !is_own_view
        && !control.self_and_ancestors().take(2).any(|it| it.classes.contains("disabled"));
    let opens =
        control.expanded == Some(false) && control.role == "button" || control.role == "tab";
    let promises = is_worded_so && !control.marked || opens && !control.is_current();
    if !has_shown(&effect) && promises {
        roamer.wait_for_delayed_effect(&mut effect).await?;
    }
    roamer.record_check(&format!("Click \"{label}\""));
    if has_shown(&effect) {
        let refusal = find_app_error(&effect, None).or(effect
            .dialogs
            .iter()
            .find(|it| it.kind == "alert")
            .map(|it| it.message.to_string()));
        roamer.is_ineffective = refusal.is_some();
        if let Some(dialog) = effect.dialogs.first() {
            roamer
                .record_assertion(Assertion::DialogShown { text: dialog.message.clone() })
                .await?;
        }
        if control.role == "button"
            && control.expanded.is_none()
            && label.contains(char::is_alphabetic)
            && !effect.has_suppressed_write
            && effect.rejection.is_none()
        {
            roamer.record_feature(refusal.map_or(
                format!("\"{}\" works", strip_digits(label).trim_end_matches("()").trim()),
                |said| format!("\"{label}\" says: {said}"),
            ));
        }
        rows::check(roamer, &spot, &effect).await?;
        if effect.has_loaded_page() && !effect.wrote {
            return roamer.discover_by_url().await;
        }
        let has_moved = links::path_of(&effect.before.url) != links::path_of(&effect.after.url);
        if has_moved && !effect.wrote && effect.after.find_dialog().is_none() {
            return roamer.discover_by_route().await;
        }
        let question = deleting::answer(&effect, &["yes", "confirm", "ok"]);
        match question.filter(|_| toggle_persistence::is_switch(control)) {
            Some(yes) => {
                effect = ActionEffect {
                    before: effect.before,
                    ..roamer.perform_interaction(&yes, Interaction::Click).await?
                }
            }
            // The way to its opposite is not to press it again.
            None if toggle_persistence::is_switch(control) && effect.wrote => {
                roamer.discover_without_path().await?
            }
            None => roamer.discover_page().await?,
        }
        toggle_persistence::check(roamer, &spot, &effect).await?;
        return carts::check_emptied(roamer, &effect).await;
    }
    roamer.is_ineffective = true;
    // With nothing entered or chosen, many a button rightly has nothing to do.
    let area = items::find_enclosing_item(control).unwrap_or(regions::find_form(control));
    let needs_input = area.controls().any(|it| {
        it.is_field()
            && it.role != "searchbox"
            && (it.value.as_deref() == Some("") || it.checked == Some(false) || it.multiple)
    }) && area.text().len() < 1500
        && !words::contains_any_phrase(label, &["all"]);
    // An earlier step may have opened what it is for.
    let is_open = roamer.path().split_last().is_some_and(|(last, earlier)| {
        earlier.iter().any(|beat| beat.title == last.title)
            || earlier.len() > 1 && !forms::all(&effect.after).is_empty()
    });
    // With nothing selected, a checkout may rightly stay closed. It is tried again after a selection.
    let needs_selection = advances_checkout(control)
        && find_selection(roamer.path()).is_none()
        && effect.after.root().controls().any(|other| get_selection_kind(other).is_some());
    if promises
        && !needs_input
        && !needs_selection
        && !is_open
        && roamer.session.observed_events().requests.is_empty()
        && !roamer.session.has_blocked_resources()
    {
        let found = Violation::warning(
            "control-unresponsive",
            format!("{label} {}", control.classes),
            format!("\"{label}\" does nothing"),
            format!("Clicking \"{label}\" has an effect"),
            "Nothing changed on the page, and no request was sent.",
        );
        // At the end of a list, "Next" and "Show more" have nowhere to go, and "Remove all" may
        // have nothing left. A link may only scroll.
        let may_be_spent = words::contains_any_phrase(label, &["next", "more"])
            || words::contains_any_phrase(label, &["all"]) && !has_choices_beside(control)
            || control.role == "link"
                && words::contains_any_phrase(
                    label,
                    &["view", "show", "details", "continue", "comment", "order", "buy"],
                );
        roamer
            .report_violation(if may_be_spent { found } else { found.into_bug(Assertion::Reacted) })
            .await?;
    }
    Ok(())
}

/// It offers to take over a list that stands beside it and is not empty.
fn has_choices_beside(control: Element<'_>) -> bool {
    let mut beside = control.parent().into_iter().flat_map(Element::controls);
    words::contains_any_phrase(control.label(), &["choose all", "add all"])
        && beside.any(|it| it.multiple && !it.options.is_empty())
}
