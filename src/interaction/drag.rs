//! Drags an element onto another, and verifies the result.

use super::{
    action::perform_on_element, context::ActionContext, effect::record_effect,
    element_ref::ElementRef,
};
use crate::{
    semantics::drop_target::get_item_index,
    session::{ActionEffect, Result, fail},
    trace::Action,
};

/// Returns whether `effect` persists. A drag that reverts also mutates the page temporarily.
fn has_persistent_effect(effect: &ActionEffect) -> bool {
    effect.settle_result.displaced
        || effect.wrote
        || effect.has_loaded_page()
        || !effect.dialogs.is_empty()
        || !effect.get_changes().is_empty()
}

/// Drags `source` onto `drop_zone`. Fails if that has no effect, or if `source` ends up at another
/// index of its list than `expected_index`.
pub async fn drag_onto(
    context: &mut ActionContext<'_>,
    source: &ElementRef,
    drop_zone: &ElementRef,
    expected_index: Option<usize>,
) -> Result<()> {
    let to = context
        .session
        .generate_locator(drop_zone.element().element_id(), &drop_zone.hints)
        .await?;

    let mut effect =
        perform_on_element(context, source, |on| Action::Drag { on, to: to.clone() }).await?;
    if !has_persistent_effect(&effect) {
        context.session.wait_for_delayed_effect(&mut effect).await?;
    }
    if !has_persistent_effect(&effect) {
        fail!("dragging {} to {} had no effect", source.element(), drop_zone.element());
    }
    let actual_index =
        source.resolve_in(&effect.after).and_then(|dragged| get_item_index(dragged.element()));
    if let Some((expected, actual)) = expected_index.zip(actual_index)
        && expected != actual
    {
        fail!("{} ended up at position {}, not {}", source.element(), actual + 1, expected + 1);
    }
    record_effect(context, &mut effect, true).await.map(drop)
}
