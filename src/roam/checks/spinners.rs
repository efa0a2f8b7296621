//! Loading that never ends.

use std::time::Instant;

use super::{Invariant, InvariantResult};
use crate::{
    roam::{
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{loading::find_loading_indicator, words},
    session::{ActionEffect, Result, SettleMode},
    trace::{Assertion, Locator, LocatorPart},
};

pub const WATCHER: Invariant = Invariant {
    kind: "spinner",
    title: "Whatever is loading finishes",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    let Some(first) = find_loading_indicator(&effect.after) else { return Ok(Some(Vec::new())) };
    let address = ProbeContext::format_page_url(&effect.after);
    if effect.has_suppressed_write
        || !roamer.seen.insert(format!("spinner {address} {}", first.classes))
    {
        return Ok(None);
    }
    let (started, mut page) = (Instant::now(), effect.after.clone());
    while started.elapsed() < roamer.environment.scenario.timeout {
        page = roamer.session.take_settled_snapshot(SettleMode::Default).await?;
        if find_loading_indicator(&page).is_none() {
            roamer.seen.remove(format!("spinner {address} {}", first.classes));
            return Ok(Some(Vec::new()));
        }
    }
    let Some(spinner) = find_loading_indicator(&page) else { return Ok(None) };
    let on = match spinner {
        it if it.busy => Locator(vec![
            LocatorPart::Css { selector: "[aria-busy=true]".into() },
            LocatorPart::Visible,
            LocatorPart::Nth { index: 0 },
        ]),
        it if !it.own_text.trim().is_empty() => build_text_locator(&it.own_text, true),
        it => roamer.session.generate_locator(it.element_id(), &Default::default()).await?,
    };
    let found = Violation::warning(
        "loading-never-finishes",
        &address,
        format!("{address} never finishes loading"),
        format!("{address} finishes loading"),
        format!("{spinner} is still there after {} s.", started.elapsed().as_secs()),
    );
    // One that is only there for screen readers, or waits for a scroll, is not stuck.
    let is_unseen = words::contains_any_phrase(&spinner.classes, &["sr only", "visually hidden"])
        || roamer.session.has_blocked_resources();
    Ok(Some(vec![if is_unseen { found } else { found.into_bug(Assertion::Hidden { on }) }]))
}
