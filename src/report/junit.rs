//! JUnit XML: suites for each scenario's goals, checks, areas and verified specs.

use std::{path::Path, time::Duration};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{
    FindingEntry, GoalEntry, RecordedEntry, RecordingFiles, RunResults, ScenarioEntry,
    Verification, VerificationVerdict,
    checks::{CheckOutcome, CheckResult, collect_area_results, collect_check_results},
    get_status_label, sanitize_text,
};
use crate::trace::{Status, Trace};

/// Renders `results`. `directory` is the output directory, relative to the CI job's working directory.
pub fn render_junit(results: &RunResults, directory: &Path) -> anyhow::Result<String> {
    let mut report = Report::new("qa");
    for scenario in &results.run.scenarios {
        let goals = results.get_goals(scenario);
        let goals = goals.map(|(goal, evidence)| build_goal_case(goal, &evidence.trace, directory));
        let build_cases = |check_results: Vec<CheckResult>| -> Vec<TestCase> {
            check_results
                .iter()
                .map(|check_result| build_check_case(results, check_result, directory))
                .collect()
        };
        let mut checks = build_cases(collect_check_results(results, scenario));
        checks.extend(build_roam_cases(scenario));
        let verified = results.run.get_scenario_subjects(scenario).flat_map(|subject| {
            subject
                .recording()
                .verified
                .iter()
                .map(move |verification| build_spec_case(subject, verification))
        });
        let ScenarioEntry { name, spec_directory: class, .. } = scenario;
        let suites = [
            build_suite(name, class, goals.collect()),
            build_suite(
                &format!("{name} (questions)"),
                &format!("{class}.questions"),
                build_unanswered_cases(results, scenario),
            ),
            build_suite(&format!("{name} (checks)"), &format!("{class}.checks"), checks),
            build_suite(
                &format!("{name} (areas)"),
                &format!("{class}.areas"),
                build_cases(collect_area_results(results, scenario)),
            ),
            build_suite(&format!("{name} (specs)"), &format!("{class}.specs"), verified.collect()),
        ];
        report.add_test_suites(suites.into_iter().filter(|suite| !suite.test_cases.is_empty()));
    }
    if results.run.interrupted {
        let reason = "The run was interrupted before its end.";
        let case = TestCase::new(
            "The run finishes",
            build_failure_status(NonSuccessKind::Error, "interrupted", reason),
        );
        report.add_test_suite(build_suite("qa", "qa", vec![case]));
    }
    report.set_time(report.test_suites.iter().filter_map(|suite| suite.time).sum());
    Ok(report.to_string()?)
}

fn build_suite(name: &str, class: &str, cases: Vec<TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(sanitize_text(name));
    suite.set_time(cases.iter().filter_map(|case| case.time).sum());
    for mut case in cases {
        // GitLab drops all but one of the cases that share a name.
        let name = case.name.as_str().to_owned();
        let mut number = 1;
        while suite.test_cases.iter().any(|other| other.name == case.name) {
            number += 1;
            case.name = format!("{name} ({number})").into();
        }
        case.set_classname(class);
        suite.add_test_case(case);
    }
    suite
}

fn build_failure_status(kind: NonSuccessKind, name: &str, reason: &str) -> TestCaseStatus {
    let reason = sanitize_text(reason);
    let mut status = TestCaseStatus::non_success(kind);
    status
        .set_type(name)
        .set_message(reason.lines().next().unwrap_or(name))
        .set_description(&reason);
    status
}

fn build_skipped_status(reason: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(sanitize_text(reason));
    status
}

/// Formats `lines`, followed by the screenshot and spec of each recording in `attached`.
fn format_output<'a>(
    lines: &[String],
    attached: impl IntoIterator<Item = (&'a Trace, &'a RecordingFiles)>,
    directory: &Path,
) -> String {
    // A page must not be able to have the CI server publish a file.
    let mut output = sanitize_text(&lines.join("\n")).replace("[[ATTACHMENT", "[ [ATTACHMENT");
    let files =
        attached.into_iter().flat_map(|(trace, recording)| [&trace.screenshot, &recording.spec]);
    for file in files.flatten() {
        output += &format!("\n[[ATTACHMENT|{}]]", directory.join(file).display());
    }
    output + "\n"
}

fn build_goal_case(goal: &GoalEntry, trace: &Trace, directory: &Path) -> TestCase {
    let label = get_status_label(goal.status);
    let status = match goal.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed | Status::Blocked => {
            build_failure_status(NonSuccessKind::Failure, label, &goal.reason)
        }
        Status::Error => build_failure_status(NonSuccessKind::Error, label, &goal.reason),
    };
    let mut lines = Vec::new();
    for (number, step_result) in (1..).zip(&trace.timeline) {
        lines.push(format!(
            "{number}. {} [{}]",
            step_result.sentence,
            get_status_label(step_result.status)
        ));
        lines.extend(step_result.actions.iter().map(|action| format!("   {action}")));
    }
    lines.extend(
        goal.answers.iter().map(|answer| format!("Q: {}\nA: {}", answer.question, answer.answer)),
    );
    lines.extend(
        trace
            .denials
            .iter()
            .map(|denial| format!("Refused: {} ({})", denial.operation, denial.rule)),
    );
    lines.extend(trace.notes.iter().map(|note| format!("Note: {note}")));
    lines.extend(trace.blocked_origins.iter().map(|origin| format!("Outside the fence: {origin}")));
    let output = format_output(&lines, [(trace, &goal.recording)], directory);
    let mut case = TestCase::new(sanitize_text(&goal.name), status);
    case.set_time(Duration::from_millis(trace.duration_ms)).set_system_out(output);
    case
}

/// Returns a skipped case for each question that a goal of `scenario` left unanswered.
fn build_unanswered_cases(results: &RunResults, scenario: &ScenarioEntry) -> Vec<TestCase> {
    let cases = results.get_goals(scenario).flat_map(|(goal, _)| {
        goal.get_unanswered().map(|answer| {
            let name = sanitize_text(&format!("{}: {}", goal.name, answer.question));
            TestCase::new(name, build_skipped_status(&answer.answer))
        })
    });
    cases.collect()
}

fn describe_finding(finding: &FindingEntry) -> String {
    let FindingEntry { id, title, expected, actual, suggestion, .. } = finding;
    let once = if finding.seen_once { ", seen once" } else { "" };
    let mut lines = vec![
        format!("{title} ({} {id}{once})", finding.label()),
        format!("Expected: {expected}"),
        format!("Actual: {actual}"),
        "Steps:".into(),
    ];
    lines.extend((1..).zip(&finding.steps).map(|(number, step)| format!("  {number}. {step}")));
    lines.extend((!suggestion.is_empty()).then(|| format!("Recommended: {suggestion}")));
    lines.extend(finding.recording.spec.iter().map(|spec| format!("Spec: {spec}")));
    lines.join("\n") + "\n"
}

/// Builds a case that fails only for an unaccepted bug. Other findings are listed in its output.
fn build_check_case(
    results: &RunResults,
    check_result: &CheckResult,
    directory: &Path,
) -> TestCase {
    let (bugs, others): (Vec<&FindingEntry>, Vec<_>) =
        check_result.findings.iter().partition(|finding| finding.is_open_bug());
    let status = match check_result.outcome() {
        CheckOutcome::Failed => {
            let described: Vec<String> = bugs.iter().copied().map(describe_finding).collect();
            let titles: Vec<&str> = bugs.iter().map(|bug| bug.title.as_str()).collect();
            let mut status =
                build_failure_status(NonSuccessKind::Failure, "bug", &described.join("\n"));
            status.set_message(sanitize_text(&titles.join("; ")));
            status
        }
        CheckOutcome::Warning | CheckOutcome::Passed => TestCaseStatus::success(),
        CheckOutcome::Inconclusive => build_skipped_status(&format!(
            "Inconclusive: {}",
            check_result.inconclusive.as_deref().unwrap_or("")
        )),
        CheckOutcome::Skipped => build_skipped_status("Roaming found nothing to apply it to."),
    };
    let mut lines = vec![format!("Times tried: {}", check_result.run_count)];
    lines
        .extend(check_result.tried.iter().cloned().chain(others.into_iter().map(describe_finding)));
    let recordings = check_result.findings.iter().map(|finding| &finding.recording);
    let attached = recordings.map(|recording| (&results.get_evidence(recording).trace, recording));
    let mut case = TestCase::new(sanitize_text(check_result.title), status);
    case.set_system_out(format_output(&lines, attached, directory));
    case
}

/// Builds a case for whether the roam finished, and a skipped case for each guard denial.
fn build_roam_cases(scenario: &ScenarioEntry) -> Vec<TestCase> {
    let Some(coverage) = &scenario.coverage else { return Vec::new() };
    let status = match (&coverage.inconclusive, &coverage.error) {
        (Some(result), _) => {
            build_failure_status(NonSuccessKind::Error, "inconclusive", &result.message)
        }
        (None, Some(error)) => build_failure_status(NonSuccessKind::Error, "error", error),
        (None, None) => TestCaseStatus::success(),
    };
    let mut lines = vec![
        format!("Seed: {}", coverage.seed),
        format!("Kinds of page: {}", coverage.page_types.len()),
        format!("Left to try: {}", coverage.pending_count),
    ];
    lines.extend(
        coverage
            .denials
            .iter()
            .map(|denial| format!("Refused: {} ({})", denial.operation, denial.rule)),
    );
    let mut roaming = TestCase::new("Roaming finishes", status);
    roaming.set_time(Duration::from_millis(coverage.duration_ms));
    roaming.set_system_out(format_output(&lines, [], Path::new("")));
    let untested = coverage.not_tested.iter();
    let untested = untested.map(|denial| {
        TestCase::new(
            sanitize_text(&format!("Not tested: {}", denial.operation)),
            build_skipped_status(&denial.rule),
        )
    });
    std::iter::once(roaming).chain(untested).collect()
}

fn build_spec_case(subject: RecordedEntry, verified: &Verification) -> TestCase {
    let status = match verified.verdict {
        verdict if subject.is_failing_verdict(verdict) => {
            build_failure_status(NonSuccessKind::Failure, verdict.label(), &verified.message)
        }
        VerificationVerdict::Skipped => build_skipped_status(&verified.message),
        _ => TestCaseStatus::success(),
    };
    let mut case =
        TestCase::new(sanitize_text(&format!("{} [{}]", subject.name(), verified.browser)), status);
    case.set_time(Duration::from_millis(verified.duration_ms));
    case.set_system_out(format!(
        "{}: {} of {} runs passed\n",
        verified.verdict.label(),
        verified.passes,
        verified.runs
    ));
    case
}
