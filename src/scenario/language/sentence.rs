//! Splits a paragraph into sentences, and parses each into clauses.

use std::{collections::VecDeque, ops::Range};

use super::{
    MAX_WORDS, ParseMode, clause, comment, context, credentials, parenthetical, prohibition,
    question, reject_clause, split,
    syntax::{Clause, InputValue, Instruction, Sentence, Statement},
    url_phrase,
    vocabulary::{DETERMINERS, FILLERS, SUBJECTS, is_declarative, starts_command},
};
use crate::text::{
    token::{Token, TokenKind, tokenize_source},
    token_slice::TokenSlice,
};

const ABBREVIATIONS: &str =
    "st|no|nr|inc|ltd|co|corp|jr|sr|vs|approx|apt|ave|rd|dept|tel|etc|p|u.s";

/// Parses the paragraphs of one block in order.
pub struct ParagraphParser<'a> {
    source: &'a str,
    /// Set inside Gherkin's `Given`, where declarative sentences are setup steps, not assertions.
    is_in_given: bool,
    /// The name of the last `Remember`, which is what `paste it` types.
    last_variable_name: Option<String>,
}

impl<'a> ParagraphParser<'a> {
    pub fn new(source: &'a str) -> Self {
        ParagraphParser { source, is_in_given: false, last_variable_name: None }
    }

    pub fn parse_paragraph(&mut self, range: Range<usize>, mode: ParseMode) -> Vec<Sentence> {
        let mut tokens = tokenize_source(self.source, range);
        let ends: Vec<usize> = (1..=tokens.len())
            .filter(|&end| is_sentence_end(TokenSlice::new(&tokens), end))
            .collect();
        let mut start = 0;
        let mut sentences = Vec::new();
        for end in ends {
            tokens[start].starts_sentence = true;
            let words = TokenSlice::new(&tokens[start..end]);
            sentences.push(Sentence {
                text: words.to_text(),
                span: words.span(),
                clauses: self.parse_sentence(words, mode),
            });
            start = end;
        }
        sentences
    }

    fn parse_sentence(&mut self, sentence: TokenSlice, mode: ParseMode) -> Vec<Clause> {
        let to_single_clause =
            |statement| vec![Clause { text: sentence.to_text(), statement, optional: false }];
        if sentence.len() > MAX_WORDS {
            return to_single_clause(reject_clause(&format!(
                "split this into sentences of at most {MAX_WORDS} words"
            )));
        }
        let words = sentence.trim_suffix(".");
        self.is_in_given = mode == ParseMode::Steps
            && (words.starts_with("given") || (self.is_in_given && words.starts_with("and|but")));
        if let Some(setup_step) = parse_given_step(words).filter(|_| self.is_in_given) {
            return to_single_clause(setup_step);
        }
        if let [only] = &*words
            && only.kind == TokenKind::Parenthetical
        {
            return parenthetical::parse_parenthetical(only, &mut [], mode);
        }
        let mut clauses = parse_clauses(words, mode);
        clauses.iter_mut().for_each(|clause| self.resolve_pronoun(&mut clause.statement));
        match mode {
            _ if !clauses.is_empty() => clauses,
            ParseMode::Expectations => to_single_clause(reject_clause(
                "state what the page shows, as in: \"Saved\" is visible",
            )),
            _ => to_single_clause(Statement::Comment),
        }
    }

    fn resolve_pronoun(&mut self, statement: &mut Statement) {
        match statement {
            Statement::Do(Instruction::Remember { name, .. }) => {
                self.last_variable_name = Some(name.clone())
            }
            Statement::Do(Instruction::Fill { value, .. }) if is_pronoun(value) => {
                match &self.last_variable_name {
                    Some(name) => *value = InputValue::Literal(format!("{{{{{name}}}}}")),
                    None => {
                        *statement = reject_clause(
                            "first say what to keep, as in: Remember the order number",
                        )
                    }
                }
            }
            _ => {}
        }
    }
}

fn parse_clauses(words: TokenSlice, mode: ParseMode) -> Vec<Clause> {
    let labelled = words.split_once(":").filter(|(label, _)| {
        (label.matches(comment::HEADINGS) || label.matches(comment::CAPTIONS))
            && !label.matches("optional")
    });
    let words = labelled.map_or(words, |(_, rest)| rest);
    let (mut parentheticals, mut tokens) = (VecDeque::new(), Vec::<Token>::new());
    for token in words.iter().cloned() {
        match parenthetical::is_separate(TokenSlice::new(&tokens), &token) {
            true => parentheticals.push_back(token),
            false => tokens.push(token),
        }
    }
    if let Some(first) = tokens.first_mut() {
        first.starts_sentence = true;
    }
    let words = TokenSlice::new(&tokens);
    let words =
        if mode == ParseMode::Steps { comment::strip_navigation_hint(words) } else { words };
    let parts = if mode == ParseMode::Questions
        || mode != ParseMode::Expectations && comment::is_comment(words)
    {
        vec![words]
    } else {
        split::split_clauses(words, mode)
    };
    let mut clauses: Vec<Clause> = Vec::new();
    let mut conditional = false;
    let mut verb = TokenSlice::default();
    let mut parts = parts.into_iter().filter(|part| !part.trim_punctuation().is_empty()).peekable();
    while let Some(part) = parts.next() {
        let body = clause::strip_fillers(part);
        let mut parsed = clause::parse_clause(part, mode);
        // `Click Edit, then Save`
        let is_bare = !starts_command(body) && !is_declarative(body)
            || (body.len() == 1 && !body.starts_plain());
        // `Go to Settings, then Users`, where only a name can be meant
        let continues_navigation =
            verb.starts_with("go to|navigate to|open") && body.len() <= 3 && !body.starts_plain();
        if (verb.starts_with("click|tap|press") || continues_navigation)
            && is_bare
            && !comment::is_comment(body)
            && !prohibition::starts_with_prohibition(body)
            && !context::starts_with_context(body)
            && !body.starts_with(SUBJECTS)
        {
            let step = format!(
                "{} {}",
                if continues_navigation { "go to" } else { &verb[0].key },
                body.to_text()
            );
            parsed =
                clause::parse_clause(TokenSlice::new(&tokenize_source(&step, 0..step.len())), mode);
            parsed.iter_mut().for_each(|clause| clause.text = part.to_text());
        } else {
            verb = body;
        }
        if conditional {
            let statement = reject_clause("after \"if\", write one step to a sentence");
            parsed = vec![Clause { text: part.to_text(), statement, optional: false }];
        }
        conditional |= body.starts_with("if") && mode == ParseMode::Steps;
        // A parenthetical belongs to the clause that contains or precedes it.
        let end = parts.peek().map_or(usize::MAX, |next| next.span().start);
        let mut added = Vec::new();
        while let Some(token) = parentheticals.pop_front_if(|token| token.span.start < end) {
            added.extend(parenthetical::parse_parenthetical(&token, &mut parsed, mode));
        }
        clauses.extend(parsed.into_iter().chain(added));
    }
    clauses.extend(
        parentheticals
            .iter()
            .flat_map(|token| parenthetical::parse_parenthetical(token, &mut [], mode)),
    );
    clauses
}

fn is_pronoun(value: &InputValue) -> bool {
    matches!(value, InputValue::Ambiguous(text) if text == "it" || text == "that")
}

/// Parses `Given I am on the login page` or `Given I am signed in as ann` as a step.
fn parse_given_step(words: TokenSlice) -> Option<Statement> {
    let state = words.slice_from(1).trim_prefix("that");
    let state = state
        .strip_prefix("i'm")
        .or_else(|| state.strip_prefix(SUBJECTS)?.strip_prefix("am|is|are"))?;
    if split::split_clauses(state, ParseMode::Expectations).len() > 1
        || state.contains("and i|and the user")
    {
        return None;
    }
    if let Some(rest) = state.strip_prefix("logged in|signed in") {
        return credentials::parse_sign_in(rest);
    }
    let destination = state.strip_prefix("on|at")?.into_non_empty()?;
    Some(Statement::Do(match url_phrase::parse_url(destination) {
        Some(url) => Instruction::Open(Some(url)),
        None => Instruction::GoTo(super::target::parse_noun_phrase(destination)),
    }))
}

fn is_sentence_end(words: TokenSlice, end: usize) -> bool {
    let (last, next) = (&words[end - 1], words.slice_from(end));
    let Some(first) = next.first() else { return true };
    if first.span.start == last.span.end {
        return false;
    }
    let starts_sentence = || {
        let classes = [FILLERS, SUBJECTS, DETERMINERS, "if|there|no|in|on"];
        starts_command(next)
            || question::is_question(next.slice_to(1))
            || classes.iter().any(|class| next.starts_with(class))
    };
    let capital = first.as_raw_text().starts_with(char::is_uppercase);
    match last.kind {
        TokenKind::Punctuation if last.key == "." => {
            let Some(word) =
                words.slice_to(end - 1).last().cloned().filter(|word| word.kind == TokenKind::Word)
            else {
                return true;
            };
            let initial = word.key.len() == 1 && word.as_raw_text().starts_with(char::is_uppercase);
            let is_abbreviation = initial || word.matches(ABBREVIATIONS);
            !word.matches("e.g|i.e")
                && !["Mr", "Mrs", "Ms", "Dr", "Prof"].contains(&word.as_raw_text())
                && (!is_abbreviation
                    || (capital && starts_sentence())
                    || first.kind == TokenKind::Parenthetical)
        }
        TokenKind::Punctuation => false,
        TokenKind::Word if last.as_raw_text().ends_with('?') && capital => {
            starts_sentence() || next.starts_with("has|have|can|do")
        }
        TokenKind::Word => {
            last.as_raw_text().ends_with(['!', '?', '.']) && capital && starts_sentence()
        }
        TokenKind::Quoted | TokenKind::Parenthetical => {
            last.source[last.inner.clone()].ends_with(['.', '!', '?'])
                && capital
                && starts_sentence()
        }
    }
}
