//! The verb of a task, classified by the operation that it requests.

use std::{fmt, ops::Deref};

/// The verb of a task. A variant that covers several verbs holds the one that the step uses, in
/// lower case and with its particle (`sign up`), for matching labels and for messages.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TaskVerb {
    /// Creates a record, or places one in a container: `Add Mug to the cart`.
    Add,
    /// Creates a record, or edits one: `Make alice a staff member`.
    Make,
    /// Gives a record a state: `Mark "Buy milk" as done`.
    Mark,
    /// Inverts a record's checkbox.
    Toggle,
    Create(&'static str),
    /// Places a record in a container.
    Place(&'static str),
    Edit(&'static str),
    /// Marks a record as done.
    Finish(&'static str),
    Delete(&'static str),
    Buy(&'static str),
    /// Any other verb, which only names a control: `archive`.
    Other(String),
}

impl TaskVerb {
    const CREATE: &[&str] = &[
        "create", "open", "file", "write", "post", "compose", "commit", "start", "raise", "report",
        "register", "sign up",
    ];
    const PLACE: &[&str] = &["put", "place", "move", "assign"];
    const EDIT: &[&str] = &["edit", "rename", "change", "update", "set", "modify"];
    const FINISH: &[&str] = &["complete", "finish", "tick off", "check off"];
    const DELETE: &[&str] = &["delete", "remove", "destroy", "trash", "erase", "bin"];
    /// The spellings of [`TaskVerb::Buy`], any of which may label the control that buys.
    pub const BUY: &[&str] = &["buy", "book", "order", "purchase"];

    /// Classifies `verb`, which is in lower case and includes its particle.
    pub fn parse(verb: &str) -> Self {
        let find_in = |verbs: &[&'static str]| verbs.iter().copied().find(|known| *known == verb);
        match verb {
            "add" => Self::Add,
            "make" => Self::Make,
            "mark" => Self::Mark,
            "toggle" => Self::Toggle,
            _ => (find_in(Self::CREATE).map(Self::Create))
                .or_else(|| find_in(Self::PLACE).map(Self::Place))
                .or_else(|| find_in(Self::EDIT).map(Self::Edit))
                .or_else(|| find_in(Self::FINISH).map(Self::Finish))
                .or_else(|| find_in(Self::DELETE).map(Self::Delete))
                .or_else(|| find_in(Self::BUY).map(Self::Buy))
                .unwrap_or_else(|| Self::Other(verb.to_owned())),
        }
    }

    /// Returns the verb as the step spells it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Add => "add",
            Self::Make => "make",
            Self::Mark => "mark",
            Self::Toggle => "toggle",
            Self::Create(verb)
            | Self::Place(verb)
            | Self::Edit(verb)
            | Self::Finish(verb)
            | Self::Delete(verb)
            | Self::Buy(verb) => verb,
            Self::Other(verb) => verb,
        }
    }

    /// Returns whether the verb can create a record.
    pub fn can_create(&self) -> bool {
        matches!(self, Self::Add | Self::Make | Self::Create(_))
    }

    /// Returns whether the verb can place a record in a container.
    pub fn can_place(&self) -> bool {
        matches!(self, Self::Add | Self::Place(_))
    }

    /// Returns whether the verb can edit a record.
    pub fn can_edit(&self) -> bool {
        matches!(self, Self::Make | Self::Edit(_))
    }

    pub fn is_finish(&self) -> bool {
        matches!(self, Self::Finish(_))
    }

    pub fn is_delete(&self) -> bool {
        matches!(self, Self::Delete(_))
    }

    pub fn is_buy(&self) -> bool {
        matches!(self, Self::Buy(_))
    }
}

/// Lets the verb be passed to the functions that match labels.
impl Deref for TaskVerb {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for TaskVerb {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::TaskVerb;

    #[test]
    fn classifies_verb_and_preserves_spelling() {
        for (verb, expected) in [
            ("add", TaskVerb::Add),
            ("sign up", TaskVerb::Create("sign up")),
            ("move", TaskVerb::Place("move")),
            ("rename", TaskVerb::Edit("rename")),
            ("tick off", TaskVerb::Finish("tick off")),
            ("remove", TaskVerb::Delete("remove")),
            ("book", TaskVerb::Buy("book")),
            ("archive", TaskVerb::Other("archive".into())),
        ] {
            assert_eq!(TaskVerb::parse(verb), expected);
            assert_eq!(expected.as_str(), verb);
        }
    }
}
