//! Pure analysis of page snapshots. Nothing here acts or waits.

pub mod availability;
pub mod busy;
pub mod checkout;
pub mod confirmation;
pub mod content;
pub mod control_name;
pub mod documentation;
pub mod field_value;
pub mod form_feedback;
pub mod lexicon;
pub mod loading;
pub mod locator_match;
pub mod matcher;
pub mod measures;
pub mod page_identity;
pub mod page_state;
pub mod pagination;
pub mod record_name;
pub mod second_factor;
pub mod tone;
pub mod words;
