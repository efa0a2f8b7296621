//! Handles the instructions that find an element or scroll to it.

use crate::{
    agent::{pronouns::set_focus, target_resolver::TargetResolver},
    interaction::{ActionContext, ElementRef, action::perform_on_element},
    scenario::language::Target,
    semantics::{
        controls::{self, RequiredCapability},
        words::EQUIVALENT_SCORE,
    },
    session::Result,
    trace::Action,
};

/// Scrolls to the last text of the page if `down` is set, and otherwise to the first.
pub async fn scroll_page(context: &mut ActionContext<'_>, down: bool) -> Result<()> {
    let page = context.session.get_page().await?;
    let mut text_elements = page
        .root()
        .text_elements()
        .filter(|element| !element.self_and_ancestors().any(|ancestor| ancestor.floating));
    let Some(edge) = (if down { text_elements.last() } else { text_elements.next() }) else {
        return Ok(());
    };
    perform_on_element(context, &ElementRef::from_element(&page, edge), |on| {
        Action::ScrollIntoView { on }
    })
    .await
    .map(drop)
}

pub async fn scroll_to_target(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
) -> Result<()> {
    let element_ref =
        resolver.resolve_all(context, target, RequiredCapability::Any).await?.remove(0);
    set_focus(context, target, &element_ref);
    perform_on_element(context, &element_ref, |on| Action::ScrollIntoView { on }).await.map(drop)
}

pub async fn locate_target(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let is_field = !controls::resolve_controls(
        &page,
        target,
        RequiredCapability::Field,
        &context.resolution,
        false,
    )
    .iter()
    .all(|candidate| candidate.score < EQUIVALENT_SCORE);
    let found = resolver
        .resolve_all(
            context,
            target,
            if is_field { RequiredCapability::Field } else { RequiredCapability::Any },
        )
        .await?;
    set_focus(context, target, &found[0]);
    if let Some(focus) = context.focus.as_mut().filter(|_| found.len() > 1) {
        (focus.element, focus.title) = (None, String::new());
        return Ok(());
    }
    (context.resolution.last_element, context.resolution.is_user_selected) =
        (Some(found[0].element().element_id()), true);
    context.session.record_action_description(format!("find {}", found[0].element()));
    Ok(())
}
