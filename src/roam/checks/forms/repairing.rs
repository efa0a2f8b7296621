//! Learns from a refusal what a field takes.

use super::{
    Form, Reply,
    choosing::{is_unchosen, rating},
    is_required,
};
use crate::{
    page::Element,
    roam::{probe_context::ProbeContext, values},
    scenario::language::MessageSeverity,
    semantics::{
        checkout::is_optional_field,
        form_feedback::{requires_every_field, requires_field},
        tone::classify_element_tone,
        values::get_displayed_value,
        words,
    },
};

/// It is marked as invalid, or an error stands in the box that it has to itself.
pub fn is_blamed(field: Element<'_>) -> bool {
    let is_own = |around: &Element| around.controls().filter(|it| it.is_field()).count() == 1;
    let own = field.self_and_ancestors().take(5).take_while(is_own).last().unwrap_or(field);
    field.invalid
        || own.text_elements().any(|it| {
            it.text().len() > 8 && classify_element_tone(it) == Some(MessageSeverity::Error)
        })
}

/// Returns whether `message` calls `field` required, by its label or as one of all fields.
pub fn is_demanded_by(message: &str, field: Element<'_>) -> bool {
    !is_optional_field(field) && requires_every_field(message)
        || requires_field(message, super::label_of(field))
}

/// Makes later entries fill in `field`. Returns false if they already do.
pub fn mark_needed(roamer: &mut ProbeContext<'_>, field: Element<'_>) -> bool {
    roamer.seen.insert(("needed", field.get_caption()))
}

/// A form has refused to do without it.
pub fn is_needed(roamer: &ProbeContext<'_>, field: Element<'_>) -> bool {
    roamer.seen.contains(("needed", field.get_caption()))
}

/// Gives each field that the reply blames a value, or its next one. False if there is none left to try.
pub fn learn(roamer: &mut ProbeContext<'_>, reply: &Reply) -> bool {
    let forms = super::all(&reply.effect.after);
    let mut has_learnt = false;
    let refusal = reply.refusal.as_deref().unwrap_or_default();
    let is_named =
        |field: Element| words::find_substring(refusal, super::label_of(field)).is_some();
    for field in forms.iter().flat_map(Form::fields) {
        let is_empty = get_displayed_value(field).is_empty();
        if !(is_blamed(field) || is_named(field) || is_empty && is_demanded_by(refusal, field)) {
            continue;
        }
        if is_empty || !field.textual {
            has_learnt |= mark_needed(roamer, field);
            continue;
        }
        let mut others = values::list_fallback_values(field);
        if !is_required(field) {
            others.insert(0, "");
        }
        let tried = roamer.fallback_values.get(field.label());
        let next = others.iter().position(|it| Some(it) == tried).map_or(0, |at| at + 1);
        if let Some(value) = others.get(next) {
            roamer.fallback_values.insert(field.label().into(), value);
            has_learnt = true;
        }
    }
    has_learnt
}

/// The first of a group of radio buttons with no choice, or a box that agrees to something.
pub fn is_to_tick(field: Element<'_>, fields: &[Element<'_>], is_demanding: bool) -> bool {
    if field.role != "radio" {
        let agrees =
            words::contains_any_phrase(field.label(), &["agree", "accept", "terms", "consent"]);
        return field.required || agrees && is_demanding;
    }
    let mut groups =
        fields.chunk_by(|one, other| one.role == other.role && one.group == other.group);
    let is_open = |group: &[Element]| group.iter().all(|it| it.checked == Some(false));
    (field.required || is_demanding) && groups.any(|group| group[0] == field && is_open(group))
}

/// The form has wanted more than it marks as required.
pub fn is_demanding(roamer: &ProbeContext<'_>, form: &Form<'_>) -> bool {
    roamer.seen.contains(format!("demanding {}", form.identity()))
}

/// From now on, leaves none of the form's choices open. False if that is nothing new.
pub fn demand(roamer: &mut ProbeContext<'_>, form: &Form<'_>) -> bool {
    let fields = form.fields();
    let is_open = |it: &Element| match it.checked {
        Some(checked) => !checked && is_to_tick(*it, &fields, true),
        None => fields.len() <= super::MOST_FIELDS && is_unchosen(*it),
    };
    (rating(form).is_some() || fields.iter().any(is_open))
        && roamer.seen.insert(format!("demanding {}", form.identity()))
}
