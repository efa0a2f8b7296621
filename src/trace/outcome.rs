//! The results of a run. All text in here has been redacted.

use serde::{Deserialize, Serialize};

use super::{BaselineData, Endpoint, Flow};

/// The version of `traces/*.json`. Format 2 only adds fields and variants, so format 1 is read unchanged.
pub const TRACE_FORMAT: u32 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    /// The goal failed because of the app or one of its sentences.
    Failed,
    /// The guard blocked the goal.
    Blocked,
    /// The browser, server or model failed.
    Error,
}

/// The result of a goal or of a failed step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    pub status: Status,
    /// Why `status` is not `Passed`. Empty if it is.
    pub reason: String,
}

impl Verdict {
    pub fn new(status: Status, reason: impl Into<String>) -> Self {
        Verdict { status, reason: reason.into() }
    }

    pub fn passed() -> Self {
        Verdict::new(Status::Passed, "")
    }
}

/// The complete record of one goal's run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub format: u32,
    pub name: String,
    pub status: Status,
    /// Why it did not pass. The first line is a summary; further lines give the nearest controls
    /// and a suggested rewording.
    pub reason: String,
    /// Caveats about the verdict, such as that the goal had no expectations.
    pub notes: Vec<String>,
    pub answers: Vec<Answer>,
    /// The steps that succeeded, without abandoned attempts.
    pub flow: Flow,
    /// The state after each step, for a later run to compare with.
    #[serde(default, skip_serializing_if = "BaselineData::is_empty")]
    #[serde(rename = "outcome")]
    pub baseline_data: BaselineData,
    /// Each sentence as it ran.
    pub timeline: Vec<StepResult>,
    /// Writes that the guard suppressed, which a replay suppresses too.
    #[serde(rename = "held")]
    pub suppressed_writes: Vec<Endpoint>,
    #[serde(rename = "refusals")]
    pub denials: Vec<Denial>,
    /// Origins that pages requested and the fence blocked.
    pub blocked_origins: Vec<String>,
    /// The secrets that the flow may refer to.
    pub secrets: Vec<SecretSource>,
    /// The path of the final screenshot, relative to the output directory.
    pub screenshot: Option<String>,
    pub usage: ResourceUsage,
    #[serde(rename = "millis")]
    pub duration_ms: u64,
}

impl Trace {
    /// Creates a trace with no steps.
    pub fn new(name: impl Into<String>, status: Status, reason: impl Into<String>) -> Self {
        Trace {
            format: TRACE_FORMAT,
            name: name.into(),
            status,
            reason: reason.into(),
            notes: Vec::new(),
            answers: Vec::new(),
            flow: Flow::default(),
            baseline_data: BaselineData::default(),
            timeline: Vec::new(),
            suppressed_writes: Vec::new(),
            denials: Vec::new(),
            blocked_origins: Vec::new(),
            secrets: Vec::new(),
            screenshot: None,
            usage: ResourceUsage::default(),
            duration_ms: 0,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub question: String,
    pub answer: String,
}

impl Answer {
    /// Returns false if `answer` holds the reason why there is no answer.
    pub fn is_answered(&self) -> bool {
        !self.answer.starts_with("Not answered:")
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    pub rule: String,
    #[serde(rename = "what")]
    pub operation: String,
}

/// The source from which `qa verify` obtains a secret's value, since no output file stores it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretSource {
    pub variable: String,
    /// For a value that was detected as a password only at run time: its index in
    /// `Scenario::collect_input_values`. Otherwise the scenario's secrets have the variable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed_value: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepResult {
    pub sentence: String,
    pub status: Status,
    /// Descriptions of the performed actions: `click button "Log In"`.
    #[serde(rename = "did")]
    pub actions: Vec<String>,
    /// The page's URL after the step.
    pub url: String,
    #[serde(rename = "problems")]
    pub page_errors: Vec<PageError>,
    pub requests: Vec<RecordedRequest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub model: Vec<LlmCall>,
    /// If a model was used: equivalent steps that need no model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plain_steps: Vec<String>,
    #[serde(rename = "millis")]
    pub duration_ms: u64,
}

/// One call to a chat model. The counts are the server's, and 0 where it gives none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LlmCall {
    pub purpose: String,
    /// The model's reason, its reply if no reason was requested, or why the reply was discarded.
    pub reasoning: String,
    #[serde(rename = "millis")]
    pub duration_ms: u64,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    /// The part of `completion_tokens` that was reasoning.
    pub reasoning_tokens: u64,
}

/// A console error or an uncaught exception.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageError {
    pub kind: PageErrorKind,
    pub message: String,
    /// The guard rule, if a denial may have caused the error, which is then not an app defect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_tested: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PageErrorKind {
    Console,
    Exception,
}

/// Headers and bodies are never kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedRequest {
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
    /// The network error, or the rule that blocked the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceUsage {
    pub actions: u64,
    /// Calls to a chat model.
    pub model_calls: u64,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    #[serde(default)]
    pub reasoning_tokens: u64,
    /// The time spent waiting for the model.
    #[serde(default)]
    #[serde(rename = "model_millis")]
    pub model_duration_ms: u64,
}

impl From<&LlmCall> for ResourceUsage {
    fn from(call: &LlmCall) -> Self {
        let LlmCall { prompt_tokens, completion_tokens, reasoning_tokens, duration_ms, .. } = *call;
        ResourceUsage {
            actions: 0,
            model_calls: 1,
            prompt_tokens,
            completion_tokens,
            reasoning_tokens,
            model_duration_ms: duration_ms,
        }
    }
}

impl std::ops::AddAssign for ResourceUsage {
    fn add_assign(&mut self, other: Self) {
        self.actions += other.actions;
        self.model_calls += other.model_calls;
        self.prompt_tokens += other.prompt_tokens;
        self.completion_tokens += other.completion_tokens;
        self.reasoning_tokens += other.reasoning_tokens;
        self.model_duration_ms += other.model_duration_ms;
    }
}
