//! Protects the app's session from being ended.

use super::enforcer::PolicyEnforcer;
use crate::{browser::InterceptedRequest, guard::is_sign_out_url, trace::Denial};

pub(super) const SIGN_OUT_RULE: &str =
    "qa signs out only when a step asks, and never out of a sign-in that it was lent";

/// Denies the sign-out `operation` without a step, or if the app's session is shared.
pub(super) fn check_sign_out(enforcer: &PolicyEnforcer, operation: String) -> Result<(), Denial> {
    let access = &enforcer.scenario.access;
    let is_shared_session =
        access.own_browser || access.has_external_session() && !enforcer.scenario.disposable;
    if is_shared_session || !enforcer.has_step() {
        return Err(Denial { rule: SIGN_OUT_RULE.into(), operation });
    }
    Ok(())
}

/// Returns whether `request` would end the session of the user's own browser, which outlives
/// the run.
pub(super) fn signs_user_out(enforcer: &PolicyEnforcer, request: &InterceptedRequest) -> bool {
    let path = request.url.path();
    let is_asset =
        [".js", ".mjs", ".css", ".svg", ".png"].iter().any(|extension| path.ends_with(extension));
    enforcer.scenario.access.own_browser && !is_asset && is_sign_out_url(request.url)
}
