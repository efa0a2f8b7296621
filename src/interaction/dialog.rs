//! Answers confirmations and other dialogs.

use super::{
    click::click_element, context::ActionContext, effect::find_confirmation,
    element_ref::ElementRef, fill::set_field,
};
use crate::{
    page::Element,
    scenario::language::{Instruction, Statement},
    semantics::{
        buttons::find_button,
        controls,
        lexicon::{ControlIntent, controls::IRREVERSIBLE_ADVERBS},
        matcher::paraphrase::differs_in_scope,
        words::{self, MIN_LABEL_SCORE, TextQuery},
    },
    session::{ActionEffect, Result, SettleMode, fail},
    trace::ClickKind,
};

/// A button with fewer characters than this in its label is treated as a close icon.
const MIN_TEXT_LABEL_LENGTH: usize = 2;

/// Accepts a confirmation that `effect` opened, unless the next step answers it.
pub async fn confirm_if_prompted(
    context: &mut ActionContext<'_>,
    effect: ActionEffect,
    verb: &str,
) -> Result<ActionEffect> {
    let Some(question) = find_confirmation(&effect) else { return Ok(effect) };
    let is_answered_next = match &context.clause.next_statement {
        Some(Statement::Do(Instruction::AnswerDialog { .. })) => true,
        Some(Statement::Do(Instruction::Click(target, _))) => question.controls().any(|control| {
            controls::score_element(control, &TextQuery::new(&target.name)) >= MIN_LABEL_SCORE
        }),
        _ => false,
    };
    let labels: Vec<_> = [verb].into_iter().chain(ControlIntent::Accept.phrases().iter()).collect();
    // "Don't delete" and "Delete all" do not confirm a step that says neither.
    let step = context.authorization.step.clone().unwrap_or_default();
    let confirms = |button: &Element| {
        !differs_in_scope("", button.label())
            || !differs_in_scope(&step, button.label())
            || words::contains_any_phrase(button.label(), IRREVERSIBLE_ADVERBS)
    };
    match find_button(question, &labels).filter(|button| !is_answered_next && confirms(button)) {
        Some(button) => {
            click_element(
                context,
                &ElementRef::from_element(&effect.after, button),
                ClickKind::Single,
            )
            .await
        }
        None => Ok(effect),
    }
}

pub async fn answer_dialog(
    context: &mut ActionContext<'_>,
    accept: bool,
    reply: Option<&str>,
) -> Result<()> {
    if std::mem::take(&mut context.last_action.saw_native_dialog) {
        return Ok(());
    }
    let page = context.session.take_settled_snapshot(SettleMode::Extended).await?;
    let Some(dialog) =
        page.find_dialog().or((!context.input.dialog_opener.is_empty()).then(|| page.root()))
    else {
        fail!("no dialog is open")
    };
    if let Some((reply, field)) = reply.zip(dialog.controls().find(|control| control.textual)) {
        set_field(context, &ElementRef::from_element(&page, field), reply).await?;
    }
    let opener = context.input.dialog_opener.clone();
    let opener_query = TextQuery::new(&opener);
    let is_declining = |button: &Element| {
        ControlIntent::Decline.occurs_in(button.label())
            || button.label().chars().count() < MIN_TEXT_LABEL_LENGTH
    };
    let others: Vec<_> = dialog
        .controls()
        .filter(|control| control.role == "button" && !is_declining(control))
        .collect();
    let button = match accept {
        true => {
            find_button(dialog, ControlIntent::Accept.phrases()).or(others.iter().copied().find(
                |button| others.len() == 1 || opener_query.count_shared_terms(button.label()) > 0,
            ))
        }
        false => find_button(dialog, ControlIntent::Decline.phrases()),
    };
    let Some(button) = button else {
        fail!("{dialog} has no button for that\nName one, as in: Click \"OK\"")
    };
    click_element(context, &ElementRef::from_element(&page, button), ClickKind::Single)
        .await
        .map(drop)
}
