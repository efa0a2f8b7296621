//! The operations that a step may require of an element.

use crate::page::Element;

/// The suitability of a button or link as a substitute for a checkbox or a file input.
const PROXY_SUITABILITY: f32 = 0.8;
const CHECKBOX_FIELD_SUITABILITY: f32 = 0.95;
const EXPANDER_FIELD_SUITABILITY: f32 = 0.85;
const SUBMIT_NAVIGATION_SUITABILITY: f32 = 0.98;
const PLAIN_CONTENT_SUITABILITY: f32 = 0.88;
const WRAPPER_SUITABILITY: f32 = 0.87;
/// Lower than the suitability of a button by slightly more than `TIE_MARGIN`.
const NON_BUTTON_CLICK_SUITABILITY: f32 = 0.992;
const FIELD_CLICK_SUITABILITY: f32 = 0.9;

/// The operation that the element must support.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RequiredCapability {
    Click,
    /// Double-click or right-click it.
    PointerAction,
    /// Navigate by clicking it.
    Open,
    /// Set its value.
    Field,
    Toggle,
    Upload,
    /// Read it, hover over it or drag it.
    Any,
}

impl RequiredCapability {
    /// Returns how well `element` supports this capability, from 0 (not at all) to 1.
    pub fn score_suitability(self, element: Element<'_>) -> f32 {
        let has_content =
            || !element.own_text.trim().is_empty() || element.role == "img" || element.is_heading();

        match self {
            RequiredCapability::Upload => f32::from(element.input == "file")
                .max(PROXY_SUITABILITY * RequiredCapability::Open.score_suitability(element)),
            RequiredCapability::Toggle if element.checked.is_some() => 1.0,
            RequiredCapability::Toggle => {
                PROXY_SUITABILITY
                    * f32::from(element.control && !element.is_field() && element.href.is_empty())
            }
            RequiredCapability::Field if element.checked.is_some() => CHECKBOX_FIELD_SUITABILITY,
            RequiredCapability::Field if element.is_field() || element.role == "radiogroup" => 1.0,
            RequiredCapability::Field => {
                EXPANDER_FIELD_SUITABILITY
                    * f32::from(element.control && element.expanded.is_some())
            }
            RequiredCapability::Open if !element.control || element.is_field() => 0.0,
            RequiredCapability::Open if element.submits => SUBMIT_NAVIGATION_SUITABILITY,
            RequiredCapability::PointerAction if element.checked.is_some() => 0.0,
            _ if !element.control => {
                PLAIN_CONTENT_SUITABILITY
                    * f32::from(
                        has_content()
                            || element.nodes().nth(1).is_some_and(|node| node.tag.is_empty()),
                    )
            }
            _ if element.is_wrapper() => WRAPPER_SUITABILITY,
            RequiredCapability::Click if element.textual || !element.options.is_empty() => {
                FIELD_CLICK_SUITABILITY
            }
            RequiredCapability::Click if element.role != "button" => NON_BUTTON_CLICK_SUITABILITY,
            _ => 1.0,
        }
    }
}
