//! Classifies high-risk controls and decides what authorises pressing one.
//!
//! A control is classified by its label, using fixed word lists: English in depth, and the common
//! words of the major European languages, Chinese and Japanese. Case, accents, spacing and
//! invisible characters are ignored. A link is also high-risk if its URL names a deletion.
//!
//! It is pressed if the app is disposable, if `allow` matches its whole label (`*` is a wildcard),
//! or if the user's step names it or requests its kind of risk. Text that a step negates ("stop
//! before paying") or only quotes (`Add "Buy milk"`) requests nothing.
//!
//! Not covered: a control with a neutral label ("OK", "Continue", a bare icon), another language,
//! or homoglyphs from another script. In an autonomous action, such a control's write is still
//! suppressed. A step authorises a kind, not an object: the agent must select the right row.

mod commands;
mod label;
mod phrase;
mod policy;
mod press;
mod risk;
mod step;
mod synonyms;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use commands::{LinkAttributes, get_command_strength};
pub use label::{
    format_allow_line, is_sign_in_label, is_sign_out_label, is_sign_out_url, split_words,
};
pub use policy::ControlPolicy;
pub use press::PendingPress;
pub use risk::classify_risk;
pub(super) use risk::is_delete_url;
pub use step::is_authorized_by_step;
pub use synonyms::expand_synonyms;
