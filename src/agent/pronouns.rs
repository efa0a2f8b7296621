//! Tracks and resolves the referent of "it".

use crate::{
    interaction::{ActionContext, ElementRef, context::PronounReferent},
    scenario::language::Target,
    semantics::{items, words},
};

/// Returns `target` with references such as "it" and "the cheapest one" resolved from the focus.
pub fn resolve_pronouns(context: &ActionContext<'_>, target: &Target) -> Target {
    let mut resolved = Target {
        within: target.within.as_ref().map(|scope| Box::new(resolve_pronouns(context, scope))),
        ..target.clone()
    };
    let Some(focus) = context.focus.as_ref().filter(|_| target.is_back_reference) else {
        return resolved;
    };
    if target.selector.is_some() || !target.limits.is_empty() || focus.title.is_empty() {
        resolved.limits.extend(focus.target.limits.iter().cloned());
        resolved.selector = resolved.selector.or(focus.target.selector.clone());
        resolved.within = resolved.within.or(focus.target.within.clone());
        (resolved.name, resolved.quoted) = (focus.target.name.clone(), focus.target.quoted);
    } else {
        (resolved.name, resolved.quoted, resolved.noun) =
            (focus.title.clone(), true, focus.target.noun.clone());
        resolved.kind = focus.target.kind;
    }
    Target { phrase: resolved.name.clone(), is_back_reference: false, ..resolved }
}

/// Makes `element_ref`, which matched `target`, the referent of "it".
pub fn set_focus(context: &mut ActionContext<'_>, target: &Target, element_ref: &ElementRef) {
    let element = element_ref.element();
    let row = if element.is_item() { Some(element) } else { items::find_enclosing_item(element) };
    let title = match row.filter(|_| element_ref.hints.scope.is_some()) {
        Some(row) => element_ref.hints.key.clone().unwrap_or_else(|| items::get_item_title(row)),
        None if words::find_substring(element.text(), &target.name).is_some() => {
            target.name.clone()
        }
        None => element.label().into(),
    };
    let row_ref = Some(element_ref.with_element(row.unwrap_or(element)));
    context.focus = Some(PronounReferent {
        target: resolve_pronouns(context, target),
        element: Some(element.element_id()),
        title,
        row: row_ref,
    });
}
