//! Cancel saves nothing.

use super::{Form, entries, fill};
use crate::{
    interaction::Interaction,
    roam::{
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::lexicon::ControlIntent,
    semantics::words,
    session::Result,
    trace::{Assertion, UNIQUE},
};

pub async fn check(roamer: &mut ProbeContext<'_>, name: &str) -> Result<()> {
    let button = roamer.restore_task_state().await?;
    let form = Form::of(button.element());
    let Some(cancel) = form.area.controls().find(|it| {
        words::is_one_of(it.label(), ControlIntent::Cancel.phrases())
            || words::is_one_of(it.label(), &["discard", "discard changes"])
    }) else {
        return Ok(());
    };
    let entries = entries(roamer, &form, false);
    fill(roamer, &button, &entries).await?;
    let effect =
        roamer.perform_interaction(&button.with_element(cancel), Interaction::Click).await?;
    roamer.record_check(&format!("Fill in \"{name}\" and cancel"));
    let page = if effect.wrote { roamer.reload_page().await?.after } else { effect.after.clone() };
    let unique = roamer.session.variables()[UNIQUE].clone();
    let shown = entries
        .iter()
        .map(|(_, value)| value)
        .find(|value| value.contains(&unique) && page.text().contains(*value));
    let Some(value) = shown else {
        roamer.record_feature(format!("\"{name}\" can be cancelled"));
        return Ok(());
    };
    let found = Violation::warning(
        "cancelled-form-saved",
        format!("{name} cancel"),
        format!("Cancel saves \"{name}\""),
        format!("Cancelling \"{name}\" saves nothing"),
        format!("The page shows \"{value}\" afterwards."),
    );
    roamer
        .report_violation(
            found.into_bug(Assertion::Hidden { on: build_text_locator(value, false) }),
        )
        .await
}
