//! A tag that is added to a record is there after a reload.

use super::{Candidate, Probe, forms, get_active_region};
use crate::{
    interaction::{ElementRef, Interaction, error_detection::find_app_error},
    page::{Element, Page},
    roam::{
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    scenario::Scenario,
    semantics::words,
    session::Result,
    trace::Assertion,
};

pub const PROBE: Probe = Probe {
    kind: "tagging",
    title: "A tag that is added stays",
    topics: "tag tags label data",
    find_candidates,
    run: |roamer, field| Box::pin(run(roamer, field)),
};

/// A box for tags with no button to go with it saves each one as it is entered.
fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let takes_tags = |it: &Element| {
        let wording = format!("{} {}", it.label(), it.placeholder);
        it.textual
            && !it.disabled
            && words::contains_any_phrase(&wording, &["tag", "tags", "add label", "add labels"])
            && !words::contains_any_phrase(&wording, &["search", "filter", "find"])
            && !forms::all(page).iter().any(|form| form.area.contains(*it))
    };
    let offer =
        |control: Element<'p>| Candidate { control, key: control.label().into(), priority: 0.9 };
    Vec::from_iter(get_active_region(page).controls().find(takes_tags).map(offer))
}

async fn run(roamer: &mut ProbeContext<'_>, field: ElementRef) -> Result<()> {
    let word = roamer.generate_token();
    roamer.perform_interaction(&field, Interaction::Type(word.clone())).await?;
    let effect = roamer.perform_interaction(&field, Interaction::Key("Enter")).await?;
    let is_taken =
        effect.wrote && !effect.has_suppressed_write && find_app_error(&effect, None).is_none();
    if !is_taken || !effect.after.text().contains(&word) || roamer.is_post_response() {
        return Ok(());
    }
    let page = roamer.reload_page().await?.after;
    roamer.record_check("Add a tag, and reload");
    let mut is_shown = Assertion::Visible { on: build_text_locator(&word, false) };
    if page.text().contains(&word) {
        roamer.session.parameterize_assertion(&mut is_shown);
        roamer.record_assertion(is_shown).await?;
        roamer.record_feature("A tag can be added".into());
        return roamer.discover_without_path().await;
    }
    // The reload may have closed what the box was in.
    roamer.find_element(&field).await?;
    let found = Violation::warning(
        "tag-lost-on-reload",
        ProbeContext::format_page_url(&page),
        "A tag that was added is gone after a reload".into(),
        "A tag that was added is there after a reload",
        format!("The app took the request, and \"{word}\" is not shown."),
    );
    roamer.report_violation(found.into_bug(is_shown)).await
}
