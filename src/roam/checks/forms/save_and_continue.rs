//! "Save and add another" and "Save and continue editing" lead to a form again.

use super::{Form, all, entries, send};
use crate::{
    interaction::Interaction,
    roam::{probe_context::ProbeContext, violation::Violation},
    semantics::words,
    session::Result,
    trace::{Assertion, Locator, LocatorPart},
};

pub async fn check(roamer: &mut ProbeContext<'_>) -> Result<()> {
    for promise in [&["add another", "create another", "and new"][..], &["continue editing"]] {
        let button = roamer.restore_task_state().await?;
        let form = Form::of(button.element());
        let mut others = form.area.controls().filter(|it| it.submits && !form.is_filled());
        let Some(other) = others.find(|it| words::contains_any_phrase(it.label(), promise)) else {
            continue;
        };
        let entries = entries(roamer, &form, false);
        let reply = send(roamer, &button.with_element(other), &entries, Interaction::Click).await?;
        let label = other.label();
        roamer.record_check(&format!("Send \"{}\" with \"{label}\"", form.name()));
        let is_offered = |it: &Form| it.area.controls().any(|it| it.label() == label);
        if !reply.is_accepted() || all(&reply.effect.after).iter().any(is_offered) {
            continue;
        }
        let found = Violation::warning(
            "next-form-missing",
            label,
            format!("\"{label}\" does not lead to a form"),
            format!("\"{label}\" leads to a form"),
            format!("It leads to {}.", ProbeContext::format_page_url(&reply.effect.after)),
        );
        let named =
            LocatorPart::Role { role: "button".into(), name: Some(label.into()), exact: true };
        let on = Locator(vec![named, LocatorPart::Nth { index: 0 }]);
        roamer.report_violation(found.into_bug(Assertion::Visible { on })).await?;
    }
    Ok(())
}
