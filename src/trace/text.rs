//! Text that may refer to values which are only known when a flow runs.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One segment of a [`Text`]. References are typed so that page content cannot forge one.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TextSegment {
    Literal(String),
    /// The value of this environment variable.
    Secret {
        secret: String,
    },
    /// What an earlier `Remember` read under this name, or the run's [`UNIQUE`] value.
    Variable {
        variable: String,
    },
}

/// The variable that holds a fresh lower-case alphanumeric token on every run of a flow.
pub const UNIQUE: &str = "unique";

/// Stored as a plain string unless it holds a reference.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "SerializedText", into = "SerializedText")]
pub struct Text(pub Vec<TextSegment>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum SerializedText {
    Plain(String),
    Pieces(Vec<TextSegment>),
}

impl From<SerializedText> for Text {
    fn from(stored: SerializedText) -> Self {
        match stored {
            SerializedText::Plain(text) => text.into(),
            SerializedText::Pieces(pieces) => Text(pieces),
        }
    }
}

impl From<Text> for SerializedText {
    fn from(text: Text) -> Self {
        match text.as_literal() {
            Some(literal) => SerializedText::Plain(literal.to_owned()),
            None => SerializedText::Pieces(text.0),
        }
    }
}

impl Text {
    /// Returns the literal text, or `None` if it has a reference.
    pub fn as_literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [TextSegment::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// Applies `rewrite` to each literal segment, and leaves references unchanged.
    pub fn rewrite_literals(&mut self, mut rewrite: impl FnMut(&str) -> Text) {
        self.0 = std::mem::take(&mut self.0)
            .into_iter()
            .flat_map(|segment| match segment {
                TextSegment::Literal(text) => rewrite(&text).0,
                reference => vec![reference],
            })
            .collect();
    }
}

impl<S: AsRef<str>> From<S> for Text {
    fn from(text: S) -> Self {
        match text.as_ref() {
            "" => Text::default(),
            text => Text(vec![TextSegment::Literal(text.to_owned())]),
        }
    }
}

/// Shows references the way a scenario writes them.
impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|segment| match segment {
            TextSegment::Literal(text) => out.write_str(text),
            TextSegment::Secret { secret } => write!(out, "${{{secret}}}"),
            TextSegment::Variable { variable } => write!(out, "{{{{{variable}}}}}"),
        })
    }
}
