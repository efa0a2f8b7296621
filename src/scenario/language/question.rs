//! Questions, asked directly (`What is its price?`) or in a report (`whether an error appeared`).

use super::{
    condition,
    syntax::{Condition, Question, QuestionKind, Statement, Target},
    target,
    vocabulary::is_declarative,
};
use crate::text::{
    token::{Token, tokenize_source},
    token_slice::TokenSlice,
};

const QUESTION_WORDS: &str = "what|what's|which|who|whose|where|why|how|whether";
const YES_NO: &str = "is|are|was|were|does|did|has|have|can|am|do i|do you|do we";

const MAX_SUBJECT_WORDS: usize = 12;

/// Returns the tokens after `Tell me`, if `words` request a report.
pub fn strip_report_verb(words: TokenSlice) -> Option<TokenSlice> {
    let plain = words.strip_prefix(
        "tell me|tell us|let me know|report back|report back with|find out|\
     give me|show me|summarize|summarise|describe|explain",
    );
    let ambiguous = words
        .strip_prefix("report|return|answer|list|say|state|output|print|provide")
        .filter(|rest| {
            let about_value = words.starts_with("report|output|return")
                && rest.starts_with("the|its")
                && !rest.contains("as|to");
            rest.trim_punctuation().is_empty()
                || rest.starts_with(QUESTION_WORDS)
                || rest.starts_with(":|if|the following|these questions")
                || about_value
        });
    plain.or(ambiguous).map(|rest| {
        rest.trim_prefix("about|on")
            .trim_prefix("the following|the following questions|these questions")
            .trim_punctuation()
    })
}

pub fn is_question(words: TokenSlice) -> bool {
    let has_question_mark = words.last().is_some_and(|last| last.as_raw_text().ends_with('?'));
    words.starts_with(QUESTION_WORDS)
        || words.starts_with("is|are|was|were|does|did")
        || (has_question_mark && words.starts_with(YES_NO))
}

/// Parses one question, or a list such as `which product you chose, its price and the total`.
pub fn parse_statements(words: TokenSlice) -> Vec<Statement> {
    let mut questions = Vec::new();
    let mut rest = words.trim_punctuation();
    while let Some((question, tail)) = rest.splits(", and|and|,|;").find(|(question, tail)| {
        let yes_no = question.starts_with(YES_NO) || question.starts_with("whether|if");
        tail.starts_with(QUESTION_WORDS)
            || tail.starts_with("if")
            || tail.starts_with(YES_NO)
            || (!yes_no && tail.starts_with("the|its|their"))
    }) {
        questions.push(question);
        rest = tail;
    }
    questions.push(if questions.is_empty() { words } else { rest });
    questions
        .into_iter()
        .map(|words| {
            Statement::Ask(Question { text: words.to_text(), kind: classify_question(words) })
        })
        .collect()
}

fn classify_question(words: TokenSlice) -> QuestionKind {
    let mut tokens = words.trim_punctuation().to_vec();
    if let Some(last) =
        tokens.last_mut().filter(|last| !last.is_quoted() && last.as_raw_text().ends_with('?'))
    {
        last.span.end -= 1;
        last.inner.end -= 1;
    }
    parse_question_kind(TokenSlice::new(&tokens)).unwrap_or(QuestionKind::Open)
}

fn parse_question_kind(words: TokenSlice) -> Option<QuestionKind> {
    if let Some(rest) = words.strip_prefix("whether|if|whether or not") {
        return parse_whether(rest.trim_suffix("or not"));
    }
    if words.starts_with(YES_NO) {
        return parse_inverted_question(words);
    }
    if let Some(rest) = words.strip_prefix("how many|the number of") {
        return Some(QuestionKind::HowMany(parse_question_subject(rest)?));
    }
    if let Some(rest) = words.strip_prefix("how much") {
        let subject = rest
            .trim_prefix("is|are|was|does|do|did")
            .trim_suffix("cost|costs|is|was")
            .into_non_empty()?;
        let is_amount = subject.ends_with("total|subtotal|price|tax|shipping|discount|balance|fee");
        let subject = parse_noun_phrase(subject)?;
        return Some(QuestionKind::ValueOf(if is_amount {
            subject
        } else {
            Target { within: Some(Box::new(subject)), ..target::from_name("price") }
        }));
    }
    if let Some(rest) = words.strip_prefix("what is|what's|what was|what are|what were") {
        return match rest.trim_prefix("shown|displayed|listed").strip_prefix("in|on") {
            Some(scope) => Some(QuestionKind::Which(Target {
                within: Some(Box::new(parse_noun_phrase(scope)?)),
                ..Target::default()
            })),
            None => Some(QuestionKind::ValueOf(parse_noun_phrase(
                rest.trim_suffix("shown|displayed|now"),
            )?)),
        };
    }
    if let Some(rest) = words.strip_prefix("what does|what did|what do|what").and_then(|rest| {
        rest.strip_suffix("say|says|said|show|shows|read|reads|display|contain|is|was")
    }) && rest.starts_with("the|it|its")
    {
        return Some(QuestionKind::ValueOf(parse_noun_phrase(rest)?));
    }
    if let Some(rest) = words.strip_prefix("which|what") {
        return Some(QuestionKind::Which(parse_question_subject(rest.into_non_empty().filter(
            |rest| !rest.starts_with("do|does|did|you|happened|happens|went|would|could|should"),
        )?)?));
    }
    let chosen =
        words.strip_article().strip_prefix("selected|chosen").filter(|subject| subject.len() == 1);
    if let Some(subject) =
        words.strip_suffix("you chose|you picked|you selected|you added|selected|chosen").or(chosen)
        && !subject.contains("of")
    {
        return Some(QuestionKind::Which(parse_noun_phrase(subject)?));
    }
    if words.starts_with(QUESTION_WORDS) || words.len() > 8 {
        None
    } else {
        Some(QuestionKind::ValueOf(parse_noun_phrase(words)?))
    }
}

fn parse_noun_phrase(words: TokenSlice) -> Option<Target> {
    let words = words.trim_suffix("you chose|you picked|you selected|you added");
    let is_open = is_declarative(words)
        || words.contains("you|i|we|wrong|difference|opinion|summary|why|anything");
    (!is_open && !words.is_empty()).then(|| target::parse_noun_phrase(words))
}

/// Parses `product is in the cart`, `product did you choose` or `rows does the table have`.
fn parse_question_subject(words: TokenSlice) -> Option<Target> {
    let verb = (1..words.len()).find(|&index| {
        words[index].matches(
            "is|are|was|were|did|do|does|has|have|you|i|we|appear|appears|appeared|\
     remain|remains|got",
        )
    });
    let Some(verb) = verb else { return parse_noun_phrase(words) };
    let mut subject = parse_noun_phrase(words.slice_to(verb))?;
    let rest = words.slice_from(verb);
    if let Some(owner) = rest
        .strip_prefix("does|do")
        .and_then(|rest| rest.strip_suffix("have|contain|show|list|hold"))
    {
        subject.add_scope(parse_noun_phrase(owner)?);
        return Some(subject);
    }
    let rest = rest.trim_prefixes(
        "is|are|was|were|did|do|has|have|been|got|you|i|we|there|now|currently|\
         still|shown|displayed|listed|visible|appear|appears|appeared|remain|\
         remains|left|found|find|see|choose|chose|chosen|pick|picked|select|\
         selected|add|added|put|buy|bought|order|ordered|open|opened|returned|\
         on the page",
    );
    if let Some(scope) = rest.strip_prefix("in|on|to|into|inside|under") {
        subject.add_scope(parse_noun_phrase(scope)?);
    } else if !rest.is_empty() {
        let described = target::parse_noun_phrase(rest);
        subject.selector = Some(
            described
                .selector
                .filter(|_| described.name.is_empty() && described.within.is_none())?,
        );
    }
    Some(subject)
}

fn parse_whether(words: TokenSlice) -> Option<QuestionKind> {
    let [only]: [Condition; 1] = condition::parse_conditions(words, false)?.try_into().ok()?;
    Some(QuestionKind::Whether(only))
}

/// Turns `Was the form filled` into `the form was filled`, trying each length of subject.
fn parse_inverted_question(words: TokenSlice) -> Option<QuestionKind> {
    let (verb, rest) = (words[0].key.as_str(), words.slice_from(1));
    let starts_value = |index: &usize| {
        !rest[*index].is_plain() || rest[*index].matches("under|over|above|below|less|more|at")
    };
    let candidates = (1..rest.len().min(MAX_SUBJECT_WORDS))
        .filter(|&index| {
            !rest[..index].last().is_some_and(|last: &Token| last.matches("the|a|an|in|of"))
        })
        .filter_map(|index| {
            let statement = format!(
                "{} {verb} {}",
                rest.slice_to(index).to_text(),
                rest.slice_from(index).to_text()
            );
            let tokens = tokenize_source(&statement, 0..statement.len());
            Some((index, parse_whether(TokenSlice::new(&tokens))?))
        });
    // Any words parse as a value, so a parse as a state takes priority.
    let (values, states): (Vec<_>, Vec<_>) = candidates.partition(|(_, kind)| {
        matches!(
            kind,
            QuestionKind::Whether(Condition {
                predicate: super::syntax::Predicate::HasText { exact: true, .. },
                ..
            })
        )
    });
    states
        .into_iter()
        .chain(values.into_iter().filter(|(index, _)| starts_value(index)))
        .next()
        .map(|(_, kind)| kind)
}
