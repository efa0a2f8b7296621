//! A link that leads to an error page, though the server said that all was well.

use super::{Invariant, InvariantResult};
use crate::{
    page::{Element, Page},
    roam::{
        normalization::get_url_pattern,
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{items, words},
    session::{ActionEffect, Result},
    trace::Assertion,
};

pub const WATCHER: Invariant = Invariant {
    kind: "error-page",
    title: "No link leads to an error page",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

const ERRORS: [&str; 10] = [
    "404",
    "not found",
    "page not found",
    "404 not found",
    "404 page not found",
    "something went wrong",
    "oops something went wrong",
    "internal server error",
    "server error",
    "unexpected application error",
];

/// The heading that makes it an error page. Further down, one is about a part of the page.
pub fn heading_of(page: &Page) -> Option<Element<'_>> {
    let is_own = |it: &Element| {
        it.role == "heading" && !items::is_site_chrome(*it) && it.document == page.root().document
    };
    let mut first = page.visible_elements().filter(is_own).take(2);
    first.find(|it| {
        words::is_one_of(it.text(), &ERRORS) && items::find_enclosing_item(*it).is_none()
    })
}

/// The words that may make a page with this text an error page.
pub fn hint_in(text: &str) -> Option<&'static str> {
    ERRORS.into_iter().find(|it| text.eq_ignore_ascii_case(it))
}

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    let pressed = effect.acted_on.and_then(|key| effect.before.find(key));
    let Some(link) =
        pressed.filter(|it| it.role == "link" && effect.before.url != effect.after.url)
    else {
        return Ok(None);
    };
    // A gallery of templates, or an article, may be about such a page.
    let is_announced =
        words::contains_any_phrase(link.text(), &["404", "500", "error", "found", "wrong"]);
    let is_excused = effect.rejection.is_some()
        || effect.has_suppressed_write
        || roamer.session.has_blocked_resources();
    let is_new = |it: &Element| !effect.before.text().contains(it.text());
    let heading = heading_of(&effect.after).filter(|it| is_new(it) && !is_announced && !is_excused);
    let suspicion = |heading: Element| {
        let label = link.label();
        Violation::warning(
            "link-opens-error-page",
            get_url_pattern(&link.href),
            format!("The link \"{label}\" leads to an error page"),
            format!("The link \"{label}\" opens a page"),
            format!("The page says \"{}\".", heading.to_single_line()),
        )
        .into_bug(Assertion::Hidden { on: build_text_locator(heading.text(), true) })
    };
    Ok(Some(Vec::from_iter(heading.map(suspicion))))
}
