//! Playwright locators, as serializable data.

use serde::{Deserialize, Serialize};

use super::Text;

/// A chain of parts, starting at the page.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Locator(pub Vec<LocatorPart>);

/// Without `exact`, text matches as a substring in any case, as in Playwright.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum LocatorPart {
    /// `getByRole(role, { name, exact })`
    Role {
        role: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<Text>,
        #[serde(default)]
        exact: bool,
    },
    /// `getByLabel`
    Label { text: Text, exact: bool },
    /// `getByPlaceholder`
    Placeholder { text: Text, exact: bool },
    /// `getByText`
    Text { text: Text, exact: bool },
    /// `locator('text="..."')`: an element with this text between its child elements.
    OwnText { text: Text },
    /// `getByTitle`
    Title { text: Text, exact: bool },
    /// `getByAltText`
    AltText { text: Text, exact: bool },
    /// `getByTestId`
    TestId { id: Text },
    /// `locator(selector)`
    Css { selector: Text },
    /// `filter({ hasText })`
    HasText { text: Text },
    /// `filter({ has })`, with `inner` starting at the page again.
    Has { inner: Locator },
    /// `filter({ hasNot })`
    HasNot { inner: Locator },
    /// `filter({ visible: true })`
    Visible,
    /// `first()`, `last()` (-1) or `nth()`: used only if elements differ by index alone.
    Nth { index: i32 },
    /// `contentFrame()`
    Frame,
}

impl Locator {
    pub fn then(mut self, part: LocatorPart) -> Self {
        self.0.push(part);
        self
    }

    pub fn texts_mut(&mut self) -> Vec<&mut Text> {
        self.0.iter_mut().flat_map(LocatorPart::texts_mut).collect()
    }
}

impl LocatorPart {
    fn texts_mut(&mut self) -> Vec<&mut Text> {
        match self {
            LocatorPart::Role { name, .. } => name.iter_mut().collect(),
            LocatorPart::Label { text, .. }
            | LocatorPart::Placeholder { text, .. }
            | LocatorPart::Text { text, .. }
            | LocatorPart::Title { text, .. }
            | LocatorPart::AltText { text, .. }
            | LocatorPart::HasText { text }
            | LocatorPart::OwnText { text }
            | LocatorPart::TestId { id: text }
            | LocatorPart::Css { selector: text } => vec![text],
            LocatorPart::Has { inner } | LocatorPart::HasNot { inner } => inner.texts_mut(),
            LocatorPart::Visible | LocatorPart::Nth { .. } | LocatorPart::Frame => Vec::new(),
        }
    }
}
