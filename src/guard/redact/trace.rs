//! Redacts flows so that they still run, and whole traces.

use super::{Redactor, SensitiveValue, TextKind, get_card_formats};
use crate::trace::{
    Action, Answer, Assertion, Denial, RecordedAction, SecretSource, Step, StepResult, Text,
    TextContext, TextSegment, Trace,
};

pub const LOSSY_NOTE: &str = "A step held a token or an encoded secret, which was masked. \
    Its spec needs that value put back before it can pass.";

/// The purpose of a text, in more detail than [`TextContext`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TextPurpose {
    Typed,
    /// A locator, or text that the page is expected to show.
    Displayed,
    Url,
    /// A URL in which `*` matches an id.
    Pattern,
}

impl Redactor {
    /// Replaces the secrets in `text` with references or masks. Returns false if that was lossy.
    pub(super) fn replace_with_references(&self, text: &mut Text, purpose: TextPurpose) -> bool {
        let reference = |variable: &str| TextSegment::Secret { secret: variable.to_owned() };
        let whole = text.as_literal().and_then(|value| self.find_variable(value));
        if let Some(variable) = whole.filter(|_| purpose == TextPurpose::Typed) {
            *text = Text(vec![reference(variable)]);
            return true;
        }
        let mut is_lossless = true;
        text.rewrite_literals(|literal| {
            let (mut pieces, mut pending, mut offset) = (Vec::new(), String::new(), 0);
            for hit in self.find_matches(literal, TextKind::App) {
                pending += &literal[offset..hit.span.start];
                offset = hit.span.end;
                let found = &literal[hit.span];
                let is_equivalent = found == hit.sensitive.value
                    || match purpose {
                        // The browser encodes it again.
                        TextPurpose::Url => {
                            hit.is_plain_or_url_encoded && found.contains(['%', '+'])
                        }
                        TextPurpose::Displayed => found.eq_ignore_ascii_case(&hit.sensitive.value),
                        TextPurpose::Typed | TextPurpose::Pattern => false,
                    };
                match &hit.sensitive.variable {
                    Some(variable) if is_equivalent => {
                        pieces.extend(Text::from(std::mem::take(&mut pending)).0);
                        pieces.push(reference(variable));
                    }
                    _ if purpose == TextPurpose::Pattern => pending.push('*'),
                    _ => {
                        pending += &hit.sensitive.format_mask();
                        is_lossless = false;
                    }
                }
            }
            pieces.extend(Text::from(pending + &literal[offset..]).0);
            Text(pieces)
        });
        is_lossless
    }

    fn is_regrouped_secret(&self, text: &str) -> bool {
        let is_spelling = |known: &SensitiveValue| {
            get_card_formats(&known.value).iter().any(|spelling| spelling == text)
        };
        self.find_variable(text).is_none() && self.values.iter().any(is_spelling)
    }

    /// Redacts `step`. Returns false if that changes its behaviour.
    fn redact_step(&self, step: &mut Step) -> bool {
        // A field may regroup the digits of a card number, and no variable holds that format.
        if let Step::Assertion(Assertion::Value { value, negated: negated @ false, .. }) = step
            && value.as_literal().is_some_and(|literal| self.is_regrouped_secret(literal))
        {
            (*value, *negated) = ("".into(), true);
        }
        let mut is_lossless = true;
        let mut redact_text =
            |text: &mut Text, purpose| is_lossless &= self.replace_with_references(text, purpose);
        let redact_regex = |pattern: &mut String| {
            *pattern = self.replace_matches(pattern, TextKind::App, |_| ".+?".to_owned());
        };
        let redact_name = |name: &mut String| {
            *name = self.replace_matches(name, TextKind::App, SensitiveValue::format_mask)
        };
        match step {
            Step::Action(RecordedAction { action, dialogs, writes, .. }) => {
                match action {
                    Action::Fill { value, .. } | Action::Type { value, .. } => {
                        redact_text(value, TextPurpose::Typed);
                    }
                    Action::Press { key, .. } => redact_name(key),
                    Action::Upload { files, .. } => files.iter_mut().for_each(redact_name),
                    Action::Remember { pattern, .. } => pattern.iter_mut().for_each(redact_regex),
                    _ => {}
                }
                let replies = dialogs.iter_mut().flat_map(|dialog| &mut dialog.reply);
                replies.for_each(|reply| redact_text(reply, TextPurpose::Typed));
                writes
                    .iter_mut()
                    .for_each(|write| redact_text(&mut write.pattern, TextPurpose::Pattern));
            }
            Step::Assertion(Assertion::Value { value, .. }) => {
                redact_text(value, TextPurpose::Typed)
            }
            Step::Assertion(Assertion::Url { pattern, .. }) => {
                redact_text(pattern, TextPurpose::Pattern)
            }
            Step::Assertion(Assertion::Number { pattern, .. }) => redact_regex(pattern),
            Step::Assertion(_) => {}
        }
        for (usage, text) in step.texts_mut() {
            redact_text(
                text,
                if usage == TextContext::Url { TextPurpose::Url } else { TextPurpose::Displayed },
            );
        }
        is_lossless
    }

    /// Redacts every text in `trace`, and lists the secrets that it then references.
    pub fn redact_trace(&self, trace: &mut Trace) {
        // Every field is named, so that a new one cannot be overlooked.
        let Trace {
            name,
            reason,
            notes,
            answers,
            flow,
            baseline_data: outcome,
            timeline,
            suppressed_writes,
            denials,
            blocked_origins,
            secrets,
            screenshot,
            format: _,
            status: _,
            usage: _,
            duration_ms: _,
        } = trace;

        *name = self.replace_matches(name, TextKind::GoalName, SensitiveValue::format_mask);
        let mut prose = vec![reason];
        let mut texts = Vec::new();
        let mut is_lossless = true;
        for group in &mut flow.step_groups {
            prose.push(&mut group.title);
            for step in &mut group.steps {
                is_lossless &= self.redact_step(step);
                texts.extend(step.texts_mut().into_iter().map(|(_, text)| &*text));
            }
        }
        for endpoint in suppressed_writes {
            self.replace_with_references(&mut endpoint.pattern, TextPurpose::Pattern);
            texts.push(&endpoint.pattern);
        }
        for piece in texts.iter().flat_map(|text| &text.0) {
            if let TextSegment::Secret { secret } = piece
                && !secrets.iter().any(|source| source.variable == *secret)
            {
                secrets.push(SecretSource { variable: secret.clone(), typed_value: None });
            }
        }
        if !is_lossless {
            notes.push(LOSSY_NOTE.to_owned());
        }

        prose.extend(notes.iter_mut().chain(blocked_origins).chain(screenshot));
        prose.extend(outcome.texts_mut());
        prose.extend(answers.iter_mut().flat_map(|Answer { question, answer }| [question, answer]));
        prose.extend(denials.iter_mut().flat_map(|Denial { rule, operation }| [rule, operation]));
        for StepResult {
            sentence,
            actions,
            url,
            page_errors,
            requests,
            model,
            plain_steps,
            status: _,
            duration_ms: _,
        } in timeline
        {
            prose.extend([sentence, url].into_iter().chain(actions).chain(plain_steps));
            prose.extend(model.iter_mut().map(|call| &mut call.reasoning));
            for error in page_errors {
                prose.extend([&mut error.message].into_iter().chain(&mut error.not_tested));
            }
            for request in requests {
                prose.extend([&mut request.method, &mut request.url]);
                prose.extend(&mut request.failure);
            }
        }
        prose.into_iter().for_each(|text| *text = self.redact_text(text));
    }
}
