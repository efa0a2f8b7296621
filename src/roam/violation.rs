//! A failed check that has not been reproduced yet, and helpers that build its assertions.

use sha2::{Digest, Sha256};

use crate::{
    page::{Element, normalize_whitespace},
    trace::{Assertion, Locator, LocatorPart, Severity, TextMatch},
};

#[derive(Debug, Clone)]
pub struct Violation {
    /// The [`Finding::code`](crate::trace::Finding::code). It is stored, so it must not change.
    pub code: &'static str,
    pub severity: Severity,
    /// Distinguishes it from other findings of its kind. The same fault always has the same key.
    pub key: String,
    pub title: String,
    pub expected: String,
    pub actual: String,
    pub suggestion: String,
    /// The expected behaviour, which does not hold now. Required for a bug.
    pub assertion: Option<Assertion>,
    /// Assertions that hold now, and must hold for a replay to count. Without them, removing a step
    /// could make `assertion` fail for a reason unrelated to the bug.
    pub preconditions: Vec<Assertion>,
    /// `assertion` held before the probe's steps, and must in a replay too.
    pub was_true_before: bool,
    /// For an action that should have been rejected, the assertions that state so, best first. The
    /// spec gets the first that holds before the action, since a rejection preserves that state.
    pub rejection_assertions: Vec<Assertion>,
    /// It is a bug even if it cannot be replayed.
    pub is_crash: bool,
}

impl Violation {
    pub fn warning(
        code: &'static str,
        key: impl Into<String>,
        title: String,
        expected: impl Into<String>,
        actual: impl Into<String>,
    ) -> Self {
        Violation {
            code,
            severity: Severity::Warning,
            key: key.into(),
            title,
            expected: expected.into(),
            actual: actual.into(),
            suggestion: String::new(),
            assertion: None,
            preconditions: Vec::new(),
            was_true_before: false,
            rejection_assertions: Vec::new(),
            is_crash: false,
        }
    }

    /// Converts it to a bug whose expected behaviour is `assertion`.
    pub fn into_bug(self, assertion: Assertion) -> Self {
        Violation { severity: Severity::Bug, assertion: Some(assertion), ..self }
    }

    /// Converts it to a bug in which the probe's steps made `assertion` false.
    pub fn expect_unchanged(self, assertion: Assertion) -> Self {
        Violation { was_true_before: true, ..self.into_bug(assertion) }
    }

    /// Converts it to a bug in which the last action was not rejected. All `assertions` fail now.
    /// With none, it remains a warning.
    pub fn expect_rejection(self, assertions: Vec<Assertion>) -> Self {
        match assertions.first().cloned() {
            Some(assertion) => {
                Violation { rejection_assertions: assertions, ..self.into_bug(assertion) }
            }
            None => self,
        }
    }

    pub fn with_suggestion(self, suggestion: impl Into<String>) -> Self {
        Violation { suggestion: suggestion.into(), ..self }
    }

    pub fn with_preconditions(self, preconditions: impl IntoIterator<Item = Assertion>) -> Self {
        Violation { preconditions: preconditions.into_iter().collect(), ..self }
    }

    pub fn compute_id(&self, kind: &str) -> String {
        compute_finding_id(kind, &self.key)
    }
}

/// Returns the id of the finding of `kind` with `key`.
/// Digits are ignored, since ids and counts differ between runs.
pub fn compute_finding_id(kind: &str, key: &str) -> String {
    let digest = Sha256::digest(key.replace(|character: char| character.is_ascii_digit(), ""));
    format!("{kind}-{}", hex::encode(&digest[..3]))
}

/// Returns a locator for the first visible element with `text`.
pub fn build_text_locator(text: &str, exact: bool) -> Locator {
    Locator(vec![
        LocatorPart::Text { text: normalize_whitespace(text).into(), exact },
        LocatorPart::Visible,
        LocatorPart::Nth { index: 0 },
    ])
}

/// As `build_text_locator`, for the text of `element`. Text in a shadow root needs the tag name.
pub fn build_element_text_locator(element: Element<'_>) -> Locator {
    let tag_part = LocatorPart::Css { selector: (&element.tag).into() };
    let text_part = LocatorPart::HasText { text: element.to_single_line().into() };
    Locator(vec![tag_part, text_part, LocatorPart::Visible, LocatorPart::Nth { index: 0 }])
}

/// Returns the assertion that `list` has `option` selected.
pub fn build_selected_assertion(on: Locator, list: Element<'_>, option: &str) -> Assertion {
    match list.tag == "select" {
        true => Assertion::Selected { on, options: vec![option.into()] },
        false => Assertion::Text {
            on,
            text: option.into(),
            text_match: TextMatch::Contains,
            negated: false,
        },
    }
}

/// Returns the negation of `assertion`, if it has one.
pub fn negate_assertion(assertion: Assertion) -> Option<Assertion> {
    Some(match assertion {
        Assertion::Content { on, assertion: check } => {
            Assertion::Content { on, assertion: check.negate()? }
        }
        Assertion::Visible { on } => Assertion::Hidden { on },
        Assertion::Hidden { on } => Assertion::Visible { on },
        Assertion::DialogShown { text } => Assertion::DialogNotShown { text },
        Assertion::Count { on, compare, count } => {
            Assertion::Count { on, compare: compare.negate()?, count }
        }
        Assertion::Number { on, pattern, decimal_comma, compare, number } => {
            Assertion::Number { on, pattern, decimal_comma, compare: compare.negate()?, number }
        }
        Assertion::Text { on, text, text_match, negated } => {
            Assertion::Text { on, text, text_match, negated: !negated }
        }
        Assertion::Value { on, value, negated } => {
            Assertion::Value { on, value, negated: !negated }
        }
        Assertion::State { on, state, negated } => {
            Assertion::State { on, state, negated: !negated }
        }
        Assertion::Url { pattern, negated } => Assertion::Url { pattern, negated: !negated },
        Assertion::UrlContains { text, negated } => {
            Assertion::UrlContains { text, negated: !negated }
        }
        Assertion::Title { text, text_match, negated } => {
            Assertion::Title { text, text_match, negated: !negated }
        }
        _ => return None,
    })
}
