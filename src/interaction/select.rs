//! Drives native lists, custom drop-downs and dual list boxes.

use super::{
    action::{perform_action, perform_on_element},
    click::click_element,
    context::ActionContext,
    effect::record_effect,
    element_ref::ElementRef,
    keyboard::type_into,
};
use crate::{
    page::{Element, ElementId, LocatorHints},
    scenario::language::{Instruction, Statement},
    semantics::{
        controls::{self, RequiredCapability},
        lexicon::ControlIntent,
        options::{find_option, find_option_element, find_transfer_button},
        values::get_displayed_value,
        words::TextQuery,
    },
    session::{Result, Session, StepError, fail},
    trace::{Action, Assertion, ClickKind, TextMatch},
};

const MAX_LISTED_OPTIONS: usize = 12;
/// How many ancestors of an option are checked for being a floating list.
const POPUP_SEARCH_DEPTH: usize = 4;

/// Builds the error for a `value` that is not among the option `labels` of `list`.
pub fn build_missing_option_error<'a>(
    list: Element<'_>,
    value: &str,
    labels: impl Iterator<Item = &'a str>,
) -> StepError {
    let mut seen = std::collections::HashSet::new();
    let examples: Vec<_> = labels
        .filter(|label| !label.is_empty() && seen.insert(*label))
        .take(MAX_LISTED_OPTIONS)
        .collect();
    let available = if examples.is_empty() {
        String::new()
    } else {
        format!("\nIt has: {}", examples.join(", "))
    };
    StepError::Failed(format!("{list} has no unique option \"{value}\"{available}"))
}

/// Selects `values` in the native `<select>` element `list_ref`.
pub async fn select_native_options(
    context: &mut ActionContext<'_>,
    list_ref: &ElementRef,
    values: &[&str],
) -> Result<()> {
    let list = list_ref.element();
    let mut options = Vec::new();
    for value in values {
        let Some(option) = find_option(&list.options, value) else {
            return Err(build_missing_option_error(
                list,
                value,
                list.options.iter().map(String::as_str),
            ));
        };
        options.push(option.clone());
    }
    if options.len() > 1 && !list.multiple {
        fail!("{list} takes only one option");
    }
    let mut effect = perform_on_element(context, list_ref, |on| Action::Select {
        on,
        options: options.iter().map(Into::into).collect(),
    })
    .await?;
    if let Some(current) = list_ref
        .resolve_in(&effect.after)
        .filter(|current| !effect.has_loaded_page() && current.element().options == list.options)
        && !options.iter().all(|option| current.element().selected_options.contains(option))
    {
        fail!("{list} went back to \"{}\"", get_displayed_value(current.element()));
    }
    context.resolution.last_field = Some(list.element_id());
    context.input.has_unsaved_input = true;
    if effect.wrote || effect.has_loaded_page() || effect.failure.is_some() {
        record_effect(context, &mut effect, true).await?;
    }
    transfer_selection(context, list.element_id()).await
}

/// Builds the assertion that `field` displays the option `label`, if it does.
async fn build_selection_assertion(
    session: &mut Session,
    field: &ElementRef,
    label: &str,
) -> Result<Option<Assertion>> {
    let (element, displayed) = (field.element(), get_displayed_value(field.element()));
    let hints = LocatorHints { excluded_text: Some(label.into()), ..field.hints.clone() };
    let on = session.generate_locator(element.element_id(), &hints).await?;
    Ok(if element.input.is_empty() {
        let assertion = Assertion::Text {
            on,
            text: label.into(),
            text_match: TextMatch::Contains,
            negated: false,
        };
        (element.role != "listbox" && element.text().contains(label)).then_some(assertion)
    } else {
        let matches_label = TextQuery::new(label).count_shared_terms(&displayed) > 0;
        matches_label.then(|| Assertion::Value { on, value: displayed.into(), negated: false })
    })
}

/// Clicks `option`, which may be a suggestion, and verifies that `field` has its value.
pub async fn commit_option(
    context: &mut ActionContext<'_>,
    field: &ElementRef,
    option: &ElementRef,
) -> Result<()> {
    let label = option.element().label();
    let hints = LocatorHints { key: Some(label.into()), ..LocatorHints::default() };
    let mut effect = perform_on_element(context, &ElementRef { hints, ..option.clone() }, |on| {
        Action::Click { on, kind: ClickKind::Single }
    })
    .await?;
    let current = field.resolve_in(&effect.after);
    let is_saved = effect.wrote || effect.has_loaded_page();
    let assertion = match &current {
        Some(current) if !is_saved => {
            build_selection_assertion(context.session, current, label).await?
        }
        _ => None,
    };
    let is_displayed = match assertion {
        Some(assertion) => context.session.record_if_passing(assertion).await?,
        None => false,
    };
    // A closed list does not prove that the selection was applied.
    let has_only_closed = || {
        current.as_ref().is_some_and(|current| {
            get_displayed_value(current.element()) == get_displayed_value(field.element())
        }) && !(is_saved || effect.downloaded || effect.opened_tab)
            && effect.dialogs.is_empty()
            && effect.before.url == effect.after.url
            && effect.get_changes().appeared.is_empty()
            && effect
                .get_changes()
                .removed
                .iter()
                .all(|element| element.self_and_ancestors().any(|ancestor| ancestor.floating))
            && !effect.after.text().contains(label)
            && !effect.get_changes().reordered
            && field.element().role == "combobox"
    };
    if !is_displayed && (has_only_closed() || !record_effect(context, &mut effect, false).await?) {
        fail!("choosing \"{label}\" had no effect on {}", field.element());
    }
    context.resolution.last_element = Some(field.element().element_id());
    Ok(())
}

/// Opens a drop-down and clicks the option, typing to narrow a long list.
pub async fn pick_option(
    context: &mut ActionContext<'_>,
    field_ref: &ElementRef,
    value: &str,
) -> Result<()> {
    let field = field_ref.element();
    let start = context.session.get_page().await?;
    if field.expanded != Some(true) && field.role != "listbox" {
        perform_on_element(context, field_ref, |on| Action::Click { on, kind: ClickKind::Single })
            .await?;
    }
    for is_narrowed in [false, true] {
        let page = context.session.get_page().await?;
        let mut entries = crate::page::PageChanges::from_snapshots(&start, &page).appeared;
        entries.extend(page.visible_elements().filter(|element| element.role == "option"));
        if let Some(option) = find_option_element(&entries, value) {
            commit_option(context, field_ref, &ElementRef::from_element(&page, option)).await?;
            return close_list(context, field_ref, option).await;
        }
        let filter = page
            .visible_elements()
            .filter(|element| element.focused)
            .chain(entries.iter().copied())
            .find(|element| element.textual && !element.readonly)
            .filter(|_| !is_narrowed);
        let Some(filter) = filter else {
            let labels =
                entries.iter().filter(|entry| entry.role != "listbox").map(|entry| entry.label());
            return Err(build_missing_option_error(field, value, labels));
        };
        type_into(context, &ElementRef::from_element(&page, filter), value).await?;
    }
    Ok(())
}

/// Closes a multi-select list, which stays open after a click and often saves only on closing.
async fn close_list(
    context: &mut ActionContext<'_>,
    field: &ElementRef,
    option: Element<'_>,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let is_open = page.find(option.element_id()).is_some_and(|element| {
        !element.hidden
            && element.ancestors().take(POPUP_SEARCH_DEPTH).any(|ancestor| ancestor.floating)
    });
    if is_open && field.element().role != "listbox" && page.find_dialog().is_none() {
        perform_action(context, Action::Press { on: None, key: "Escape".into() }).await?;
    }
    Ok(())
}

/// Transfers the selection of the dual list box `list`, unless the next step does.
async fn transfer_selection(context: &mut ActionContext<'_>, list: ElementId) -> Result<()> {
    let page = context.session.get_page().await?;
    let Some(list) = page.find(list).filter(|list| !list.selected_options.is_empty()) else {
        return Ok(());
    };
    let is_transferred_next = |button: &Element| match &context.clause.next_statement {
        Some(Statement::Do(Instruction::Click(target, _))) => {
            let matches = controls::resolve_controls(
                &page,
                target,
                RequiredCapability::Click,
                &context.resolution,
                false,
            );
            matches.iter().any(|candidate| {
                button.find_common_ancestor(list).contains(candidate.element)
                    && !candidate.element.submits
            })
        }
        Some(Statement::Do(Instruction::Task(task))) => {
            ControlIntent::Transfer.is_label(&task.verb)
        }
        _ => false,
    };
    if let Some(button) = find_transfer_button(list).filter(|button| !is_transferred_next(button)) {
        Box::pin(click_element(
            context,
            &ElementRef::from_element(&page, button),
            ClickKind::Single,
        ))
        .await?;
    }
    Ok(())
}
