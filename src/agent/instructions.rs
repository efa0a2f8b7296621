//! Dispatches an instruction to its handler in `steps` or `tasks`.

use super::{
    steps::{
        drag::drag_element,
        forms::{execute_search, fill_form, submit_form},
        input::{clear_target, enter_value},
        locate::{locate_target, scroll_page, scroll_to_target},
        login::{sign_in, sign_out},
        pages::{close_tab, navigate_history, navigate_to, open_url, switch_tab},
        pointer::{execute_click, hover_target, set_target_checked},
        remember::store_variable,
        scope::{begin_instruction, end_instruction},
        select::select_options,
        upload::upload_to_target,
    },
    target_resolver::TargetResolver,
    tasks::{
        deletion::{DeletionState, resume_deletion},
        dispatch::execute_task,
    },
};
use crate::{
    interaction::{ActionContext, dialog::answer_dialog, keyboard::press_key},
    scenario::language::Instruction,
    semantics::{controls::RequiredCapability, lexicon::steps::SEARCH_VERBS, words},
    session::{Result, SettleMode},
    trace::Action,
};

/// Performs `instruction`, whose source is `text`, and checks the postconditions that are due.
pub async fn execute_instruction(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    deletions: &mut DeletionState,
    instruction: &Instruction,
    text: &str,
) -> Result<()> {
    let outer_precision = begin_instruction(context, instruction);
    let deletion = deletions.pending.take();
    let outcome =
        Box::pin(dispatch_instruction(context, resolver, deletions, instruction, text)).await;
    end_instruction(context, instruction, outer_precision, outcome).await?;
    match deletion {
        Some(deletion) => resume_deletion(context, deletions, deletion, instruction).await,
        None => Ok(()),
    }
}

async fn dispatch_instruction(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    deletions: &mut DeletionState,
    instruction: &Instruction,
    text: &str,
) -> Result<()> {
    match instruction {
        Instruction::Open(url) => open_url(context, url.as_deref()).await,
        Instruction::GoTo(target) => navigate_to(context, resolver, target).await,
        Instruction::Back => navigate_history(context, Action::Back).await,
        Instruction::Forward => navigate_history(context, Action::Forward).await,
        Instruction::Reload => navigate_history(context, Action::Reload).await,
        Instruction::Click(target, kind) => {
            execute_click(context, resolver, target, *kind, text).await
        }
        Instruction::Hover(target) => hover_target(context, resolver, target).await,
        Instruction::Fill { target, value } => {
            enter_value(context, resolver, target.as_ref(), value).await
        }
        Instruction::Clear(target) => clear_target(context, resolver, target, text).await,
        Instruction::FillForm { form, fields } => {
            fill_form(context, resolver, form.as_ref(), fields).await
        }
        Instruction::Select { options, from } => {
            select_options(context, resolver, options, from.as_ref()).await
        }
        Instruction::SetChecked { target, checked } => {
            set_target_checked(context, resolver, target, *checked).await
        }
        Instruction::Press { key, on } => {
            let element_ref = match on {
                Some(target) => {
                    Some(resolver.resolve_target(context, target, RequiredCapability::Click).await?)
                }
                None => None,
            };
            press_key(context, key, element_ref.as_ref()).await.map(drop)
        }
        Instruction::Wait(duration) => {
            context.last_action.notifications.clear();
            tokio::time::sleep(duration.unwrap_or_default()).await;
            context.session.take_settled_snapshot(SettleMode::Extended).await.map(drop)
        }
        Instruction::Search { query: target, field } => {
            execute_search(
                context,
                resolver,
                target,
                field.as_ref(),
                words::contains_any_phrase(text, SEARCH_VERBS),
            )
            .await
        }
        Instruction::Locate(target) => locate_target(context, resolver, target).await,
        Instruction::SignIn { user, password } => {
            sign_in(context, resolver, user.as_deref(), password.as_deref()).await
        }
        Instruction::SignOut => sign_out(context, resolver).await,
        Instruction::Submit(form) => submit_form(context, resolver, form.as_ref()).await,
        Instruction::Upload { files, to } => {
            upload_to_target(context, resolver, files, to.as_ref()).await
        }
        Instruction::Drag { source, to } => drag_element(context, resolver, source, to).await,
        Instruction::ScrollTo(target) => scroll_to_target(context, resolver, target).await,
        Instruction::ScrollPage { down } => scroll_page(context, *down).await,
        Instruction::Remember { target, name } => store_variable(context, target, name).await,
        Instruction::AnswerDialog { accept, reply } => {
            answer_dialog(context, *accept, reply.as_deref()).await
        }
        Instruction::SwitchTab(tab) => switch_tab(context, resolver, tab).await,
        Instruction::CloseTab => close_tab(context).await,
        Instruction::Task(task) => {
            Box::pin(execute_task(context, resolver, deletions, task, text)).await
        }
    }
}
