//! A form refuses what its own markup, hints and messages rule out.

use super::{
    Entries, Form, Reply, entries, is_required, label_of,
    refusals::check_silence,
    repairing::{is_blamed, is_demanded_by, mark_needed},
    send,
};
use crate::{
    interaction::Interaction,
    page::Element,
    roam::{
        checks::accounts,
        normalization::get_url_pattern,
        probe_context::ProbeContext,
        values,
        violation::{Violation, negate_assertion},
    },
    semantics::{
        checkout::find_essential_fields,
        form_feedback::{is_input_request, requires_every_field},
        words,
    },
    session::{Result, StepError},
    trace::{Assertion, Step, Text, TextSegment},
};

const MOST_TRIES: usize = 10;

/// Sends the form with fitting values but for `changes`. `None` if it cannot be sent so, which is a refusal too.
async fn send_with(
    roamer: &mut ProbeContext<'_>,
    changes: &[(usize, String)],
) -> Result<Option<Reply>> {
    let button = roamer.restore_task_state().await?;
    let mut entries = entries(roamer, &Form::of(button.element()), false);
    entries.retain(|(index, _)| changes.iter().all(|(changed, _)| changed != index));
    entries.extend(changes.iter().cloned());
    entries.sort();
    match send(roamer, &button, &entries, Interaction::Click).await {
        Err(StepError::Failed(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The checks that hold whatever was entered.
fn general(signs: &[Assertion]) -> impl Iterator<Item = &Assertion> {
    signs.iter().filter(|sign| {
        (*sign)
            .clone()
            .texts_mut()
            .iter()
            .all(|(_, text)| text.0.iter().all(|piece| matches!(piece, TextSegment::Literal(_))))
    })
}

/// If the app took `reply` just as it took the fitting values: the checks that state a refusal.
pub async fn taken_alike(
    roamer: &mut ProbeContext<'_>,
    reply: &Reply,
    good: &Reply,
) -> Result<Option<Vec<Assertion>>> {
    let place = |it: &Reply| get_url_pattern(&it.effect.after.url).split('/').count();
    let is_created = reply.writes.iter().any(|(_, status)| *status == 201);
    let messages = reply.get_outcome_message().zip(good.get_outcome_message());
    let by_message = messages.and_then(|(message, other)| message.build_presence_check(other));
    let is_accepted = reply.is_accepted()
        || reply.is_accepted_in_page()
            && by_message.is_some()
            && reply.confirmation.is_some() == good.confirmation.is_some();
    if !is_accepted
        || reply.writes != good.writes
        || reply.form_stays != good.form_stays && !is_created
        || place(reply) != place(good)
    {
        return Ok(None);
    }
    let mut has_sign = false;
    for sign in general(&good.signs) {
        has_sign |= roamer.session.evaluate_assertion(sign).await?;
    }
    // An app that always answers 200 and keeps the form open shows nothing to go by.
    let is_telling = has_sign
        || by_message.is_some()
        || !reply.form_stays
        || reply.writes.iter().any(|(_, status)| *status != 200);
    if !is_telling {
        return Ok(None);
    }
    let by_status = reply
        .writes
        .last()
        .filter(|_| !reply.effect.has_loaded_page())
        .map(|(to, _)| Assertion::SentAtMost { to: to.clone(), times: 0 });
    let shared_signs = general(&reply.signs).filter(|sign| good.signs.contains(sign));
    let prefers_signs = has_sign || by_status.is_none();
    let signs = shared_signs.chain(reply.signs.first()).filter(|_| prefers_signs);
    let by_signs = by_message.into_iter().chain(signs.cloned()).filter_map(negate_assertion);
    let mut checks = Vec::new();
    for check in by_signs.chain(by_status).chain(build_form_checks(roamer, reply)) {
        if !roamer.session.evaluate_assertion(&check).await? {
            checks.push(check);
        }
    }
    Ok(Some(checks).filter(|checks| !checks.is_empty()))
}

/// Returns the checks that the form of `reply` is still shown: by its button, and by its URL unless
/// a refusal would be served at another.
fn build_form_checks(roamer: &ProbeContext<'_>, reply: &Reply) -> Vec<Assertion> {
    let steps = roamer.path().last().into_iter().flat_map(|beat| &beat.steps);
    let button = steps
        .filter(|step| matches!(step, Step::Action(_)))
        .filter_map(Step::get_target)
        .next_back();
    let pattern = Text::from(get_url_pattern(&reply.effect.before.url));
    let keeps_url =
        !reply.effect.has_loaded_page() || reply.writes.iter().all(|(to, _)| to.pattern == pattern);
    let by_button = button.map(|on| Assertion::Visible { on: on.clone() });
    by_button
        .into_iter()
        .chain(keeps_url.then_some(Assertion::Url { pattern, negated: false }))
        .collect()
}

/// The form that edits a record is held to what the one that makes it requires.
pub fn note_required(roamer: &mut ProbeContext<'_>, form: &Form<'_>) {
    let fields = form.fields().into_iter().filter(|it| is_required(*it) && it.input != "password");
    if !form.is_filled() {
        roamer
            .required_labels
            .insert(form.identity(), fields.map(|it| label_of(it).into()).collect());
    }
}

const MISMATCH: &str = "that is not the same";

/// Changes that the form rules out, each with the field that it is about and what is wrong with that.
fn wrong_entries(fields: &[Element<'_>], typed: &[usize], word: &str) -> Vec<(Entries, String)> {
    let is_password = |index: &usize| fields[*index].input == "password";
    let passwords: Vec<_> = typed.iter().copied().filter(is_password).collect();
    let mut wrong = Vec::new();
    let repeats = |index: usize| {
        words::contains_any_phrase(
            fields[index].label(),
            &["confirm", "confirmation", "repeat", "again", "retype", "re type"],
        )
    };
    if let [.., _, last] = passwords[..]
        && repeats(last)
    {
        let other = values::generate_valid_value(fields[last], word, false);
        wrong.push((vec![(last, other)], MISMATCH.into()));
    }
    for index in typed {
        for (value, fault) in values::generate_invalid_values(fields[*index]) {
            // A password is entered twice, so that nothing else is wrong with it.
            let twins = passwords.iter().filter(|it| is_password(index) && *it > index);
            let places = [index].into_iter().chain(twins);
            wrong.push((places.map(|at| (*at, value.clone())).collect(), fault));
        }
    }
    wrong
}

pub async fn check(roamer: &mut ProbeContext<'_>, name: &str, good: &Reply) -> Result<()> {
    let button = roamer.restore_task_state().await?;
    let form = Form::of(button.element());
    let fields = form.fields();
    let typed: Vec<_> = (0..fields.len())
        .filter(|index| fields[*index].textual && !fields[*index].input.is_empty())
        .collect();
    let emptied =
        |indices: &[usize]| indices.iter().map(|index| (*index, String::new())).collect::<Vec<_>>();
    let label = |index: usize| label_of(fields[index]).to_owned();
    let identity = form.identity();
    let taken_empty = |indices: &[usize]| {
        let labels = indices.iter().map(|index| label(*index)).collect::<Vec<_>>().join(" and ");
        Violation::warning(
            "empty-required-field-accepted",
            format!("{identity} empty"),
            format!("\"{name}\" is accepted with {labels} empty"),
            format!("\"{name}\" is refused with {labels} empty"),
            "The form calls that required, yet it was accepted just as a complete one is.",
        )
        .with_suggestion("Check each required field, on the server too.")
    };

    let by_twin = roamer.required_labels.get(&identity).cloned().unwrap_or_default();
    let hint =
        form.area.text().lines().find(|line| is_input_request(line) && requires_every_field(line));
    let is_needed = |index: &usize| {
        let is_shown = !fields[*index].value.as_deref().unwrap_or_default().is_empty();
        is_required(fields[*index])
            || is_shown && by_twin.contains(&label(*index))
            || hint.is_some_and(|hint| is_demanded_by(hint, fields[*index]))
    };
    let mut required: Vec<_> = typed.iter().copied().filter(is_needed).collect();
    let essential = if form.is_order() { find_essential_fields(&fields) } else { Vec::new() };
    let (mut is_left_to_browser, mut blamed) = (false, Vec::new());
    // A step of a wizard may leave validation to a later one, and unknown words may be a refusal.
    let mut is_acceptance_certain = good.is_accepted() || good.confirmation.is_some();
    if (typed.len() > 1 || required.is_empty() && !form.is_filled())
        && let Some(reply) = send_with(roamer, &emptied(&typed)).await?
    {
        roamer.record_check(&format!("Send \"{name}\" empty"));
        is_left_to_browser = !reply.effect.settle_result.validation_errors.is_empty();
        let shown = super::all(&reply.effect.after);
        let now = shown.iter().flat_map(Form::fields).filter(|it| is_blamed(*it));
        blamed.extend(now.map(|it| label_of(it).to_owned()));
        if let Some(refusal) = &reply.refusal {
            roamer.record_feature(format!("\"{name}\" is refused when empty"));
            let is_demanded =
                |index: &usize| required.contains(index) || is_demanded_by(refusal, fields[*index]);
            required = typed.iter().copied().filter(is_demanded).collect();
        }
        check_silence(roamer, name, &reply, Some(good), "an empty form").await?;
        match taken_alike(roamer, &reply, good).await? {
            Some(checks) if !required.is_empty() => {
                let checks = if is_acceptance_certain { checks } else { Vec::new() };
                return roamer
                    .report_violation(taken_empty(&required).expect_rejection(checks))
                    .await;
            }
            Some(_) => {}
            None => is_acceptance_certain = true,
        }
    }
    if !is_acceptance_certain {
        return Ok(());
    }
    for index in required.iter().chain(&essential) {
        mark_needed(roamer, fields[*index]);
    }
    let is_essential_declared = essential.iter().any(|index| required.contains(index));

    // A browser that refuses one required field refuses each. An app has named those that it refuses,
    // and one of them is enough to see what a refusal does to the rest.
    required.retain(|index| !(is_left_to_browser && fields[*index].natively_required));
    let first = required.first().copied();
    required.retain(|index| !blamed.contains(&label(*index)) || Some(*index) == first);
    let mut taken = Vec::new();
    for index in required.into_iter().take(MOST_TRIES) {
        let Some(reply) = send_with(roamer, &emptied(&[index])).await? else { continue };
        roamer.record_check(&format!("Send \"{name}\" with {} empty", label(index)));
        check_silence(roamer, name, &reply, Some(good), &format!("an empty {}", label(index)))
            .await?;
        let Some(checks) = taken_alike(roamer, &reply, good).await? else { continue };
        // A record that has lost a field may not be found again.
        if form.is_filled() {
            return roamer.report_violation(taken_empty(&[index]).expect_rejection(checks)).await;
        }
        taken.push(index);
    }
    // Fields that are all let through are one fault.
    for indices in
        [&taken[..], &taken[..taken.len().min(1)]].into_iter().filter(|it| !it.is_empty())
    {
        let Some(reply) = send_with(roamer, &emptied(indices)).await? else { continue };
        let Some(checks) = taken_alike(roamer, &reply, good).await? else { continue };
        roamer.report_violation(taken_empty(indices).expect_rejection(checks)).await?;
        break;
    }
    if taken.is_empty()
        && !essential.is_empty()
        && !is_essential_declared
        && let Some(reply) = send_with(roamer, &emptied(&essential)).await?
    {
        roamer.record_check(&format!("Send \"{name}\" without an address or a card"));
        if let Some(checks) = taken_alike(roamer, &reply, good).await? {
            let actual =
                "An order cannot do without that, yet it was accepted just as a complete one is.";
            let found = Violation { actual: actual.into(), ..taken_empty(&essential) };
            roamer.report_violation(found.expect_rejection(checks)).await?;
        }
    }

    for (changes, fault) in
        wrong_entries(&fields, &typed, &roamer.generate_token()).into_iter().take(MOST_TRIES)
    {
        let Some(reply) = send_with(roamer, &changes).await? else { continue };
        let (index, value) = changes[0].clone();
        let what = format!("{} {fault}", label(index));
        roamer.record_check(&format!("Send \"{name}\" with {what}"));
        check_silence(roamer, name, &reply, Some(good), &what).await?;
        // A field may mend a value as it is typed.
        let is_as_typed = reply.effect.before.visible_elements().any(|it| {
            it.value.as_ref() == Some(&value)
                || it.input == "password" && fields[index].input == "password"
        });
        if let Some(checks) = taken_alike(roamer, &reply, good).await?.filter(|_| is_as_typed) {
            let found = Violation::warning(
                if fault == MISMATCH {
                    "password-mismatch-accepted"
                } else {
                    "invalid-value-accepted"
                },
                format!("{identity} {}", label(index)),
                format!("\"{name}\" accepts {what}"),
                format!("\"{name}\" refuses {what}"),
                match &*fields[index].input {
                    "password" => "It was accepted, though the form rules it out.".into(),
                    _ => format!("\"{value:.60}\" was accepted, though the field rules it out."),
                },
            );
            roamer
                .report_violation(
                    found
                        .with_suggestion("Enforce what the field declares, on the server too.")
                        .expect_rejection(checks),
                )
                .await?;
        }
    }
    Ok(())
}

/// A name that is taken may be accepted or refused, but with no crash and not in silence.
pub async fn check_repeat(roamer: &mut ProbeContext<'_>, name: &str, good: &Reply) -> Result<()> {
    let button = roamer.restore_task_state().await?;
    let form = Form::of(button.element());
    let is_named =
        |it: &Element| words::contains_any_phrase(it.label(), &["name", "username", "title"]);
    // Whoever signs up is signed in, and is not shown the form again.
    let is_for_visitors = accounts::signs_up(form.button);
    if form.is_filled() || is_for_visitors || !form.fields().iter().take(3).any(is_named) {
        return Ok(());
    }
    let entries = entries(roamer, &form, false);
    if !send(roamer, &button, &entries, Interaction::Click).await?.is_accepted() {
        return Ok(());
    }
    let Ok(button) = roamer.revisit_task().await else { return Ok(()) };
    let reply = send(roamer, &button, &entries, Interaction::Click).await?;
    roamer.record_check(&format!("Send \"{name}\" again with the same values"));
    check_silence(roamer, name, &reply, Some(good), "a name that is taken").await
}
