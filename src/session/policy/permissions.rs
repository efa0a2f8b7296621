//! The caller's authorisation for an action, and the permissions that the action runs with.

use std::sync::Arc;

use super::interaction::Interaction;
use crate::guard::Initiator;

/// Prompts the user with a yes/no question and blocks until they respond.
pub type ConfirmCallback = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// The caller's authorisation for an action.
#[derive(Debug, Clone, Default)]
pub struct Authorization {
    /// The text of the user's step that the action executes. `None` for an autonomous action.
    pub step: Option<String>,
    pub signs_in: bool,
    /// The user's response to the action's dialog: whether to accept it, and the prompt text.
    pub dialog_response: Option<(bool, Option<String>)>,
}

/// The permissions of the action in progress.
#[derive(Clone)]
pub struct ActionPermissions {
    pub initiator: Initiator,
    /// The text of the user's step that the action executes.
    pub step: Option<String>,
    /// The user's response to the action's dialog: whether to accept it, and the prompt text.
    pub dialog_response: Option<(bool, Option<String>)>,
    pub interaction: Interaction,
}

impl From<&Authorization> for ActionPermissions {
    fn from(authorization: &Authorization) -> Self {
        let initiator = match authorization {
            Authorization { step: None, .. } => Initiator::Autonomous,
            Authorization { signs_in: true, .. } => Initiator::SignIn,
            _ => Initiator::Step,
        };
        ActionPermissions {
            initiator,
            step: authorization.step.clone(),
            dialog_response: authorization.dialog_response.clone(),
            interaction: Interaction::default(),
        }
    }
}
