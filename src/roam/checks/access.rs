//! A wrong password is refused with a message, and signing out ends access.

use super::{Candidate, Probe, get_account_names, has_sign_in_form, has_sign_out_control};
use crate::{
    guard::is_sign_out_label,
    interaction::{ElementRef, Interaction, error_detection::find_app_error},
    page::Page,
    roam::{identity::Identity, probe_context::ProbeContext, violation::Violation},
    scenario::Scenario,
    semantics::{
        buttons::find_submit_button, controls, regions, resolution::find_best_element,
        words::TextQuery,
    },
    session::{GENERATED_PASSWORD_PREFIX, Result},
    trace::{Assertion, Locator, LocatorPart},
};

pub const SIGN_IN: Probe = Probe {
    kind: "sign-in",
    title: "A wrong password is refused with a message",
    topics: "invalid wrong failed sign in password authentication credentials error",
    // One try in a whole roam, wherever the form is.
    find_candidates: |page, scenario| {
        let has_form = !scenario.setup.is_empty() || has_sign_in_form(page);
        // A wrong try could end the person's own sign-in.
        (has_form && !scenario.access.own_browser)
            .then(|| Candidate { control: page.root(), key: String::new(), priority: 0.9 })
            .into_iter()
            .collect()
    },
    run: |roamer, start| Box::pin(wrong_password(roamer, start)),
};

pub const SIGN_OUT: Probe = Probe {
    kind: "sign-out",
    title: "Signing out ends access",
    topics: "sign out session authentication",
    find_candidates: sign_out_offers,
    run: |roamer, control| Box::pin(sign_out(roamer, control)),
};

fn password_field() -> Locator {
    Locator(vec![
        LocatorPart::Css { selector: "input[type=password]".into() },
        LocatorPart::Visible,
        LocatorPart::Nth { index: 0 },
    ])
}

async fn wrong_password(roamer: &mut ProbeContext<'_>, start: ElementRef) -> Result<()> {
    let scenario = roamer.environment.scenario;
    roamer.reset_session(Identity::Anonymous).await?;
    let mut page = roamer
        .visit_url(if has_sign_in_form(&start.page) {
            &start.page.url
        } else {
            scenario.url.as_str()
        })
        .await?
        .after;
    if let Some(link) =
        find_best_element(page.root().controls().filter(|_| !has_sign_in_form(&page)), 0.6, |it| {
            controls::score_element(it, &TextQuery::new("sign in"))
        })
    {
        page = roamer
            .perform_interaction(&ElementRef::from_element(&page, link), Interaction::Click)
            .await?
            .after;
    }
    // A form that signs up is seen only from here.
    if scenario.disposable && !scenario.setup.is_empty() {
        roamer.discover_page().await?;
    }
    let Some(password) = page
        .root()
        .controls()
        .find(|it| it.input == "password")
        .filter(|_| has_sign_in_form(&page))
    else {
        return Ok(());
    };
    let form = regions::find_form(password);
    let (Some(user), Some(button)) = (
        form.controls().rfind(|it| it.textual && it.index < password.index),
        find_submit_button(form, "sign in"),
    ) else {
        return Ok(());
    };
    // A wrong try under a real name could lock that account.
    let token = roamer.generate_token();
    let own = get_account_names(scenario)
        .first()
        .filter(|_| scenario.disposable)
        .map(|name| name.to_string());
    let name = own.unwrap_or(
        if user.input == "email" || TextQuery::new("email").count_shared_terms(user.label()) > 0 {
            format!("{token}@example.test")
        } else {
            token.clone()
        },
    );
    roamer
        .perform_interaction(&ElementRef::from_element(&page, user), Interaction::Type(name))
        .await?;
    roamer
        .perform_interaction(
            &ElementRef::from_element(&page, password),
            Interaction::Type(format!("{GENERATED_PASSWORD_PREFIX}{token}")),
        )
        .await?;
    let mut effect = roamer
        .interact_as(&ElementRef::from_element(&page, button), Interaction::Click, true)
        .await?;
    if effect.get_changes().appeared.is_empty() {
        roamer.wait_for_delayed_effect(&mut effect).await?;
    }
    roamer.record_check("Sign in with a wrong password");
    let is_let_in = !has_sign_in_form(&effect.after) && has_sign_out_control(&effect.after);
    let changes = effect.get_changes();
    let is_silent = (changes.appeared.is_empty()
        || effect.has_loaded_page() && changes.is_empty_ignoring_numbers())
        && effect.dialogs.is_empty()
        && effect.settle_result.validation_errors.is_empty()
        && effect.settle_result.transient_text.is_empty();
    if is_let_in {
        let found = Violation::warning(
            "wrong-password-accepted",
            "accepted",
            "A wrong password signs in".into(),
            "A wrong password is refused",
            "The app signed the user in.",
        );
        roamer
            .report_violation(found.into_bug(Assertion::Visible { on: password_field() }))
            .await?;
    } else if is_silent {
        let found = Violation::warning(
            "sign-in-rejected-silently",
            "silent",
            "A wrong password is refused with no message".into(),
            "A wrong password gets a message",
            "Nothing on the page says that signing in failed.",
        );
        roamer.report_violation(found.into_bug(Assertion::Reacted)).await?;
    } else if find_app_error(&effect, None).is_some() {
        roamer.record_feature("A wrong password is refused with a message".into());
    }
    Ok(())
}

/// The page that `setup` ended on has just been opened again. Without `has_server_sign_in`, the app
/// may keep its sign-in in memory by design.
pub async fn check_lasting(roamer: &mut ProbeContext<'_>, has_server_sign_in: bool) -> Result<()> {
    let page = roamer.get_page().await?;
    let was_in = has_sign_out_control(&roamer.home) && !has_sign_in_form(&roamer.home);
    if !was_in || !has_sign_in_form(&page) || has_sign_out_control(&page) {
        return Ok(());
    }
    let found = Violation::warning(
        "session-lost-on-load",
        "lost",
        "Opening the app again signs the user out".into(),
        "The user stays signed in when the app is opened again",
        "It asks to sign in.",
    );
    let found = match has_server_sign_in {
        true => found.into_bug(Assertion::Hidden { on: password_field() }),
        false => found,
    };
    roamer.store_violation(SIGN_IN.kind, found, 1).await
}

/// Signing out is a write, and may end other sessions of the account too.
fn sign_out_offers<'p>(page: &'p Page, scenario: &Scenario) -> Vec<Candidate<'p>> {
    let control = page
        .elements()
        .filter(|it| it.control && !it.is_wrapper() && is_sign_out_label(it.label()))
        .min_by_key(|it| it.hidden);
    let may = scenario.disposable
        && !scenario.setup.is_empty()
        && !scenario.access.has_external_session();
    control
        .filter(|_| may)
        .map(|control| Candidate { control, key: String::new(), priority: 0.8 })
        .into_iter()
        .collect()
}

async fn sign_out(roamer: &mut ProbeContext<'_>, control: ElementRef) -> Result<()> {
    let home = roamer.home.url.clone();
    let effect = roamer.interact_as(&control, Interaction::Click, true).await?;
    if effect.after.find_dialog().is_none()
        && effect.dialogs.iter().all(|it| it.accepted)
        && crate::interaction::find_confirmation(&effect).is_none()
    {
        // A page load would sign the user out whether or not the control did.
        let page = match roamer.navigator.is_setup_volatile() {
            true => effect.after.clone(),
            false => roamer.open_url(&home).await?.after,
        };
        roamer.record_check("Sign out, and open the app again");
        let offers_way_in = has_sign_in_form(&page)
            || page
                .root()
                .controls()
                .any(|it| controls::score_element(it, &TextQuery::new("sign in")) >= 0.6);
        let still =
            page.root().controls().find(|it| is_sign_out_label(it.label()) && !it.is_wrapper());
        let is_same = crate::page::PageChanges::from_snapshots(&roamer.home, &page)
            .removed
            .iter()
            .all(|it| !it.is_heading());
        if let Some(still) = still.filter(|_| !offers_way_in) {
            let on =
                roamer.session.generate_locator(still.element_id(), &Default::default()).await?;
            roamer.report_violation(still_signed_in().into_bug(Assertion::Hidden { on })).await?;
        } else if !offers_way_in && is_same && has_sign_out_control(&page) {
            let label = control.element().label();
            let on = Locator(vec![LocatorPart::Text { text: label.into(), exact: true }]);
            roamer
                .report_violation(still_signed_in().into_bug(Assertion::Count {
                    on,
                    compare: crate::trace::ComparisonOperator::Equal,
                    count: 0,
                }))
                .await?;
        } else if roamer.record_assertion(Assertion::Visible { on: password_field() }).await? {
            roamer.record_feature("Signing out ends access".into());
        }
    }
    roamer.reset_session(Identity::ScenarioUser).await
}

fn still_signed_in() -> Violation {
    Violation::warning(
        "session-kept-after-sign-out",
        "kept",
        "Signing out does not end access".into(),
        "After signing out, the app asks to sign in",
        "Opening the app again shows it signed in.",
    )
}
