//! What to enter into a form.

use super::{Form, MOST_FIELDS, choosing, get_account_names, is_required, repairing};
use crate::{
    page::Element,
    roam::{probe_context::ProbeContext, values},
    semantics::{
        checkout::is_optional_field, controls, values::get_displayed_value, words::TextQuery,
    },
};

const MOST_EDITS: usize = 8;

/// What to enter, by each field's place among the form's fields.
pub type Entries = Vec<(usize, String)>;

/// Fitting values for the empty fields, and in a record's form new ones. An awkward set changes many.
pub fn entries(roamer: &mut ProbeContext<'_>, form: &Form<'_>, is_awkward: bool) -> Entries {
    let (fields, scenario) = (form.fields(), roamer.environment.scenario);
    let is_sparing = fields.len() > MOST_FIELDS || !is_awkward || form.is_filled();
    // The first field is mostly the name, which the way back to the form goes by.
    let is_editable = |index: &usize| {
        let field = fields[*index];
        let is_plain = values::is_free_text(field) || values::is_email(field);
        is_plain
            || matches!(&*field.input, "number" | "date") && !get_displayed_value(field).is_empty()
    };
    let mut edited: Vec<_> = (1..fields.len()).filter(is_editable).take(MOST_EDITS).collect();
    if !is_awkward || edited.is_empty() {
        let is_text = |it: &Element| {
            values::is_free_text(*it)
                && !get_displayed_value(*it).is_empty()
                && !roamer.fallback_values.contains_key(it.label())
        };
        edited = Vec::from_iter(fields.iter().rposition(is_text));
    }
    let (mut entries, password) = (Vec::new(), roamer.generate_token());
    let is_demanding = repairing::is_demanding(roamer, form);
    let is_order = form.is_order();
    let none_is_required = !fields.iter().any(|it| is_required(*it));
    for (index, field) in fields.iter().enumerate() {
        let is_empty = !get_displayed_value(*field).contains(char::is_alphanumeric)
            || !field.textual && choosing::is_unchosen(*field);
        let is_demanding = is_demanding || repairing::is_needed(roamer, *field);
        let is_wanted = is_empty
            && (is_required(*field)
                || field.input == "password"
                || !is_sparing
                || is_demanding
                || is_order && field.textual && !is_optional_field(*field) && none_is_required
                || none_is_required
                    && index < 3
                    && !form.is_filled()
                    && !(is_order && field.textual));
        let own = get_account_names(scenario);
        let datum = scenario.data.iter().find(|(label, value)| {
            controls::score_element(*field, &TextQuery::new(label)) >= 0.8
                && !own.contains(&value.as_str())
        });
        let value = match field.checked {
            Some(false) if repairing::is_to_tick(*field, &fields, is_demanding) => "yes".into(),
            Some(_) => continue,
            None if !is_wanted && !edited.contains(&index) => continue,
            None if field.is_choice_list() => match values::choose_valid_option(*field) {
                Some(option) => option.into(),
                None => continue,
            },
            None if choosing::is_drop_down(*field) && (is_required(*field) || is_demanding) => {
                choosing::ANY_OPTION.into()
            }
            None if !field.textual || field.role == "combobox" => continue,
            None if let Some(value) = roamer.fallback_values.get(field.label()) => (*value).into(),
            None if field.input == "password" => {
                values::generate_valid_value(*field, &password, false)
            }
            None => datum.filter(|_| is_empty).map_or_else(
                || values::generate_valid_value(*field, &roamer.generate_token(), is_awkward),
                |(_, value)| value.clone(),
            ),
        };
        entries.push((index, value));
    }
    entries
}
