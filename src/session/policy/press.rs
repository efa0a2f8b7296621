//! Authorises a press on a control, and grants the permission to write to an allowed one.

use url::Url;

use super::{
    enforcer::PolicyEnforcer,
    interaction::{
        Interaction, get_implied_labels, is_in_consent_banner, is_navigation_link, is_search_field,
        may_submit,
    },
    permissions::ConfirmCallback,
    remote::to_remote_denial,
    sign_out::check_sign_out,
};
use crate::{
    browser::BrowserContext,
    guard::{
        FENCE_RULE, Initiator, LinkAttributes, PendingPress, classify_risk, format_allow_line,
        get_command_strength, is_sign_in_label, is_sign_out_label, is_sign_out_url,
    },
    page::{Element, ElementId, Page},
    session::error::Result,
    trace::Denial,
};

const SOCKET_RULE: &str =
    "This control may write over a WebSocket, so qa presses it only for a step";

const CONFIRM_LABELS: [&str; 6] = ["ok", "okay", "yes", "confirm", "continue", "proceed"];

const DISMISS_LABELS: [&str; 6] = ["cancel", "close", "no", "dismiss", "back", "×"];

/// The control that an action is about to press.
pub struct PressTarget<'a> {
    pub element: ElementId,
    /// The labels of every control that the press reaches.
    pub labels: &'a [String],
    pub href: Option<&'a str>,
    /// The snapshot from which the element was chosen.
    pub page: &'a Page,
    /// A later snapshot if `page` lacks the element, otherwise `page`.
    pub latest_page: &'a Page,
}

impl PressTarget<'_> {
    fn get_label(&self) -> &str {
        self.labels.first().map_or("", |label| label)
    }

    fn describe_operation(&self) -> String {
        format!("press \"{}\"", self.get_label())
    }
}

/// The result of the risk rules for one press.
struct RiskAssessment {
    /// A denial that the user can override.
    denial: Option<Denial>,
    /// The label under which `allow` covers the press.
    allowed_label: Option<String>,
    /// `allow` or `disposable` covers the press.
    is_allowed: bool,
}

/// Authorises a press on `target`. `confirm` can override a risk rule, but not a guardrail.
pub(super) async fn authorize_press(
    enforcer: &PolicyEnforcer,
    confirm: Option<ConfirmCallback>,
    context: &BrowserContext,
    target: &PressTarget<'_>,
    opener: Option<String>,
) -> Result<()> {
    let link = target.href.and_then(|href| Url::parse(href).ok());
    if target.labels.iter().any(|label| is_sign_out_label(label))
        || link.as_ref().is_some_and(is_sign_out_url)
    {
        check_sign_out(enforcer, target.describe_operation())?;
    }
    // A script may render a forbidden page without a request. The fence is enforced separately.
    if let Some(Err(denial)) = link.as_ref().map(|url| enforcer.guard.check_navigation(url))
        && denial.rule != FENCE_RULE
    {
        return Err(denial.into());
    }
    let control = target.latest_page.find(target.element).unwrap_or(target.latest_page.root());
    check_guardrails(enforcer, context, control, target.labels, link.as_ref()).await?;
    let RiskAssessment { denial, allowed_label, is_allowed } =
        assess_risk(enforcer, target, opener);
    if let Some(denial) = denial {
        let denial = if enforcer.is_remote() { to_remote_denial(denial) } else { denial };
        if !enforcer.request_override(&denial, confirm).await {
            return Err(denial.into());
        }
        tracing::debug!(rule = denial.rule, "the user overrode a denial");
    } else if !is_allowed {
        return Ok(());
    }
    enforcer.state.lock().allowed_opener = allowed_label;
    if enforcer.is_remote() && enforcer.has_step() {
        // The user's confirmation also covers the control's dialog, which the client answers.
        enforcer.state.lock().allowed_opener.get_or_insert(target.get_label().into());
        return Ok(());
    }
    let mut permissions = enforcer.permissions.lock();
    if permissions.step.is_none() || !is_allowed {
        permissions.initiator = Initiator::Step;
        permissions.dialog_response.get_or_insert((true, None));
    }
    Ok(())
}

/// Applies the rules for high-risk controls, dialogs and WebSockets to `target`. `opener` is the
/// label of the allowed control that the last action pressed.
fn assess_risk(
    enforcer: &PolicyEnforcer,
    target: &PressTarget<'_>,
    opener: Option<String>,
) -> RiskAssessment {
    let &PressTarget { element, labels, href, page, .. } = target;
    let label = target.get_label();
    let guard = &enforcer.guard;
    let (step, is_remote) = (enforcer.permissions.lock().step.clone(), enforcer.is_remote());
    let has_step = step.is_some();
    let step = step.filter(|_| !is_remote);
    let unrequested_control = page.find(element).filter(|_| step.is_none());
    let dialog = unrequested_control
        .filter(|control| !(has_step && control.is_field() && labels.is_empty()))
        .filter(|control| !DISMISS_LABELS.contains(&&*control.label().to_lowercase()))
        .and_then(|control| control.ancestors().find(|ancestor| ancestor.is_dialog()));
    // Confirming a dialog completes the allowed press that opened it.
    let opener =
        opener.filter(|_| dialog.is_some() && unrequested_control.is_some_and(is_confirm_control));
    // In a dialog with rows, one confirmation must not authorise the next row's button.
    let opener = opener.filter(|_| !(is_remote && enforcer.state.lock().pressed_in_dialog));
    enforcer.state.lock().pressed_in_dialog = page.find_dialog().is_some();
    let allowed =
        labels.iter().find(|label| guard.controls().allows_control(label)).or(opener.as_ref());
    let is_allowed = allowed.is_some() || enforcer.scenario.disposable;
    let mut decision =
        guard.controls().check_control_risk(labels, href, step.as_deref().or(opener.as_deref()));
    if let Some(dialog) = dialog {
        decision = decision.and(guard.controls().check_dialog_risk(
            label,
            dialog.text(),
            opener.as_deref(),
        ));
    }
    if !is_allowed
        && !has_step
        && enforcer.has_writable_socket()
        && unrequested_control.is_some_and(may_submit)
    {
        let rule = format!("{SOCKET_RULE}, or with {}", format_allow_line(label));
        decision = decision.and(Err(Denial { rule, operation: target.describe_operation() }));
    }
    RiskAssessment { denial: decision.err(), allowed_label: allowed.cloned(), is_allowed }
}

/// Denies a press on `control` that a guardrail forbids, or that follows a state-changing link
/// without a step. Otherwise records the interaction, to classify the requests that follow.
async fn check_guardrails(
    enforcer: &PolicyEnforcer,
    context: &BrowserContext,
    control: Element<'_>,
    labels: &[String],
    url: Option<&Url>,
) -> Result<()> {
    let (guard, step) = (&enforcer.guard, enforcer.permissions.lock().step.clone());
    let is_unrequested = step.is_none()
        && !enforcer.scenario.disposable
        && !labels.iter().any(|label| guard.controls().allows_control(label));
    let answers_consent = is_in_consent_banner(control);
    let url = url.filter(|url| is_navigation_link(control, url.as_str()));
    let declared_method: Option<String> = match url {
        Some(_) if is_unrequested || guard.get_read_only_rule().is_some() => {
            let arguments = serde_json::json!([control.id]);
            context.call_script(control.document, "getDeclaredMethod", arguments).await?
        }
        _ => None,
    };
    let link = url.map(|url| LinkAttributes {
        labels,
        url,
        declared_method: declared_method.as_deref(),
        is_in_navigation: control.ancestors().any(|ancestor| ancestor.role == "navigation"),
    });
    let is_choice = control.is_field() || control.role == "option";
    let dialog = control.ancestors().find(|ancestor| ancestor.is_dialog());
    let press = PendingPress {
        labels,
        implied_labels: &get_implied_labels(control, labels),
        link: link.as_ref(),
        dialog: dialog.filter(|_| is_confirm_control(control)).map(Element::text),
        step: step.as_deref().filter(|_| !is_choice),
    };
    guard.controls().check_press(&press)?;
    // A high-risk link has its own rule, which the user can override.
    let is_harmless =
        guard.controls().check_control_risk(labels, url.map(Url::as_str), None).is_ok();
    if let Some(link) = link
        .as_ref()
        .filter(|link| is_unrequested && is_harmless && !answers_consent && link.changes_state())
    {
        return Err(link.to_denial().into());
    }
    enforcer.permissions.lock().interaction = Interaction {
        label: control.label().into(),
        command_strength: if link.is_some() || is_choice || answers_consent {
            Default::default()
        } else {
            get_command_strength(labels)
        },
        signs_in: labels.iter().any(|label| is_sign_in_label(label)),
        is_entry: control.is_field() && !control.textual && !is_search_field(control),
        // Enter in a text field submits it.
        may_submit: may_submit(control) || control.textual && !is_search_field(control),
    };
    Ok(())
}

/// Returns whether `control` confirms a dialog: "Yes", "OK" or the high-risk operation's name.
fn is_confirm_control(control: Element<'_>) -> bool {
    let label = control.label().to_lowercase();
    let first =
        label.split(|character: char| !character.is_alphabetic()).next().unwrap_or_default();
    CONFIRM_LABELS.contains(&first) || classify_risk(&label).is_some()
}
