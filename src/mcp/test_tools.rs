//! The testing tools: English steps, assertions, waits, roaming and saving.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

use super::{
    backend::{SavedRecording, SessionRecording},
    client::McpClient,
    outline::quote_text,
};
use crate::{
    agent::{Agent, llm::step_format},
    page::normalize_whitespace,
    runner::tasks::parse_task,
    scenario::{Goal, language::Statement},
    session::{Result, SettleMode, StepError, fail},
    trace::{
        Assertion, ComparisonOperator, Locator, LocatorPart, Severity, Status, StepPhase, Verdict,
    },
};

const MAX_WAIT_SECONDS: f64 = 30.0;
/// Below the one-minute default call timeout of clients.
const DEFAULT_ROAM_SECONDS: f64 = 30.0;
const MAX_ROAM_SECONDS: f64 = 600.0;
const MAX_LISTED_FINDINGS: usize = 15;

fn validate_duration(seconds: f64, max_seconds: f64) -> Result<Duration> {
    match (0.0..=max_seconds).contains(&seconds) {
        true => Ok(Duration::from_secs_f64(seconds)),
        false => fail!("the time must be from 0 to {max_seconds} seconds"),
    }
}

/// Parses `text` as the `key` field of a goal. Variables resolve only to secrets, never to the
/// environment.
async fn parse_goal(client: &mut McpClient, key: &str, text: &str) -> Result<Goal> {
    client.task_count += 1;
    let name = format!("mcp {}", client.task_count);
    let session = client.ensure_session().await?;
    let mut scenario = crate::scenario::Scenario::clone(session.scenario());
    // Header and proxy secrets must not be typed into pages.
    scenario.secrets.retain(|secret| !secret.label.is_empty() || secret.inline);
    let (goal, secrets) = parse_task(&name, key, text, &scenario, &|_| None)?;
    session.register_secrets(secrets);
    if !goal.guardrails.is_empty() {
        fail!(
            "nothing was done: a guardrail cannot be added here. The user sets those, with --guardrail or --scenario"
        );
    }
    Ok(goal)
}

async fn run_goal(
    client: &mut McpClient,
    goal: &Goal,
    cancellation: &CancellationToken,
) -> Result<()> {
    let Some(SessionRecording { session, conversation_state, log, .. }) =
        &mut client.browser.recording
    else {
        return Err(StepError::Stale);
    };
    session.take_snapshot().await?;
    let (step_results, previous_answer_count) =
        (RefCell::new(Vec::new()), session.recorder().answers().len());
    let on_step = |step_result| step_results.borrow_mut().push(step_result);
    let mut agent = Agent::new(session, &client.browser.plan_cache, &on_step);
    let verdict =
        cancellation.run_until_cancelled(agent.resume_with_goal(goal, conversation_state)).await;
    for step_result in
        step_results.take().into_iter().filter(|result| result.status == Status::Passed)
    {
        client.reply_lines.extend(
            (!step_result.actions.is_empty()).then(|| {
                format!("Done: {}", normalize_whitespace(&step_result.actions.join("; ")))
            }),
        );
        log.failed_conditions.retain(|(condition, _)| *condition != step_result.sentence);
        log.steps.push((step_result.sentence, true));
    }
    let answers = session.recorder().answers()[previous_answer_count..].iter();
    client.reply_lines.extend(answers.map(|answer| {
        format!("{} {}", normalize_whitespace(&answer.question), quote_text(&answer.answer))
    }));
    let Verdict { status, reason } =
        verdict.unwrap_or(Verdict::new(Status::Error, "the call was cancelled"));
    // Record a failed condition as a result, whichever tool evaluated it.
    if let Some(sentence) = session
        .recorder()
        .get_last_sentence()
        .filter(|_| status != Status::Passed && reason.contains("this does not hold"))
    {
        let sentence = session.redact_text(sentence);
        log.failed_conditions.retain(|(condition, _)| *condition != sentence);
        log.failed_conditions.push((sentence, reason.clone()));
    }
    if status == Status::Passed { Ok(()) } else { Err(StepError::Failed(reason)) }
}

pub(super) async fn run_steps(
    client: &mut McpClient,
    text: &str,
    cancellation: &CancellationToken,
) -> Result<()> {
    let goal = parse_goal(client, "do", text).await?;
    run_goal(client, &goal, cancellation).await
}

pub(super) async fn check_condition(
    client: &mut McpClient,
    condition: &str,
    cancellation: &CancellationToken,
) -> Result<()> {
    let mut goal = parse_goal(client, "expect", condition).await?;
    // Given expectations and no steps, the agent would search for a page that satisfies them.
    goal.steps = std::mem::take(&mut goal.expect);
    if goal
        .steps
        .iter()
        .flat_map(|sentence| &sentence.clauses)
        .any(|clause| matches!(clause.statement, Statement::Do(_)))
    {
        fail!("that is a step, not a condition. Use qa_steps");
    }
    run_goal(client, &goal, cancellation).await?;
    client.reply_lines.insert(0, "It holds.".into());
    Ok(())
}

pub(super) async fn wait_for_text(
    client: &mut McpClient,
    text: Option<String>,
    text_gone: Option<String>,
    time: Option<f64>,
    cancellation: &CancellationToken,
) -> Result<()> {
    let time = time.map(|time| validate_duration(time, MAX_WAIT_SECONDS)).transpose()?;
    let SessionRecording { session, log, .. } = client.ensure_recording().await?;
    let conditions: Vec<_> = [(text, true), (text_gone, false)]
        .into_iter()
        .filter_map(|(text, expects_visible)| Some((normalize_whitespace(&text?), expects_visible)))
        .collect();
    if conditions.is_empty() {
        let Some(time) = time else { fail!("give `text`, `textGone` or `time`") };
        cancellation.run_until_cancelled(tokio::time::sleep(time)).await;
        return session.take_snapshot().await.map(drop);
    }
    let (started, timeout) = (Instant::now(), time.unwrap_or(session.scenario().timeout));
    let mut page = session.take_snapshot().await?;
    loop {
        // Also match the redacted text, so that waiting cannot reveal a secret.
        let page_text = normalize_whitespace(page.text());
        let contains_text = |text: &str| {
            [page_text.clone(), session.redact_text(&page_text)]
                .iter()
                .all(|haystack| haystack.to_lowercase().contains(&text.to_lowercase()))
        };
        if let Some((text, expects_visible)) = conditions
            .iter()
            .find(|(text, expects_visible)| contains_text(text) == *expects_visible)
        {
            let step = format!(
                "Wait until {} is {}visible",
                step_format::quoted(text),
                if *expects_visible { "" } else { "not " }
            );
            session.begin_sentence(&step, StepPhase::Do);
            let locator = Locator(vec![
                LocatorPart::Text { text: text.into(), exact: false },
                LocatorPart::Visible,
            ]);
            let (compare, count) = if *expects_visible {
                (ComparisonOperator::AtLeast, 1)
            } else {
                (ComparisonOperator::Equal, 0)
            };
            session.record_if_passing(Assertion::Count { on: locator, compare, count }).await?;
            session.end_sentence(Status::Passed);
            log.steps.push((step, true));
            return Ok(());
        }
        if started.elapsed() > timeout || cancellation.is_cancelled() {
            let (text, expects_visible) = &conditions[0];
            fail!(
                "{} is {} after {} s",
                quote_text(text),
                if *expects_visible { "not shown" } else { "still shown" },
                timeout.as_secs_f64()
            );
        }
        page = session.take_settled_snapshot(SettleMode::Default).await?;
    }
}

pub(super) async fn run_roam(
    client: &mut McpClient,
    time: Option<f64>,
    areas: Vec<String>,
    cancellation: &CancellationToken,
) -> Result<()> {
    let budget = validate_duration(time.unwrap_or(DEFAULT_ROAM_SECONDS), MAX_ROAM_SECONDS)?;
    let (mut roam_result, written) = client.browser.run_roam(budget, areas, cancellation).await?;
    roam_result.findings.retain(|finding| !finding.accepted);
    roam_result.findings.sort_by_key(|finding| finding.severity);
    let bug_count =
        roam_result.findings.iter().filter(|finding| finding.severity == Severity::Bug).count();
    let coverage = &roam_result.coverage;
    client.reply_lines.push(format!(
        "Bugs: {bug_count}. Warnings: {}. Kinds of page: {}. Checks made: {}. Kept from testing by the guard: {}. Left for lack of time: {}.",
        roam_result.findings.len() - bug_count,
        coverage.page_types.len(),
        coverage.checks.iter().map(|stats| stats.run_count).sum::<u64>(),
        coverage.not_tested.len(),
        coverage.pending_count,
    ));
    for finding in roam_result.findings.iter().take(MAX_LISTED_FINDINGS) {
        let steps: Vec<_> =
            finding.trace.flow.step_groups.iter().map(|group| &*group.title).collect();
        client.reply_lines.push(normalize_whitespace(&match finding.severity {
            Severity::Bug => format!(
                "- Bug: {}. Expected: {} Actual: {} Steps: {}",
                finding.title,
                finding.expected,
                finding.actual,
                steps.join("; ")
            ),
            Severity::Warning => format!("- Warning: {}", finding.title),
        }));
    }
    for (name, reason) in coverage.get_inconclusive_areas() {
        client
            .reply_lines
            .push(normalize_whitespace(&format!("- Inconclusive area: {name}: {reason}")));
    }
    client
        .reply_lines
        .push(format!("Report and specs: {}", written.directory.join("report.md").display()));
    match (&coverage.inconclusive, &coverage.error) {
        (Some(result), _) => fail!("roaming is inconclusive. {}", result.message),
        (None, Some(error)) => fail!("roaming broke off: {error}"),
        (None, None) => Ok(()),
    }
}

pub(super) async fn save_test(client: &mut McpClient, name: &str) -> Result<()> {
    let SavedRecording { written_files: written, scenario, variables, notes } =
        client.browser.save_recording(&normalize_whitespace(name)).await?;
    client.reply_lines.extend(written.specs.iter().map(|spec| format!("Spec: {}", spec.display())));
    client.reply_lines.push(format!(
        "Scenario: {}\nJUnit: {}",
        scenario.display(),
        written.directory.join("junit.xml").display()
    ));
    client.reply_lines.push(format!(
        "To run it: qa verify --writes {}",
        shell_words::quote(&written.directory.to_string_lossy())
    ));
    client.reply_lines.extend(
        (!variables.is_empty())
            .then(|| format!("The spec reads {} from the environment.", variables.join(", "))),
    );
    client.append_items("Note", notes.into_iter());
    Ok(())
}
