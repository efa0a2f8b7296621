//! The policy for steps that come from a remote client's model.
//!
//! Such steps may write, as a user's do, but their text authorises nothing: a high-risk control,
//! URL or dialog needs `allow` or the user's confirmation.

use std::path::{Path, PathBuf};

use tokio::sync::{mpsc, oneshot};

use super::permissions::ConfirmCallback;
use crate::{
    page::{ElementId, Page},
    session::error::{Result, fail},
    trace::Denial,
};

const UPLOAD_RULE: &str = "Upload only from the scenario's folder, or else the one that qa was \
    started in if that is not the home or root folder; never a hidden file, or one that holds secrets";

pub const MODIFIERS: [&str; 5] = ["Alt", "Control", "ControlOrMeta", "Meta", "Shift"];

/// A `confirm` or `prompt` that stays open until it is answered. Dropping it dismisses it.
pub struct OpenDialog {
    pub kind: String,
    pub message: String,
    /// Receives whether to accept the dialog, and the prompt text.
    pub response_sender: oneshot::Sender<(bool, Option<String>)>,
}

#[derive(Clone)]
pub struct RemoteClientPolicy {
    pub dialogs: mpsc::UnboundedSender<OpenDialog>,
    pub confirm: ConfirmCallback,
    /// Files that hold secrets.
    pub private_files: Vec<PathBuf>,
}

/// Rewrites the rule of `denial` for a remote client, whose steps cannot authorise a control.
pub(super) fn to_remote_denial(denial: Denial) -> Denial {
    let rule = denial
        .rule
        .replace("unless a step asks for it, or with", "without the user's yes, --allow or");
    Denial { rule, ..denial }
}

/// Rejects `text` that would activate a control: a space on a button, or a line break in a form.
pub(super) fn check_text(page: &Page, field: ElementId, text: &str) -> Result<()> {
    let Some(field) = page.find(field).filter(|element| {
        element.value.is_some() && element.checked.is_none() && element.role != "button"
    }) else {
        fail!(
            "{} takes no text",
            page.find(field).map_or("the element".into(), |element| element.to_string())
        )
    };
    let is_allowed_newline =
        |character: char| field.tag != "input" && matches!(character, '\n' | '\r');
    if text.contains(|character: char| {
        character.is_control() && character != '\t' && !is_allowed_newline(character)
    }) {
        fail!("{field} takes one line of plain text. Press Enter as a step of its own");
    }
    Ok(())
}

/// Rejects a `chord` that could activate an unfocused control, which the guard does not check.
pub(super) fn check_key(chord: &str) -> Result<()> {
    let keys = chord
        .strip_suffix('+')
        .filter(|prefix| prefix.is_empty() || prefix.ends_with('+'))
        .unwrap_or(chord);
    let (modifiers, key) = keys.rsplit_once('+').unwrap_or(("", keys));
    let is_access_key = modifiers.contains("Alt")
        && (key.chars().count() == 1 || key.starts_with("Key") || key.starts_with("Digit"));
    let is_one_key =
        modifiers.is_empty() || modifiers.split('+').all(|modifier| MODIFIERS.contains(&modifier));
    if is_access_key || !is_one_key {
        fail!(
            "\"{chord}\" is not supported: press one key at a time, with any modifiers, and no access key"
        );
    }
    Ok(())
}

/// Denies uploading a `file` that is outside `root_directory`, hidden or private.
pub(super) fn check_upload(
    policy: &RemoteClientPolicy,
    root_directory: &Path,
    file: &Path,
) -> Result<()> {
    let canonicalize = |path: &Path| path.canonicalize().ok();
    let is_allowed_root = |directory: &PathBuf| {
        directory.parent().is_some()
            && dirs::home_dir()
                .and_then(|home| canonicalize(&home))
                .is_none_or(|home| !home.starts_with(directory))
    };
    let is_allowed = canonicalize(root_directory)
        .filter(is_allowed_root)
        .zip(canonicalize(file))
        .is_some_and(|(directory, file)| {
            let is_visible = |relative_path: &Path| {
                relative_path
                    .iter()
                    .all(|component| !component.as_encoded_bytes().starts_with(b"."))
            };
            file.strip_prefix(directory).is_ok_and(is_visible)
                && policy
                    .private_files
                    .iter()
                    .all(|private_file| canonicalize(private_file).as_ref() != Some(&file))
        });
    let operation = format!("upload {}", file.display());
    if is_allowed { Ok(()) } else { Err(Denial { rule: UPLOAD_RULE.into(), operation }.into()) }
}
