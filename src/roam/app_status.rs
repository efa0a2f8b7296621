//! Decides whether a roam tested the app, from the pages that it saw.

use std::collections::HashSet;

use super::normalization::get_url_pattern;
use crate::{
    page::Page,
    scenario::Scenario,
    semantics::availability::{PageClass, classify_page, is_public_page},
    session::{ActionEffect, Session},
    trace::{InconclusiveCause, InconclusiveResult, PageErrorKind},
};

/// With more text than this, a page has content even if its scripts failed.
const MAX_SHELL_TEXT_LENGTH: usize = 200;

#[derive(Default)]
pub struct AppStatus {
    start_class: Option<PageClass>,
    start_text_length: usize,
    has_sign_in_page: bool,
    has_interactive_page: bool,
    /// The URL patterns of the pages that have only text and links.
    static_pages: HashSet<String>,
    /// Why a script of the start page did not load.
    script_failure: Option<String>,
    /// The first uncaught exception of the start page.
    exception: Option<String>,
    has_control_responded: bool,
    /// A page load undid `setup`, and repeating it did not restore the app.
    pub is_setup_unrepeatable: bool,
    pub has_run_probe: bool,
}

impl AppStatus {
    /// Records the start page, which `session` has just loaded.
    pub fn record_start(&mut self, page: &Page, session: &Session) {
        self.start_text_length = page.text().len();
        let events = session.observed_events();
        let mut scripts = events.requests.iter().filter(|(kind, _)| kind == "Script");
        let failed_script =
            scripts.find_map(|(_, request)| match (request.status, &request.failure) {
                (Some(status @ 400..), _) => Some(format!("{} has status {status}", request.url)),
                (None, Some(failure)) => Some(format!("{} failed with {failure}", request.url)),
                _ => None,
            });
        let origins = || session.get_partial_trace().blocked_origins.join(", ");
        let blocked_script = session.has_blocked_resources().then(|| {
            format!(
                "the fence blocked {}. If the app needs that, list it under `origins`",
                origins()
            )
        });
        self.script_failure = blocked_script.or(failed_script);
        let exception =
            events.page_errors.iter().find(|problem| problem.kind == PageErrorKind::Exception);
        self.exception =
            exception.and_then(|problem| problem.message.lines().next()).map(String::from);
    }

    /// Records a page that the scenario's user reached.
    pub fn record_page(&mut self, page: &Page) {
        if self.has_interactive_page {
            return;
        }
        let class = classify_page(page);
        let is_start = self.start_class.is_none();
        match class {
            PageClass::SignIn => self.has_sign_in_page = true,
            _ if !is_start && is_public_page(page) => {}
            PageClass::Interactive => self.has_interactive_page = true,
            PageClass::Static => drop(self.static_pages.insert(get_url_pattern(&page.url))),
            PageClass::Blank | PageClass::Loading | PageClass::Error(_) => {}
        }
        self.start_class.get_or_insert(class);
    }

    pub fn record_effect(&mut self, effect: &ActionEffect) {
        if !self.has_control_responded {
            let control = effect.acted_on.and_then(|element_id| effect.before.find(element_id));
            self.has_control_responded = control.is_some_and(|control| !control.is_field())
                && (effect.has_suppressed_write || effect.is_observable());
        }
    }

    /// Returns whether the start page has nothing that a probe could operate.
    pub fn is_start_page_inert(&self, page: &Page) -> bool {
        matches!(self.start_class, Some(PageClass::Blank | PageClass::Loading))
            && page.root().controls().next().is_none()
    }

    /// Returns why the app was not tested, or `None` if it was. The message is not redacted.
    pub fn evaluate(&self, scenario: &Scenario) -> Option<InconclusiveResult> {
        let (cause, message) = self
            .find_script_failure()
            .or_else(|| self.find_sign_in_wall(scenario))
            .or_else(|| self.find_load_failure(scenario))
            .or_else(|| {
                let message = "The time ran out before anything was tried. Raise `explore`.";
                (!self.has_run_probe).then(|| (InconclusiveCause::OutOfTime, message.into()))
            })?;
        Some(InconclusiveResult { cause, message })
    }

    fn find_script_failure(&self) -> Option<(InconclusiveCause, String)> {
        let failure = self.script_failure.as_ref()?;
        let is_broken = match self.start_class.as_ref()? {
            PageClass::Interactive | PageClass::SignIn => {
                self.has_run_probe && !self.has_control_responded
            }
            PageClass::Static if self.start_text_length > MAX_SHELL_TEXT_LENGTH => false,
            _ => !self.has_interactive_page && self.static_pages.len() <= 1,
        };
        let message = format!("The app's scripts did not load: {failure}.");
        is_broken.then_some((InconclusiveCause::ScriptsFailed, message))
    }

    fn find_sign_in_wall(&self, scenario: &Scenario) -> Option<(InconclusiveCause, String)> {
        if self.is_setup_unrepeatable {
            let message =
                "Loading a page undoes `setup`, and repeating its steps did not restore the app.";
            return Some((InconclusiveCause::SignInRequired, message.into()));
        }
        let starts_at_sign_in = self.start_class == Some(PageClass::SignIn);
        let has_credentials = !scenario.setup.is_empty() || scenario.access.has_external_session();
        // Allows one static page: the landing page that links to the sign-in page.
        if self.has_interactive_page
            || !self.has_sign_in_page
            || self.static_pages.len() > 1
            || has_credentials && !starts_at_sign_in
        {
            return None;
        }
        let (cause, message) = match (
            scenario.setup.is_empty(),
            scenario.access.has_external_session(),
        ) {
            (false, _) => (
                InconclusiveCause::SignInRefused,
                "The app still asks to sign in after `setup`. Check the credentials.",
            ),
            (true, true) => (
                InconclusiveCause::SignInRefused,
                "The app asks to sign in although the scenario has a saved sign-in, which may have expired.",
            ),
            (true, false) => (
                InconclusiveCause::SignInRequired,
                "The app asks to sign in, and the scenario does not. Add `setup: Sign in`, with the user name under `data` and the password under `secrets`.",
            ),
        };
        Some((cause, message.into()))
    }

    fn find_load_failure(&self, scenario: &Scenario) -> Option<(InconclusiveCause, String)> {
        if self.has_interactive_page || !self.static_pages.is_empty() {
            return None;
        }
        let timeout = humantime::format_duration(scenario.timeout);
        let (cause, message) = match self.start_class.as_ref()? {
            PageClass::Blank => (InconclusiveCause::BlankPage, "The start page is blank.".into()),
            PageClass::Loading => (
                InconclusiveCause::EndlessLoading,
                format!("The start page is still loading after {timeout}."),
            ),
            PageClass::Error(text) => (
                InconclusiveCause::ErrorPage,
                format!("The start page is an error page: \"{text}\"."),
            ),
            PageClass::SignIn | PageClass::Static | PageClass::Interactive => return None,
        };
        let exception = self.exception.iter().map(|exception| format!(" It threw {exception}"));
        Some((cause, message + &exception.collect::<String>()))
    }
}
