//! Deletes a record, and verifies that its confirmation is closed and the record is gone.

use super::records::ListRecord;
use crate::{
    interaction::{
        ActionContext, ElementRef,
        action::{ignore_recoverable_error, perform_action},
        assertion_inference::build_absence_assertion,
        click::click_element,
        dialog::confirm_if_prompted,
        effect::find_confirmation,
        wait::{WaitLimit, wait_for_page},
    },
    page::{Element, Page},
    scenario::language::{ElementKind, Instruction, Statement, Target},
    semantics::{
        confirmation::is_dismissal,
        items,
        lexicon::controls::CLOSE_WORDS,
        record_actions::{is_detail_page, is_tombstone},
        region::Region,
        resolution::{MatchPrecision, build_named_target},
        words,
    },
    session::{ActionEffect, Result, fail},
    trace::{Action, Assertion, ClickKind, Locator, LocatorPart},
};

/// A record that is being deleted.
pub struct Deletion {
    record: ListRecord,
    /// The record's row, located before the delete.
    row_locator: Option<Locator>,
    /// The control that was clicked to delete it.
    control: Option<ElementRef>,
    /// The question of the confirmation that the click opened.
    question: Option<String>,
}

/// The state of delete tasks that outlives one instruction.
#[derive(Default)]
pub struct DeletionState {
    /// A deletion whose confirmation a later step answers.
    pub pending: Option<Deletion>,
    /// The task is part of a conversation, so verification must not navigate away from the page.
    pub is_conversation: bool,
}

impl Deletion {
    /// Records that `control` was clicked, with `effect`.
    pub fn record_click(&mut self, control: &ElementRef, effect: &ActionEffect) {
        let lines =
            find_confirmation(effect).into_iter().flat_map(|question| question.text().lines());
        let mut questions =
            lines.filter(|line| line.contains('?') && !effect.before.text().contains(line));
        (self.control, self.question) = (Some(control.clone()), questions.next().map(String::from));
    }

    /// Counts the rows of `page` that list the record as existing.
    fn count_rows(&self, page: &Page) -> usize {
        let (record, original_row) = (&self.record, self.record.element_ref.element());
        let target = Target {
            kind: Some(ElementKind::Row),
            quoted: true,
            ..build_named_target(&record.title)
        };
        let matches = items::find_items_by_name(
            &[Region::from_root(page.root())],
            &target,
            MatchPrecision::HighRisk,
        );
        let mut rows: Vec<_> = matches.into_iter().map(|found| found.element).collect();
        rows.extend(page.find(original_row.element_id()).filter(|row| {
            !record.is_page && !row.hidden && row.to_single_line() == original_row.to_single_line()
        }));
        rows.retain(|row| {
            // A log may still mention the record, in a row with no control.
            let is_list_row = match record.is_page {
                true => row.controls().next().is_some(),
                false => {
                    items::is_peer(*row, original_row)
                        || row.element_id() == original_row.element_id()
                        || row.role == "row" && original_row.role == "row"
                }
            };
            is_list_row && !is_tombstone(*row, &record.title)
        });
        rows.sort_by_key(|row| row.index);
        rows.dedup();
        rows.len()
    }

    fn is_complete(&self, page: &Page) -> bool {
        let (record, original_row) = (&self.record, self.record.element_ref.element());
        let shows_list = !record.is_page
            && page.visible_elements().any(|row| {
                items::is_peer(row, original_row) && record.element_ref.page.url == page.url
            });
        let is_still_open = !shows_list
            && is_detail_page(page, &record.title)
            && self.control.as_ref().is_some_and(|control| control.has_equivalent_in(page));
        let count_before =
            if record.is_page { 1 } else { self.count_rows(&record.element_ref.page).max(1) };
        let is_confirmation_open =
            self.question.as_ref().is_some_and(|question| page.text().contains(question));
        let is_error_page = page.url.starts_with("chrome-error:");
        !is_still_open
            && !is_confirmation_open
            && !is_error_page
            && self.count_rows(page) < count_before
    }
}

/// Prepares to verify that `record`, which is on the current page, gets deleted.
pub async fn begin_deletion(
    context: &mut ActionContext<'_>,
    record: &ListRecord,
) -> Result<Deletion> {
    let row_locator = match record.is_page {
        true => None,
        false => {
            let located = context
                .session
                .generate_locator(
                    record.element_ref.element().element_id(),
                    &record.element_ref.hints,
                )
                .await;
            ignore_recoverable_error(context, located)?
        }
    };
    Ok(Deletion { record: record.clone(), row_locator, control: None, question: None })
}

/// Verifies `deletion` after `effect`, or defers that if the next step answers its confirmation.
async fn end_deletion(
    context: &mut ActionContext<'_>,
    deletions: &mut DeletionState,
    deletion: Deletion,
    effect: &ActionEffect,
) -> Result<()> {
    if matches!(
        context.clause.next_statement,
        Some(Statement::Do(Instruction::AnswerDialog { accept: false, .. }))
    ) {
        return Ok(());
    }
    let question = find_confirmation(effect);
    let has_dialog = question.is_some() || effect.after.find_dialog().is_some();
    if has_dialog
        && !deletion.is_complete(&effect.after)
        && matches!(context.clause.next_statement, Some(Statement::Do(_)))
    {
        deletions.pending = Some(deletion);
        return Ok(());
    }
    let is_unanswered = |question: &Element| {
        question.controls().any(|control| {
            is_dismissal(control.label())
                && !words::contains_any_phrase(control.label(), CLOSE_WORDS)
        }) && !effect.wrote
    };
    if let Some(question) = question.filter(is_unanswered) {
        fail!(
            "\"{}\" was not deleted: the confirmation \"{}\" is still open\nAdd a step that answers it, as in: Click \"Yes\"",
            deletion.record.title,
            question.text().lines().next().unwrap_or_default()
        );
    }
    verify_deletion(context, deletions, &deletion).await
}

/// Verifies a deferred deletion once `instruction` has closed its confirmation, or is the last
/// step.
pub async fn resume_deletion(
    context: &mut ActionContext<'_>,
    deletions: &mut DeletionState,
    deletion: Deletion,
    instruction: &Instruction,
) -> Result<()> {
    let is_declined = match instruction {
        Instruction::AnswerDialog { accept, .. } => !accept,
        Instruction::Click(target, _) => is_dismissal(&target.name),
        Instruction::Press { key, .. } => key == "Escape",
        _ => false,
    };
    if is_declined || context.rejection.app_error.is_some() {
        return Ok(());
    }
    let is_open = context.session.get_page().await?.find_dialog().is_some();
    if is_open && matches!(context.clause.next_statement, Some(Statement::Do(_))) {
        deletions.pending = Some(deletion);
        return Ok(());
    }
    verify_deletion(context, deletions, &deletion).await
}

async fn verify_deletion(
    context: &mut ActionContext<'_>,
    deletions: &mut DeletionState,
    deletion: &Deletion,
) -> Result<()> {
    let title = &deletion.record.title;
    if !wait_for_page(context.session, WaitLimit::Timeout, |page| deletion.is_complete(page))
        .await?
    {
        let page = context.session.get_page().await?;
        match deletion.question.as_ref().filter(|question| page.text().contains(*question)) {
            Some(question) => {
                fail!("\"{title}\" was not deleted: the confirmation \"{question}\" is still open")
            }
            None => fail!("\"{title}\" is still listed"),
        }
    }
    // The app may have returned to another page of the list. No later clause needs that page,
    // and an app that loads documents keeps no state in memory.
    let (list, page) = (&deletion.record.element_ref.page, context.session.get_page().await?);
    if context.clause.next_statement.is_none()
        && !deletions.is_conversation
        && !deletion.record.is_page
        && page.url != list.url
        && page.root().document != list.root().document
        && let Ok(url) = url::Url::parse(&list.url)
    {
        let effect = perform_action(
            context,
            Action::Goto { url: context.session.format_flow_url(&url).into() },
        )
        .await?;
        if !deletion.is_complete(&effect.after) {
            fail!("\"{title}\" is still listed");
        }
    }
    // A text locator finds only an element whose whole text is the title.
    let had_own_element =
        deletion.record.element_ref.page.visible_elements().any(|element| element.text() == title);
    if had_own_element && context.session.record_if_passing(build_absence_assertion(title)).await? {
        return Ok(());
    }
    let is_positional =
        |on: &Locator| on.0.iter().any(|part| matches!(part, LocatorPart::Nth { .. }));
    if let Some(on) = deletion.row_locator.clone().filter(|on| !is_positional(on)) {
        context.session.record_if_passing(Assertion::Hidden { on }).await?;
    }
    Ok(())
}

/// Clicks `control`, confirms, and verifies that the record of `deletion` is gone.
pub async fn delete_record(
    context: &mut ActionContext<'_>,
    deletions: &mut DeletionState,
    mut deletion: Deletion,
    control: &ElementRef,
    verb: &str,
) -> Result<()> {
    let effect = click_element(context, control, ClickKind::Single).await?;
    deletion.record_click(control, &effect);
    let effect = confirm_if_prompted(context, effect, verb).await?;
    if context.rejection.app_error.is_some() {
        return Ok(());
    }
    end_deletion(context, deletions, deletion, &effect).await
}
