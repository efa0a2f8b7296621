//! Trusted input events. The events of one gesture are sent in a batch, which saves a frame each.

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use chromiumoxide::{
    cdp::browser_protocol::input::{
        DispatchKeyEventParams,
        DispatchKeyEventType::{self, KeyDown, KeyUp, RawKeyDown},
        DispatchMouseEventParams,
        DispatchMouseEventType::{self, MouseMoved, MousePressed, MouseReleased},
        InsertTextParams, MouseButton,
    },
    keys::get_key_definition,
};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{command::CdpCommand, tab::TabHandle};
use crate::{
    page::ElementId,
    trace::{ClickKind, DRAG_STEPS},
};

const FILE_CHOOSER_TIMEOUT: Duration = Duration::from_secs(1);
const PRIMARY_MODIFIER: &str = if cfg!(target_os = "macos") { "Meta" } else { "Control" };
const MODIFIERS: [(&str, u8); 4] = [("Alt", 1), ("Control", 2), ("Meta", 4), ("Shift", 8)];

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

fn build_mouse_event(
    kind: DispatchMouseEventType,
    point: Point,
    button: MouseButton,
    click_count: i64,
) -> DispatchMouseEventParams {
    let pressed_buttons = match (&kind, &button) {
        (MouseReleased, _) => 0,
        (_, MouseButton::Left) => 1,
        (_, MouseButton::Right) => 2,
        _ => 0,
    };
    DispatchMouseEventParams {
        button: Some(button),
        buttons: Some(pressed_buttons),
        click_count: Some(click_count),
        ..DispatchMouseEventParams::new(kind, point.x, point.y)
    }
}

/// Returns the key-down and key-up events for the key `name`, or `None` if it is unknown.
fn build_key_events(name: &str, modifiers: u8) -> Option<[CdpCommand; 2]> {
    let key = get_key_definition(if name == "Space" { " " } else { name })?;
    let key_text = key.text.or((key.key.chars().count() == 1).then_some(key.key));
    let text = key_text.filter(|_| modifiers & 7 == 0).unwrap_or_default();
    let build_event = |kind: DispatchKeyEventType, text: &str| {
        CdpCommand::from(DispatchKeyEventParams {
            key: Some(key.key.into()),
            code: Some(key.code.into()),
            windows_virtual_key_code: Some(key.key_code),
            modifiers: Some(modifiers.into()),
            text: Some(text.into()),
            ..DispatchKeyEventParams::new(kind)
        })
    };
    Some([
        build_event(if text.is_empty() { RawKeyDown } else { KeyDown }, text),
        build_event(KeyUp, ""),
    ])
}

/// Sets the `files` of the input that the parameter `key` identifies by `id`. It is a raw command
/// because `SetFileInputFilesParams` omits an empty list, which the browser requires.
fn build_set_files_command(key: &str, id: Value, files: &[PathBuf]) -> CdpCommand {
    CdpCommand::from_raw("DOM.setFileInputFiles", json!({ key: id, "files": files }))
}

async fn dispatch_input(
    tab: &TabHandle,
    events: impl IntoIterator<Item = impl Into<CdpCommand>>,
) -> Result<()> {
    let sent: Vec<_> = events.into_iter().map(|event| tab.send(event)).collect();
    let replies = join_all(sent).await;
    tab.ensure_alive()?;
    // Input that closes its tab is never acknowledged.
    let is_closed = !tab.is_open();
    replies.into_iter().filter(|_| !is_closed).try_for_each(|reply| reply.map(drop))
}

pub async fn move_mouse(tab: &TabHandle, to: Point) -> Result<()> {
    dispatch_input(tab, [build_mouse_event(MouseMoved, to, MouseButton::None, 0)]).await
}

/// Clicks at `point` with the modifier keys in `keys` pressed.
pub async fn click(tab: &TabHandle, point: Point, kind: ClickKind, keys: &[String]) -> Result<()> {
    let is_pressed =
        |name: &str| keys.iter().any(|key| key.replace("ControlOrMeta", PRIMARY_MODIFIER) == name);
    let modifier_mask: u8 =
        MODIFIERS.iter().filter(|(name, _)| is_pressed(name)).map(|(_, bit)| bit).sum();
    let button = if kind == ClickKind::Right { MouseButton::Right } else { MouseButton::Left };
    let presses = (1..=if kind == ClickKind::Double { 2 } else { 1 }).flat_map(|count| {
        [MousePressed, MouseReleased]
            .map(|event| build_mouse_event(event, point, button.clone(), count))
    });
    let mut events: Vec<_> = [build_mouse_event(MouseMoved, point, MouseButton::None, 0)]
        .into_iter()
        .chain(presses)
        .collect();
    events.iter_mut().for_each(|event| event.modifiers = Some(modifier_mask.into()));
    dispatch_input(tab, events).await
}

pub async fn start_drag(tab: &TabHandle, point: Point) -> Result<()> {
    dispatch_input(
        tab,
        [
            build_mouse_event(MouseMoved, point, MouseButton::None, 0),
            build_mouse_event(MousePressed, point, MouseButton::Left, 1),
        ],
    )
    .await
}

/// Drags to `to` and releases. Each move is awaited, since Chromium coalesces batched moves.
pub async fn drop_at(tab: &TabHandle, from: Point, to: Point) -> Result<()> {
    for step in 1..=DRAG_STEPS {
        let fraction = f64::from(step) / f64::from(DRAG_STEPS);
        let point = Point {
            x: from.x + (to.x - from.x) * fraction,
            y: from.y + (to.y - from.y) * fraction,
        };
        dispatch_input(tab, [build_mouse_event(MouseMoved, point, MouseButton::Left, 0)]).await?;
    }
    dispatch_input(tab, [build_mouse_event(MouseReleased, to, MouseButton::Left, 1)]).await
}

/// Replaces the selection, as a paste would.
pub async fn insert_text(tab: &TabHandle, text: &str) -> Result<()> {
    match text {
        "" => press_key(tab, "Delete").await.map(drop),
        text => dispatch_input(tab, [InsertTextParams::new(text)]).await,
    }
}

/// Types `text`. Each key is awaited, since an input mask may move the caret between keys.
pub async fn type_keys(tab: &TabHandle, text: &str) -> Result<()> {
    for character in text.chars().map(String::from) {
        dispatch_input(
            tab,
            build_key_events(&character, 0)
                .map_or(vec![InsertTextParams::new(&character).into()], Vec::from),
        )
        .await?;
    }
    Ok(())
}

/// Presses `chord`, in Playwright's key syntax. Returns false if the key is unknown.
pub async fn press_key(tab: &TabHandle, chord: &str) -> Result<bool> {
    let chord = chord.replace("ControlOrMeta", PRIMARY_MODIFIER);
    let (mut modifiers, mut downs, mut ups) = (0, Vec::new(), Vec::new());
    for name in chord
        .split_inclusive('+')
        .map(|name| name.strip_suffix('+').filter(|stripped| !stripped.is_empty()).unwrap_or(name))
    {
        modifiers |=
            MODIFIERS.iter().find(|(modifier, _)| *modifier == name).map_or(0, |(_, bit)| *bit);
        let Some([down, up]) = build_key_events(name, modifiers) else { return Ok(false) };
        downs.push(down);
        ups.insert(0, up);
    }
    dispatch_input(tab, downs.into_iter().chain(ups)).await.map(|()| true)
}

pub async fn set_files(tab: &TabHandle, input: ElementId, files: &[PathBuf]) -> Result<()> {
    let (session, object) = tab.get_remote_object(input).await?;
    let command = build_set_files_command("objectId", object.inner().as_str().into(), files);
    tab.shared.connection.send(&session, command).await.map(drop)
}

/// Sets `files` in the last action's file chooser. Returns false if it opened none.
pub async fn choose_files(tab: &TabHandle, files: &[PathBuf]) -> Result<bool> {
    let opened =
        tab.shared.wait_until(FILE_CHOOSER_TIMEOUT, |state| state.file_chooser.take()).await;
    let Some((session, node)) = opened else { return Ok(false) };
    let command = build_set_files_command("backendNodeId", node.into(), files);
    tab.shared.connection.send(&session, command).await.map(|_| true)
}
