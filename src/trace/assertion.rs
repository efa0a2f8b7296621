//! Assertions, which a spec renders as `expect` calls.

use serde::{Deserialize, Serialize};

use super::{
    ContentAssertion, Endpoint, Locator, Text, TextContext,
    text_context::{TextsWithContext, collect_texts},
};

/// A web-first assertion. Text is compared with whitespace normalised.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "that", rename_all = "snake_case")]
pub enum Assertion {
    /// What a user sees in the matches of `on`, or on the page if it is empty.
    Content {
        on: Locator,
        #[serde(rename = "check")]
        assertion: ContentAssertion,
    },
    Visible {
        on: Locator,
    },
    /// `toBeHidden`: there is no such element, or it cannot be seen.
    Hidden {
        on: Locator,
    },
    Count {
        on: Locator,
        compare: ComparisonOperator,
        count: usize,
    },
    /// The number of matches of `on` equals the last number in the text of `stated`.
    #[serde(rename = "tally")]
    CountMatchesText {
        on: Locator,
        stated: Locator,
    },
    Text {
        on: Locator,
        text: Text,
        #[serde(rename = "fit")]
        text_match: TextMatch,
        negated: bool,
    },
    /// The number in the element's text that `pattern` (as in `Remember`) captures.
    Number {
        on: Locator,
        pattern: String,
        decimal_comma: bool,
        compare: ComparisonOperator,
        number: f64,
    },
    Value {
        on: Locator,
        value: Text,
        negated: bool,
    },
    /// The labels of the chosen options of a native `<select>`.
    Selected {
        on: Locator,
        options: Vec<Text>,
    },
    State {
        on: Locator,
        state: AssertedState,
        negated: bool,
    },
    /// Matches the whole path, ignoring the query and fragment unless the pattern has one. `*`
    /// matches an id: any sequence of characters except `/`, `?`, `&` and `#`.
    Url {
        pattern: Text,
        negated: bool,
    },
    UrlContains {
        text: Text,
        negated: bool,
    },
    Title {
        text: Text,
        #[serde(rename = "fit")]
        text_match: TextMatch,
        negated: bool,
    },
    /// A native dialog with this text in its message has opened since the flow began.
    DialogShown {
        text: Text,
    },
    /// The negation of `DialogShown`.
    DialogNotShown {
        text: Text,
    },
    /// Both are visible, and `on` comes first in the document.
    Before {
        on: Locator,
        other: Locator,
    },
    /// Since `Watch`, no uncaught exception had this in its message.
    NoException {
        text: Text,
    },
    /// Since `Watch`, no such request was answered with a status of 400 or more.
    NoFailure {
        to: Endpoint,
    },
    /// Since `Watch`, no more than this many such requests were answered with a status below 400.
    SentAtMost {
        to: Endpoint,
        times: usize,
    },
    /// Since `Watch`, the page's URL, text or state changed, it navigated, or a
    /// dialog, tab or download opened.
    Reacted,
}

impl Assertion {
    pub fn texts_mut(&mut self) -> TextsWithContext<'_> {
        match self {
            Assertion::Visible { on }
            | Assertion::Hidden { on }
            | Assertion::Count { on, .. }
            | Assertion::Number { on, .. }
            | Assertion::State { on, .. } => collect_texts([on], []),
            Assertion::Text { on, text, .. } | Assertion::Value { on, value: text, .. } => {
                collect_texts([on], [text])
            }
            Assertion::Content { on, assertion: check } => collect_texts([on], check.texts_mut()),
            Assertion::Selected { on, options } => collect_texts([on], options),
            Assertion::Url { pattern: text, .. } | Assertion::UrlContains { text, .. } => {
                vec![(TextContext::Url, text)]
            }
            Assertion::Title { text, .. }
            | Assertion::DialogShown { text }
            | Assertion::DialogNotShown { text }
            | Assertion::NoException { text } => collect_texts([], [text]),
            Assertion::Before { on, other } | Assertion::CountMatchesText { on, stated: other } => {
                collect_texts([on, other], [])
            }
            Assertion::NoFailure { to } | Assertion::SentAtMost { to, .. } => {
                vec![(TextContext::Url, &mut to.pattern)]
            }
            Assertion::Reacted => Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextMatch {
    /// `toHaveText`
    #[serde(rename = "whole")]
    Exact,
    /// `toContainText`, in the same case.
    #[serde(rename = "part")]
    Contains,
    /// As `Contains`, but a digit at either end must not be part of a longer number: 299 is not in
    /// 1299, 1,299 or 299.50. Spaces are optional, as `textContent` has none between elements.
    #[serde(rename = "amount")]
    Number,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AssertedState {
    Checked,
    Enabled,
    Focused,
    Editable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ComparisonOperator {
    Less,
    AtMost,
    Equal,
    AtLeast,
    More,
}

impl ComparisonOperator {
    pub fn evaluate(self, actual: f64, expected: f64) -> bool {
        match self {
            ComparisonOperator::Less => actual < expected,
            ComparisonOperator::AtMost => actual <= expected,
            ComparisonOperator::Equal => actual == expected,
            ComparisonOperator::AtLeast => actual >= expected,
            ComparisonOperator::More => actual > expected,
        }
    }
}
