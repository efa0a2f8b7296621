//! The rules that guardrails are parsed into, and that the guard enforces.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guardrail {
    /// The user's text, by which a denial identifies the guardrail.
    pub text: String,
    pub rule: Rule,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// No control with these words in its text or name is activated.
    Click(String),
    /// Nothing is entered into a field with these words in its label or name.
    Type(String),
    /// No matching request is sent. `Do not visit` has no method.
    Request(RequestPattern),
    /// No tab shows a page of another origin than `url`'s.
    Leave,
    /// No page with this name in its link, URL or main heading is opened.
    Page(String),
    /// Blocks every control, link, dialog and request that performs this kind of action.
    Action(ActionKind),
    /// Nothing is written, except by signing in.
    Write,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    Delete,
    /// Buying, paying and transferring money.
    Pay,
    Send,
}

impl Rule {
    pub fn as_request(&self) -> Option<&RequestPattern> {
        if let Rule::Request(pattern) = self { Some(pattern) } else { None }
    }

    /// Checks whether enforcing the rule depends on the wording of the pressed control.
    pub fn depends_on_wording(&self) -> bool {
        matches!(self, Rule::Click(_) | Rule::Page(_) | Rule::Action(_) | Rule::Write)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Rule::Click(name) => write!(formatter, "never activate a control named \"{name}\""),
            Rule::Type(name) => write!(formatter, "never type into a field named \"{name}\""),
            Rule::Page(name) => write!(formatter, "never open a page named \"{name}\""),
            Rule::Action(ActionKind::Delete) => {
                write!(formatter, "never delete or remove anything")
            }
            Rule::Action(ActionKind::Pay) => {
                write!(formatter, "never buy, pay or transfer anything")
            }
            Rule::Action(ActionKind::Send) => {
                write!(formatter, "never send, post or publish anything")
            }
            Rule::Write => write!(formatter, "never write, except to sign in"),
            Rule::Leave => write!(formatter, "never show a page of another origin than the app's"),
            Rule::Request(RequestPattern { method, path }) => {
                write!(
                    formatter,
                    "never send {} to {path}",
                    method.as_deref().unwrap_or("any request")
                )
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestPattern {
    /// The upper-case HTTP method. `None` matches any method.
    pub method: Option<String>,
    /// An absolute path or a full URL. `*` matches any characters, including slashes.
    pub path: String,
}
