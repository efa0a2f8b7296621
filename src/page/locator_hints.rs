//! Constraints that make a generated locator identify an element as a step did.

use super::ElementId;

/// Constraints on a generated locator.
#[derive(Debug, Clone, Default)]
pub struct LocatorHints {
    /// The row or section to which the locator must be scoped.
    pub scope: Option<ElementId>,
    /// The text by which the user identifies that row or the element.
    pub key: Option<String>,
    /// No other row contains `key`, so the row's other text, which may be wrong, is omitted.
    pub is_key_unique: bool,
    /// Text that is being asserted, which the locator therefore must not use.
    pub excluded_text: Option<String>,
    /// Numbers that are not in `key` may differ on another run.
    pub without_numbers: bool,
    /// The step that acts on the element. A name without the numbers that it omits is preferred.
    pub step: Option<String>,
}
