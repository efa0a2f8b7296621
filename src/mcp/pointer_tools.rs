//! The tools that click, hover and drag.

use super::{
    action_recorder::{build_target_phrases, perform_action, perform_element_action},
    client::McpClient,
};
use crate::{
    agent::llm::step_format::Worded,
    page::LocatorHints,
    session::{MODIFIERS, Result, fail},
    trace::{Action, ClickKind},
};

pub(super) async fn click_element(
    client: &mut McpClient,
    target: &str,
    is_double_click: bool,
    button: Option<&str>,
    keys: Vec<String>,
) -> Result<()> {
    let (kind, verb) = match (button.unwrap_or("left"), is_double_click) {
        ("left", false) => (ClickKind::Single, "Click"),
        ("left", true) => (ClickKind::Double, "Double-click"),
        ("right", false) => (ClickKind::Right, "Right-click"),
        _ => {
            fail!("that click is not supported: `button` is left, or right for a single click")
        }
    };
    if keys.iter().any(|key| !MODIFIERS.contains(&&**key)) {
        fail!("the modifiers are {}", MODIFIERS.join(", "));
    }
    let [mut element_ref] = client.resolve_targets([target]).await?;
    if element_ref.element().checked.is_some() {
        let pressable = client
            .ensure_session()
            .await?
            .get_click_target(element_ref.element().element_id())
            .await?;
        element_ref = element_ref
            .with_element(element_ref.page.find(pressable).unwrap_or(element_ref.element()));
    }
    if keys.is_empty() {
        return perform_element_action(client, &element_ref, verb, "", |locator| Action::Click {
            on: locator,
            kind,
        })
        .await;
    }
    let step = format!(
        "Hold {} and {}",
        keys.join("+"),
        Worded::on(&element_ref, &verb.to_lowercase(), "").step
    );
    perform_action(client, Worded { step, is_exact: false }, Some(&element_ref), |locator| {
        Action::ClickHolding { on: locator, kind, keys }
    })
    .await
    .map(drop)
}

pub(super) async fn hover_element(client: &mut McpClient, target: &str) -> Result<()> {
    let [element_ref] = client.resolve_targets([target]).await?;
    perform_element_action(client, &element_ref, "Hover over", "", |locator| Action::Hover {
        on: locator,
    })
    .await
}

pub(super) async fn drag_element(client: &mut McpClient, from: &str, to: &str) -> Result<()> {
    let [source, destination] = client.resolve_targets([from, to]).await?;
    let to = client
        .ensure_session()
        .await?
        .generate_locator(destination.element().element_id(), &LocatorHints::default())
        .await?;
    let ([source_phrase, destination_phrase], is_exact) =
        build_target_phrases([&source, &destination]);
    perform_action(
        client,
        Worded { step: format!("Drag {source_phrase} to {destination_phrase}"), is_exact },
        Some(&source),
        |locator| Action::Drag { on: locator, to },
    )
    .await
    .map(drop)
}
