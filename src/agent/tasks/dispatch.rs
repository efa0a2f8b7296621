//! Selects the operation that the verb and the details of a task ask for.

use super::{
    apply::{apply_to_all, apply_verb, complete_record, ensure_finished},
    create::create_record,
    deletion::{DeletionState, begin_deletion, delete_record},
    edit::edit_record,
    records::{ListRecord, resolve_record},
};
use crate::{
    agent::{
        pronouns::resolve_pronouns,
        steps::{
            pages::navigate_to,
            pointer::execute_click,
            scope::{begin_instruction, end_instruction},
        },
        target_resolver::TargetResolver,
    },
    interaction::{
        ActionContext, ElementRef, click::click_element, dialog::confirm_if_prompted,
        rejection::fail_on_app_error,
    },
    page::{Element, Page},
    scenario::language::{Instruction, Selector, Target, Task, TaskComplement, TaskVerb},
    semantics::{
        controls::{self, RequiredCapability},
        fields::find_entry_field,
        items,
        lexicon::steps::{LOCATION_PREPOSITIONS, NAME_MARKERS, SOURCE_PREPOSITIONS, STATE_MARKERS},
        regions,
        resolution::{ElementMatch, build_named_target},
        words::{self, EQUIVALENT_SCORE},
    },
    session::{Result, Session, fail},
    trace::ClickKind,
};

/// How far below `EQUIVALENT_SCORE` a control's label may score and still match a task's text.
const TASK_LABEL_TOLERANCE: f32 = 0.02;
/// How many of the leading labels for a move name its destination, as in "add to wishlist".
const DESTINATION_LABEL_COUNT: usize = 2;

pub async fn execute_task(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    deletions: &mut DeletionState,
    task: &Task,
    text: &str,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let is_plain = task
        .objects
        .iter()
        .all(|object| !object.quoted && object.selector.is_none() && object.quantity.is_none());
    let named_control = find_named_control(context, &page, text);
    if let Some(mut found) = named_control.filter(|_| is_plain) {
        let control = ElementRef::from_match(&page, found.remove(0));
        let row = find_record_row(&control, task);
        if !task.verb.is_delete() || row.is_none() {
            let effect = click_element(context, &control, ClickKind::Single).await?;
            let effect = confirm_if_prompted(context, effect, &task.verb).await?;
            return ensure_finished(context, &effect, &task.verb);
        }
        if let Some(row) = row {
            let title = control.hints.key.clone().filter(|_| control.hints.scope.is_some());
            let title = title.unwrap_or_else(|| items::get_item_title(row));
            let record =
                ListRecord { element_ref: control.with_element(row), title, is_page: false };
            let deletion = begin_deletion(context, &record).await?;
            return delete_record(context, deletions, deletion, &control, &task.verb).await;
        }
    }
    if task.objects.is_empty() {
        return match task.details.is_empty() {
            true => {
                let target = build_named_target(text.trim_end_matches('.'));
                let instruction = Instruction::Click(target.clone(), ClickKind::Single);
                let outer_precision = begin_instruction(context, &instruction);
                let outcome =
                    Box::pin(execute_click(context, resolver, &target, ClickKind::Single, text))
                        .await;
                end_instruction(context, &instruction, outer_precision, outcome).await
            }
            false => {
                create_record(context, resolver, &task.verb, &Target::default(), &task.details)
                    .await
            }
        };
    }
    for object in &task.objects {
        fail_on_app_error(context)?;
        execute_task_on_object(
            context,
            resolver,
            deletions,
            &task.verb,
            &resolve_pronouns(context, object),
            &task.details,
            object.is_back_reference,
        )
        .await?;
    }
    Ok(())
}

/// Returns the single match whose label is the whole `text` of a task.
fn find_named_control<'a>(
    context: &ActionContext<'_>,
    page: &'a Page,
    text: &str,
) -> Option<Vec<ElementMatch<'a>>> {
    let full_labels = [
        text.to_owned(),
        text.trim_end_matches('.').trim_end_matches("items").trim_end_matches("ones").to_owned(),
    ];
    full_labels
        .iter()
        .map(|label| {
            controls::resolve_controls(
                page,
                &build_named_target(label),
                RequiredCapability::Open,
                &context.resolution,
                false,
            )
        })
        .find(|found| found.len() == 1 && found[0].score >= EQUIVALENT_SCORE - TASK_LABEL_TOLERANCE)
}

/// Returns the row of the record that `control` acts on: "Delete Ann" is also the name of the
/// Delete button in Ann's row.
fn find_record_row<'a>(control: &'a ElementRef, task: &Task) -> Option<Element<'a>> {
    items::find_enclosing_item(control.element()).filter(|row| {
        let names_row = |object: &Target| words::find_substring(row.text(), &object.name).is_some();
        control.hints.scope.is_some()
            || task.objects.iter().any(names_row)
                && !items::is_site_chrome(*row)
                && items::get_item_title(*row) != control.element().label()
                && !row.role.is_empty()
    })
}

async fn execute_task_on_object(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    deletions: &mut DeletionState,
    verb: &TaskVerb,
    object: &Target,
    details: &[TaskComplement],
    is_known: bool,
) -> Result<()> {
    tracing::debug!(?verb, detail_count = details.len(), is_known, "executing task");
    let count = object.quantity.unwrap_or(1);
    let location =
        details.iter().find(|detail| LOCATION_PREPOSITIONS.contains(&detail.preposition));
    let is_move = verb.can_place() && location.is_some() && details.len() == 1;
    let is_state =
        *verb == TaskVerb::Make && details.iter().any(|detail| detail.preposition.is_empty());
    if verb.can_create() && !is_known && !is_state && object.selector.is_none() && !is_move {
        if count > 1 {
            fail!("cannot {verb} {count} records in one step\nWrite a step for each.");
        }
        return create_record(context, resolver, verb, object, details).await;
    }
    let (object, details) = apply_name_detail(object, details);
    let object = &object;
    let state = details
        .first()
        .filter(|detail| {
            details.len() == 1
                && (detail.preposition.is_empty() || STATE_MARKERS.contains(&detail.preposition))
        })
        .map(|detail| &*detail.target.phrase);
    let is_done = state.is_some_and(|state| words::extract_terms(state) == ["done"]);
    if verb.is_finish() && details.is_empty()
        || *verb == TaskVerb::Mark && is_done
        || *verb == TaskVerb::Toggle
    {
        reject_toggle_details(verb, &details)?;
        return complete_record(context, resolver.plan_cache, deletions, object, verb).await;
    }
    let labels = match (location, state) {
        (Some(location), _) if is_move => [verb.as_str(), "add"]
            .map(|verb| format!("{verb} to {}", location.target.name))
            .into_iter()
            .chain([verb.to_string()])
            .collect(),
        (_, Some(state)) if *verb == TaskVerb::Mark => vec![format!("mark {state}"), state.into()],
        _ if details.is_empty() && verb.is_buy() => {
            [verb.as_str()].iter().chain(TaskVerb::BUY).map(ToString::to_string).collect()
        }
        _ if details.is_empty() => vec![verb.to_string()],
        // `Remove Mug from the cart`
        _ if verb.is_delete()
            && object.within.is_none()
            && let [source] = &details[..]
            && SOURCE_PREPOSITIONS.contains(&source.preposition) =>
        {
            open_container(context, resolver, &source.target).await?;
            let object = Target { within: Some(Box::new(source.target.clone())), ..object.clone() };
            return Box::pin(execute_task_on_object(
                context,
                resolver,
                deletions,
                verb,
                &object,
                &[],
                is_known,
            ))
            .await;
        }
        _ => return edit_record(context, resolver, verb, object, &details).await,
    };
    if is_move && !is_known && object.quoted && is_new_entry(context.session, object).await? {
        return create_record(context, resolver, verb, object, &[]).await;
    }
    if object.selector == Some(Selector::All) {
        return apply_to_all(context, resolver.plan_cache, deletions, verb, object, &labels).await;
    }
    let record = resolve_record(context, resolver.plan_cache, object).await?;
    let is_cart =
        location.is_some_and(|detail| words::extract_terms(&detail.target.name) == ["cart"]);
    let labels = if is_move && !is_cart { &labels[..DESTINATION_LABEL_COUNT] } else { &labels[..] };
    match apply_verb(context, deletions, verb, &record, labels, count).await? {
        true => Ok(()),
        false if is_move && !is_cart || verb.can_edit() => {
            edit_record(context, resolver, verb, object, &details).await
        }
        false => fail!(
            "found nothing that would {verb} \"{}\"\nWrite the clicks as steps, in the page's own words.",
            record.title
        ),
    }
}

/// Moves a name from `details` into `object`, as in `the user named Alice`.
fn apply_name_detail(object: &Target, details: &[TaskComplement]) -> (Target, Vec<TaskComplement>) {
    let naming = details.iter().find(|detail| NAME_MARKERS.contains(&detail.preposition));
    let object = naming.map_or(object.clone(), |detail| Target {
        noun: object.name.clone(),
        ..detail.target.clone()
    });
    let details: Vec<_> =
        details.iter().filter(|detail| Some(*detail) != naming).cloned().collect();
    (object, details)
}

/// Fails if `verb` is a toggle and `details` is not empty.
fn reject_toggle_details(verb: &TaskVerb, details: &[TaskComplement]) -> Result<()> {
    if *verb == TaskVerb::Toggle
        && let Some(detail) = details.first()
    {
        fail!(
            "cannot apply \"{} {}\" to a toggle\nWrite: Check \"...\" in the row of \"...\"",
            detail.preposition,
            detail.target.phrase
        );
    }
    Ok(())
}

/// Navigates to `container`, unless it is a region of the current page.
async fn open_container(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    container: &Target,
) -> Result<()> {
    let page = context.session.get_page().await?;
    if regions::resolve_regions(&page, container, &context.resolution).is_empty() {
        navigate_to(context, resolver, container).await?;
    }
    Ok(())
}

/// Returns whether `object` is not on the page and an entry field exists, as for
/// `Add "Buy milk" to the list`.
async fn is_new_entry(session: &mut Session, object: &Target) -> Result<bool> {
    let page = session.get_page().await?;
    Ok(words::find_substring(page.text(), &object.name).is_none()
        && find_entry_field(&page).is_some())
}
