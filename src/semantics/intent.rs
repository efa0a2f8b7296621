//! Matches labels and fields against the typed classes of the lexicon.

use super::{
    lexicon::{ControlIntent, FieldKind},
    words,
};
use crate::page::Element;

impl ControlIntent {
    /// Returns whether the whole of `label` is a phrase of this intent.
    pub fn is_label(self, label: &str) -> bool {
        words::is_one_of(label, self.phrases())
    }

    /// Returns whether `text` contains a phrase of this intent as whole tokens.
    pub fn occurs_in(self, text: &str) -> bool {
        words::contains_any_phrase(text, self.phrases())
    }
}

impl FieldKind {
    /// Returns whether `text` contains a phrase of this kind as whole tokens.
    pub fn occurs_in(self, text: &str) -> bool {
        words::contains_any_phrase(text, self.phrases())
    }

    /// Returns whether the label, placeholder or markup of `field` names this kind.
    pub fn matches_field(self, field: Element<'_>) -> bool {
        let markup = words::split_camel_case(&field.hints);
        self.occurs_in(&format!("{} {} {markup}", field.label(), field.placeholder))
    }
}
