//! The forms of an account, tried on one that roaming has signed up for. The scenario's own is left alone.

use super::{
    Candidate, LINKS, Probe, forms, has_sign_in_form, has_sign_out_control, is_own_account,
};
use crate::{
    guard::classify_risk,
    interaction::ElementRef,
    page::{Element, Page},
    roam::probe_context::ProbeContext,
    scenario::Scenario,
    semantics::words,
    session::{ActionEffect, Result},
};

pub const PROBE: Probe = Probe {
    kind: "account",
    title: "An account's forms save what was entered, and ask for its password",
    topics: "account profile settings password",
    find_candidates,
    run: |roamer, button| Box::pin(run(roamer, button)),
};

pub fn signs_up(control: Element<'_>) -> bool {
    words::extract_terms(control.label()).contains(&"signup".into())
}

/// Only these lie before the sign-in. All else is tried behind it.
pub fn is_for_visitors(probe: &Probe, control: Element<'_>) -> bool {
    let is_way_back_in =
        probe.kind == LINKS && words::contains_any_phrase(control.label(), &["password"]);
    signs_up(control) && [LINKS, forms::PROBE.kind].contains(&probe.kind) || is_way_back_in
}

pub fn is_for_newcomers(probe: &Probe, control: Element<'_>) -> bool {
    const WAYS: [&str; 9] = [
        "account",
        "my account",
        "your account",
        "account settings",
        "settings",
        "profile",
        "my profile",
        "edit profile",
        "change password",
    ];
    probe.kind == PROBE.kind || probe.kind == LINKS && words::is_one_of(control.label(), &WAYS)
}

/// Whether pressing `button` made an account and signed in with it. A sign-in that was lent may be
/// there in any context, and would pass for that.
pub fn has_made_one(scenario: &Scenario, button: Element<'_>, effect: &ActionEffect) -> bool {
    signs_up(button)
        && !scenario.access.has_external_session()
        && !has_sign_out_control(&effect.before)
        && has_sign_out_control(&effect.after)
}

fn find_candidates<'p>(page: &'p Page, scenario: &Scenario) -> Vec<Candidate<'p>> {
    let is_for_account = |form: &forms::Form| {
        is_own_account(form.area, scenario)
            && !has_sign_in_form(page)
            && !words::contains_any_phrase(form.button.label(), &["close", "deactivate", "leave"])
            && classify_risk(form.button.label()) != Some("delete")
    };
    let offer =
        |form: forms::Form<'p>| Candidate { control: form.button, key: form.key(), priority: 1.0 };
    forms::all(page).into_iter().filter(is_for_account).take(2).map(offer).collect()
}

async fn run(roamer: &mut ProbeContext<'_>, button: ElementRef) -> Result<()> {
    let area = forms::Form::of(button.element()).area;
    if area.controls().any(|it| it.input == "password") {
        forms::check_wrong_password(roamer, &button).await
    } else {
        (forms::PROBE.run)(roamer, button).await
    }
}
