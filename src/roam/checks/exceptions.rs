//! Uncaught exceptions.

use super::{Invariant, InvariantResult};
use crate::{
    roam::{probe_context::ProbeContext, violation::Violation},
    session::Result,
    trace::{Assertion, PageErrorKind},
};

pub const WATCHER: Invariant = Invariant {
    kind: "exception",
    title: "No script throws an uncaught exception",
    evaluate: |roamer, _| Box::pin(judge(roamer)),
};

/// Browsers raise these themselves, as when a page is left in mid-request.
const HARMLESS: [&str; 5] =
    ["ResizeObserver loop", "Script error", "AbortError", "Failed to fetch", "NotAllowedError"];

async fn judge(roamer: &mut ProbeContext<'_>) -> Result<InvariantResult> {
    let problems = roamer.session.observed_events().page_errors.clone();
    let mut suspicions = Vec::new();
    for problem in problems.iter().filter(|it| it.kind == PageErrorKind::Exception) {
        let message = problem.message.lines().next().unwrap_or_default().trim();
        if let Some(rule) = &problem.not_tested {
            roamer.record_not_tested(&format!("whether \"{message}\" is the app's fault"), rule);
            continue;
        }
        // Ids in a message differ between runs, and Playwright words its start differently.
        let said = message.split_once(": ").map_or(message, |(_, said)| said);
        let steady = said
            .split(|it: char| it.is_ascii_digit())
            .max_by_key(|part| part.len())
            .unwrap_or(said)
            .trim();
        let found = Violation::warning(
            "uncaught-exception",
            message,
            format!("Uncaught {message}"),
            "No script throws an uncaught exception",
            problem.message.lines().take(4).collect::<Vec<_>>().join("\n"),
        );
        let is_real = message.contains("Error") && !HARMLESS.iter().any(|it| message.contains(it));
        suspicions.push(if is_real {
            Violation {
                is_crash: true,
                ..found.into_bug(Assertion::NoException { text: steady.into() })
            }
        } else {
            found
        });
    }
    Ok(Some(suspicions))
}
