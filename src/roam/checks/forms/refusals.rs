//! A form that is refused says so, and keeps what was entered.

use super::{Entries, Form, Reply, saving::marked};
use crate::{
    page::Element,
    roam::{probe_context::ProbeContext, violation::Violation},
    semantics::{availability::is_password_field, values::get_displayed_value},
    session::Result,
    trace::Assertion,
};

fn silence(code: &'static str, form: &str, what: &str, actual: &str) -> Violation {
    Violation::warning(
        code,
        format!("{form} silent"),
        format!("\"{form}\" refuses {what} with no message"),
        format!("\"{form}\" says why it refuses {what}"),
        actual,
    )
}

pub async fn check_silence(
    roamer: &mut ProbeContext<'_>,
    form: &str,
    reply: &Reply,
    good: Option<&Reply>,
    what: &str,
) -> Result<()> {
    let effect = &reply.effect;
    // A form that leads on when it is taken, and now comes back as it was, has been refused.
    let is_drawn_again = good.is_some_and(Reply::is_redirected) && reply.is_drawn_again();
    if effect.is_observable() && !is_drawn_again
        || effect.has_suppressed_write
        || roamer.session.has_blocked_resources()
    {
        return Ok(());
    }
    let found = silence(
        "invalid-input-rejected-silently",
        form,
        what,
        match is_drawn_again {
            true => "The form came back as it was.",
            false => "Nothing was sent, and nothing on the page changed.",
        },
    );
    // A box for one line, such as a new to-do, may rightly ignore an empty one.
    let is_plain_box = effect
        .acted_on
        .and_then(|key| effect.before.find(key))
        .is_none_or(|button| Form::of(button).fields().len() < 2);
    roamer
        .report_violation(if is_plain_box && !is_drawn_again {
            found
        } else {
            found.into_bug(Assertion::Reacted)
        })
        .await
}

/// A form for a new record that comes back with what was entered, and says nothing, has refused it.
pub async fn check_return(
    roamer: &mut ProbeContext<'_>,
    form: &Form<'_>,
    entries: &Entries,
    reply: &Reply,
) -> Result<()> {
    let held: Vec<_> =
        reply.effect.after.visible_elements().filter_map(|it| it.node().value.as_ref()).collect();
    let mut words = marked(roamer, entries).into_iter().map(|(_, value, _)| value);
    if !form.says_new() || !words.any(|word| held.iter().any(|it| *it == word)) {
        return Ok(());
    }
    let found = silence(
        "valid-input-rejected-silently",
        &form.name(),
        "what was entered",
        "The form came back as it was.",
    );
    roamer.report_violation(found.into_bug(Assertion::Reacted)).await
}

/// A form that is refused still holds what was entered, passwords aside.
pub async fn check_kept(
    roamer: &mut ProbeContext<'_>,
    form: &Form<'_>,
    reply: &Reply,
) -> Result<()> {
    if form.is_sign_in() {
        return Ok(());
    }
    let is_typed = |it: &Element| {
        it.textual && !is_password_field(*it) && !get_displayed_value(*it).is_empty()
    };
    let typed: Vec<_> = form.fields().into_iter().filter(is_typed).collect();
    let shown = super::all(&reply.effect.after);
    let again = shown.iter().find(|it| it.identity() == form.identity()).map(Form::fields);
    let Some(again) = again.filter(|it| reply.refusal.is_some() && !it.iter().any(is_typed)) else {
        return Ok(());
    };
    let own = typed.iter().find(|it| roamer.find_token(&get_displayed_value(**it)).is_some());
    let twin = own.and_then(|own| Some((own, again.iter().find(|it| it.label() == own.label())?)));
    let Some((field, twin)) = twin.filter(|_| typed.len() > 1) else { return Ok(()) };
    let name = form.name();
    let found = Violation::warning(
        "input-lost-on-rejection",
        format!("{name} emptied"),
        format!("\"{name}\" loses what was entered when it is refused"),
        format!("\"{name}\" keeps what was entered when it is refused"),
        format!("All {} fields that were filled in are empty.", typed.len()),
    );
    let is_kept = roamer.build_value_assertion(*twin, &get_displayed_value(*field)).await?;
    roamer.report_violation(found.into_bug(is_kept)).await
}
