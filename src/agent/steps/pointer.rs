//! Handles the click, hover and check instructions.

use crate::{
    agent::{pronouns::set_focus, target_resolver::TargetResolver},
    interaction::{
        ActionContext, ElementRef,
        action::perform_on_element,
        click::{click_element, set_checked},
        effect::record_effect,
    },
    scenario::language::{Instruction, Statement, Target},
    semantics::{
        buttons::has_submit_label,
        controls::{self, RequiredCapability},
    },
    session::Result,
    trace::{Action, ClickKind},
};

pub async fn set_target_checked(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
    checked: bool,
) -> Result<()> {
    for element_ref in
        resolver.resolve_quantified(context, target, RequiredCapability::Toggle).await?
    {
        set_checked(context, &element_ref, checked).await?;
        set_focus(context, target, &element_ref);
    }
    Ok(())
}

pub async fn hover_target(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
) -> Result<()> {
    let element_ref = resolver.resolve_target(context, target, RequiredCapability::Any).await?;
    let mut effect = perform_on_element(context, &element_ref, |on| Action::Hover { on }).await?;
    set_focus(context, target, &element_ref);
    context.resolution.is_user_selected = true;
    record_effect(context, &mut effect, true).await.map(drop)
}

pub async fn click_target(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
    kind: ClickKind,
) -> Result<()> {
    let capability = if kind == ClickKind::Single {
        RequiredCapability::Click
    } else {
        RequiredCapability::PointerAction
    };
    for element_ref in resolver.resolve_quantified(context, target, capability).await? {
        let element = element_ref.element();
        if element.is_field()
            || element.is_item()
            || element_ref.hints.scope.is_some()
            || !element.control
            || !element.href.is_empty()
        {
            set_focus(context, target, &element_ref);
        }
        match element.checked.filter(|_| kind == ClickKind::Single) {
            Some(checked) => {
                set_checked(context, &element_ref, !checked || element.role == "radio").await?
            }
            None => {
                if !element.is_field() && (element.submits || has_submit_label(element, "")) {
                    context
                        .input
                        .entered_values
                        .verify_values(&context.session.get_page().await?, element.element_id())?;
                }
                let mut handle = element;
                if element.ancestors().any(|owner| owner.tag == "svg") {
                    let key = context.session.get_click_target(element.element_id()).await?;
                    handle = element_ref.page.find(key).unwrap_or(element);
                }
                click_element(context, &element_ref.with_element(handle), kind).await?;
            }
        }
    }
    Ok(())
}

/// Clicks `target`, or only hovers over it if `text` is a menu path and that opens its submenu.
pub async fn execute_click(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
    kind: ClickKind,
    text: &str,
) -> Result<()> {
    if text.contains(['>', '→', '›', '»']) && open_by_hover(context, target).await? {
        return Ok(());
    }
    click_target(context, resolver, target, kind).await
}

/// Hovers over `segment` of a menu path such as `File > Export`, since a click would select it.
/// Returns whether that revealed the next segment.
async fn open_by_hover(context: &mut ActionContext<'_>, segment: &Target) -> Result<bool> {
    let Some(Statement::Do(Instruction::Click(next, _))) = context.clause.next_statement.clone()
    else {
        return Ok(false);
    };
    let page = context.session.get_page().await?;
    let [menu_item] = &controls::resolve_controls(
        &page,
        segment,
        RequiredCapability::Click,
        &context.resolution,
        false,
    )[..] else {
        return Ok(false);
    };
    let position = context.session.get_trace_position();
    let effect =
        perform_on_element(context, &ElementRef::from_match(&page, menu_item.clone()), |on| {
            Action::Hover { on }
        })
        .await?;
    let appeared = effect.get_changes().appeared;
    let found = controls::resolve_controls(
        &effect.after,
        &next,
        RequiredCapability::Click,
        &context.resolution,
        false,
    );
    let has_opened =
        found.iter().any(|candidate| appeared.iter().any(|new| candidate.element.contains(*new)));
    if !has_opened {
        context.session.rewind_to(position);
    }
    Ok(has_opened)
}
