//! Builds the result of a roam: confirmed findings, replayed features and coverage.

use std::time::Instant;

use indexmap::IndexMap;

use super::{
    checks::{INVARIANTS, PROBES, llm_suggestions::IDEAS},
    explorer::Explorer,
    finding_store::{FindingStore, PendingFinding},
    probe_context::ProbeContext,
    replay::{find_creation_steps, list_setup_options},
    reproduce::{Reproducer, build_unconfirmed_finding},
};
use crate::trace::{
    CheckStats, Coverage, Finding, PageType, RoamArea, RoamResult, Severity, Trace,
};

/// Reproduces the findings of `explorer` and replays its features, until `deadline`.
pub async fn build_roam_result(mut explorer: Explorer<'_>, deadline: Instant) -> RoamResult {
    explorer.context.reset_path();
    let environment = explorer.context.environment;
    let has_written = !explorer.context.navigator.write_history.is_empty();
    let reproducer = Reproducer::new(environment, deadline, has_written);
    let mut pending_findings = std::mem::take(&mut explorer.context.findings.pending_findings);
    pending_findings.sort_by_cached_key(|_, pending| pending.violation.severity);
    let findings = confirm_findings(&mut explorer, &reproducer, &pending_findings, deadline).await;
    explorer.update_frontier();

    let context = &mut explorer.context;
    let mut coverage = std::mem::take(&mut context.coverage);
    coverage.merge_trace(context.session.take_trace());
    let features = confirm_features(context, &reproducer, &mut coverage, deadline).await;
    coverage.usage.actions += reproducer.finish().await;
    coverage.checks = list_check_stats(&context.findings);
    coverage.inconclusive = context.app_status.evaluate(environment.scenario);
    coverage
        .inconclusive
        .iter_mut()
        .for_each(|result| result.message = context.session.redact_text(&result.message));
    coverage.page_types = redact_page_types(context);
    coverage.areas.extend(build_areas(&explorer, &pending_findings));
    coverage.pending_count = explorer.frontier.count_tasks() as u64;
    RoamResult { coverage, findings, features }
}

/// Returns a finding for each of `pending_findings`, bugs first. An unreproduced bug is a warning.
async fn confirm_findings(
    explorer: &mut Explorer<'_>,
    reproducer: &Reproducer<'_>,
    pending_findings: &IndexMap<String, PendingFinding>,
    deadline: Instant,
) -> Vec<Finding> {
    let environment = explorer.context.environment;
    let mut continuations = std::mem::take(&mut explorer.context.finding_continuations);
    let mut findings = Vec::new();
    let bug_count = pending_findings
        .values()
        .filter(|pending| pending.violation.severity == Severity::Bug)
        .count();
    for (index, (id, pending)) in pending_findings.iter().enumerate() {
        let mut finding = build_unconfirmed_finding(id, pending, &explorer.context.session);
        if pending.violation.severity == Severity::Bug {
            (environment.progress)(&format!("reproducing: {}", finding.title));
            // Each bug gets an equal share of the remaining time for shrinking.
            let shrink_deadline = Instant::now()
                + deadline.saturating_duration_since(Instant::now())
                    / (bug_count - index + 1) as u32;
            let reproduction = reproducer.reproduce_finding(
                explorer,
                id,
                pending,
                continuations.remove(id),
                shrink_deadline,
            );
            finding =
                environment.interrupt.run_until_cancelled(reproduction).await.unwrap_or(finding);
        }
        finding.accepted = environment.scenario.accept.contains(id);
        findings.push(finding);
    }
    findings.sort_by_key(|finding| finding.severity);
    findings
}

/// Returns the traces of the features that pass a replay, and counts the untried ones in
/// `coverage`.
async fn confirm_features(
    context: &mut ProbeContext<'_>,
    reproducer: &Reproducer<'_>,
    coverage: &mut Coverage,
    deadline: Instant,
) -> Vec<Trace> {
    let environment = context.environment;
    let mut features = Vec::new();
    context
        .findings
        .features
        .sort_by_cached_key(|name, _| (name.contains("\" opens "), name.ends_with("\" works")));
    coverage.unreplayed_count = context.findings.features.len() as u64;
    for (name, feature) in context
        .findings
        .features
        .iter()
        .take_while(|_| Instant::now() < deadline && !environment.interrupt.is_cancelled())
    {
        coverage.unreplayed_count -= 1;
        (environment.progress)(&format!("replaying: {}", context.session.redact_text(name)));
        let earlier = &context.navigator.write_history[..feature.prior_write_count];
        let required_steps = find_creation_steps(earlier, &feature.path);
        let mut trace =
            reproducer.confirm_feature(name, feature, &required_steps).await.ok().flatten();
        let alternatives = list_setup_options(earlier, &feature.path, &feature.tokens);
        let setup_steps = alternatives.into_iter().find(|steps| *steps != required_steps);
        if let Some(earlier) = setup_steps.filter(|_| trace.is_none()) {
            trace = reproducer.confirm_feature(name, feature, &earlier).await.ok().flatten();
        }
        features.extend(trace);
    }
    features
}

fn list_check_stats(findings: &FindingStore) -> Vec<CheckStats> {
    let titles = PROBES
        .iter()
        .map(|probe| (probe.kind, probe.title))
        .chain(INVARIANTS.iter().map(|invariant| (invariant.kind, invariant.title)))
        .chain([IDEAS]);
    titles
        .filter_map(|(kind, title)| {
            Some(CheckStats {
                kind: kind.into(),
                title: title.into(),
                run_count: *findings.run_counts.get(kind)?,
            })
        })
        .collect()
}

/// Returns the redacted areas, each with its findings and its number of pending tasks.
fn build_areas(
    explorer: &Explorer<'_>,
    pending_findings: &IndexMap<String, PendingFinding>,
) -> Vec<RoamArea> {
    let mut areas = Vec::new();
    for (index, area) in explorer.context.findings.areas.iter().enumerate() {
        let ids = pending_findings
            .iter()
            .filter(|(_, pending)| {
                pending.task.as_ref().is_some_and(|task| task.areas.contains(&index))
            })
            .map(|(id, _)| id.clone());
        let mut area = RoamArea {
            tried: area
                .tried
                .iter()
                .map(|description| explorer.context.session.redact_text(description))
                .collect(),
            findings: ids.collect(),
            pending_count: area.pending_count + explorer.frontier.count_pending(index),
            ..area.clone()
        };
        area.inconclusive = area.get_inconclusive_reason();
        areas.push(area);
    }
    areas
}

fn redact_page_types(context: &ProbeContext<'_>) -> Vec<PageType> {
    let redact = |text: &str| context.session.redact_text(text);
    let mut page_types = context.site_map.page_types.clone();
    for page_type in &mut page_types {
        (page_type.title, page_type.url_pattern) =
            (redact(&page_type.title), redact(&page_type.url_pattern));
        page_type.reached_from.iter_mut().for_each(|(_, label)| *label = redact(label));
    }
    page_types
}
