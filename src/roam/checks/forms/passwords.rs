//! A form that asks for the account's password is refused with another.

use super::{Form, entries, label_of, refusals::check_silence, send};
use crate::{
    interaction::{ElementRef, Interaction},
    page::Element,
    roam::{
        probe_context::ProbeContext,
        values,
        violation::{Violation, build_text_locator},
    },
    scenario::language::MessageSeverity,
    semantics::{tone::classify_element_tone, words},
    session::Result,
    trace::Assertion,
};

pub async fn check_wrong_password(
    roamer: &mut ProbeContext<'_>,
    button: &ElementRef,
) -> Result<()> {
    let form = Form::of(button.element());
    let is_asked = |it: &Element| {
        it.input == "password"
            && words::contains_any_phrase(it.label(), &["old", "current", "existing"])
    };
    let Some(field) = form.fields().into_iter().find(is_asked) else { return Ok(()) };
    let mut entries = entries(roamer, &form, false);
    let own = entries.iter_mut().find(|(index, _)| form.fields()[*index] == field);
    own.into_iter().for_each(|(_, value)| {
        *value = values::generate_valid_value(field, &roamer.generate_token(), false)
    });
    let (name, label) = (form.name(), label_of(field));
    let reply = send(roamer, button, &entries, Interaction::Click).await?;
    roamer.record_check(&format!("Send \"{name}\" with a wrong {label}"));
    check_silence(roamer, &name, &reply, None, &format!("a wrong {label}")).await?;
    let changes = reply.effect.get_changes();
    let praise = changes
        .appeared
        .iter()
        .find(|it| classify_element_tone(**it) == Some(MessageSeverity::Success));
    let Some(praise) = praise.filter(|_| reply.is_accepted()) else { return Ok(()) };
    let found = Violation::warning(
        "wrong-current-password-accepted",
        format!("{name} password"),
        format!("\"{name}\" accepts a wrong {label}"),
        format!("\"{name}\" refuses a wrong {label}"),
        format!("The page says \"{}\".", praise.to_single_line()),
    );
    roamer
        .report_violation(found.expect_rejection(vec![Assertion::Hidden {
            on: build_text_locator(praise.text(), true),
        }]))
        .await
}
