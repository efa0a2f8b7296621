//! Reads entered values again just before their form is submitted.

use std::sync::Arc;

use super::element_ref::ElementRef;
use crate::{
    page::{Element, ElementId, Page},
    scenario::language::Instruction,
    semantics::{options::matches_value, regions, values::get_displayed_value, words},
    session::{Result, fail},
};

/// How many ancestors of a tag input are searched for the chip with its value.
const CHIP_SEARCH_DEPTH: usize = 3;

/// The fields that steps have set since the last click, each in the snapshot taken after its entry.
#[derive(Default)]
pub struct EnteredValues(Vec<ElementRef>);

impl EnteredValues {
    /// Records the value that the field with `key` has on `page`.
    pub fn record(&mut self, page: &Arc<Page>, key: ElementId) {
        let Some(field) = page.find(key) else { return };
        // One checkbox may change others, as "Select all" does.
        self.0.retain(|entry| {
            entry.element().element_id() != key
                && (field.checked.is_none() || entry.element().checked.is_none())
        });
        if field.checked.is_some() || !get_displayed_value(field).is_empty() {
            self.0.push(ElementRef::from_element(page, field));
        }
    }

    /// Clears the values if `instruction` may have changed them on purpose, as `Click Reset` does.
    pub fn invalidate_after(&mut self, instruction: &Instruction) {
        use Instruction::*;
        let keeps_values = match instruction {
            Press { key, .. } => key == "Tab",
            Fill { .. }
            | FillForm { .. }
            | Select { .. }
            | SetChecked { .. }
            | Clear(_)
            | Upload { .. } => true,
            Wait(_) | Hover(_) | Locate(_) | ScrollTo(_) | ScrollPage { .. } | Remember { .. } => {
                true
            }
            _ => false,
        };
        if !keeps_values {
            self.0.clear();
        }
    }

    /// Fails if a field that `submitter` submits no longer has the value that was entered.
    pub fn verify_values(&mut self, page: &Arc<Page>, submitter: ElementId) -> Result<()> {
        let entries = std::mem::take(&mut self.0);
        let Some(submitter) = entries.first().and_then(|_| page.find(submitter)) else {
            return Ok(());
        };
        for entry in entries {
            let Some(current) = entry.resolve_in(page) else { continue };
            let (entered, field) = (entry.element(), current.element());
            let is_submitted =
                !field.hidden && !field.disabled && regions::find_form(field).contains(submitter);
            if is_submitted && !has_value(field, entered) {
                let change = match field.checked {
                    Some(checked) => {
                        format!("is {}", if checked { "checked" } else { "unchecked" })
                    }
                    None if field.input == "password" => "has another value".into(),
                    None => format!(
                        "shows \"{}\", not \"{}\"",
                        get_displayed_value(field),
                        get_displayed_value(entered)
                    ),
                };
                fail!("{field} lost its value before the form was submitted: it {change}");
            }
        }
        Ok(())
    }
}

/// Returns whether `field` still has the value of `entered`, in any format.
fn has_value(field: Element<'_>, entered: Element<'_>) -> bool {
    if entered.checked.is_some() {
        return field.checked == entered.checked;
    }
    let (actual, expected) = (get_displayed_value(field), get_displayed_value(entered));
    // A tag input moves its text into a chip beside the field.
    let has_chip = || {
        let mut containers = field.ancestors().take(CHIP_SEARCH_DEPTH);
        actual.is_empty()
            && containers
                .any(|container| words::find_substring(container.text(), &expected).is_some())
    };
    matches_value(&actual, &expected)
        || words::find_substring(&actual, &expected).is_some()
        || has_chip()
}
