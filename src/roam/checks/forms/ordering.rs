//! An order is not taken while the page itself says that there is nothing to order.

use std::rc::Rc;

use super::{Form, Reply, entries, send, validation::taken_alike};
use crate::{
    guard::classify_risk,
    interaction::Interaction,
    roam::{
        identity::Identity, probe_context::ProbeContext, replay::ReplayStep, task::ProbeTask,
        violation::Violation,
    },
    semantics::words,
    session::Result,
    trace::{Action, Step},
};

pub fn offer_empty_order(roamer: &mut ProbeContext<'_>, name: String, good: Rc<Reply>) {
    if roamer.task.as_ref().is_some_and(|it| {
        matches!(classify_risk(it.element_ref.element().label()), Some("buy" | "pay"))
    }) {
        roamer.defer_continuation(0.85, move |roamer| {
            Box::pin(order_nothing(roamer, name.clone(), good.clone()))
        });
    }
}

async fn order_nothing(roamer: &mut ProbeContext<'_>, name: String, good: Rc<Reply>) -> Result<()> {
    // The same way, but in a clean context and without the steps that filled the cart.
    roamer.reset_session(Identity::ScenarioUser).await?;
    let shorter = |it: ProbeTask| {
        it.with_path(
            it.path
                .iter()
                .filter(|beat| !beat.is_persistent() && beat.selection.is_none())
                .cloned()
                .collect(),
        )
    };
    roamer.task = roamer.task.take().map(shorter);
    let button = roamer.restore_task_state().await?;
    let says_empty = |line: &str| {
        words::extract_terms(line).contains(&"cart".into())
            && words::contains_any_phrase(line, &["is empty"])
    };
    if !button.page.text().lines().any(says_empty) {
        return Ok(());
    }
    // A mended app may refuse sooner, and never show the form.
    let on =
        roamer.session.generate_locator(button.element().element_id(), &Default::default()).await?;
    let mut beat =
        ReplayStep::from_action("Stop if the order is not offered".into(), Action::Settle);
    beat.steps.push(Step::Action(Action::EndUnless { on }.into()));
    roamer.replay_path(&[beat]).await?;
    let entries = entries(roamer, &Form::of(button.element()), false);
    let reply = send(roamer, &button, &entries, Interaction::Click).await?;
    let Some(checks) = taken_alike(roamer, &reply, &good).await? else { return Ok(()) };
    let said = button.page.text().lines().find(|line| says_empty(line)).unwrap_or_default();
    let found = Violation::warning(
        "empty-order-accepted",
        format!("{name} nothing"),
        format!("\"{name}\" is accepted with an empty cart"),
        format!("\"{name}\" is refused with an empty cart"),
        format!("The page said \"{said}\", and the order was accepted."),
    );
    roamer.report_violation(found.expect_rejection(checks)).await
}
