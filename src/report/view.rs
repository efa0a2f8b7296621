//! `report.html` and `report.md`, which share one view of the results.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    FindingEntry, RecordingEvidence, RecordingFiles, RunResults, ScenarioEntry,
    checks::{CheckResult, collect_area_results, collect_check_results},
    site_map::{
        DiagramLayout, {self},
    },
};
use crate::{codegen::Templates, trace::Coverage};

/// The maximum number of names that the report title lists.
const MAX_TITLE_NAMES: usize = 3;

pub fn render_html(templates: &Templates, results: &RunResults) -> anyhow::Result<String> {
    templates.render("report.html.j2", &build_html_context(results))
}

/// Builds the context of the HTML templates.
pub fn build_html_context(results: &RunResults) -> Value {
    ReportView { results, has_images: true }.build_run()
}

pub fn render_markdown(templates: &Templates, results: &RunResults) -> anyhow::Result<String> {
    templates.render("report.md.j2", &ReportView { results, has_images: false }.build_run())
}

struct ReportView<'a> {
    results: &'a RunResults,
    has_images: bool,
}

/// Returns an object with the fields of both `one` and `other`.
fn merge_objects(one: impl Serialize, other: Value) -> Value {
    let fields = [json!(one), other].into_iter().filter_map(|value| match value {
        Value::Object(fields) => Some(fields),
        _ => None,
    });
    Value::Object(fields.flatten().collect())
}

/// Returns whether `suggestion` is a diff of a spec, as for a healed control.
fn is_diff(suggestion: &str) -> bool {
    ['-', '+'].iter().all(|mark| suggestion.lines().any(|line| line.starts_with(*mark)))
}

impl ReportView<'_> {
    fn build_run(&self) -> Value {
        let run = &self.results.run;
        let names: Vec<&str> =
            run.scenarios.iter().map(|scenario| scenario.name.as_str()).collect();
        let goals = run
            .goals
            .iter()
            .map(|goal| self.results.get_evidence(&goal.recording).trace.duration_ms);
        let failed_specs = run
            .subjects()
            .filter(|subject| subject.finding().is_none() && subject.has_failing_verdict());
        json!({
            "title": if (1..=MAX_TITLE_NAMES).contains(&names.len()) { names.join(", ") } else { "QA run".into() },
            "tally": run.format_totals(),
            "bad_specs": failed_specs.count(),
            "passed": run.has_passed(),
            "inconclusive": run.is_inconclusive() && !run.has_failure(),
            "interrupted": run.interrupted,
            "started": run.started.strftime("%Y-%m-%d %H:%M UTC").to_string(),
            "millis": goals.chain(run.coverages().map(|coverage| coverage.duration_ms)).sum::<u64>(),
            "version": run.version,
            "usage": run.usage,
            "scenarios": run.scenarios.iter().map(|scenario| self.build_scenario(scenario)).collect::<Vec<_>>(),
        })
    }

    fn build_scenario(&self, scenario: &ScenarioEntry) -> Value {
        let results = self.results;
        let goals = results
            .get_goals(scenario)
            .map(|(goal, _)| self.build_recorded_entry(goal, &goal.recording));
        let features = results
            .get_features(scenario)
            .map(|(feature, _)| self.build_recorded_entry(feature, &feature.recording));
        let unanswered = results.get_goals(scenario).flat_map(|(goal, _)| {
            goal.get_unanswered().map(|answer| merge_objects(answer, json!({ "goal": goal.name })))
        });
        let findings = |label| -> Vec<Value> {
            let findings =
                results.get_findings(scenario).filter(|finding| finding.label() == label);
            findings.map(|finding| self.build_finding(finding, scenario)).collect()
        };
        json!({
            "name": scenario.name,
            "folder": scenario.spec_directory,
            "url": scenario.settings.base_url,
            "goals": goals.collect::<Vec<_>>(),
            "unanswered": unanswered.collect::<Vec<_>>(),
            "features": features.collect::<Vec<_>>(),
            "bugs": findings("bug"),
            "warnings": findings("warning"),
            "accepted": findings("accepted"),
            "roam": scenario.coverage.as_ref().map(|coverage| self.build_roam(scenario, coverage)),
            "blocked_origins": results.get_blocked_origins(scenario),
            "origins_line": results.format_origins_line(scenario),
        })
    }

    fn build_roam(&self, scenario: &ScenarioEntry, coverage: &Coverage) -> Value {
        let build_check = |check_result: &CheckResult| {
            json!({
                "title": check_result.title,
                "outcome": check_result.outcome(),
                "inconclusive": check_result.inconclusive,
                "made": check_result.run_count,
                "tried": check_result.tried,
                "findings": check_result.findings.iter().map(|finding| self.build_link(finding, scenario)).collect::<Vec<_>>(),
            })
        };
        let mut checks = collect_check_results(self.results, scenario);
        checks.sort_by_key(CheckResult::outcome);
        let build_map =
            |layout| self.has_images.then(|| site_map::build_diagram(&coverage.page_types, layout));
        let extra_fields = json!({
            "checks": checks.iter().map(build_check).collect::<Vec<_>>(),
            "areas": collect_area_results(self.results, scenario).iter().map(build_check).collect::<Vec<_>>(),
            "error": coverage.get_distinct_error(),
            "improvements": self.build_improvements(scenario),
            "maps": { "wide": build_map(DiagramLayout::Wide), "narrow": build_map(DiagramLayout::Narrow) },
        });
        merge_objects(coverage, extra_fields)
    }

    /// Returns each distinct suggestion, with the findings that it would fix.
    fn build_improvements(&self, scenario: &ScenarioEntry) -> Vec<Value> {
        let mut groups: Vec<(&str, Vec<Value>)> = Vec::new();
        for finding in self.results.get_findings(scenario) {
            let (suggestion, link) =
                (finding.suggestion.trim(), self.build_link(finding, scenario));
            match groups.iter_mut().find(|(other, _)| *other == suggestion) {
                _ if suggestion.is_empty() || finding.accepted || is_diff(suggestion) => {}
                Some((_, links)) => links.push(link),
                None => groups.push((suggestion, vec![link])),
            }
        }
        groups
            .iter()
            .map(|(suggestion, links)| json!({ "advice": suggestion, "findings": links }))
            .collect()
    }

    fn build_link(&self, finding: &FindingEntry, scenario: &ScenarioEntry) -> Value {
        let index =
            self.results.run.findings.iter().position(|candidate| std::ptr::eq(candidate, finding));
        let anchor =
            format!("{}-finding-{}", scenario.spec_directory, index.unwrap_or_default() + 1);
        json!({ "title": finding.title, "word": finding.label(), "anchor": anchor })
    }

    fn build_finding(&self, finding: &FindingEntry, scenario: &ScenarioEntry) -> Value {
        let extra_fields = merge_objects(
            self.build_link(finding, scenario),
            json!({ "is_diff": is_diff(&finding.suggestion) }),
        );
        merge_objects(self.build_recorded_entry(finding, &finding.recording), extra_fields)
    }

    /// Returns `entry` from `run.json`, extended with the fields of its trace.
    fn build_recorded_entry(&self, entry: impl Serialize, recording: &RecordingFiles) -> Value {
        let RecordingEvidence { trace, screenshot_jpeg } = self.results.get_evidence(recording);
        let screenshot = screenshot_jpeg.as_ref().filter(|_| self.has_images);
        let extra_fields = json!({
            "steps": trace.flow.step_groups.iter().map(|group| &group.title).collect::<Vec<_>>(),
            "notes": trace.notes,
            "timeline": trace.timeline,
            "refusals": trace.denials,
            "millis": trace.duration_ms,
            "screenshot": trace.screenshot,
            "screenshot_base64": screenshot.map(|jpeg| BASE64_STANDARD.encode(jpeg)),
        });
        merge_objects(entry, extra_fields)
    }
}
