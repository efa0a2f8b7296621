//! Text in brackets: part of a name, a scope, a predicate, a step, an example value or a hint.

use super::{
    MAX_WORDS, ParseMode, clause, comment, condition, context, prohibition, reject_clause,
    reject_unconsumed, split,
    syntax::{Clause, InputValue, Instruction, Statement, Target},
    target,
    vocabulary::{DETERMINERS, is_declarative, split_trailing_kind, starts_command},
};
use crate::text::{
    token::{Token, TokenKind, tokenize_source},
    token_slice::TokenSlice,
};

const SUGGESTION: &str = "write the text in brackets as a scope (in the row of \"Ann\"), as a check \
    (\"Saved\" is visible) or as an example value (e.g. Leeds), or remove it";

const SCOPE_PREPOSITIONS: &str =
    "in|inside|inside of|within|on|under|below|next to|beside|near|for|from|of";
const EXAMPLE_PREFIXES: &str = "e.g|e.g.|eg|for example|for instance|such as|like|i.e|i.e.|say";

/// Prefixes that refer to the clause's target.
const TARGET_REFERENCES: &str = "the one|the one that is|the one which is|it is|it's|they are|\
    which is|that is|this is|located|found|it is located|you will find it|the button|the link";

/// Returns whether the bracketed `token` stands apart from its sentence, unlike `Inbox (3)`.
/// `preceding` is the text before it.
pub fn is_separate(preceding: TokenSlice, token: &Token) -> bool {
    if token.kind != TokenKind::Parenthetical {
        return false;
    }
    let tokens = tokenize_source(token.source, token.inner.clone());
    let words = TokenSlice::new(&tokens);
    if words.len() > MAX_WORDS {
        return true;
    }
    // A quoted name, or one before its kind, is complete.
    let follows_name = preceding.last().is_some_and(Token::is_quoted)
        || split_trailing_kind(preceding).is_some_and(|(name, kind)| {
            kind.is_widget() && preceding.slice_from(name.len()).starts_plain()
        });
    let is_scope = words.strip_prefix(SCOPE_PREPOSITIONS).is_some_and(|scope| {
        scope.starts_with(DETERMINERS) || scope.starts_with("row") || scope.has_quotation()
    });
    let is_phrase = is_scope
        || words.starts_with("next to|beside")
        || words.starts_with(EXAMPLE_PREFIXES)
        || comment::starts_comment(words)
        || is_declarative(words)
        || is_command(words);
    !clause::is_optional_marker(words)
        && (follows_name
            || words.len() > 1 && is_phrase
            || comment::is_exclusion_phrase(words.trim_prefix("and|but")))
}

/// Parses the bracketed `token`. A scope or an example changes `owner`, the clauses that it
/// follows. Returns the clauses that the text adds.
pub fn parse_parenthetical(token: &Token, owner: &mut [Clause], mode: ParseMode) -> Vec<Clause> {
    let to_clauses = |text, statement| vec![Clause { text, statement, optional: false }];
    let mut tokens = tokenize_source(token.source, token.inner.clone());
    if tokens.len() > MAX_WORDS {
        return to_clauses(
            token.get_content(),
            reject_clause("write these words outside the brackets"),
        );
    }
    if let Some(example) = TokenSlice::new(&tokens).strip_prefix(EXAMPLE_PREFIXES) {
        let is_applied = apply_example(example.trim_prefixes(".|,|:").trim_punctuation(), owner);
        let parse_error = reject_unconsumed(TokenSlice::new(&tokens), SUGGESTION);
        return if is_applied { Vec::new() } else { to_clauses(token.get_content(), parse_error) };
    }
    let mut clauses = Vec::new();
    for sentence in
        tokens.split_mut(|token| token.matches(".")).filter(|sentence| !sentence.is_empty())
    {
        let is_name = !sentence[0].is_plain();
        sentence[0].starts_sentence = true;
        clauses.extend(parse_sentence(TokenSlice::new(sentence), is_name, owner, mode));
    }
    if clauses.is_empty() && owner.is_empty() {
        to_clauses(token.get_content(), Statement::Comment)
    } else {
        clauses
    }
}

/// `starts_with_name` tells whether the first of `words` is capitalised or quoted.
fn parse_sentence(
    words: TokenSlice,
    starts_with_name: bool,
    owner: &mut [Clause],
    mode: ParseMode,
) -> Vec<Clause> {
    let to_clauses = |statements: Vec<Statement>| {
        let to_clause = |statement| Clause { text: words.to_text(), statement, optional: false };
        statements.into_iter().map(to_clause).collect()
    };
    let is_assertion = |clause: &Clause| {
        matches!(clause.statement, Statement::Verify(_) | Statement::WaitUntil(_))
    };
    let allows_comment = mode != ParseMode::Expectations && !owner.iter().any(is_assertion);
    let is_comment = comment::is_exclusion_phrase(words.trim_prefix("and|but"))
        || !starts_command(words)
            && comment::is_hint(words, !words.starts_with(SCOPE_PREPOSITIONS));
    if is_comment {
        return to_clauses(vec![if allows_comment {
            Statement::Comment
        } else {
            reject_unconsumed(words, SUGGESTION)
        }]);
    }
    if apply_scope(words, starts_with_name, owner) {
        return Vec::new();
    }
    if let Some(result) = words
        .strip_prefix("this|it|which|that")
        .and_then(|rest| rest.strip_prefix("opens|shows|displays|reveals"))
    {
        return to_clauses(condition::parse_statements(result, true, Statement::Verify));
    }
    if is_command(words) {
        return split::split_clauses(words, mode)
            .into_iter()
            .flat_map(|part| clause::parse_clause(part, mode))
            .collect();
    }
    let predicates = condition::parse_conditions(words, false).filter(|_| is_declarative(words));
    to_clauses(predicates.map_or_else(
        || vec![reject_unconsumed(words, SUGGESTION)],
        |predicates| predicates.into_iter().map(Statement::Verify).collect(),
    ))
}

/// Narrows each target in `owner` by `words`. Returns false if `words` are not a scope.
fn apply_scope(words: TokenSlice, starts_with_name: bool, owner: &mut [Clause]) -> bool {
    let described = words.trim_prefix(TARGET_REFERENCES);
    let (preposition, scope) = match described.strip_prefix(SCOPE_PREPOSITIONS) {
        Some(scope) => (described.slice_before(scope).to_lowercase(), scope),
        None => ("in".to_owned(), described),
    };
    let has_preposition = scope.len() < described.len();
    if owner.is_empty()
        || scope.is_empty()
        || is_declarative(scope)
        || scope.contains("not|no|never|or")
    {
        return false;
    }
    let scope_target = target::parse_noun_phrase(scope);
    // `(the second one)`
    if !has_preposition
        && scope_target.selector.is_some()
        && scope_target.name.is_empty()
        && scope_target.within.is_none()
        && scope_target.kind.is_none()
    {
        return owner.iter_mut().all(|clause| {
            let target = context::get_main_target(&mut clause.statement)
                .filter(|target| target.selector.is_none());
            target
                .map(|target| narrow_phrase(target, words).selector = scope_target.selector.clone())
                .is_some()
        });
    }
    let is_name = starts_with_name
        && !is_command(words)
        && scope.iter().any(|word| word.is_quoted() || word.is_alphabetic());
    let is_region = split_trailing_kind(scope).is_some_and(|(_, kind)| !kind.is_widget());
    (has_preposition || is_name || is_region)
        && owner.iter_mut().all(|clause| match &mut clause.statement {
            Statement::Do(Instruction::Task(task))
                if task.details.is_empty() && !task.objects.is_empty() =>
            {
                task.details.push(super::TaskComplement {
                    preposition: preposition.clone(),
                    target: scope_target.clone(),
                });
                true
            }
            statement => {
                context::get_main_target(statement).map(|target| narrow_phrase(target, words));
                context::apply_scope(statement, &preposition, scope_target.clone())
            }
        })
}

/// Appends `words` to the phrase of `target`, so that a control whose name equals the shorter
/// phrase does not take priority.
fn narrow_phrase<'a>(target: &'a mut Target, words: TokenSlice) -> &'a mut Target {
    target.phrase = format!("{} ({})", target.phrase, words.to_text());
    target
}

/// Replaces a described value in the last of `owner` with `example`. Returns false if there is none.
fn apply_example(example: TokenSlice, owner: &mut [Clause]) -> bool {
    let Some(Statement::Do(instruction)) = owner.last_mut().map(|clause| &mut clause.statement)
    else {
        return false;
    };
    if example.is_empty() || example.contains("or|,|etc") {
        return false;
    }
    let is_described =
        |target: &Target| !target.quoted && !target.name.contains(char::is_uppercase);
    match instruction {
        Instruction::Fill {
            value: value @ (InputValue::Data(_) | InputValue::Ambiguous(_)),
            target,
        } => {
            if let InputValue::Data(name) = value {
                target.get_or_insert_with(|| target::from_name(name));
            }
            *value = InputValue::Literal(example.to_value());
        }
        Instruction::Select { options, from }
            if options.len() == 1 && is_described(&options[0]) =>
        {
            let described = std::mem::replace(&mut options[0], target::from_literal(example));
            from.get_or_insert_with(|| target::from_name(&described.name));
        }
        Instruction::Search { query, .. } if is_described(query) && query.limits.is_empty() => {
            *query = target::from_literal(example);
        }
        _ => return false,
    }
    true
}

fn is_command(words: TokenSlice) -> bool {
    let starts_step = |words: TokenSlice| {
        let body = clause::strip_fillers(words);
        prohibition::starts_with_prohibition(body)
            || (starts_command(body) && !body.starts_with("see"))
    };
    words.contains("should|must")
        || starts_step(words)
        || words.splits(".|,|;|then|and|but").any(|(_, rest)| starts_step(rest))
}
