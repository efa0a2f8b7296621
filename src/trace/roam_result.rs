//! The results of a roam. All text in here has been redacted.

use serde::{Deserialize, Serialize};

use super::{Denial, LlmCall, ResourceUsage, Trace};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It fails the run, unless the scenario accepts it.
    Bug,
    Warning,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    /// The same on every run that finds it, so that a scenario can accept it.
    pub id: String,
    /// The [`CheckStats::kind`] of the check that found it.
    pub kind: String,
    /// The stable kebab-case name of the violation, such as `blank-entry-accepted`. Empty if the
    /// finding comes from a run that stored none.
    pub code: String,
    pub severity: Severity,
    pub title: String,
    pub expected: String,
    pub actual: String,
    /// The suggested fix, or for a healed control the diff of the spec. May be empty.
    pub suggestion: String,
    /// A crash in a flow that may not be replayed.
    pub seen_once: bool,
    pub accepted: bool,
    /// The steps to reproduce it, one group per step. A bug's flow ends with an assertion of the
    /// expected behaviour, so its spec fails until the app is fixed. Warnings get no spec.
    pub trace: Trace,
    pub screenshot_jpeg: Option<Vec<u8>>,
}

/// The number of runs of one kind of check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckStats {
    pub kind: String,
    /// The property that the app must satisfy: "Sorting puts the rows in order".
    pub title: String,
    #[serde(rename = "made")]
    pub run_count: u64,
}

/// An area that the scenario named.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RoamArea {
    pub name: String,
    /// Descriptions of the checks run for it. Empty if it was not reached.
    pub tried: Vec<String>,
    /// The ids of the findings of those checks.
    pub findings: Vec<String>,
    /// The number of candidates that were still queued when the time budget expired.
    #[serde(default)]
    pub pending_count: u64,
    /// The candidates whose action or write the guard blocked.
    #[serde(default)]
    pub blocked_count: u64,
    /// [`Area::get_inconclusive_reason`], stored for readers of `run.json`.
    #[serde(default)]
    pub inconclusive: Option<String>,
}

impl RoamArea {
    /// Returns why the area was not tested in full, or `None` if it was.
    pub fn get_inconclusive_reason(&self) -> Option<String> {
        let format_count = |count: u64, outcome: &str| match count {
            0 => None,
            1 => Some(format!("1 candidate was {outcome}")),
            _ => Some(format!("{count} candidates were {outcome}")),
        };
        let reasons = [
            self.tried.is_empty().then(|| "not reached".into()),
            format_count(self.pending_count, "left untried when the time ran out"),
            format_count(self.blocked_count, "blocked by the guard"),
        ];
        let reasons: Vec<String> = reasons.into_iter().flatten().collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }
}

/// The reason why a roam did not test the app.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InconclusiveCause {
    /// The browser, `serve`, `reset`, the first page load or `setup` failed.
    StartFailed,
    SignInRefused,
    SignInRequired,
    BlankPage,
    ErrorPage,
    EndlessLoading,
    ScriptsFailed,
    /// The budget ended before the first probe.
    OutOfTime,
}

/// The result of a roam that did not test the app.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InconclusiveResult {
    pub cause: InconclusiveCause,
    /// A description of the cause, with the observed state and a suggested fix.
    pub message: String,
}

/// A page template. A hundred detail pages are one page type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PageType {
    pub title: String,
    /// With `*` for each id.
    #[serde(rename = "address")]
    pub url_pattern: String,
    /// The index of the page type that first led here, and the label of the control that did.
    pub reached_from: Option<(usize, String)>,
    /// How many of its controls, forms and lists were tried.
    #[serde(rename = "tried")]
    pub tried_count: u64,
}

/// The summary of a comparison with a baseline. The changes are among the findings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BaselineComparison {
    /// The goals and flows that were compared.
    pub compared: u64,
    /// Those that are listed as not tested.
    pub skipped: u64,
    /// The id and title of each of the baseline's bugs whose spec passes now.
    pub fixed: Vec<(String, String)>,
}

/// The results of a roam, excluding its findings and features.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub seed: u64,
    #[serde(rename = "places")]
    pub page_types: Vec<PageType>,
    pub checks: Vec<CheckStats>,
    pub areas: Vec<RoamArea>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineComparison>,
    /// The operations that the guard denied, each with its rule.
    pub not_tested: Vec<Denial>,
    /// The number of tasks that were still queued when the time budget expired.
    #[serde(rename = "left")]
    pub pending_count: u64,
    /// The number of passing features that have no spec, as the budget expired before their
    /// replay.
    #[serde(default)]
    #[serde(rename = "unreplayed")]
    pub unreplayed_count: u64,
    /// The error that aborted the roam, if any. The run then ends with status 3.
    pub error: Option<String>,
    /// Set if the app was not tested. The run then does not pass.
    #[serde(default)]
    pub inconclusive: Option<InconclusiveResult>,
    #[serde(rename = "refusals")]
    pub denials: Vec<Denial>,
    pub blocked_origins: Vec<String>,
    /// The LLM calls that suggested tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub model: Vec<LlmCall>,
    pub usage: ResourceUsage,
    #[serde(rename = "millis")]
    pub duration_ms: u64,
}

impl Coverage {
    /// Adds the usage, denials and blocked origins of a session's `trace`.
    pub fn merge_trace(&mut self, trace: Trace) {
        self.usage += trace.usage;
        let denials: Vec<_> =
            trace.denials.into_iter().filter(|denial| !self.denials.contains(denial)).collect();
        self.denials.extend(denials);
        let origins: Vec<_> = trace
            .blocked_origins
            .into_iter()
            .filter(|origin| !self.blocked_origins.contains(origin))
            .collect();
        self.blocked_origins.extend(origins);
    }
}

impl Coverage {
    /// Returns `error`, unless the message of `inconclusive` already includes it.
    pub fn get_distinct_error(&self) -> Option<&str> {
        let is_included = |error: &&str| {
            self.inconclusive.as_ref().is_some_and(|result| result.message.contains(error))
        };
        self.error.as_deref().filter(|error| !is_included(error))
    }

    /// Returns a line for each reason why the app, or one of its areas, was not tested in full.
    pub fn describe_gaps(&self) -> Vec<String> {
        let app = self.inconclusive.iter().map(|result| result.message.clone());
        let areas = self.get_inconclusive_areas();
        let areas = areas.map(|(name, reason)| format!("{name} is inconclusive: {reason}"));
        app.chain(self.get_distinct_error().map(String::from)).chain(areas).collect()
    }

    /// Returns the name of each area that was not tested in full, with the reason.
    pub fn get_inconclusive_areas(&self) -> impl Iterator<Item = (&str, String)> {
        self.areas.iter().filter_map(|area| Some((&*area.name, area.get_inconclusive_reason()?)))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RoamResult {
    pub coverage: Coverage,
    pub findings: Vec<Finding>,
    /// A passing flow for each distinct feature that worked, named for what it does.
    pub features: Vec<Trace>,
}

impl RoamResult {
    /// Returns the result of a roam that `error` kept from starting.
    pub fn from_start_failure(cause: InconclusiveCause, error: String) -> Self {
        let message = match cause {
            InconclusiveCause::SignInRefused => format!("The sign-in was refused: {error}"),
            _ => format!("Roaming could not start: {error}"),
        };
        let inconclusive = Some(InconclusiveResult { cause, message });
        let coverage = Coverage { error: Some(error), inconclusive, ..Coverage::default() };
        RoamResult { coverage, ..RoamResult::default() }
    }

    pub fn has_bug(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Bug && !finding.accepted)
    }
}
