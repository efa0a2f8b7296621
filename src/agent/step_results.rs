//! Ends sentences, and attributes a rejection to the sentence that caused it.

use crate::{
    interaction::{
        ActionContext,
        rejection::{detect_late_rejection, fail_on_app_error, get_first_line},
    },
    session::{Result, StepError},
    trace::{Status, StepResult, Verdict},
};

/// Records the `outcome` of `sentence`. Returns the goal's verdict if the sentence failed.
pub async fn finish_sentence(
    context: &mut ActionContext<'_>,
    sentence: &str,
    outcome: Result<()>,
) -> Option<Verdict> {
    let Err(error) = outcome else {
        end_step(context, Status::Passed).await;
        return None;
    };
    if matches!(error, StepError::Failed(_)) {
        detect_late_rejection(context).await.ok();
        if let Err(rejection) = fail_on_app_error(context) {
            let verdict = context.session.classify_error(&rejection);
            end_step_after_rejection(context, verdict.status);
            return Some(verdict);
        }
    }
    let Verdict { status, reason } = context.session.classify_error(&error);
    end_step(context, status).await;
    Some(Verdict::new(status, format!("{}: {reason}", get_first_line(sentence))))
}

/// Ends the current sentence with `status`. A passed one is withheld while it is provisional.
async fn end_step(context: &mut ActionContext<'_>, status: Status) {
    let is_rejected = status == Status::Passed && context.rejection.app_error.is_some();
    if is_rejected && context.reporter.screenshot.is_none() {
        context.reporter.screenshot = context.session.take_screenshot().await;
    }
    context.reporter.results.push(context.session.end_sentence(status));
    if status != Status::Passed || !is_rejected && context.rejection.unfinished.is_none() {
        context.reporter.flush_steps();
    }
}

/// Sets the rejected sentence to `status`, and removes the later sentences, which have all ended.
pub fn fail_rejected_step(context: &mut ActionContext<'_>, status: Status) {
    let results = std::mem::take(&mut context.reporter.results);
    let screenshot = context.reporter.screenshot.take();
    (context.rejection.explanations, context.rejection.unfinished) = (None, None);
    let later_count = results.len().saturating_sub(1);
    if let Some(rejected) = results.into_iter().next() {
        context.session.fail_earlier_sentence(later_count, status, screenshot);
        (context.reporter.on_step)(StepResult { status, ..rejected });
    }
}

/// Ends the current sentence after a rejection of this or an earlier sentence.
fn end_step_after_rejection(context: &mut ActionContext<'_>, status: Status) {
    context.reporter.results.push(context.session.end_sentence(status));
    fail_rejected_step(context, status);
}
