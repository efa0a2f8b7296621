//! Classifies one clause and dispatches it to the parser for its kind.

use super::{
    ParseMode, comment, condition, context, instruction, navigation, prohibition, question,
    reject_clause, reject_unconsumed,
    syntax::{Clause, ElementKind, Instruction, Prohibition, Statement},
    target, task, unconsumed_words, url_phrase,
    vocabulary::{
        FILLERS, STEP_VERBS, SUBJECTS, get_base_verb, is_declarative, split_trailing_kind,
        starts_command, starts_with_known_verb,
    },
};
use crate::text::{
    token::{TokenKind, tokenize_source},
    token_slice::TokenSlice,
};

const OPTIONAL: &str = "if present|if needed|if necessary|if required|if shown|if visible|\
    if displayed|if available|if any|if asked|if prompted|if possible|if it appears|\
    if one appears|if they appear|if it is present|if it is shown|if it is visible|\
    if it is displayed|if it is there|if it's there|if it's visible|if it exists|if it shows up|\
    if it pops up|if there is one|if you see it|if you see one|optionally|optional|if applicable";

pub fn parse_clause(words: TokenSlice, mode: ParseMode) -> Vec<Clause> {
    let text = words.to_text();
    let (body, optional) = strip_optional_marker(strip_fillers(words));
    // A password may end in any punctuation.
    let body = if body.contains("password|/")
        && !body.ends_with(":")
        && body.iter().rev().nth(1).is_some_and(|last| !last.is_quoted())
    {
        body
    } else {
        body.trim_punctuation()
    };
    let has_password = body.contains("password|/");
    if !has_password
        && body
            .iter()
            .any(|word| word.kind == TokenKind::Word && word.as_raw_text().starts_with(['"', '“']))
    {
        return vec![Clause {
            text,
            statement: reject_clause("close the quotation mark"),
            optional,
        }];
    }
    let (statements, conditional) =
        match context::split_context(body).filter(|_| mode != ParseMode::Questions) {
            Some((context, command)) => (
                context::apply_context(context, parse_statements(strip_fillers(command), mode)),
                context.starts_with("if"),
            ),
            None => (parse_statements(body, mode), false),
        };
    statements
        .into_iter()
        .map(|statement| match statement {
            // An optional assertion could never fail.
            Statement::Verify(_) if optional || conditional => {
                reject_clause("a check cannot be optional; remove its condition")
            }
            // `The user should not edit it` is an assertion, and a guardrail would check nothing.
            Statement::Forbid(_) | Statement::Comment
                if mode == ParseMode::Expectations && !body.starts_with("do not|don't") =>
            {
                reject_unconsumed(
                    words,
                    "state what the page shows, as in: \"Edit\" is not visible",
                )
            }
            statement => unconsumed_words::reject_unconsumed_modifiers(statement),
        })
        .map(|statement| Clause {
            text: text.clone(),
            statement,
            optional: optional || conditional,
        })
        .collect()
}

/// Removes leading fillers such as `Then`, unless they start a name as in `Next is disabled`.
pub fn strip_fillers(mut words: TokenSlice) -> TokenSlice {
    while let Some(rest) = words.strip_prefix(FILLERS) {
        let ordinal = words.starts_with("first|second|third|next");
        let is_name = ordinal
            && !rest.starts_with(",|:")
            && !starts_command(rest)
            && !rest.starts_with(SUBJECTS);
        let is_time = words.starts_with("when")
            && words.len() - rest.len() == 1
            && !rest.starts_with(SUBJECTS)
            && context::split_context(words).is_some();
        if is_name || is_time || rest.is_empty() {
            break;
        }
        words = rest.trim_prefix(":");
    }
    words
}

/// Returns whether `words` mark a step as optional.
pub fn is_optional_marker(words: TokenSlice) -> bool {
    words.matches(OPTIONAL)
}

fn strip_optional_marker(words: TokenSlice) -> (TokenSlice, bool) {
    if let Some(rest) = words.strip_prefix(OPTIONAL).or(words
        .trim_punctuation()
        .strip_suffix(OPTIONAL)
        .filter(|_| !words.ends_with("optional")))
    {
        return (strip_fillers(rest.trim_punctuation()), true);
    }
    let is_marker = |index: usize| {
        let parenthetical = words.get(index).filter(|token| token.kind == TokenKind::Parenthetical);
        parenthetical.is_some_and(|parenthetical| {
            is_optional_marker(TokenSlice::new(&tokenize_source(
                parenthetical.source,
                parenthetical.inner.clone(),
            )))
        })
    };
    match words.len().checked_sub(1) {
        Some(last) if is_marker(last) => (words.slice_to(last), true),
        _ if is_marker(0) => (words.slice_from(1), true),
        _ => (words, false),
    }
}

/// Returns the tokens after `Verify that`, and whether they may be a noun phrase alone.
pub fn strip_assertion_verb(words: TokenSlice) -> Option<(TokenSlice, bool)> {
    if let Some(rest) = words.strip_prefix(
        "expect|see|observe|notice|expect to see|should see|check for|\
     verify the presence of|verify presence of",
    ) {
        return Some((rest.trim_prefix("if|whether"), true));
    }
    if let Some(rest) = words.strip_prefix(
        "verify|assert|ensure|make sure|validate|expected|expected result|\
     expected results|expected outcome",
    ) {
        return Some((
            rest.trim_prefix("if|whether"),
            split_trailing_kind(rest).is_some_and(|(_, kind)| kind == ElementKind::Page),
        ));
    }
    let rest = words.strip_prefix("check|confirm|test|double-check")?;
    // `Check I have read the terms` names a checkbox.
    let is_label =
        rest.starts_with("i") && !rest.starts_with("i see|i can|i am on|i am logged|i am signed");
    let is_assertion =
        rest.strip_plain_prefix("that|if|whether").is_some_and(|rest| rest.len() > 1)
            || (is_declarative(rest) && !is_label);
    (is_assertion || rest.matches("that|that :|the following|the following :"))
        .then(|| (rest.trim_prefix("if|whether"), false))
}

fn parse_statements(words: TokenSlice, mode: ParseMode) -> Vec<Statement> {
    if words.is_empty() || mode != ParseMode::Expectations && comment::is_comment(words) {
        return vec![Statement::Comment];
    }
    if let Some(forbidden) =
        prohibition::parse_prohibition(words).filter(|_| mode != ParseMode::Questions)
    {
        return vec![Statement::Forbid(forbidden)];
    }
    if mode == ParseMode::Steps && prohibition::is_restriction(words) {
        return vec![Statement::Forbid(Prohibition::from_sentence(words))];
    }
    if let Some(question_words) = question::strip_report_verb(words) {
        let keeps_verb = words.starts_with("summarize|summarise|describe|explain");
        return match question_words.into_non_empty() {
            Some(_) if keeps_verb => vec![Statement::Ask(super::Question {
                text: words.to_text(),
                kind: super::QuestionKind::Open,
            })],
            Some(question_words) => question::parse_statements(question_words),
            None => vec![reject_clause("say what to report, as in: Tell me the total")],
        };
    }
    match mode {
        ParseMode::Questions => return question::parse_statements(words),
        ParseMode::Prohibitions => {
            return vec![Statement::Forbid(Prohibition::from_verb_phrase(words))];
        }
        ParseMode::Steps if question::is_question(words) => {
            return question::parse_statements(words);
        }
        ParseMode::Steps | ParseMode::Expectations => {}
    }
    if let Some((assertion, allows_noun_phrase)) = strip_assertion_verb(words) {
        return condition::parse_statements(assertion, allows_noun_phrase, Statement::Verify);
    }
    if mode == ParseMode::Expectations {
        let waits =
            words.starts_with("wait").then(|| navigation::parse_navigation(words)).flatten();
        let is_step =
            words.starts_with("click|press|type|go to|navigate to") && !is_declarative(words);
        let is_text = !is_declarative(words)
            && !starts_command(words)
            && words.iter().all(|word| word.starts_sentence || !word.is_plain());
        return match waits {
            Some(waits) => waits,
            None if is_step => vec![reject_clause("this is a step; move it to `do`")],
            None => condition::parse_statements(words, is_text, Statement::Verify),
        };
    }
    parse_step(words)
}

fn parse_step(words: TokenSlice) -> Vec<Statement> {
    if let Some(url) =
        url_phrase::parse_url(words.trim_prefix("url :|start url :|website :|site :|base url :"))
    {
        return vec![Statement::Do(Instruction::Open(Some(url)))];
    }
    let after_subject = words.strip_prefix(SUBJECTS).map(|rest| {
        rest.trim_prefixes(
            "should|must|will|can|then|now|also|have|has|need to|want to|try to|tries to",
        )
    });
    let command = after_subject.filter(|rest| rest.starts_plain()).unwrap_or(words);
    let mut tokens = command.to_vec();
    if let Some(verb) = tokens.first_mut().filter(|_| !starts_with_known_verb(command))
        && let Some(plain) = get_base_verb(&verb.key).filter(|_| {
            command.len() < words.len() || (verb.key.ends_with('s') && !is_declarative(words))
        })
    {
        verb.key = plain;
    }
    let command = TokenSlice::new(&tokens);
    if command.len() < words.len()
        && strip_assertion_verb(command).is_some()
        && !command.starts_with("see")
    {
        return parse_statements(command, ParseMode::Steps);
    }
    // `Search results are shown` begins with a verb but is not a command.
    let takes_clause = command.starts_with(
        "wait|scroll|type|enter|click|press|tap|check|tick|uncheck|select|fill|\
     set|log in|sign in|search for|open the|add a|add an",
    );
    let is_assertion = is_declarative(command)
        && (!takes_clause || command.slice_from(1).starts_with("is|are|button is|field is"));
    if !is_assertion && !command.starts_with("see|do not|don't") {
        if is_qualified(command) {
            return vec![reject_clause(
                "name exactly what to act on, with no exception or condition but \"if present\"",
            )];
        }
        if let Some(statements) =
            parse_instrumental_step(command).or_else(|| instruction::parse_instruction(command))
        {
            return statements;
        }
    }
    match condition::parse_conditions(words, false).filter(|_| {
        is_declarative(words) || after_subject.is_some() || words.starts_with("there's|i'm")
    }) {
        Some(conditions) => conditions.into_iter().map(Statement::Verify).collect(),
        None if is_declarative(words) && !words.starts_with(STEP_VERBS) => {
            condition::parse_statements(words, false, Statement::Verify)
        }
        None => vec![reject_clause(
            "begin with what to do, as in: Click \"Save\", or: Type \"Ann\" into Name; \
             put names and values in quotes",
        )],
    }
}

/// Returns whether `command` has an exception, condition or alternative, which are unsupported.
fn is_qualified(command: TokenSlice) -> bool {
    let has = |pattern| command.slice_from(1).contains_plain(pattern);
    let repeats = !command.starts_with("wait|pause|scroll|type|enter|search") && has("until");
    let alternative = command
        .splits("or")
        .any(|(left, right)| left[left.len() - 1].is_quoted() && right.has_quotation());
    repeats
        || alternative
        || has("except|unless|apart from|other than|but keep|but leave|but not|\
             anything but|everything but|if|otherwise|or else")
        || command.contains(", not")
}

/// Parses a step that names its method: `Close it by clicking "x"`, `Use the box to enter "mug"`.
fn parse_instrumental_step(command: TokenSlice) -> Option<Vec<Statement>> {
    if let Some((purpose, means)) = command.splits("by").find(|(_, means)| {
        means.strip_plain_prefix("clicking|pressing|tapping|hitting|selecting|choosing").is_some()
    }) {
        let mut tokens = means.to_vec();
        tokens[0].key = get_base_verb(&tokens[0].key)?;
        let mut statements = instruction::parse_instruction(TokenSlice::new(&tokens))?;
        // In `Delete alice by clicking Delete`, the control is scoped to the record `alice`.
        let object = task::parse_named_object(purpose);
        if let Some((object, target)) =
            object.zip(statements.first_mut().and_then(context::get_main_target))
        {
            target.add_scope(object);
        }
        return Some(statements);
    }
    let (tool, purpose) = command
        .strip_prefix("use")?
        .splits("to")
        .find(|(_, purpose)| starts_with_known_verb(*purpose))?;
    if comment::is_comment(command.slice_to(tool.len() + 1)) {
        let is_general =
            purpose.starts_with("test the|test this|test my|explore the") && purpose.len() <= 4;
        return Some(if is_general { vec![Statement::Comment] } else { parse_step(purpose) });
    }
    let mut statements = instruction::parse_instruction(purpose)?;
    statements
        .iter_mut()
        .all(|statement| context::apply_scope(statement, "using", target::parse_noun_phrase(tool)))
        .then_some(statements)
}
