//! Evaluates a predicate on a page, and builds the assertions that verify the result.

pub mod amounts;
pub mod assertion_templates;
mod contents;
mod lists;
mod location;
mod presence;
mod quantifiers;
mod states;
mod value_subject;
mod visibility;

use std::sync::Arc;

pub use self::assertion_templates::{
    AssertionSubject, AssertionTemplate, build_value_hints, to_literal_pattern,
};

use super::{
    containers, items, page_state::find_page_problem, region::Region, resolution::ResolutionContext,
};
use crate::{
    page::Page,
    scenario::language::{Condition, Predicate, Selector, Target},
    text::phrase::find_phrase,
    trace::{Assertion, ContentAssertion, Locator, PageError, PageErrorKind},
};

pub struct ConditionResult {
    /// `None` if the page lacks the predicate's subject, so neither it nor its negation holds.
    pub holds: Option<bool>,
    /// A description of what the page shows.
    pub actual: String,
    /// The assertions for whichever of the predicate and its negation holds.
    pub assertions: Vec<AssertionTemplate>,
    /// Set if the result depends on an absence from this subject, which must then have loaded.
    pub absent_from: Option<AssertionSubject>,
}

impl ConditionResult {
    fn new(
        holds: bool,
        actual: String,
        assertions: impl IntoIterator<Item = AssertionTemplate>,
    ) -> Self {
        ConditionResult {
            holds: Some(holds),
            actual,
            assertions: assertions.into_iter().collect(),
            absent_from: None,
        }
    }

    fn unknown(actual: String) -> Self {
        ConditionResult { holds: None, actual, assertions: Vec::new(), absent_from: None }
    }

    /// Returns the result for a `target` whose container is not on the page.
    fn missing_container(target: &Target) -> Self {
        ConditionResult::unknown(format!(
            "the page has no {}",
            target.within.as_ref().unwrap_or(&Box::new(target.clone())).phrase
        ))
    }

    /// Marks the result as depending on an absence from `regions`.
    fn with_absence(self, regions: &[Region<'_>]) -> Self {
        let subject = match regions {
            [region] if !region.root.is_item() => {
                assertion_templates::get_region_subject(region, None)
            }
            _ => AssertionSubject::Page,
        };
        ConditionResult { absent_from: Some(subject), ..self }
    }
}

/// The history of the goal that the current page no longer shows.
#[derive(Default, Clone, Copy)]
pub struct GoalHistory<'a> {
    pub dialogs: &'a [String],
    /// Transient text that the last action displayed.
    pub last_transient: &'a [String],
    /// Transient text that any action displayed.
    pub transient: &'a [String],
    pub downloads: &'a [String],
    pub pages: &'a [Arc<Page>],
    pub script_errors: &'a [PageError],
    /// The names of the pages that steps opened.
    pub destinations: &'a [String],
    /// The values that steps remembered.
    pub remembered: &'a [String],
    /// An earlier predicate expected the current error page.
    pub allows_error_page: bool,
}

/// The inputs of an evaluation. `page` has no concealed content.
#[derive(Clone, Copy)]
struct EvaluationContext<'a> {
    page: &'a Page,
    resolution: &'a ResolutionContext,
    history: &'a GoalHistory<'a>,
}

pub fn evaluate_condition(
    page: &Page,
    condition: &Condition,
    resolution: &ResolutionContext,
    history: &GoalHistory,
) -> ConditionResult {
    let page = page.displayed();
    let result =
        evaluate_predicate(EvaluationContext { page, resolution, history }, &condition.predicate);
    let scope = match &result.absent_from {
        Some(AssertionSubject::One(id, _)) => page.find(*id),
        subject => subject.as_ref().map(|_| page.root()),
    };
    match scope.and_then(|scope| find_page_problem(scope, history.allows_error_page)) {
        Some(problem) => ConditionResult::unknown(problem.to_string()),
        None => result,
    }
}

fn evaluate_predicate(context: EvaluationContext<'_>, predicate: &Predicate) -> ConditionResult {
    if let Some(result) = quantifiers::evaluate_quantified(context, predicate) {
        return result;
    }
    let mut result = match predicate {
        Predicate::Visible(target) => visibility::evaluate_visibility(context, target),
        Predicate::EverVisible(target) => presence::evaluate_past_visibility(context, &target.name),
        Predicate::HasText { subject, value, exact: whole } => {
            contents::evaluate_text(context, subject, value, *whole)
        }
        Predicate::Amount { subject, limit } => amounts::evaluate_limit(context, subject, limit),
        Predicate::HasState(target, quality) => states::evaluate_quality(context, target, *quality),
        Predicate::Count { subject: target, compare, count } => {
            lists::evaluate_count(context, target, *compare, *count)
        }
        Predicate::Url { text, exact: whole } => location::evaluate_url(context.page, text, *whole),
        Predicate::Title { text, exact: whole } => {
            location::evaluate_title(context.page, text, *whole)
        }
        Predicate::Message { severity: tone, text } => {
            presence::evaluate_message(context, *tone, text.as_deref(), None)
        }
        Predicate::SignedIn => location::evaluate_sign_in(context.page),
        Predicate::OnPage(target) => location::evaluate_page_name(context.page, &target.name),
        Predicate::Downloaded(name) => {
            evaluate_download(context.history.downloads, name.as_deref())
        }
        Predicate::ScriptError { console } => {
            evaluate_script_errors(context.history.script_errors, *console)
        }
    };
    let mut scopes = std::iter::successors(predicate.subject(), |target| target.within.as_deref());
    if let Some(target) = scopes.find(|target| containers::is_positional_row(target))
        && let Some(row) = containers::find_positional_row(context.page, target, context.resolution)
    {
        let is_from_end = matches!(target.selector, Some(Selector::Position(..0)));
        result.assertions = assertion_templates::locate_by_position(
            result.assertions,
            row,
            &items::get_item_title(row),
            is_from_end,
        );
    }
    result
}

fn evaluate_download(downloads: &[String], name: Option<&str>) -> ConditionResult {
    let holds =
        downloads.iter().any(|file| name.is_none_or(|name| find_phrase(file, name).is_some()));
    ConditionResult::new(holds, format!("the downloads are [{}]", downloads.join(", ")), [])
}

fn evaluate_script_errors(errors: &[PageError], console: bool) -> ConditionResult {
    match errors.iter().find(|error| console || error.kind == PageErrorKind::Exception) {
        Some(error) => {
            let message = error.message.lines().next().unwrap_or_default();
            ConditionResult::new(true, format!("the page reported \"{message}\""), [])
        }
        None => {
            let check = Assertion::Content {
                on: Locator::default(),
                assertion: ContentAssertion::NoScriptError { console },
            };
            ConditionResult::new(
                false,
                "the page reported no error".into(),
                [assertion_templates::assert_page(check)],
            )
            .with_absence(&[])
        }
    }
}
