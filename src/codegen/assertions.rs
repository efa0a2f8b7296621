//! Renders assertions as Playwright assertions that retry.

use super::{
    content_assertions::{RenderedAssertion, render_content_check},
    expect::{build_expect, build_poll, get_matcher},
    js::{self, JsExpression, build_atom, build_object, build_string},
    scope::SpecScope,
};
use crate::trace::{AssertedState, Assertion, ComparisonOperator, LocatorPart, Text, TextMatch};

impl SpecScope {
    pub fn emit_assertion(&mut self, check: &Assertion) {
        let assertion = match check {
            Assertion::Content { on, assertion: check } => {
                match render_content_check(self, on, check) {
                    RenderedAssertion::Polled(assertion) => assertion,
                    RenderedAssertion::Immediate(assertion) => {
                        return self.emit_immediate_assertion(assertion);
                    }
                }
            }
            Assertion::Visible { on } => {
                build_expect(self.render_locator(on), false, "toBeVisible", [])
            }
            // `toBeHidden` fails immediately, without retries, while several elements still match.
            Assertion::Hidden { on } if on.0.last() == Some(&LocatorPart::Visible) => {
                build_expect(self.render_locator(on), false, "toHaveCount", [build_atom(0)])
            }
            Assertion::Hidden { on } => {
                build_expect(self.render_locator(on), false, "toBeHidden", [])
            }
            Assertion::Count { on, compare: ComparisonOperator::Equal, count } => {
                build_expect(self.render_locator(on), false, "toHaveCount", [build_atom(count)])
            }
            Assertion::Count { on, compare, count } => {
                build_poll(self.render_locator(on).call_method("count", []))
                    .call_method(get_matcher(*compare), [build_atom(count)])
            }
            Assertion::CountMatchesText { on, stated } => {
                let locators = [self.render_locator(on), self.render_locator(stated)];
                build_poll(self.call_helper("beyondStated", locators))
                    .call_method("toBe", [build_atom(0)])
            }
            Assertion::Text { on, text, text_match, negated } => {
                let (matcher, expected) = match text_match {
                    TextMatch::Exact => ("toHaveText", self.render_text(text)),
                    TextMatch::Contains => ("toContainText", self.render_text(text)),
                    TextMatch::Number => {
                        ("toContainText", self.render_pattern_call("amount", text))
                    }
                };
                build_expect(self.render_locator(on), *negated, matcher, [expected])
            }
            Assertion::Number { on, pattern, decimal_comma, compare, number } => {
                let mut arguments = vec![self.render_locator(on), js::build_regex(pattern)];
                arguments
                    .extend(decimal_comma.then(|| build_object([("decimal", build_string(","))])));
                build_poll(self.call_helper("readNumber", arguments))
                    .call_method(get_matcher(*compare), [build_atom(number)])
            }
            Assertion::Value { on, value, negated } => build_expect(
                self.render_locator(on),
                *negated,
                "toHaveValue",
                [self.render_text(value)],
            ),
            Assertion::Selected { on, options } => {
                let selected = self
                    .render_locator(on)
                    .call_method("locator", [build_string("option:checked")]);
                let labels = options.iter().map(|label| self.render_text(label)).collect();
                build_expect(selected, false, "toHaveText", [JsExpression::Array(labels)])
            }
            Assertion::State { on, state, negated } => {
                let (negated, matcher) = match state {
                    AssertedState::Enabled if *negated => (false, "toBeDisabled"),
                    AssertedState::Enabled => (false, "toBeEnabled"),
                    AssertedState::Checked => (*negated, "toBeChecked"),
                    AssertedState::Focused => (*negated, "toBeFocused"),
                    AssertedState::Editable => (*negated, "toBeEditable"),
                };
                build_expect(self.render_locator(on), negated, matcher, [])
            }
            Assertion::Url { pattern, negated } => build_expect(
                self.render_page(),
                *negated,
                "toHaveURL",
                [self.render_url_pattern(pattern)],
            ),
            Assertion::UrlContains { text, negated } => build_expect(
                self.render_page(),
                *negated,
                "toHaveURL",
                [self.render_search_pattern("urlContaining", text)],
            ),
            Assertion::Title { text, text_match, negated } => {
                let expected = match text_match {
                    TextMatch::Exact => self.render_text(text),
                    TextMatch::Contains => self.render_search_pattern("containing", text),
                    TextMatch::Number => self.render_pattern_call("amount", text),
                };
                build_expect(self.render_page(), *negated, "toHaveTitle", [expected])
            }
            Assertion::Before { on, other } => {
                let locators = [self.render_locator(on), self.render_locator(other)];
                build_poll(self.call_helper("comesBefore", locators))
                    .call_method("toBe", [build_atom(true)])
            }
            Assertion::NoException { text } => {
                let thrown =
                    self.declare_page_watcher().call_method("exceptions", [self.render_text(text)]);
                return self.emit_immediate_assertion(build_expect(
                    thrown,
                    false,
                    "toEqual",
                    [JsExpression::Array(Vec::new())],
                ));
            }
            Assertion::NoFailure { to } => {
                let endpoint = [build_string(&to.method), self.render_url_pattern(&to.pattern)];
                let statuses = self.declare_page_watcher().call_method("failures", endpoint);
                return self.emit_immediate_assertion(build_expect(
                    statuses,
                    false,
                    "toEqual",
                    [JsExpression::Array(Vec::new())],
                ));
            }
            Assertion::SentAtMost { to, times } => {
                let endpoint = [build_string(&to.method), self.render_url_pattern(&to.pattern)];
                let sent = self.declare_page_watcher().call_method("successes", endpoint);
                return self.emit_immediate_assertion(build_expect(
                    sent,
                    false,
                    get_matcher(ComparisonOperator::AtMost),
                    [build_atom(times)],
                ));
            }
            Assertion::Reacted => {
                build_poll(self.declare_page_watcher().call_method("hasReacted", []))
                    .call_method("toBe", [build_atom(true)])
            }
            Assertion::DialogNotShown { text } => {
                let unexpected = build_atom("expect").call_method(
                    "stringMatching",
                    [self.render_search_pattern("containing", text)],
                );
                let messages = self.declare_dialog_watcher().call_method("messages", []);
                return self.emit_immediate_assertion(build_expect(
                    messages,
                    true,
                    "toContainEqual",
                    [unexpected],
                ));
            }
            Assertion::DialogShown { text } => {
                let expected = build_atom("expect").call_method(
                    "stringMatching",
                    [self.render_search_pattern("containing", text)],
                );
                build_poll(self.declare_dialog_watcher().call_method("messages", []))
                    .call_method("toContainEqual", [expected])
            }
        };
        self.emit_await(assertion);
        self.has_assertions = true;
    }

    /// Emits `assertion` without retries. It is about past events, so a retry only delays failure.
    fn emit_immediate_assertion(&mut self, assertion: JsExpression) {
        self.emit_statement("", assertion);
        self.has_assertions = true;
    }

    /// Renders a call of `helper`, which escapes `text` at run time, when its references are known.
    fn render_pattern_call(&mut self, helper: &'static str, text: &Text) -> JsExpression {
        let text = self.render_text(text);
        self.call_helper(helper, [text])
    }

    /// Renders `text` as a regex literal if `helper` would build the same one, or else as a call.
    fn render_search_pattern(&mut self, helper: &'static str, text: &Text) -> JsExpression {
        let is_plain =
            |character: char| character.is_ascii_alphanumeric() || "/-_.".contains(character);
        match text.as_literal() {
            Some(literal) if literal.chars().all(is_plain) => {
                js::build_regex(&js::escape_regex(literal))
            }
            _ => self.render_pattern_call(helper, text),
        }
    }
}
