//! Generates locators for elements, across frames.

use anyhow::Result;
use serde_json::json;

use super::tab::TabHandle;
use crate::{
    page::{ElementId, LocatorHints},
    trace::{Locator, LocatorPart},
};

pub async fn generate_locator(
    tab: &TabHandle,
    element: ElementId,
    hints: &LocatorHints,
) -> Result<Locator> {
    let scope =
        hints.scope.filter(|scope| scope.document == element.document).map(|scope| scope.id);
    let arguments = json!({ "scope": scope, "key": hints.key, "isKeyUnique": hints.is_key_unique, "excludedText": hints.excluded_text, "withoutNumbers": hints.without_numbers, "step": hints.step });
    let inner_locator = tab.call_on_element(element, "generateLocator", arguments).await?;
    prefix_frame_locators(tab, element.document, inner_locator).await
}

/// Generates a locator that matches exactly the given elements of one document, if possible.
pub async fn generate_group_locator(
    tab: &TabHandle,
    elements: &[ElementId],
) -> Result<Option<Locator>> {
    let Some(first) = elements.first() else { return Ok(None) };
    let ids: Vec<_> = elements.iter().map(|element| element.id).collect();
    match tab.call_script(first.document, "generateGroupLocator", json!([ids])).await? {
        Some(inner_locator) => {
            prefix_frame_locators(tab, first.document, inner_locator).await.map(Some)
        }
        None => Ok(None),
    }
}

async fn prefix_frame_locators(
    tab: &TabHandle,
    document: usize,
    inner_locator: Locator,
) -> Result<Locator> {
    let Some(owner) = tab.get_frame_owner(document) else { return Ok(inner_locator) };
    let mut outer = Box::pin(generate_locator(tab, owner, &LocatorHints::default()))
        .await?
        .then(LocatorPart::Frame);
    outer.0.extend(inner_locator.0);
    Ok(outer)
}
