//! Requests that fail: server errors, broken links and pictures, and failures that the page keeps quiet about.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::{Invariant, InvariantResult};
use crate::{
    page::{Element, build_url_pattern},
    roam::{probe_context::ProbeContext, violation::Violation},
    scenario::language::MessageSeverity,
    semantics::{items, tone::classify_element_tone, words},
    session::{ActionEffect, Result},
    trace::{Assertion, Endpoint},
};

pub const WATCHER: Invariant = Invariant {
    kind: "request",
    title: "Links, pictures and requests do not fail",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

const ADMISSIONS: [&str; 11] = [
    "no",
    "not",
    "t",
    "nothing",
    "none",
    "error",
    "failed",
    "unable",
    "unavailable",
    "invalid",
    "sorry",
];

/// What a decoder or a database says to a programmer, when the page and the server do not fit each other.
static PROGRAMS_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)cannot (unmarshal|deserialize)|failed to deserialize|could not be converted to System\.",
        r"|SQLSTATE|no such (column|table):|unsupported media type|method not allowed",
        r"|CSRF (token|verification) (is )?(missing|mismatch|failed)",
    ))
    .unwrap()
});

/// A request to the app that was answered with an error status.
struct Failure<'a> {
    effect: &'a ActionEffect,
    pressed: Option<Element<'a>>,
    url: Url,
    status: u16,
    to: Endpoint,
    /// Its method and the pattern of its address.
    name: String,
}

impl Failure<'_> {
    fn warning(&self, code: &'static str, title: String, expected: String) -> Violation {
        let Failure { name, to, url, status, .. } = self;
        let actual = format!("{} {} was answered with status {status}.", to.method, url.path());
        Violation::warning(code, name, title, expected, actual)
    }

    fn check(&self) -> Assertion {
        Assertion::NoFailure { to: self.to.clone() }
    }

    fn bug(&self, code: &'static str, title: String) -> Violation {
        self.warning(code, title, format!("{} succeeds", self.name)).into_bug(self.check())
    }

    fn is_missing(&self) -> bool {
        matches!(self.status, 404 | 410)
    }

    fn of_page(&self) -> Option<Violation> {
        let (effect, pressed) = (self.effect, self.pressed?);
        let (label, is_shown) = (pressed.label(), effect.after.url.starts_with(self.url.as_str()));
        if self.is_missing() && is_shown && !pressed.href.is_empty() {
            let title = format!("The link \"{label}\" is broken");
            let expected = format!("The link \"{label}\" opens a page");
            return Some(self.warning("link-broken", title, expected).into_bug(self.check()));
        }
        let is_button = pressed.role == "button"
            && !items::is_site_chrome(pressed)
            && !words::contains_any_phrase(label, &["search", "find", "go", "look up", "track"]);
        if matches!(self.status, 404 | 405 | 410) && is_shown && is_button {
            return Some(self.bug(
                "button-opens-missing-page",
                format!("Clicking \"{label}\" leads to a missing page"),
            ));
        }
        let is_framed = |it: &Element| it.document != effect.after.root().document;
        let is_in_frame = effect.after.url != self.url.as_str()
            && !effect.has_loaded_page()
            && effect.get_changes().appeared.iter().any(is_framed);
        (self.is_missing() && is_in_frame).then(|| {
            self.bug(
                "frame-page-missing",
                format!("Clicking \"{label}\" shows a missing page in a frame"),
            )
        })
    }

    fn of_picture(&self) -> Violation {
        let path = self.url.path();
        let found = self.warning(
            "image-missing",
            format!("The picture {path} is missing"),
            format!("The picture {path} loads"),
        );
        // The pictures of one folder go missing for one reason.
        let found = Violation { key: path.split('/').nth(1).unwrap_or_default().into(), ..found };
        // A style sheet may name a picture that nothing shows.
        let is_shown = self
            .effect
            .after
            .visible_elements()
            .any(|it| it.broken && it.href == self.url.as_str());
        if is_shown { found.into_bug(self.check()) } else { found }
    }

    /// What a script asked for. It may take no for an answer, as when it asks whether there is a user.
    fn of_call(&self, roamer: &ProbeContext<'_>) -> Option<Violation> {
        let (effect, pressed) = (self.effect, self.pressed?);
        let (label, changes, is_read) =
            (pressed.label(), effect.get_changes(), self.to.method == "GET");
        let has_tone =
            |tone| changes.appeared.iter().any(|it| classify_element_tone(*it) == Some(tone));
        let writes =
            roamer.session.observed_events().requests.iter().filter(|(_, it)| it.method != "GET");
        if !is_read
            && has_tone(MessageSeverity::Success)
            && !has_tone(MessageSeverity::Error)
            && writes.count() == 1
        {
            let title = format!("Clicking \"{label}\" fails, and the page says that it worked");
            return Some(self.bug("failure-reported-as-success", title));
        }
        let said = effect.dialogs.iter().map(|it| it.message.to_string());
        let mut said = said.chain(changes.appeared.iter().map(|it| it.to_single_line()));
        if let Some(error) =
            said.find(|it| !is_read && it.len() < 300 && PROGRAMS_ERROR.is_match(it))
            && !words::contains_any_phrase(effect.before.text(), &["sql", "json", "api"])
        {
            let found = self.bug(
                "internal-error-shown",
                format!("{} fails with a programmer's error message", self.name),
            );
            return Some(Violation { actual: format!("The page says: {error}"), ..found });
        }
        let is_said_aside =
            !effect.dialogs.is_empty() || !effect.settle_result.transient_text.is_empty();
        let is_admitted = is_said_aside
            || has_tone(MessageSeverity::Error)
            || changes.appeared.iter().any(|it| words::contains_any_phrase(it.text(), &ADMISSIONS));
        let says_nothing =
            changes.appeared.is_empty() && !is_said_aside && !effect.has_loaded_page();
        let stays_empty = says_nothing || self.is_missing() && changes.appeared.len() < 3;
        if is_read && !is_admitted && pressed.role == "tab" && stays_empty {
            return Some(
                self.bug("tab-content-missing", format!("The tab \"{label}\" stays empty")),
            );
        }
        let is_buttons_write = says_nothing && !is_read && pressed.role == "button";
        // A failed beacon is no failure of what the user did.
        let is_work = match &*self.to.method {
            "GET" => says_nothing && changes.is_empty(),
            method => {
                ["PUT", "PATCH", "DELETE"].contains(&method) && effect.after.find_dialog().is_none()
            }
        };
        let is_asked_for = self.status != 401
            && !roamer.seen.contains(format!("unasked {}", self.name))
            && !effect.has_loaded_page()
            && !pressed.textual;
        let found = self.warning(
            "request-failure-not-shown",
            format!("Clicking \"{label}\" fails, and the page does not say so"),
            format!("Clicking \"{label}\" works, or the page says why not"),
        );
        let check =
            if is_buttons_write && changes.is_empty() { Assertion::Reacted } else { self.check() };
        (is_buttons_write || !is_admitted && is_asked_for && is_work).then(|| found.into_bug(check))
    }

    /// `kind` is what the browser calls the request.
    fn judge(&self, kind: &str, roamer: &ProbeContext<'_>) -> Option<Violation> {
        let (Failure { name, status, .. }, path) = (self, self.url.path());
        match kind {
            _ if *status >= 500 => Some(Violation {
                is_crash: true,
                ..self.bug("server-error", format!("{name} fails with status {status}"))
            }),
            "Document" => self.of_page(),
            "Image" => Some(self.of_picture()),
            "Script" | "Stylesheet" if self.is_missing() => Some(self.warning(
                "asset-missing",
                format!("{path} is missing"),
                format!("{path} loads"),
            )),
            "XHR" | "Fetch" => self.of_call(roamer),
            _ => None,
        }
    }
}

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    let pressed = effect.acted_on.and_then(|key| effect.before.find(key));
    let (mut suspicions, mut unasked) = (Vec::new(), Vec::new());
    for (kind, request) in &roamer.session.observed_events().requests {
        let (Some(status @ 400..), Ok(url)) = (request.status, Url::parse(&request.url)) else {
            continue;
        };
        let is_icon = ["favicon", "touch-icon"].iter().any(|it| url.path().contains(it));
        if is_icon || !roamer.session.is_app_origin(&url) {
            continue;
        }
        let pattern = build_url_pattern(&url, true);
        let name = format!("{} {pattern}", request.method);
        // A poll that fails by itself may do so again during any action.
        unasked.extend(pressed.is_none().then(|| format!("unasked {name}")));
        let to = Endpoint { method: request.method.clone(), pattern: pattern.into() };
        suspicions.extend(Failure { effect, pressed, url, status, to, name }.judge(kind, roamer));
    }
    for name in unasked {
        roamer.seen.insert(name);
    }
    Ok(Some(suspicions))
}
