//! Opens pages, moves through the history, and switches tabs.

use super::pointer::click_target;
use crate::{
    agent::{
        pronouns::{resolve_pronouns, set_focus},
        target_resolver::TargetResolver,
    },
    interaction::{
        ActionContext, ElementRef, action::perform_action, click::click_element,
        effect::record_effect,
    },
    scenario::language::{ElementKind, TabSelector, Target},
    semantics::{
        controls::{self, RequiredCapability},
        resolution::build_named_target,
        words::{CONTAINS_SCORE, EQUIVALENT_SCORE, TextQuery},
    },
    session::{Result, fail},
    trace::{Action, ClickKind},
};

/// The minimum score at which text inside a control is treated as a link.
const MIN_TEXT_LINK_SCORE: f32 = 0.8;
/// How many elements, from a matching text upwards, are checked for being a control.
const CONTROL_SEARCH_DEPTH: usize = 4;

pub async fn close_tab(context: &mut ActionContext<'_>) -> Result<()> {
    let (open, current) = context.session.get_tab_indices();
    let Some(next_tab) = open.into_iter().rfind(|tab| *tab != current) else {
        fail!("cannot close the only tab")
    };
    perform_action(context, Action::CloseTab { then: next_tab }).await.map(drop)
}

pub async fn navigate_to(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let resolved = resolve_pronouns(context, target);
    let query = TextQuery::new(&resolved.name);
    let is_current_page = page.visible_elements().any(|element| {
        element.role == "heading"
            && query.score(element.text()) >= EQUIVALENT_SCORE
            && !element.controls().any(|_| true)
            && !element
                .ancestors()
                .any(|ancestor| ancestor.control || ancestor.is_item() && !ancestor.role.is_empty())
    });
    let links = controls::resolve_controls(
        &page,
        &resolved,
        RequiredCapability::Open,
        &context.resolution,
        false,
    );
    if is_current_page
        && links.iter().all(|link| link.score < EQUIVALENT_SCORE || link.element.href == page.url)
    {
        return Ok(());
    }
    let control = match &links[..] {
        [] => match controls::resolve_controls(
            &page,
            &resolved,
            RequiredCapability::Click,
            &context.resolution,
            false,
        )
        .pop()
        .filter(|candidate| {
            candidate.score >= MIN_TEXT_LINK_SCORE
                && candidate
                    .element
                    .self_and_ancestors()
                    .take(CONTROL_SEARCH_DEPTH)
                    .any(|ancestor| ancestor.control)
        }) {
            Some(text_match) => ElementRef::from_match(&page, text_match),
            None => resolver.resolve_target(context, target, RequiredCapability::Open).await?,
        },
        _ => resolver.resolve_target(context, target, RequiredCapability::Open).await?,
    };
    set_focus(context, target, &control);
    let effect = click_element(context, &control, ClickKind::Single).await?;
    context.opened_record =
        context.focus.as_ref().map(|focus| (focus.title.clone(), effect.after.url.clone()));
    Ok(())
}

pub async fn navigate_history(context: &mut ActionContext<'_>, action: Action) -> Result<()> {
    let mut effect = perform_action(context, action).await?;
    record_effect(context, &mut effect, true).await.map(drop)
}

pub async fn switch_tab(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    tab: &TabSelector,
) -> Result<()> {
    let (open, current) = context.session.get_tab_indices();
    let candidates: Vec<usize> = match tab {
        TabSelector::Newest => {
            open.last().filter(|_| open.len() > 1).into_iter().copied().collect()
        }
        TabSelector::First => open.first().into_iter().copied().collect(),
        TabSelector::Previous => {
            open.iter().copied().rfind(|tab| *tab < current).into_iter().collect()
        }
        TabSelector::Titled(title) => {
            let page = context.session.get_page().await?;
            if open.len() == 1
                || page.root().controls().any(|control| {
                    control.role == "tab"
                        && controls::score_element(control, &TextQuery::new(title))
                            >= EQUIVALENT_SCORE
                })
            {
                return click_target(
                    context,
                    resolver,
                    &Target { kind: Some(ElementKind::Tab), ..build_named_target(title) },
                    ClickKind::Single,
                )
                .await;
            }
            open
        }
    };
    for index in candidates {
        let position = context.session.get_trace_position();
        let page = match index == context.session.get_tab_indices().1 && index == current {
            true => context.session.get_page().await?,
            false => perform_action(context, Action::SwitchTab { index }).await?.after,
        };
        if !matches!(tab, TabSelector::Titled(title) if TextQuery::new(title).score(&page.title) < CONTAINS_SCORE)
        {
            return Ok(());
        }
        context.session.rewind_to(position);
    }
    fail!("there is no such tab")
}

pub async fn open_url(context: &mut ActionContext<'_>, relative_url: Option<&str>) -> Result<()> {
    let base_url = context.session.scenario().url.clone();
    let Ok(url) = base_url.join(relative_url.unwrap_or(base_url.as_str())) else {
        fail!("invalid URL `{}`", relative_url.unwrap_or_default())
    };
    let is_untouched = context.resolution.last_element.is_none()
        && context.session.get_page().await?.url == url.as_str();
    if is_untouched {
        return Ok(());
    }
    let effect =
        perform_action(context, Action::Goto { url: context.session.format_flow_url(&url).into() })
            .await?;
    context.input.has_unsaved_input = false;
    match effect.rejection {
        Some(rejection) if context.authorization.step.is_none() => fail!("{rejection}"),
        rejection => context.rejection.app_error = rejection,
    }
    Ok(())
}
