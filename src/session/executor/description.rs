//! Describes an action for the timeline.

use std::collections::HashMap;

use crate::trace::{Action, ClickKind};

/// Returns a description of `action`, whose element is described by `target`.
pub fn describe_action(
    action: &Action,
    target: &str,
    variables: &HashMap<String, String>,
) -> String {
    match action {
        Action::Goto { url } => format!("open {url}"),
        Action::Back => "go back".into(),
        Action::Forward => "go forward".into(),
        Action::Reload => "reload".into(),
        Action::Watch => "watch the page".into(),
        Action::Settle | Action::EndUnless { .. } => "wait for the page".into(),
        Action::Click { kind: ClickKind::Single, .. } => format!("click {target}"),
        Action::Click { kind: ClickKind::Double, .. } => format!("double-click {target}"),
        Action::Click { kind: ClickKind::Right, .. } => format!("right-click {target}"),
        Action::ClickHolding { keys, .. } => {
            format!("click {target}, holding {}", keys.join("+"))
        }
        Action::Resize { width, height } => format!("resize the page to {width}x{height}"),
        Action::NewTab { .. } => "open a new tab".into(),
        Action::Hover { .. } => format!("hover over {target}"),
        Action::Fill { value, .. } => format!("fill {target} with \"{value}\""),
        Action::Type { value, .. } => format!("type \"{value}\" into {target}"),
        Action::Select { options, .. } => {
            format!(
                "select {} in {target}",
                options.iter().map(|option| format!("\"{option}\"")).collect::<Vec<_>>().join(", ")
            )
        }
        Action::SetChecked { checked, .. } => {
            format!("{} {target}", if *checked { "check" } else { "uncheck" })
        }
        Action::Press { key, .. } => format!("press {key} in {target}"),
        Action::Upload { files, .. } => format!("upload {} to {target}", files.join(", ")),
        Action::Drag { .. } => format!("drag {target}"),
        Action::ScrollUntil { .. } | Action::ScrollIntoView { .. } => "scroll".into(),
        Action::SwitchTab { index } => format!("switch to tab {}", index + 1),
        Action::CloseTab { .. } => "close the tab".into(),
        Action::Remember { variable, .. } => {
            format!("remember \"{}\" as {variable}", variables[variable])
        }
    }
}
