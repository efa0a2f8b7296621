//! Steps that put values into fields.

use super::{
    reject_clause,
    syntax::{ElementKind, InputValue, Instruction, Selector, Statement, Target},
    target,
    vocabulary::DATA_NOUNS,
};
use crate::text::{token::TokenKind, token_slice::TokenSlice};

/// Adjectives of a value that `data` would not contain.
pub const UNSPECIFIED: &str = "invalid|wrong|incorrect|bad|random|different|malformed|nonexistent|\
    non-existent|expired|unknown|blank|empty|long|short|weak|something|anything";

const FORM_NOUNS: &str = "form|details|information|info|data|credentials|fields|values|following";

const MISSING_VALUE_SUGGESTION: &str = "give the value in quotes, as in: Type \"abc\" into Email";

/// Parses the arguments of `Type` or `Enter`.
pub fn parse_enter(words: TokenSlice) -> Vec<Statement> {
    let words = words.trim_prefix(":");
    if let Some(form) = parse_form(words) {
        return vec![form];
    }
    if let Some(statements) = parse_case_conversion(words) {
        return statements;
    }
    let items = words.split_items();
    let has_destination = |item: &TokenSlice| split_destination(*item).is_some();
    if items.len() > 1 && items.iter().all(has_destination) {
        return items.into_iter().map(parse_single_entry).collect();
    }
    // `the username "a" and the password "b" into the text fields`
    let generic_destination = split_destination(words)
        .filter(|(_, destination)| destination.ends_with("fields|boxes|inputs|form|textboxes"));
    let items = generic_destination.map_or(words, |(values, _)| values).split_items();
    let names_field = |item: &TokenSlice| {
        split_labelled_value(*item).is_some()
            || has_destination(item)
            || strip_noun_modifiers(*item).matches(DATA_NOUNS)
    };
    if items.len() > 1 && items.iter().all(names_field) {
        let from_data = |item| {
            Statement::Do(Instruction::Fill {
                target: None,
                value: InputValue::Data(strip_noun_modifiers(item).to_text()),
            })
        };
        return items
            .into_iter()
            .map(|item| {
                if strip_noun_modifiers(item).matches(DATA_NOUNS) {
                    from_data(item)
                } else {
                    parse_single_entry(item)
                }
            })
            .collect();
    }
    if let Some((values, destinations)) = split_destination(words)
        && values.split_items().len() > 1
        && values.split_items().iter().all(|value| value.get_quoted_text().is_some())
    {
        let (values, destinations) =
            (values.split_items(), target::parse_target_list(destinations));
        if values.len() != destinations.len() {
            return vec![reject_clause(
                "write one step for each value, as in: Type \"a\" into Name",
            )];
        }
        return values
            .into_iter()
            .zip(destinations)
            .map(|(value, destination)| build_fill(Some(destination), value))
            .collect();
    }
    match split_destination(words) {
        Some((value, destinations))
            if destinations.starts_with("both the|both") && destinations.contains("and") =>
        {
            target::parse_target_list(destinations)
                .into_iter()
                .map(|destination| build_fill(Some(destination), value))
                .collect()
        }
        _ => vec![parse_single_entry(words)],
    }
}

/// Parses `"ann" in upper case into Name`.
fn parse_case_conversion(words: TokenSlice) -> Option<Vec<Statement>> {
    const UPPER: &str = "upper case|uppercase|upper-case|capitals|capital letters|caps";
    let (value, case) =
        words.split_once("in|in all").filter(|(value, _)| value.get_quoted_text().is_some())?;
    let destination =
        case.strip_prefix(UPPER).or(case.strip_prefix("lower case|lowercase|lower-case"))?;
    let text = value.get_quoted_text().filter(|text| !text.contains('{'))?;
    let text = if case.starts_with(UPPER) { text.to_uppercase() } else { text.to_lowercase() };
    let target = destination
        .trim_prefix("letters")
        .trim_prefix("in|into")
        .into_non_empty()
        .map(target::parse_noun_phrase);
    Some(vec![Statement::Do(Instruction::Fill { target, value: InputValue::Literal(text) })])
}

fn parse_single_entry(words: TokenSlice) -> Statement {
    // `Enter the username as "ann"`
    if let Some((label, value)) = words.split_once("as")
        && !label.iter().any(|word| word.is_literal())
        && (strip_noun_modifiers(label).matches(DATA_NOUNS)
            || (value.len() == 1 && value[0].is_literal()))
    {
        return build_fill(Some(target::parse_noun_phrase(label)), value);
    }
    if let Some((value, destination)) = split_destination(words) {
        let mut destination = target::parse_noun_phrase(destination);
        let Some((label, value)) = split_labelled_value(value) else {
            return build_fill(Some(destination), value);
        };
        let label = label.map(target::parse_noun_phrase);
        if let Some(label) = label.filter(|_| {
            (destination.name.is_empty() && destination.selector != Some(Selector::All))
                || destination.kind == Some(ElementKind::Form)
        }) {
            destination = match destination.kind {
                Some(ElementKind::Field) => Target {
                    kind: destination.kind,
                    selector: destination.selector,
                    within: destination.within,
                    ..label
                },
                _ => Target { within: Some(Box::new(destination)), ..label },
            };
        }
        return build_fill(Some(destination), value);
    }
    match split_labelled_value(words) {
        Some((label, value)) => build_fill(label.map(target::parse_noun_phrase), value),
        None if words.strip_plain_prefix("the|a|an").is_some()
            && words.len() > 1
            && !words.contains(UNSPECIFIED)
            && !words.has_quotation() =>
        {
            Statement::Do(Instruction::Fill {
                target: None,
                value: InputValue::Data(strip_noun_modifiers(words).to_text()),
            })
        }
        None => build_fill(None, words),
    }
}

fn split_destination(words: TokenSlice) -> Option<(TokenSlice, TokenSlice)> {
    let after_quotation = words
        .splits("into|in|in to|on|to|as|for|under|at|inside")
        .find(|(value, _)| value[value.len() - 1].is_quoted());
    after_quotation
        .or_else(|| words.split_once("into|in to"))
        .or_else(|| words.split_once("in the|as the|for the"))
        .or_else(|| words.rsplit_once("in|as"))
        .or_else(|| {
            words.rsplit_once("for").filter(|(_, destination)| {
                destination.matches(DATA_NOUNS) || destination.ends_with("field")
            })
        })
}

/// Splits `the username "kenda"` or `Name: Ann` into label and value. `the text "x"` has no label.
fn split_labelled_value(words: TokenSlice) -> Option<(Option<TokenSlice>, TokenSlice)> {
    let words = words.strip_article();
    let last = words.len().checked_sub(1).filter(|&last| last > 0)?;
    let quoted = (words[last].is_quoted() && !words.slice_to(last).has_quotation())
        .then(|| (words.slice_to(last).trim_punctuation(), words.slice_from(last)));
    let known = words.strip_prefix(DATA_NOUNS).filter(|value| {
        let is_secret = words.starts_with("password|passphrase|username|user name")
            && !value.starts_with("again|confirmation|and|field|twice|from");
        !value.is_empty()
            && !value.starts_with(",|and")
            && (is_secret
                || (words.starts_plain() && !value.starts_plain())
                || value[0].is_literal())
    });
    let (label, value) =
        quoted.or(known.map(|value| (words.slice_before(value), value.trim_prefix(":"))))?;
    Some((
        (!label.matches("text|value|word|words|string|number|phrase|following|following text"))
            .then_some(label),
        value,
    ))
}

fn strip_noun_modifiers(words: TokenSlice) -> TokenSlice {
    words
        .strip_article()
        .trim_prefix("my|your|our")
        .trim_prefix("valid|correct|same")
        .trim_suffix("again")
}

pub fn build_fill(target: Option<Target>, words: TokenSlice) -> Statement {
    let described = words
        .strip_plain_prefix("the|a|an|my|your|some|valid|invalid|wrong")
        .is_some_and(|rest| !rest.is_empty());
    let words = words
        .strip_prefix("the value|the text|value|text")
        .filter(|rest| rest.get_quoted_text().is_some())
        .unwrap_or(words);
    let value = if words.is_empty()
        || (described && words.contains(UNSPECIFIED))
        || words.matches("something|anything")
    {
        return reject_clause(MISSING_VALUE_SUGGESTION);
    } else if let Some(text) = words.get_quoted_text() {
        InputValue::Literal(text)
    } else if words.has_quotation() {
        return reject_clause(
            "put the whole value in one pair of quotes, as in: Type \"abc\" into Email",
        );
    } else if described
        && (strip_noun_modifiers(words).matches(DATA_NOUNS)
            || words.starts_with("my|your|a valid|valid"))
    {
        InputValue::Data(strip_noun_modifiers(words).to_text())
    } else if !described
        && words.iter().any(|word| word.is_literal() || word.kind == TokenKind::Parenthetical)
    {
        InputValue::Literal(words.to_text())
    } else {
        InputValue::Ambiguous(words.to_text())
    };
    Statement::Do(Instruction::Fill { target, value })
}

/// Parses the arguments of `Fill in`.
pub fn parse_fill_in(words: TokenSlice) -> Vec<Statement> {
    if let Some(form) = parse_form(words) {
        return vec![form];
    }
    if words.contains("with") {
        return parse_assignments(words, "with|with :");
    }
    if words.has_quotation() && !words.ends_with("field|box")
        || words.contains("into")
        || split_labelled_value(words).is_some()
    {
        return parse_enter(words);
    }
    let from_data = |target: Target| {
        Statement::Do(Instruction::Fill {
            value: InputValue::Data(target.name.clone()),
            target: Some(target),
        })
    };
    target::parse_target_list(words).into_iter().map(from_data).collect()
}

/// Parses `Country to Spain and City to Madrid`, with `separator` between field and value.
pub fn parse_assignments(words: TokenSlice, separator: &str) -> Vec<Statement> {
    let items = words.split_items();
    let items = if items.iter().all(|item| item.split_once(separator).is_some()) {
        items
    } else {
        vec![words]
    };
    let assign = |item: TokenSlice| {
        let (field, value) = item
            .splits(separator)
            .find(|(_, value)| value.get_quoted_text().is_some())
            .or(item.split_once(separator))?;
        let field = field.strip_prefix("the value of").unwrap_or(field);
        let mut field = target::parse_noun_phrase(field);
        let scope = value
            .first()
            .is_some_and(|first| first.is_literal())
            .then(|| value.slice_from(1).strip_prefix("in|for|on"))
            .flatten();
        let Some(destination) = scope.and_then(TokenSlice::into_non_empty) else {
            return Some(build_fill(Some(field), value));
        };
        field.add_scope(target::parse_noun_phrase(destination));
        Some(build_fill(Some(field), value.slice_to(1)))
    };
    items
        .into_iter()
        .map(|item| assign(item).unwrap_or_else(|| reject_clause(MISSING_VALUE_SUGGESTION)))
        .collect()
}

/// Parses `the delivery details`, `the form with valid data` or `the form with Name: Ann`.
pub fn parse_form(words: TokenSlice) -> Option<Statement> {
    let (name, values) = words
        .split_once("with|using|:|with :|as follows :")
        .unwrap_or((words, TokenSlice::default()));
    let name = name.trim_suffix("as follows|below|with|using");
    if !name.is_empty() && (!name.ends_with(FORM_NOUNS) || name.contains("into|in")) {
        return None;
    }
    if values.contains(UNSPECIFIED) && !values.has_quotation() && !values.contains(":")
        || name.contains(UNSPECIFIED)
    {
        return Some(reject_clause(
            "list the values under this step, one `Label: value` to a line",
        ));
    }
    let fields = if values.is_empty() || (values.ends_with(FORM_NOUNS) && !values.contains(":")) {
        Vec::new()
    } else {
        parse_field_pairs(values)?
    };
    let name = name
        .strip_article()
        .trim_prefixes("all|the|my|your|following|these|valid|required|test|remaining|whole|login");
    let form =
        (!name.is_empty() && !name.matches(FORM_NOUNS)).then(|| target::parse_noun_phrase(name));
    Some(Statement::Do(Instruction::FillForm { form, fields }))
}

fn parse_field_pairs(words: TokenSlice) -> Option<Vec<(String, String)>> {
    let pair = |item| {
        TokenSlice::split_once(item, ":|=")
            .or_else(|| split_labelled_value(item).and_then(|(label, value)| Some((label?, value))))
    };
    let mut pairs = Vec::new();
    let mut rest = words;
    while !rest.is_empty() {
        // A comma belongs to the value unless another pair follows it.
        let next = rest
            .splits(", and|,|;|and")
            .find(|(_, tail)| tail.split_items().first().is_some_and(|item| pair(*item).is_some()));
        let (item, tail) = next.unwrap_or((rest, TokenSlice::default()));
        let (label, value) = pair(item)?;
        pairs.push((label.strip_article().to_value(), value.to_value()));
        rest = tail;
    }
    Some(pairs)
}
