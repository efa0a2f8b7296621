//! Prints a run's events: with a spinner on a terminal, and as plain lines in a log.

use std::{
    io::{IsTerminal, Write},
    sync::Arc,
    time::Duration,
};

use console::{Term, style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;

use crate::{
    output::WrittenFiles,
    report::{format_gap_count, get_status_label, sanitize_text},
    runner::RunEvent,
    session::ConfirmCallback,
    trace::{RoamResult, Severity, Status, StepResult, Trace},
};

pub struct ProgressReporter {
    spinner: ProgressBar,
    /// Goals run concurrently, so each step is prefixed with its goal's name.
    is_parallel: bool,
    statuses: Mutex<Vec<Status>>,
    unanswered_questions: Mutex<Vec<String>>,
}

fn get_first_line(text: &str) -> String {
    sanitize_text(text.lines().next().unwrap_or_default())
}

impl ProgressReporter {
    pub fn new(is_parallel: bool) -> Self {
        let spinner_style = ProgressStyle::with_template("  {spinner} {wide_msg:.dim}")
            .expect("the template is valid");
        ProgressReporter {
            spinner: ProgressBar::new_spinner().with_style(spinner_style),
            is_parallel,
            statuses: Mutex::default(),
            unanswered_questions: Mutex::default(),
        }
    }

    /// Prints `text`. A closed pipe, as with `head`, does not stop the run.
    fn print_line(&self, text: &str) {
        self.spinner.suspend(|| writeln!(std::io::stdout(), "{text}")).ok();
    }

    pub fn print_event(&self, event: RunEvent) {
        match event {
            RunEvent::Notice(text) => self.spinner.suspend(|| eprintln!("{}", sanitize_text(text))),
            RunEvent::BrowserLeftOpen => self.print_event(RunEvent::Notice(
                "The browser stays open. Close it, or press Ctrl-C, to end.",
            )),
            RunEvent::GoalStarted { name } => {
                if !self.is_parallel {
                    self.print_line(&format!(
                        "\n{} {}",
                        style("Goal:").dim(),
                        style(get_first_line(name)).bold()
                    ));
                }
                self.spinner.reset();
                self.spinner.set_message(get_first_line(name));
                self.spinner.enable_steady_tick(Duration::from_millis(100));
            }
            RunEvent::StepEnded { goal, result: step_result } => {
                let icon = if step_result.status == Status::Passed {
                    style("✓").green()
                } else {
                    style("✗").red()
                };
                let goal = if self.is_parallel {
                    format!("{}: ", get_first_line(goal))
                } else {
                    String::new()
                };
                self.print_line(&format!(
                    "  {icon} {goal}{} {}",
                    get_first_line(&step_result.sentence),
                    style(format!("{} ms", step_result.duration_ms)).dim()
                ));
            }
            RunEvent::LlmReplied(call) => {
                let cost = format!(
                    "{} + {} tokens, {} ms",
                    call.prompt_tokens, call.completion_tokens, call.duration_ms
                );
                self.print_line(&format!(
                    "    {}",
                    style(format!("model: {} ({cost})", get_first_line(&call.reasoning))).dim()
                ));
            }
            RunEvent::LlmStepPerformed(step) => {
                self.print_line(&format!("    → {}", get_first_line(step)))
            }
            RunEvent::RoamStarted { budget } => {
                self.print_line(&format!(
                    "\n{} for at most {}",
                    style("Roaming").bold(),
                    humantime::format_duration(budget)
                ));
                self.spinner.enable_steady_tick(Duration::from_millis(100));
            }
            RunEvent::RoamProgress(description) => {
                self.spinner.set_message(get_first_line(description))
            }
            RunEvent::RoamEnded(roam_result) => self.print_line(&format_roam_result(roam_result)),
            RunEvent::GoalEnded(trace) => {
                self.statuses.lock().push(trace.status);
                let unanswered = trace.answers.iter().filter(|answer| !answer.is_answered());
                self.unanswered_questions
                    .lock()
                    .extend(unanswered.map(|answer| get_first_line(&answer.question)));
                self.print_line(&format_goal_result(trace));
            }
        }
    }

    /// Clears the spinner until the next goal begins.
    pub fn clear_spinner(&self) {
        self.spinner.disable_steady_tick();
        self.spinner.finish_and_clear();
    }

    /// Returns a callback that prompts for confirmation, or `None` if not interactive.
    pub fn build_confirm_callback(self: &Arc<Self>) -> Option<ConfirmCallback> {
        let is_interactive = std::io::stdin().is_terminal()
            && std::io::stderr().is_terminal()
            && std::env::var_os("CI").is_none();
        let progress = self.clone();
        // Hide the spinner: suspending it would block the Ctrl-C report until the prompt is answered.
        let prompt_lock = Mutex::new(());
        let prompt_user = move |question: &str| {
            let _guard = prompt_lock.lock();
            progress.spinner.set_draw_target(ProgressDrawTarget::hidden());
            Term::stderr().clear_line().ok();
            eprint!("  {} {} [y/N] ", style("?").yellow(), get_first_line(question));
            let mut answer = String::new();
            std::io::stdin().read_line(&mut answer).ok();
            progress.spinner.set_draw_target(ProgressDrawTarget::stderr());
            matches!(&*answer.trim().to_lowercase(), "y" | "yes")
        };
        is_interactive.then(|| Arc::new(prompt_user) as ConfirmCallback)
    }

    pub fn print_summary(&self, written: &WrittenFiles) {
        self.spinner.finish_and_clear();
        for text in written.fence_suggestions.iter().chain(&written.notices) {
            self.print_line(&format!("\n{text}"));
        }
        let statuses = self.statuses.lock();
        let format_count = |status| {
            Some(statuses.iter().filter(|actual| **actual == status).count())
                .filter(|count| *count > 0)
                .map(|count| format!("{count} {}", get_status_label(status)))
        };
        let questions = self.unanswered_questions.lock();
        let counts: Vec<_> = [Status::Passed, Status::Failed, Status::Blocked, Status::Error]
            .into_iter()
            .filter_map(format_count)
            .chain(format_gap_count(questions.len(), "question", "not answered"))
            .collect();
        self.print_line(&if counts.is_empty() {
            String::new()
        } else {
            format!("\nGoals:  {}", counts.join(", "))
        });
        for question in questions.iter() {
            self.print_line(&format!("        {} {question}", style("not answered:").yellow()));
        }
        self.print_line(&format!("Report: {}", written.directory.join("report.html").display()));
        match &written.specs[..] {
            [] => {}
            [spec] => self.print_line(&format!("Spec:   {}", spec.display())),
            specs => self.print_line(&format!(
                "Specs:  {} in {}",
                specs.len(),
                written.directory.join("tests").display()
            )),
        }
    }
}

fn format_plain_steps_hint(step_result: &StepResult) -> Option<String> {
    let steps = step_result.plain_steps.join("\n  ");
    (!steps.is_empty() && steps != step_result.sentence).then(|| {
        format!(
            "To need no model, replace \"{}\" with:\n  {steps}",
            get_first_line(&step_result.sentence)
        )
    })
}

/// Formats the result of `trace`. Detail lines start with `│`, so that a CI runner cannot
/// interpret page text as a command.
fn format_goal_result(trace: &Trace) -> String {
    let label = style(get_status_label(trace.status)).bold();
    let label = if trace.status == Status::Passed { label.green() } else { label.red() };
    let answers =
        trace.answers.iter().map(|answer| format!("{} {}", answer.question, answer.answer));
    let details: Vec<_> = [trace.reason.clone()]
        .into_iter()
        .chain(answers)
        .chain(trace.notes.iter().cloned())
        .chain(
            trace
                .timeline
                .iter()
                .filter(|_| trace.status == Status::Passed)
                .filter_map(format_plain_steps_hint),
        )
        .collect();
    let details: String = sanitize_text(&details.join("\n"))
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| format!("\n  │ {line}"))
        .collect();
    format!(
        "  {label} {} {}{details}",
        get_first_line(&trace.name),
        style(format!("{} ms", trace.duration_ms)).dim()
    )
}

fn format_roam_result(roam_result: &RoamResult) -> String {
    let mut text = String::new();
    for finding in &roam_result.findings {
        let label = match finding.severity {
            _ if finding.accepted => style("accepted").dim(),
            Severity::Bug => style("bug").red().bold(),
            Severity::Warning => style("warning").yellow(),
        };
        text +=
            &format!("  {label} {} {}\n", get_first_line(&finding.title), style(&finding.id).dim());
        if finding.severity == Severity::Bug {
            let steps = finding
                .trace
                .flow
                .step_groups
                .iter()
                .filter(|group| group.phase != crate::trace::StepPhase::Expect)
                .map(|group| &group.title);
            text.extend(
                steps
                    .chain([&finding.actual])
                    .map(|line| format!("  │ {}\n", get_first_line(line))),
            );
        }
    }
    let coverage = &roam_result.coverage;
    let label = style("inconclusive").yellow().bold();
    for (name, reason) in coverage.get_inconclusive_areas() {
        text += &format!("  {label} {}: {reason}\n", get_first_line(name));
    }
    if let Some(result) = &coverage.inconclusive {
        text += &format!("  {label} The app was not tested.\n");
        text.extend(sanitize_text(&result.message).lines().map(|line| format!("  │ {line}\n")));
    }
    if let Some(error) = coverage.get_distinct_error() {
        text += &format!("  {} {}\n", style("error").red().bold(), get_first_line(error));
    }
    if let Some(baseline) = &coverage.baseline {
        for (id, title) in &baseline.fixed {
            text += &format!(
                "  {} {} {}\n",
                style("fixed").green(),
                get_first_line(title),
                style(id).dim()
            );
        }
        text += &format!(
            "  {} compared with the baseline, {} not tested",
            baseline.compared, baseline.skipped
        );
        if coverage.page_types.is_empty() {
            return text;
        }
        text += "\n";
    }
    if coverage.inconclusive.is_some() {
        return text.trim_end().into();
    }
    let check_count: u64 = coverage.checks.iter().map(|stats| stats.run_count).sum();
    let unreplayed = match coverage.unreplayed_count {
        0 => String::new(),
        count => format!(" (no time to replay {count} more)"),
    };
    text + &format!(
        "  {} kinds of page, {check_count} checks, {} working features{unreplayed}, {} things not tested, {} left untried {}",
        coverage.page_types.len(),
        roam_result.features.len(),
        coverage.not_tested.len(),
        coverage.pending_count,
        style(format!("{} ms", coverage.duration_ms)).dim()
    )
}
