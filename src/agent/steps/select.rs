//! Resolves the list and the options of a select instruction.

use super::{
    pointer::{click_target, set_target_checked},
    scope::{begin_instruction, end_instruction},
};
use crate::{
    agent::{llm::disambiguation::second_opinion, target_resolver::TargetResolver},
    interaction::{
        ActionContext, ElementRef,
        element_ref::to_element_refs,
        fill::set_field,
        select::{commit_option, pick_option, select_native_options},
    },
    page::{Element, Page},
    scenario::language::{Instruction, Selector, Target},
    semantics::{
        controls::{self, RequiredCapability},
        lexicon::steps::OPTION_LIST_NAMES,
        options::{find_option, find_option_element},
        regions,
        resolution::ElementMatch,
        words,
    },
    session::Result,
    trace::ClickKind,
};

const MIN_TOGGLE_SCORE: f32 = 0.9;
const MIN_VISIBLE_OPTION_SCORE: f32 = 0.75;

/// Finds the option of the native `list` that `option` names by text or by position.
fn find_option_label(option: &Target, list: Element<'_>) -> Option<String> {
    let by_order = |position: i32| {
        let selectable: Vec<_> =
            list.options.iter().filter(|text| text.contains(char::is_alphanumeric)).collect();
        selectable
            .get(usize::try_from(position).unwrap_or(selectable.len().wrapping_sub(1)))
            .copied()
            .cloned()
    };
    match option.selector {
        Some(Selector::Position(position)) if option.name.is_empty() => by_order(position),
        _ => [&option.phrase, &option.name]
            .into_iter()
            .find_map(|text| find_option(&list.options, text).cloned()),
    }
}

/// Executes `Select A and B [from C]` on list options, or else on checkboxes, rows or buttons.
pub async fn select_options(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    options: &[Target],
    from: Option<&Target>,
) -> Result<()> {
    let page = context.session.get_page().await?;

    let named_list = from
        .map(|from| {
            controls::resolve_controls(
                &page,
                from,
                RequiredCapability::Field,
                &context.resolution,
                false,
            )
        })
        .unwrap_or_default();
    if let (Some(from), [option]) = (from, options) {
        let found = to_element_refs(&page, named_list.clone());
        if let Some(better) = second_opinion(
            context,
            resolver.plan_cache,
            resolver.planning,
            from,
            RequiredCapability::Field,
            &found,
        )
        .await?
        {
            return set_field(context, &better, &option.name).await;
        }
    }
    let candidate_lists: Vec<_> = page
        .root()
        .controls()
        .filter(|list| options.iter().all(|option| find_option_label(option, *list).is_some()))
        .collect();
    let is_generic = from
        .is_none_or(|from| from.name.is_empty() || words::is_one_of(&from.name, OPTION_LIST_NAMES));
    let is_toggle = |option: &Target| {
        controls::resolve_controls(
            &page,
            option,
            RequiredCapability::Toggle,
            &context.resolution,
            false,
        )
        .iter()
        .any(|candidate| candidate.score >= MIN_TOGGLE_SCORE && candidate.element.checked.is_some())
    };
    let native = candidate_lists
        .iter()
        .find(|list| named_list.iter().any(|candidate| candidate.element == **list));
    let native = native.or(candidate_lists
        .first()
        .filter(|_| candidate_lists.len() == 1 && is_generic && !options.iter().all(is_toggle)));
    if let Some(list) = native {
        let labels: Vec<_> =
            options.iter().filter_map(|option| find_option_label(option, *list)).collect();
        let list_ref = named_list
            .iter()
            .find(|candidate| candidate.element == *list)
            .map_or(ElementRef::from_element(&page, *list), |candidate| {
                ElementRef::from_match(&page, candidate.clone())
            });
        return select_native_options(
            context,
            &list_ref,
            &labels.iter().map(String::as_str).collect::<Vec<_>>(),
        )
        .await;
    }
    for option in options {
        select_custom_option(context, resolver, option, from, &named_list, is_generic).await?;
    }
    Ok(())
}

/// Selects `option` in a widget other than a native list. `named_list` has the matches of `from`,
/// and `is_generic` is set if `from` names no particular list.
async fn select_custom_option(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    option: &Target,
    from: Option<&Target>,
    named_list: &[ElementMatch<'_>],
    is_generic: bool,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let container = from.filter(|from| {
        !is_generic && regions::resolve_regions(&page, from, &context.resolution).len() == 1
    });
    let scoped_option = Target {
        within: container.cloned().map(Box::new).or(option.within.clone()),
        ..option.clone()
    };
    let is_visible = |capability| {
        controls::resolve_controls(&page, &scoped_option, capability, &context.resolution, false)
            .into_iter()
            .any(|candidate| {
                candidate.score >= MIN_VISIBLE_OPTION_SCORE
                    && (capability == RequiredCapability::Click
                        || candidate.element.checked.is_some())
            })
    };
    let is_list = named_list.iter().any(|candidate| {
        candidate.element.checked.is_none() && candidate.element.role != "radiogroup"
    });
    let comboboxes: Vec<_> = page
        .root()
        .controls()
        .filter(|control| control.role == "combobox" && control.tag != "select")
        .collect();
    if named_list.is_empty()
        && let Some((field, suggestion)) = find_suggestion(context, &page, option)
    {
        commit_option(
            context,
            &ElementRef::from_element(&page, field),
            &ElementRef::from_element(&page, suggestion),
        )
        .await?;
        return Ok(());
    }
    match from {
        _ if !is_list
            && (is_generic || container.is_some())
            && is_visible(RequiredCapability::Toggle) =>
        {
            let instruction =
                Instruction::SetChecked { target: scoped_option.clone(), checked: true };
            let outer_precision = begin_instruction(context, &instruction);
            let outcome =
                Box::pin(set_target_checked(context, resolver, &scoped_option, true)).await;
            end_instruction(context, &instruction, outer_precision, outcome).await?;
        }
        Some(from) if is_list || !is_generic && !is_visible(RequiredCapability::Click) => {
            let list = resolver.resolve_target(context, from, RequiredCapability::Field).await?;
            let value = if option.quoted { &option.name } else { &option.phrase };
            match list.element().textual && list.element().role == "combobox" {
                true => pick_option(context, &list, value).await?,
                false => set_field(context, &list, value).await?,
            }
            context.input.has_unsaved_input = true;
        }
        _ if comboboxes.len() == 1 && !is_visible(RequiredCapability::Click) => {
            pick_option(context, &ElementRef::from_element(&page, comboboxes[0]), &option.name)
                .await?
        }
        _ => click_target(context, resolver, &scoped_option, ClickKind::Single).await?,
    }
    Ok(())
}

/// Returns the focused text field, and the floating suggestion that matches `option`.
fn find_suggestion<'a>(
    context: &ActionContext<'_>,
    page: &'a Page,
    option: &Target,
) -> Option<(Element<'a>, Element<'a>)> {
    let focused_field = context
        .resolution
        .last_field
        .and_then(|key| page.find(key))
        .filter(|field| field.textual && field.focused);
    let floating: Vec<_> = page
        .visible_elements()
        .filter(|element| element.floating && !element.is_dialog())
        .flat_map(Element::text_elements)
        .collect();
    Some((focused_field?, find_option_element(&floating, &option.name)?))
}
