//! Resolves locators across frames, and reads an element's state and actionability.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Point,
    tab::{StaleElementError, TabHandle},
};
use crate::{
    page::ElementId,
    trace::{Denial, Locator, LocatorPart},
};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    Press,
    Hover,
    Enter,
    Key,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Actionability {
    Detached,
    Forbidden {
        denial: Denial,
    },
    Hidden,
    Disabled,
    Readonly,
    Moving,
    /// Covered by the element with this id, in the queried document.
    Covered {
        cover: u32,
    },
    Ready {
        #[serde(flatten)]
        point: Point,
        /// Set if the point is not the element's centre.
        position: Option<crate::trace::PixelOffset>,
        /// The labels of every control that the click reaches.
        #[serde(default)]
        labels: Vec<String>,
        href: Option<String>,
    },
}

/// The state that assertions read. Fields other than `count` are set only for a unique match.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ElementState {
    pub count: usize,
    id: u32,
    #[serde(skip)]
    pub element_id: Option<ElementId>,
    pub origin: String,
    pub visible: bool,
    pub text: String,
    pub value: Option<String>,
    pub password: bool,
    pub selected_options: Vec<String>,
    pub checked: Option<bool>,
    pub enabled: bool,
    pub focused: bool,
    pub editable: bool,
    /// Within its own document. Set only if an `InputKind` was given.
    actionability: Option<Actionability>,
}

/// Resolves a locator whose texts are all literal.
pub async fn inspect_locator(tab: &TabHandle, locator: &Locator) -> Result<ElementState> {
    inspect_across_frames(tab, locator, None).await
}

/// Combines `inspect_locator` and `check_actionability`, which saves one round trip.
pub async fn inspect_and_check_actionability(
    tab: &TabHandle,
    locator: &Locator,
    input_kind: InputKind,
) -> Result<(ElementState, (Actionability, usize))> {
    let mut found = inspect_across_frames(tab, locator, Some(input_kind)).await?;
    let (element, actionability) =
        found.element_id.zip(found.actionability.take()).ok_or(StaleElementError)?;
    Ok((found, check_ancestor_frames(tab, element.document, actionability, input_kind).await?))
}

async fn inspect_across_frames(
    tab: &TabHandle,
    locator: &Locator,
    input_kind: Option<InputKind>,
) -> Result<ElementState> {
    let mut document = tab.get_top_document().await?;
    let mut found = ElementState::default();
    let mut segments = locator.0.split(|part| *part == LocatorPart::Frame).peekable();
    while let Some(parts) = segments.next() {
        if let Some(frame) = found.element_id {
            let Some(content) = tab.get_content_document(frame).await? else {
                return Ok(ElementState::default());
            };
            document = content;
        }
        let input_kind = input_kind.filter(|_| segments.peek().is_none());
        found = tab.call_script(document, "inspectLocator", json!([parts, input_kind])).await?;
        if found.count != 1 {
            break;
        }
        found.element_id = Some(ElementId { document, id: found.id });
    }
    Ok(found)
}

/// Runs Playwright's actionability checks on `element`. A point is in the tab's viewport.
/// Also returns the document that determined the result, which contains any covering element.
pub async fn check_actionability(
    tab: &TabHandle,
    element: ElementId,
    input_kind: InputKind,
) -> Result<(Actionability, usize)> {
    let actionability = tab
        .call_script(element.document, "checkActionability", json!([element.id, input_kind]))
        .await?;
    check_ancestor_frames(tab, element.document, actionability, input_kind).await
}

async fn check_ancestor_frames(
    tab: &TabHandle,
    mut document: usize,
    mut actionability: Actionability,
    input_kind: InputKind,
) -> Result<(Actionability, usize)> {
    while let (
        Actionability::Ready { point, .. },
        Some(owner),
        InputKind::Press | InputKind::Hover,
    ) = (&mut actionability, tab.get_frame_owner(document), input_kind)
    {
        document = owner.document;
        match tab.call_on_element(owner, "translateFramePoint", json!(point)).await? {
            Actionability::Ready { point: outer, .. } => *point = outer,
            other => return Ok((other, document)),
        }
    }
    Ok((actionability, document))
}
