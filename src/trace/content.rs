//! Assertions on the content that a user sees. `templates/support/content.ts` evaluates them in specs.

use serde::{Deserialize, Serialize};

use super::{ComparisonOperator, Text};
use crate::text::amount_template::NumberStyle;

/// An assertion on the displayed content of a locator's matches. An empty locator is the page.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "shows", rename_all = "snake_case")]
pub enum ContentAssertion {
    /// The one match shows `text`. If `negated`, no control or image has it in its name either.
    Text {
        text: Text,
        extent: MatchExtent,
        negated: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        section: Option<ContentSection>,
    },
    /// Each record among the matches shows `text`, or with `negated` none does.
    EachText { text: Text, extent: MatchExtent, negated: bool },
    /// The number that `template` captures: see `text::amount_template`.
    Amount { template: Text, style: NumberStyle, compare: ComparisonOperator, number: f64 },
    /// The number of displayed matches, without header rows and placeholder rows.
    Count { compare: ComparisonOperator, count: usize },
    /// A displayed element has `name` as its class, id, test id or accessible name.
    NamedElement { name: Text, negated: bool },
    /// The match or its parent is marked as the selected or current one.
    Marked { negated: bool },
    /// No message of this kind is displayed.
    NoMessage { kind: MessageKind },
    /// The page is not blank or an error page, and the match has no loading indicator.
    Ready { allows_error_page: bool },
    /// `text` has not been displayed since the flow began.
    NeverText { text: Text },
    /// No uncaught exception, and with `console` no `console.error`, since the flow began.
    NoScriptError { console: bool },
}

/// How much of the displayed text must match.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchExtent {
    /// Whole words and numbers, outside a negation: see `text::phrase`.
    Phrase,
    /// One or more whole lines.
    Lines,
    /// All of the text.
    Whole,
}

/// The lines between two headings. An empty heading is the start or the end of the text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ContentSection {
    pub from: Text,
    pub to: Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    Error,
    Success,
    Any,
}

impl ContentAssertion {
    pub(super) fn texts_mut(&mut self) -> Vec<&mut Text> {
        match self {
            Self::Text { text, section: Some(ContentSection { from, to }), .. } => {
                vec![text, from, to]
            }
            Self::Text { text, .. }
            | Self::EachText { text, .. }
            | Self::NeverText { text }
            | Self::Amount { template: text, .. }
            | Self::NamedElement { name: text, .. } => vec![text],
            Self::Count { .. }
            | Self::Marked { .. }
            | Self::NoMessage { .. }
            | Self::Ready { .. }
            | Self::NoScriptError { .. } => Vec::new(),
        }
    }

    /// Returns the assertion that holds exactly when this one does not, if there is one.
    pub fn negate(mut self) -> Option<Self> {
        match &mut self {
            Self::Text { negated, .. } | Self::NamedElement { negated, .. } => *negated ^= true,
            Self::Count { compare: compare @ ComparisonOperator::Equal, count: 0 } => {
                *compare = ComparisonOperator::More
            }
            Self::Amount { compare, .. } | Self::Count { compare, .. } => {
                *compare = compare.negate()?
            }
            _ => return None,
        }
        Some(self)
    }
}

impl ComparisonOperator {
    /// Returns the complementary comparison. `Equal` has none.
    pub fn negate(self) -> Option<Self> {
        match self {
            ComparisonOperator::Less => Some(ComparisonOperator::AtLeast),
            ComparisonOperator::AtMost => Some(ComparisonOperator::More),
            ComparisonOperator::Equal => None,
            ComparisonOperator::AtLeast => Some(ComparisonOperator::Less),
            ComparisonOperator::More => Some(ComparisonOperator::AtMost),
        }
    }
}
