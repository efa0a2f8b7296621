//! Formats results for the terminal.

use console::{StyledObject, style};

use super::{RecordingFiles, Run, RunResults, Verification, VerificationVerdict, get_status_label};
use crate::{guard::escape_for_terminal, trace::Status};

/// Returns `text` without terminal control characters or characters that are invalid in XML.
pub fn sanitize_text(text: &str) -> String {
    escape_for_terminal(text).replace('\t', " ").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Formats one entry. The bar before `details` stops a CI runner from parsing page text as a command.
fn format_entry(label: StyledObject<&str>, title: &str, details: &str) -> String {
    let details: String =
        sanitize_text(details).lines().map(|line| format!("            │ {line}\n")).collect();
    format!("{:>10}  {}\n{details}", label.bold(), sanitize_text(title).replace('\n', " "))
}

/// Formats a spec's verdict, with the reason if it did not pass.
pub fn format_verdict(recording: &RecordingFiles, verified: &Verification) -> String {
    let label = style(verified.verdict.label());
    let label = match verified.verdict {
        VerificationVerdict::Passed | VerificationVerdict::Fixed => label.green(),
        VerificationVerdict::Failed | VerificationVerdict::Reproduces => label.red(),
        VerificationVerdict::Flaky | VerificationVerdict::Skipped => label.yellow(),
    };
    let mut title = recording.spec.clone().unwrap_or_default();
    if verified.runs > 0 {
        let is_bug = verified.verdict == VerificationVerdict::Reproduces;
        let count = if is_bug { verified.runs } else { verified.passes };
        title += &format!(" ({} of {} in {})", count, verified.runs, verified.browser);
    }
    format_entry(label, &title, &verified.message)
}

/// Returns, for each scenario with requests that the fence blocked, the line that allows them.
pub fn format_fence_suggestions(results: &RunResults) -> Vec<String> {
    let suggestions = results.run.scenarios.iter().filter_map(|scenario| {
        let (name, line) = (sanitize_text(&scenario.name), results.format_origins_line(scenario)?);
        Some(format!("Pages met the fence. To let them load, put this line in {name:?}:\n  {line}"))
    });
    suggestions.collect()
}

fn format_verdicts(recording: &RecordingFiles) -> String {
    recording.verified.iter().map(|verified| format_verdict(recording, verified)).collect()
}

/// Formats each finding with its id and, for a bug, its actual result and spec path.
pub fn format_findings(run: &Run) -> String {
    let lines = run.findings.iter().map(|finding| {
        let (label, recording) = (style(finding.label()), &finding.recording);
        let title = format!("{} [{}]", finding.title, finding.id);
        let text = if finding.is_open_bug() {
            let spec = recording.spec.as_deref().unwrap_or_default();
            format_entry(label.red(), &title, &format!("{}\n{spec}", finding.actual))
        } else {
            format_entry(label.yellow(), &title, "")
        };
        text + &format_verdicts(recording)
    });
    lines.collect()
}

/// Formats each goal with its reason, answers and verdicts, then the findings and the totals.
pub fn format_summary(run: &Run) -> String {
    let mut text = String::new();
    for goal in &run.goals {
        let label = style(get_status_label(goal.status));
        let label = if goal.status == Status::Passed { label.green() } else { label.red() };
        let answers =
            goal.answers.iter().map(|answer| format!("{} {}", answer.question, answer.answer));
        let details: Vec<String> = goal.reason.lines().map(String::from).chain(answers).collect();
        text += &format_entry(label, &goal.name, &details.join("\n"));
        text += &format_verdicts(&goal.recording);
    }
    text.extend(run.features.iter().map(|feature| format_verdicts(&feature.recording)));
    text += &format_findings(run);
    for coverage in run.coverages() {
        let label = || style("inconclusive").yellow();
        if let Some(result) = &coverage.inconclusive {
            text += &format_entry(label(), "The app was not tested", &result.message);
        }
        for (name, reason) in coverage.get_inconclusive_areas() {
            text += &format_entry(label(), name, &reason);
        }
        if let Some(error) = coverage.get_distinct_error() {
            text += &format_entry(style("error").red(), "Roaming broke off", error);
        }
    }
    let interrupted = if run.interrupted { ", then interrupted" } else { "" };
    format!("{text}\n{}{interrupted}\n", run.format_totals())
}
