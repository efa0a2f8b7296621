//! Resolves the field and the value of a fill instruction.

use super::{forms::fill_field, remember::store_variable};
use crate::{
    agent::{target_resolver::TargetResolver, test_data::find_data_value},
    interaction::{
        ActionContext, ElementRef, click::click_element, fill::set_field, keyboard::press_key,
    },
    page::{Element, Page},
    scenario::language::{ElementKind, InputValue, Instruction, Statement, Target, parse_target},
    semantics::{
        controls::{self, RequiredCapability},
        lexicon::steps::{ASSIGNMENT_VERBS, EDITOR_NAMES},
        resolution::build_named_target,
        values,
        words::{self, CONTAINS_SCORE, EQUIVALENT_SCORE},
    },
    session::{Result, fail},
    trace::ClickKind,
};

/// How many elements, from a field upwards, are checked for the CSS class of an editor.
const EDITOR_SEARCH_DEPTH: usize = 4;

pub async fn enter_value(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: Option<&Target>,
    value: &InputValue,
) -> Result<()> {
    let text = resolve_value(context, target, value).await?;
    let page = context.session.get_page().await?;
    let is_entry = |element: &Element| !element.hidden && element.textual && !element.disabled;
    let indicated_field = context
        .resolution
        .last_element
        .filter(|near| {
            context.resolution.last_field != Some(*near) || context.resolution.is_user_selected
        })
        .and_then(|near| page.find(near))
        .filter(is_entry);
    let entries: Vec<_> =
        page.find_dialog().unwrap_or(page.root()).subtree().filter(is_entry).collect();
    let focused = entries
        .iter()
        .copied()
        .find(|field| field.focused && context.resolution.last_field != Some(field.element_id()));
    let field_ref = match (target, value) {
        (Some(target), _) if words::is_one_of(&target.name, EDITOR_NAMES) => {
            let editor = entries.iter().rfind(|field| {
                field.tag != "input"
                    && (field.input.is_empty()
                        || field.self_and_ancestors().take(EDITOR_SEARCH_DEPTH).any(|ancestor| {
                            words::contains_any_phrase(&ancestor.classes, &["editor"])
                        }))
            });
            match editor.or(entries.iter().find(|field| field.tag == "textarea")) {
                Some(editor) => ElementRef::from_element(&page, *editor),
                None => return fill_field(context, resolver, target, &text).await,
            }
        }
        (Some(target), _) => {
            fill_field(context, resolver, target, &text).await?;
            return commit_inline_edit(context, &page).await;
        }
        (None, InputValue::Data(name)) if indicated_field.is_none() => {
            return fill_field(context, resolver, &build_named_target(name), &text).await;
        }
        (None, _) => match indicated_field
            .or(focused)
            .or(entries.first().copied().filter(|_| entries.len() == 1))
        {
            Some(field) => ElementRef::from_element(&page, field),
            None => {
                resolver
                    .resolve_target(
                        context,
                        &Target {
                            phrase: "field".into(),
                            kind: Some(ElementKind::Field),
                            ..Target::default()
                        },
                        RequiredCapability::Field,
                    )
                    .await?
            }
        },
    };
    set_field(context, &field_ref, &text).await
}

/// Resolves the unquoted `phrase` to a `data` value, a value on the page, or the literal text.
/// A description ("the ...") is never typed literally.
async fn resolve_unquoted_value(context: &mut ActionContext<'_>, phrase: &str) -> Result<String> {
    if let Some(value) = find_data_value(context.session, phrase, EQUIVALENT_SCORE) {
        return Ok(value);
    }
    if !phrase.starts_with("the ") {
        return Ok(phrase.into());
    }
    let (target, page) = (parse_target(phrase), context.session.get_page().await?);
    if values::resolve_values(&page, &target, &context.resolution).is_empty() {
        fail!(
            "neither `data` nor the page has a value for \"{phrase}\"\nTo type that text literally, put it in quotes."
        );
    }
    store_variable(context, &target, &target.phrase).await?;
    Ok(context.session.variables()[&target.phrase].clone())
}

/// Presses Enter to commit an inline editor that `Set X to Y` opened since the snapshot `before`.
async fn commit_inline_edit(context: &mut ActionContext<'_>, before: &Page) -> Result<()> {
    let page = context.session.get_page().await?;
    let verb = context.authorization.step.as_deref().and_then(|step| step.split(' ').next());
    let is_to_be_set = words::is_one_of(verb.unwrap_or(""), ASSIGNMENT_VERBS)
        && !matches!(context.clause.next_statement, Some(Statement::Do(Instruction::Press { .. })));
    let is_inline_editor = |field: &Element| {
        let replaced = |old: Element| {
            old.children().any(|child| {
                !child.hidden && page.find(child.element_id()).is_none_or(|current| current.hidden)
            })
        };
        field.tag == "input"
            && field.textual
            && field.focused
            && before.find(field.element_id()).is_none_or(|previous| previous.hidden)
            && field.parent().is_some_and(|parent| {
                parent.controls().all(|control| control == *field || control == parent)
                    && before.find(parent.element_id()).is_some_and(replaced)
            })
    };
    let field =
        context.resolution.last_field.filter(|_| is_to_be_set).and_then(|key| page.find(key));
    match field.filter(is_inline_editor) {
        Some(field) => press_key(context, "Enter", Some(&ElementRef::from_element(&page, field)))
            .await
            .map(drop),
        None => Ok(()),
    }
}

/// Clicks the control whose label is `text`, such as "Clear filters", or else empties `target`.
pub async fn clear_target(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
    text: &str,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let button = controls::resolve_controls(
        &page,
        &build_named_target(text),
        RequiredCapability::Click,
        &context.resolution,
        false,
    );
    match &button[..] {
        [button] if button.score >= EQUIVALENT_SCORE && button.element.control => click_element(
            context,
            &ElementRef::from_match(&page, button.clone()),
            ClickKind::Single,
        )
        .await
        .map(drop),
        _ => fill_field(context, resolver, target, "").await,
    }
}

/// Returns the text to enter for `value`. The name of `target` is the fallback label in `data`.
async fn resolve_value(
    context: &mut ActionContext<'_>,
    target: Option<&Target>,
    value: &InputValue,
) -> Result<String> {
    let text = match value {
        InputValue::Literal(text) => text.clone(),
        InputValue::Ambiguous(phrase) => resolve_unquoted_value(context, phrase).await?,
        InputValue::Data(name) => {
            match find_data_value(context.session, name, CONTAINS_SCORE)
                .or_else(|| find_data_value(context.session, &target?.name, CONTAINS_SCORE))
            {
                Some(text) => text,
                None => fail!(
                    "`data` has no value for \"{name}\"\nAdd one, or write the value in quotes."
                ),
            }
        }
    };
    Ok(text)
}
