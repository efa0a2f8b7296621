//! Reveals elements that appear only after a click, a hover or a scroll.

use super::{
    action::{perform_action, try_without_authorization},
    context::ActionContext,
    element_ref::{ElementMatcher, ElementRef, to_element_refs},
};
use crate::{
    page::{Element, LocatorHints},
    semantics::{disclosure::find_openers, words::EQUIVALENT_SCORE},
    session::Result,
    trace::{Action, ClickKind},
};

const MAX_SCREENS: usize = 400;

const MAX_SCROLL_CONTAINERS: usize = 3;
const MAX_REVEAL_ATTEMPTS: usize = 3;
/// How much a hidden match must exceed the best visible one.
const MIN_HIDDEN_MARGIN: f32 = 0.1;
/// The score that a hidden match needs to be revealed.
const MIN_HIDDEN_SCORE: f32 = 0.6;
/// After this many scrolls that leave the text unchanged, the next one goes to the end.
const MAX_UNCHANGED_SCROLLS: u32 = 2;
/// A scroll stride that reaches the end of any container.
const FULL_SCROLL_STRIDE: f64 = 1e4;

/// Reveals the hidden `element_ref` by expanding or hovering over its containers.
pub async fn reveal_element(
    context: &mut ActionContext<'_>,
    mut element_ref: ElementRef,
) -> Result<Option<ElementRef>> {
    let start = context.session.get_trace_position();
    let get_hidden_depth = |element_ref: &ElementRef| {
        element_ref.element().self_and_ancestors().take_while(|ancestor| ancestor.hidden).count()
    };
    'level: while get_hidden_depth(&element_ref) > 0 {
        let current = element_ref.clone();
        for (opener, by_click) in find_openers(current.element()) {
            let position = context.session.get_trace_position();
            let Some(opener) = ElementRef::from_element(&current.page, opener)
                .resolve_in(&context.session.get_page().await?)
            else {
                continue;
            };
            let opener = ElementRef { hints: element_ref.hints.clone(), ..opener };
            let action = |on| {
                if by_click {
                    Action::Click { on, kind: ClickKind::Single }
                } else {
                    Action::Hover { on }
                }
            };
            let Some(effect) = try_without_authorization(context, &opener, action).await? else {
                continue;
            };
            match element_ref.resolve_in(&effect.after) {
                Some(revealed) if get_hidden_depth(&revealed) < get_hidden_depth(&element_ref) => {
                    element_ref = revealed;
                    continue 'level;
                }
                _ if by_click && !effect.has_loaded_page() && effect.is_observable() => {
                    drop(try_without_authorization(context, &opener, action).await?)
                }
                _ => {}
            }
            context.session.rewind_to(position);
        }
        context.session.rewind_to(start);
        return Ok(None);
    }
    Ok(Some(element_ref))
}

/// Scrolls virtualised containers and infinite-scroll pages until `matcher` finds an element.
pub async fn scroll_until_match(
    context: &mut ActionContext<'_>,
    matcher: ElementMatcher<'_>,
) -> Result<Option<ElementRef>> {
    let start = context.session.get_page().await?;
    let containers = start
        .visible_elements()
        .filter(|element| element.scrolls && element.index > 0 && !element.is_field())
        .take(MAX_SCROLL_CONTAINERS)
        .map(Some);
    for area in containers.chain([None]) {
        let (key, mut text, mut stride) =
            (area.map(Element::element_id), start.text().to_owned(), 1.0);
        let mut unchanged_count = 0;
        for _ in 0..MAX_SCREENS {
            if !context.session.scroll_unrecorded(key, stride).await? {
                break;
            }
            let page = context.session.take_snapshot().await?;
            if let Some(found) = to_element_refs(&page, matcher(&page, false)).into_iter().next() {
                let until = context
                    .session
                    .generate_locator(found.element().element_id(), &found.hints)
                    .await?;
                let on = match key {
                    Some(key) => Some(
                        context
                            .session
                            .generate_locator(
                                key,
                                &LocatorHints { without_numbers: true, ..LocatorHints::default() },
                            )
                            .await?,
                    ),
                    None => None,
                };
                let effect = perform_action(context, Action::ScrollUntil { on, until }).await?;
                return Ok(found.resolve_in(&effect.after));
            }
            unchanged_count = if page.text() == text { unchanged_count + 1 } else { 0 };
            (text, stride) = (
                page.text().into(),
                if unchanged_count >= MAX_UNCHANGED_SCROLLS { FULL_SCROLL_STRIDE } else { 1.0 },
            );
        }
        context.session.scroll_unrecorded(key, -FULL_SCROLL_STRIDE).await?;
    }
    Ok(None)
}

/// Returns the visible matches of `matcher`, or a better hidden match after revealing it.
pub async fn find_on_page(
    context: &mut ActionContext<'_>,
    matcher: ElementMatcher<'_>,
) -> Result<Vec<ElementRef>> {
    let page = context.session.get_page().await?;
    let visible = matcher(&page, false);
    let score = visible.first().map_or(0.0, |found| found.score);
    if score < EQUIVALENT_SCORE {
        for hidden in matcher(&page, true)
            .into_iter()
            .filter(|candidate| {
                candidate.score >= MIN_HIDDEN_SCORE && candidate.score > score + MIN_HIDDEN_MARGIN
            })
            .take(MAX_REVEAL_ATTEMPTS)
        {
            if let Some(element_ref) =
                reveal_element(context, ElementRef::from_match(&page, hidden)).await?
            {
                return Ok(vec![element_ref]);
            }
        }
    }
    let page = context.session.get_page().await?;
    Ok(to_element_refs(&page, matcher(&page, false)))
}
