//! Evaluates an `Assertion` with the same semantics as the generated spec.

mod content;
mod events;

use self::{
    content::{evaluate_content, resolve_displayed},
    events::evaluate_event_assertion,
};
use super::{
    error::Result,
    events::EventCollector,
    recorder::Recorder,
    text_match::{extract_capture, matches_text, parse_number},
    url_match::{decode_url, matches_url_pattern},
};
use crate::{
    browser::BrowserContext,
    page::Page,
    trace::{AssertedState, Assertion, Step, Text, TextMatch},
};

/// As in the helper `beyondStated`.
const LAST_COUNT_PATTERN: &str = r"([0-9][0-9,]*)[^0-9]*$";

/// Evaluates assertions on one snapshot. It changes neither the page nor the trace.
pub struct AssertionEvaluator<'a> {
    pub context: &'a BrowserContext,
    pub page: &'a Page,
    pub recorder: &'a Recorder,
    pub events: &'a EventCollector,
}

impl AssertionEvaluator<'_> {
    pub async fn evaluate_assertion(&self, assertion: &Assertion) -> Result<bool> {
        let Step::Assertion(assertion) =
            self.recorder.variables.resolve_references(Step::Assertion(assertion.clone()))
        else {
            unreachable!()
        };
        let page = self.page;
        let inspect = async |on| self.context.inspect_locator(on).await;
        let inspect_unique =
            async |on| anyhow::Ok(Some(inspect(on).await?).filter(|found| found.count == 1));
        Ok(match &assertion {
            Assertion::Content { on, assertion: check } => {
                let matches = resolve_displayed(self.context, page.displayed(), on).await?;
                evaluate_content(check, matches, &self.recorder.get_script_errors())
            }
            Assertion::Visible { on } => inspect(on).await?.visible,
            Assertion::Hidden { on } => {
                inspect(on).await.map(|found| found.count <= 1 && !found.visible)?
            }
            Assertion::Count { on, compare, count } => {
                compare.evaluate(inspect(on).await?.count as f64, *count as f64)
            }
            Assertion::CountMatchesText { on, stated } => {
                let stated_count = inspect_unique(stated)
                    .await?
                    .and_then(|state| extract_capture(Some(LAST_COUNT_PATTERN), &state.text));
                stated_count.and_then(|count_text| parse_number(&count_text, false))
                    == Some(inspect(on).await?.count as f64)
            }
            Assertion::Text { on, text, text_match, negated } => inspect_unique(on)
                .await?
                .is_some_and(|state| matches_text(&state.text, text, *text_match) != *negated),
            Assertion::Number { on, pattern, decimal_comma, compare, number } => inspect_unique(on)
                .await?
                .and_then(|found| {
                    parse_number(&extract_capture(Some(pattern), &found.text)?, *decimal_comma)
                })
                .is_some_and(|actual| compare.evaluate(actual, *number)),
            Assertion::Value { on, value, negated } => inspect_unique(on)
                .await?
                .and_then(|found| found.value)
                .is_some_and(|actual| (actual == value.to_string()) != *negated),
            Assertion::Selected { on, options } => inspect_unique(on).await?.is_some_and(|found| {
                found.selected_options.into_iter().eq(options.iter().map(Text::to_string))
            }),
            Assertion::State { on, state, negated } => {
                let actual = inspect_unique(on).await?.and_then(|found| match state {
                    AssertedState::Checked => found.checked,
                    AssertedState::Enabled => Some(found.enabled),
                    AssertedState::Focused => Some(found.focused),
                    AssertedState::Editable => Some(found.editable),
                });
                actual == Some(!negated)
            }
            Assertion::Url { pattern, negated } => {
                matches_url_pattern(&page.url, &pattern.to_string()) != *negated
            }
            Assertion::UrlContains { text, negated } => {
                decode_url(&page.url).contains(&decode_url(&text.to_string())) != *negated
            }
            Assertion::Before { on, other } => {
                let get_index = |found: crate::browser::ElementState| {
                    Some(page.find(found.element_id.filter(|_| found.visible)?)?.index)
                };
                get_index(inspect(on).await?)
                    .zip(get_index(inspect(other).await?))
                    .is_some_and(|(first, second)| first < second)
            }
            Assertion::NoException { .. }
            | Assertion::NoFailure { .. }
            | Assertion::SentAtMost { .. }
            | Assertion::Reacted => {
                evaluate_event_assertion(&assertion, self.events.observed(), page)
            }
            Assertion::Title { text, text_match, negated } => {
                matches_text(&page.title, text, *text_match) != *negated
            }
            Assertion::DialogNotShown { text } => !self.has_dialog_message(text),
            Assertion::DialogShown { text } => self.has_dialog_message(text),
        })
    }

    fn has_dialog_message(&self, text: &Text) -> bool {
        self.events
            .dialog_messages()
            .iter()
            .any(|message| matches_text(message, text, TextMatch::Contains))
    }
}
