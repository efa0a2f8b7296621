//! Actions, and the side effects that were recorded with them.

use serde::{Deserialize, Serialize};

use super::{
    Locator, Precondition, Text, TextContext,
    text_context::{TextsWithContext, collect_texts},
};

/// The number of mouse moves in a drag. Libraries use the first few to detect its start.
pub const DRAG_STEPS: u8 = 10;

/// An action, with the side effects that a replay must register waits for before it acts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordedAction {
    pub action: Action,
    /// The native dialogs that it opened, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dialogs: Vec<Dialog>,
    /// It opened a tab, which later steps are in. Tabs are numbered from 0 as they open.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub opens_tab: bool,
    /// It started a download with this file name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub download: Option<Text>,
    /// The write requests that it sent, except sign-in. A replay waits for the last one's
    /// response, so that it does not end or navigate before the app has saved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Endpoint>,
    /// Each of `writes` was answered with a status below 400, which a replay then requires too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub writes_succeeded: bool,
    /// What a replay waits for before it acts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precondition: Option<Precondition>,
    /// Part of the page was replaced some time after it, and the next step could not distinguish the
    /// old part from the new. A replay waits for the page to settle.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde(rename = "redraws")]
    pub rerenders: bool,
    /// The click point, if the element's centre is a nested control.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<PixelOffset>,
}

/// An offset in CSS pixels from the top left corner of an element's padding box.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PixelOffset {
    pub x: i32,
    pub y: i32,
}

impl From<Action> for RecordedAction {
    fn from(action: Action) -> Self {
        RecordedAction {
            action,
            dialogs: Vec::new(),
            opens_tab: false,
            download: None,
            writes: Vec::new(),
            writes_succeeded: false,
            precondition: None,
            rerenders: false,
            position: None,
        }
    }
}

/// A method and a URL pattern, in the format of [`Assertion::Url`](super::Assertion::Url).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub method: String,
    pub pattern: Text,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: Text,
    pub accepted: bool,
    /// What was typed into a prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Text>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClickKind {
    #[default]
    Single,
    Double,
    Right,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    /// A path from `/` on the app's origin, or a whole URL on another.
    Goto {
        url: Text,
    },
    Back,
    Forward,
    Reload,
    /// Starts recording the exceptions, responses and changes that later assertions are about.
    Watch,
    /// Waits until the page has finished reacting, so that an absence is conclusive. Directly
    /// after an action, it replaces the wait for that action's writes.
    Settle,
    Click {
        on: Locator,
        kind: ClickKind,
    },
    /// A click with modifier keys held, in Playwright's spelling.
    ClickHolding {
        on: Locator,
        kind: ClickKind,
        keys: Vec<String>,
    },
    Hover {
        on: Locator,
    },
    /// Sets the value of `on` to `value` in one operation.
    Fill {
        on: Locator,
        value: Text,
    },
    /// Empties the field, then types key by key.
    Type {
        on: Locator,
        value: Text,
    },
    /// Options of a native `<select>`, by label.
    Select {
        on: Locator,
        options: Vec<Text>,
    },
    SetChecked {
        on: Locator,
        checked: bool,
    },
    /// A key or chord in Playwright's spelling; with no locator, wherever the focus is.
    Press {
        on: Option<Locator>,
        key: String,
    },
    /// Paths are relative to the scenario's directory in a trace that is being recorded, and to
    /// `tests/files/` once stored. With `chooser`, `on` is clicked and opens a file chooser.
    Upload {
        on: Locator,
        files: Vec<String>,
        chooser: bool,
    },
    Drag {
        on: Locator,
        to: Locator,
    },
    /// Scrolls `on` (or the page) down by one viewport height at a time until `until` appears.
    ScrollUntil {
        on: Option<Locator>,
        until: Locator,
    },
    ScrollIntoView {
        on: Locator,
    },
    /// A spec passes here if `on` is not visible: the app has rejected what the later steps would try.
    EndUnless {
        on: Locator,
    },
    /// Sets the current tab's viewport size.
    Resize {
        width: u32,
        height: u32,
    },
    /// Opens an empty tab with `index`, and switches to it.
    NewTab {
        index: usize,
    },
    SwitchTab {
        index: usize,
    },
    /// Closes the current tab and switches to tab `then`.
    CloseTab {
        then: usize,
    },
    /// Reads the text (or with `value`, the field's value) into a variable. `pattern` is a regular
    /// expression, valid in Rust and JavaScript, whose first group is the part to keep.
    Remember {
        on: Locator,
        variable: String,
        value: bool,
        pattern: Option<String>,
    },
}

impl Action {
    pub(super) fn texts_mut(&mut self) -> TextsWithContext<'_> {
        match self {
            Action::Goto { url } => vec![(TextContext::Url, url)],
            Action::Back
            | Action::Forward
            | Action::Reload
            | Action::Watch
            | Action::Settle
            | Action::Resize { .. }
            | Action::NewTab { .. }
            | Action::SwitchTab { .. }
            | Action::CloseTab { .. } => Vec::new(),
            Action::Click { on, .. }
            | Action::ClickHolding { on, .. }
            | Action::Hover { on }
            | Action::SetChecked { on, .. }
            | Action::Upload { on, .. }
            | Action::ScrollIntoView { on }
            | Action::EndUnless { on }
            | Action::Remember { on, .. } => collect_texts([on], []),
            Action::Fill { on, value } | Action::Type { on, value } => collect_texts([on], [value]),
            Action::Select { on, options } => collect_texts([on], options),
            Action::Press { on, .. } => collect_texts(on, []),
            Action::Drag { on, to } => collect_texts([on, to], []),
            Action::ScrollUntil { on, until } => collect_texts(on.iter_mut().chain([until]), []),
        }
    }
}
