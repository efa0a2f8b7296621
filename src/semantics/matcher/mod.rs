//! Decides whether a label that shares a name's words still means that name.
//!
//! A label's extra words must each be explained: by the lexicon ("Save changes"), by the page
//! ("Create project" under the heading "New project"), or as an annotation ("Express (2 days)").
//! Any other extra word makes the label a near miss ("Don't save", "South Sudan").

mod label;
pub mod paraphrase;

use std::{cell::LazyCell, ops::Range};

use label::{Label, LabelWord, SegmentSeparator};

use super::{
    lexicon::names::{self, is_action_verb},
    words::{self, TextQuery},
};
use crate::{
    semantics::lexicon::{ControlIntent, WordList, controls::PLACEHOLDER_OPTION_WORDS},
    text::currency::{is_currency, is_currency_sign},
};

/// The kind of element that a label names, which determines the extra words allowed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    /// A button, link, tab or menu item.
    Command,
    Field,
    /// A checkbox or switch.
    Toggle,
    /// An entry of a drop-down, or a radio button.
    Option,
    /// A row or card.
    Record,
    Section,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameMatch {
    /// The label lacks a word of the name.
    Unrelated,
    /// The label has every word of the name, and means something else.
    NearMiss,
    Compatible,
}

/// The name that a step gives its target.
#[derive(Debug, Clone)]
pub struct NameQuery {
    pub words: TextQuery,
    pub is_quoted: bool,
    /// The action is costly to undo, so the label must have the whole name.
    pub is_high_risk: bool,
}

impl NameQuery {
    /// Returns the query for a control, which is high-risk if `name` starts with a high-risk verb.
    pub fn for_control(name: &str, is_quoted: bool) -> Self {
        NameQuery { words: TextQuery::new(name), is_quoted, is_high_risk: has_high_risk_verb(name) }
    }

    /// Returns the query for a value, record or section.
    pub fn for_value(name: &str, is_quoted: bool, is_high_risk: bool) -> Self {
        NameQuery { words: TextQuery::new(name), is_quoted, is_high_risk }
    }

    /// Returns whether the name starts with the verb of an action, as "Save" does.
    pub fn is_action(&self) -> bool {
        self.words.tokens.first().is_some_and(|verb| is_action_verb(verb))
    }

    /// Returns whether the name is a description, such as `mug`, and not a proper name.
    pub fn is_common_noun(&self) -> bool {
        !self.is_quoted
            && !self
                .words
                .text
                .contains(|character: char| character.is_uppercase() || character.is_ascii_digit())
    }

    fn has_token_in(&self, list: &WordList) -> bool {
        self.words.tokens.iter().any(|token| list.contains(token))
    }

    /// Compares the name with `label`. `get_context` returns the terms that the page explains,
    /// such as those of the control's row; it is called only if `label` has extra words.
    pub fn compare(
        &self,
        label: &str,
        kind: NameKind,
        get_context: impl FnOnce() -> Vec<String>,
    ) -> NameMatch {
        let label = label.trim();
        if label.eq_ignore_ascii_case(&self.words.text) {
            return NameMatch::Compatible;
        }
        let spelled_out = label.replace(" & ", " and ");
        let parsed = Label::parse(&spelled_out, kind == NameKind::Field);
        let Some(span) = find_span(&parsed.words, &self.words.terms) else {
            // "SignIn", or a name that is only a symbol.
            let is_respelled = self.words.score(label) >= words::EQUIVALENT_SCORE;
            return if is_respelled { NameMatch::Compatible } else { NameMatch::Unrelated };
        };
        let context = LazyCell::new(get_context);
        let is_in_context = |term: &String| context.contains(term);
        let comparison = LabelComparison {
            query: self,
            text: label,
            label: &parsed,
            span,
            kind,
            is_in_context: &is_in_context,
        };
        if comparison.keeps_meaning() { NameMatch::Compatible } else { NameMatch::NearMiss }
    }
}

/// Returns whether the first word of `name` is the verb of a high-risk action.
pub fn has_high_risk_verb(name: &str) -> bool {
    words::tokenize_text(name).first().is_some_and(|verb| names::HIGH_RISK_VERBS.contains(verb))
}

/// Returns the terms that every one of `labels` has, such as "shipping" in a list of methods.
/// Fewer than two labels share nothing.
pub fn find_shared_terms<'a>(labels: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut labels = labels.into_iter().map(words::extract_terms).filter(|terms| !terms.is_empty());
    let (Some(mut shared), Some(second)) = (labels.next(), labels.next()) else {
        return Vec::new();
    };
    for terms in std::iter::once(second).chain(labels) {
        shared.retain(|term| terms.contains(term));
        if shared.is_empty() {
            break;
        }
    }
    shared
}

/// Returns whether `label` is the option `value` in a list whose entries are `labels`.
pub fn matches_option<'a>(
    value: &str,
    label: &str,
    labels: impl IntoIterator<Item = &'a str>,
) -> bool {
    let is_prompt = |label: &str| words::contains_any_phrase(label, PLACEHOLDER_OPTION_WORDS);
    let get_context = || find_shared_terms(labels.into_iter().filter(|label| !is_prompt(label)));
    NameQuery::for_value(value, false, false).compare(label, NameKind::Option, get_context)
        != NameMatch::NearMiss
}

/// Returns the shortest range of `label_words` that has each of `terms`.
fn find_span(label_words: &[LabelWord], terms: &[String]) -> Option<Range<usize>> {
    let starts = (0..label_words.len()).filter(|index| terms.contains(&label_words[*index].term));
    let spans = starts.filter_map(|start| {
        let offsets = terms
            .iter()
            .map(|term| label_words[start..].iter().position(|word| word.term == *term));
        Some(start..start + offsets.collect::<Option<Vec<_>>>()?.into_iter().max()? + 1)
    });
    spans.min_by_key(Range::len)
}

/// A label that has all the words of a name.
struct LabelComparison<'a> {
    query: &'a NameQuery,
    text: &'a str,
    label: &'a Label<'a>,
    /// The words of the label that spell the name.
    span: Range<usize>,
    kind: NameKind,
    is_in_context: &'a dyn Fn(&String) -> bool,
}

impl LabelComparison<'_> {
    fn keeps_meaning(&self) -> bool {
        let label_words = &self.label.words;
        let first_segment = label_words[self.span.start].segment_index;
        let last_segment = label_words[self.span.end - 1].segment_index;
        let start = label_words.partition_point(|word| word.segment_index < first_segment);
        let end = label_words.partition_point(|word| word.segment_index <= last_segment);
        let complement_start = self.find_complement(end).unwrap_or(end);
        let is_independent = |segment_index: usize| {
            matches!(
                self.label.segments[segment_index].separator,
                SegmentSeparator::Line | SegmentSeparator::Alternative
            )
        };
        // Other lines and alternatives do not modify this one.
        let line_start = (0..=first_segment).rfind(|index| is_independent(*index)).unwrap_or(0);
        let line_end =
            (last_segment + 1..self.label.segments.len()).find(|index| is_independent(*index));
        let line = line_start..line_end.unwrap_or(self.label.segments.len());
        let mut extras = (0..label_words.len()).filter(|index| {
            line.contains(&label_words[*index].segment_index) && self.is_extra(*index)
        });
        self.has_same_word_forms()
            && !self.has_trailing_symbol()
            && extras.all(|index| match index {
                _ if index < start => self.allows_prefix(index, first_segment),
                _ if index >= end => self.allows_annotation(index),
                _ if index >= complement_start => !self.changes_scope(index),
                _ => !self.changes_scope(index) && self.allows_modifier(index),
            })
    }

    fn is_extra(&self, index: usize) -> bool {
        let word = &self.label.words[index];
        let is_last = index + 1 == self.label.words.len();
        // "Plan A" and "Save as" end in a word that is otherwise a filler.
        let is_filler = words::is_stop_word(&word.token)
            && !(is_last && word.token == "a")
            && !(is_last && word.token == "as" && self.kind == NameKind::Command);
        !is_filler
            && !self.query.words.terms.contains(&word.term)
            && !self.query.words.tokens.contains(&word.token)
    }

    /// Rejects "Deleted" for Delete and "Adams" for Adam, and a synonym of a name that must be
    /// exact.
    fn has_same_word_forms(&self) -> bool {
        let (query, kind) = (self.query, self.kind);
        if !matches!(kind, NameKind::Command | NameKind::Option | NameKind::Record) {
            return true;
        }
        let is_exact = match kind {
            NameKind::Record => !query.is_common_noun(),
            _ => query.is_quoted && query.is_high_risk,
        };
        let matched = self.label.words[self.span.clone()].iter();
        let mut respelled = matched.filter(|word| {
            query.words.terms.contains(&word.term) && !query.words.tokens.contains(&word.token)
        });
        respelled.all(|word| {
            let stem = words::stem_token(&word.token);
            let Some(typed) =
                query.words.tokens.iter().find(|token| words::stem_token(token) == stem)
            else {
                return !is_exact;
            };
            let (is_label_plural, is_name_plural) =
                (word.token.ends_with('s'), typed.ends_with('s'));
            is_name_plural && !is_label_plural && !query.is_quoted && !word.token.ends_with("ed")
                || is_label_plural && !is_exact && !query.is_high_risk
        })
    }

    /// Rejects "C++" and "A+" for C and A.
    fn has_trailing_symbol(&self) -> bool {
        let name = &self.query.words.text;
        matches!(self.kind, NameKind::Option | NameKind::Record)
            && [self.text, name].map(|text| text.ends_with(['+', '#'])) != [false, false]
            && self.text.chars().last() != name.chars().last()
    }

    /// Returns the index of the preposition that starts a harmless complement of the name, as in
    /// "Continue to payment". `end` is the end of the name's segment.
    fn find_complement(&self, end: usize) -> Option<usize> {
        let query = self.query;
        let index = (self.span.end..end).find(|index| {
            let token = self.label.words[*index].token.as_str();
            self.is_extra(*index) || ["to", "for", "of", "and", "with"].contains(&token)
        })?;
        let link = self.label.words[index].token.as_str();
        let is_sentence = self.text.ends_with('?')
            || self.label.words.iter().any(|word| ["i", "me", "my"].contains(&&*word.token));
        let is_complement = match self.kind {
            _ if link == "to" && query.has_token_in(names::DIRECTIONAL_VERBS) => true,
            // "Terms and conditions", "Sign out ann"
            NameKind::Command => {
                let is_list = link == "and" && !query.is_action() && !query.is_quoted;
                (link == "by" || is_list) && !query.is_high_risk || query.words.terms == ["signout"]
            }
            NameKind::Field => {
                self.text.ends_with('?')
                    || ["in", "for", "per", "by", "if"].contains(&link)
                    || query.words.tokens == ["search"]
            }
            NameKind::Toggle => {
                (is_sentence || query.is_common_noun())
                    && ["to", "of", "on", "for", "in", "and", "with", "about", "by", "when", "from"]
                        .contains(&link)
            }
            NameKind::Record => link == "by" && !query.is_high_risk,
            NameKind::Option | NameKind::Section => false,
        };
        is_complement.then_some(index)
    }

    /// Returns whether the word at `index` negates or widens the name.
    fn changes_scope(&self, index: usize) -> bool {
        let word = &self.label.words[index];
        // "Invoice no. 7" and "Phone no."
        let abbreviates_number = word.token == "no"
            && index > 0
            && self.label.words.get(index + 1).is_none_or(LabelWord::is_number);
        // "All products" is the same page as "Products"; "Delete all" is another action.
        let quantifies_noun = index < self.span.start
            && !self.query.is_action()
            && matches!(self.kind, NameKind::Command | NameKind::Toggle | NameKind::Section);
        names::NEGATIONS.contains(&word.token) && !abbreviates_number
            || names::WIDENING.contains(&word.token) && !(quantifies_noun && word.token == "all")
    }

    fn is_distinguishing(&self, index: usize) -> bool {
        let token = &self.label.words[index].token;
        names::DISTINGUISHING.contains(token)
            || self.kind == NameKind::Field && names::REPETITIONS.contains(token)
    }

    /// Returns whether the lexicon or the page accounts for the word at `index`.
    fn is_explained(&self, index: usize) -> bool {
        let (word, query) = (&self.label.words[index], self.query);
        let is_filler = match self.kind {
            NameKind::Command => {
                names::COMMAND_FILLERS.contains_noun(&word.token) || word.token == "all"
            }
            NameKind::Field => names::FIELD_FILLERS.contains_noun(&word.token),
            NameKind::Toggle => names::TOGGLE_FILLERS.contains_noun(&word.token),
            NameKind::Option | NameKind::Section => {
                names::OPTION_FILLERS.contains_noun(&word.token)
            }
            NameKind::Record => word.token == "no",
        };
        let is_collocation = self.kind != NameKind::Record
            && query.words.tokens.iter().any(|token| names::is_collocation(token, &word.token));
        // A heading explains an object, but not another verb: "Add user" is not "Users".
        let is_other_action = self.kind == NameKind::Command
            && is_action_verb(&word.token)
            && index < self.span.start;
        is_filler
            || is_collocation
            || self.is_quantity(index)
            || !is_other_action
                && !self.is_distinguishing(index)
                && (self.is_in_context)(&word.term)
    }

    /// Returns whether the word at `index` is part of a price or a count.
    fn is_quantity(&self, index: usize) -> bool {
        let label_words = &self.label.words;
        let word = &label_words[index];
        let has_currency = || {
            self.label.segments[word.segment_index].text.contains(is_currency_sign)
                || label_words.iter().any(|word| is_currency(&word.token))
        };
        let is_counted_noun = |index: usize| {
            label_words
                .get(index)
                .is_some_and(|noun| names::COUNTED_NOUNS.contains_noun(&noun.token))
        };
        if !word.is_number() {
            let follows_number = index > 0 && label_words[index - 1].is_number();
            return is_currency(&word.token) && label_words.iter().any(LabelWord::is_number)
                || follows_number && is_counted_noun(index);
        }
        let query = self.query;
        let is_countable = query.has_token_in(names::CONTAINERS)
            || query.words.text.ends_with('s') && !query.is_action();
        has_currency()
            || is_counted_noun(index + 1)
            || self.kind == NameKind::Command && is_countable
            || self.kind == NameKind::Field && word.token == "1"
    }

    /// Returns whether the extra word at `index`, in the name's own segment, keeps the meaning.
    fn allows_modifier(&self, index: usize) -> bool {
        if self.is_explained(index) {
            return true;
        }
        let token = &self.label.words[index].token;
        let is_prefix = index < self.span.start;
        !self.is_distinguishing(index)
            && match self.kind {
                NameKind::Field => {
                    let is_possessive =
                        self.label.words.get(index + 1).is_some_and(|next| next.token == "s");
                    is_prefix
                        && !self.query.is_quoted
                        && !is_possessive
                        && !names::FIELD_QUALIFIERS.contains(token)
                }
                // A checkbox's label is a sentence about its name.
                NameKind::Toggle => {
                    index < self.span.end
                        && !names::HIGH_RISK_VERBS.contains(token) | (token == "send")
                        && !self.extends_proper_name(index)
                }
                NameKind::Section => !self.query.is_high_risk,
                NameKind::Command | NameKind::Option | NameKind::Record => false,
            }
    }

    /// Returns whether the word at `index` and the name after it form a longer proper name.
    fn extends_proper_name(&self, index: usize) -> bool {
        let is_capitalised = |index: usize| {
            words::find_substring(self.text, &self.label.words[index].token)
                .is_some_and(|matched_text| matched_text.starts_with(char::is_uppercase))
        };
        index + 1 == self.span.start && is_capitalised(index) && is_capitalised(index + 1)
    }

    /// Returns whether the word at `index`, in a segment before `name_segment`, keeps the meaning.
    fn allows_prefix(&self, index: usize, name_segment: usize) -> bool {
        let word = &self.label.words[index];
        let is_answer = self.label.segments[word.segment_index].text.eq_ignore_ascii_case("no");
        if is_answer && self.query.has_token_in(ControlIntent::Decline.phrases()) {
            return true;
        }
        if self.changes_scope(index) || self.is_distinguishing(index) {
            return false;
        }
        let is_strict = self.query.is_high_risk;
        self.is_explained(index)
            || word.is_number()
            || match (self.label.segments[name_segment].separator, self.kind) {
                (_, NameKind::Field | NameKind::Toggle | NameKind::Section) => true,
                (SegmentSeparator::Bracket, NameKind::Option) => true,
                (SegmentSeparator::Dash, _) | (SegmentSeparator::Colon, NameKind::Command) => {
                    !is_strict
                }
                _ => false,
            }
    }

    /// Returns whether the word at `index`, in a segment after the name's, keeps the meaning.
    fn allows_annotation(&self, index: usize) -> bool {
        let (word, query) = (&self.label.words[index], self.query);
        let separator = self.label.segments[word.segment_index].separator;
        let is_whole_segment =
            words::tokenize_text(self.label.segments[word.segment_index].text).len() == 1;
        // "(no spaces)" is a hint; "(all)" and "(off)" are not.
        let is_hint = !is_whole_segment && (self.kind != NameKind::Command || !query.is_action());
        if self.is_distinguishing(index) || self.changes_scope(index) && !is_hint {
            return false;
        }
        match self.kind {
            NameKind::Command if query.is_high_risk => word.is_number() || self.is_explained(index),
            NameKind::Command => {
                !names::HIGH_RISK_VERBS.contains(&word.token)
                    || query.has_token_in(names::AFFIRMATIVES)
            }
            // "Report (2)" and "Dune: Part Two" are other records.
            NameKind::Record if query.is_high_risk => match separator {
                SegmentSeparator::Bracket => !(word.is_number() && is_whole_segment),
                SegmentSeparator::Hash | SegmentSeparator::Dash => true,
                _ => self.is_explained(index),
            },
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests;
