//! Verifies that the value that a goal entered last survives a reload.

use super::step_log::StepLog;
use crate::{
    interaction::ActionContext,
    semantics::persistence::is_same_view,
    session::{Authorization, Result, Session, SettleMode, fail},
    trace::{Action, Status, StepPhase},
};

/// Reloads and asserts that the typed value persists, since a page may echo an unsaved value.
pub async fn assert_persisted(context: &mut ActionContext<'_>, log: &StepLog) -> Result<()> {
    let Some(assertion) = context.last_action.echo_assertion.take() else { return Ok(()) };
    context.session.begin_sentence("Reload to see that it was kept", StepPhase::Expect);
    let reloaded = context.session.perform_action(Action::Reload, &Authorization::default()).await;
    let is_shown = async |session: &mut Session| {
        matches!(session.record_if_passing(assertion.clone()).await, Ok(true))
    };
    let mut is_persisted = reloaded.is_ok() && is_shown(context.session).await;
    // A task must store its record. A step only has to perform its click.
    let is_required = log.ends_with_task
        && reloaded.is_ok_and(|effect| is_same_view(&effect.before, &effect.after));
    while is_required && !is_persisted && !context.session.get_remaining_timeout().is_zero() {
        context.session.take_settled_snapshot(SettleMode::Default).await?;
        is_persisted = is_shown(context.session).await;
    }
    if is_persisted || is_required {
        let status = if is_persisted { Status::Passed } else { Status::Failed };
        (context.reporter.on_step)(context.session.end_sentence(status));
        if !is_persisted {
            fail!("the value that the last task entered is gone after a reload");
        }
        return Ok(());
    }
    context.session.take_sentence_steps();
    context.session.add_note("What the last step entered is not shown after a reload.".into());
    Ok(())
}
