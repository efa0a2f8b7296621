//! One line of a block: its bullet or number, and whether it is a heading or `Label: value`.

use std::ops::Range;

use super::{
    MAX_WORDS, clause, comment, prohibition, question,
    vocabulary::{DETERMINERS, PREPOSITIONS, STEP_VERBS, is_declarative, starts_with_known_verb},
};
use crate::text::{
    token::{Token, is_space, tokenize_source},
    token_slice::TokenSlice,
};

pub struct TokenizedLine<'a> {
    /// The span without indentation, bullet and number.
    pub span: Range<usize>,
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub marker: ListMarker,
    pub after_blank: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListMarker {
    None,
    Bullet,
    Number,
    /// `## Checkout`, `**Steps**`
    Heading,
}

/// Returns the lines of `source` that contain words.
pub fn parse_lines(source: &str) -> Vec<TokenizedLine<'_>> {
    let mut lines = Vec::new();
    let (mut start, mut after_blank) = (0, false);
    for raw_line in source.split_inclusive(['\n', '\r']) {
        let end = start + raw_line.trim_end_matches(is_space).len();
        let (marker, text) = strip_marker(source[start..end].trim_start_matches(is_space));
        let bold = text
            .strip_prefix("**")
            .and_then(|text| text.strip_suffix("**"))
            .filter(|inner| !inner.contains("**"));
        let span = bold.map_or(end - text.len()..end, |inner| end - 2 - inner.len()..end - 2);
        if text.starts_with("```") || text.chars().all(|c| "-=_*#~ ".contains(c)) {
            after_blank |= !(raw_line == "\n" && source[..start].ends_with('\r'));
        } else {
            let tokens = tokenize_source(source, span.clone());
            let words = TokenSlice::new(&tokens);
            let is_title = bold.is_some()
                && marker == ListMarker::None
                && words.len() <= 3
                && !starts_with_known_verb(words)
                && !is_declarative(words);
            let marker = if is_title { ListMarker::Heading } else { marker };
            lines.push(TokenizedLine {
                text: &source[span.clone()],
                span,
                tokens,
                marker,
                after_blank,
            });
            after_blank = false;
        }
        start += raw_line.len();
    }
    lines
}

fn strip_marker(mut text: &str) -> (ListMarker, &str) {
    let mut marker = ListMarker::None;
    while let Some((word, rest)) = text.split_once(is_space) {
        let rest = rest.trim_start_matches(is_space);
        let (found, rest) = match word {
            "-" | "*" | "+" | "•" | "–" | "—" | "◦" | "·" | "▪" | ">" | "[x]" | "[]" | "☐" => {
                (ListMarker::Bullet, rest)
            }
            "[" if rest.starts_with("] ") => (ListMarker::Bullet, rest[2..].trim_start()),
            _ if word.chars().all(|c| c == '#') => (ListMarker::Heading, rest),
            _ if is_number(word) => (ListMarker::Number, rest),
            _ if word.trim_start_matches('*').eq_ignore_ascii_case("step")
                && rest.starts_with(|c: char| c.is_ascii_digit()) =>
            {
                (
                    ListMarker::Number,
                    rest.trim_start_matches(|c: char| c.is_ascii_digit() || ".:)*-–— ".contains(c)),
                )
            }
            _ => break,
        };
        marker = if marker == ListMarker::None { found } else { marker };
        text = rest;
    }
    // `1.Click Save`
    let unnumbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    match unnumbered
        .strip_prefix(['.', ')'])
        .filter(|rest| unnumbered.len() < text.len() && rest.starts_with(char::is_uppercase))
    {
        Some(rest) => (ListMarker::Number, rest),
        None => (marker, text),
    }
}

/// Returns whether `word` is a list number: `3.`, `3)`, `(3)`, `2.1.`, `b)`.
fn is_number(word: &str) -> bool {
    let Some(body) = word.strip_suffix(['.', ')', ':']).map(|body| body.trim_start_matches('('))
    else {
        return false;
    };
    let digits = !body.is_empty()
        && body
            .split('.')
            .all(|part| (1..=3).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit()));
    digits
        || (body.len() == 1 && body.bytes().all(|b| b.is_ascii_lowercase()) && !word.ends_with(':'))
}

impl TokenizedLine<'_> {
    pub fn words(&self) -> TokenSlice<'_> {
        TokenSlice::new(&self.tokens)
    }

    /// Returns at most `MAX_WORDS` tokens, for checks whose cost is superlinear.
    pub fn leading_words(&self) -> TokenSlice<'_> {
        self.words().slice_to(MAX_WORDS)
    }

    /// Parses `Label: value`. With `among_fields`, labels such as `Note` and `Type` are accepted too.
    pub fn parse_field(&self, among_fields: bool) -> Option<(String, String)> {
        let (label, value) = self.split_label()?;
        let (label_tokens, value_tokens) =
            (tokenize_source(label, 0..label.len()), tokenize_source(value, 0..value.len()));
        let (name, value_words) = (TokenSlice::new(&label_tokens), TokenSlice::new(&value_tokens));
        let body = clause::strip_fillers(name.slice_to(MAX_WORDS));
        let quoted_inside = name.has_quotation() && name.len() > 1;
        if name.is_empty()
            || name.len() > 6
            || name.contains(".|,")
            || quoted_inside
            || prohibition::starts_with_prohibition(body)
            || body.starts_with("expected|expect|verify|assert") && !body.contains("date")
        {
            return None;
        }
        let is_heading = name.matches(comment::HEADINGS)
            || name.matches(comment::CAPTIONS)
            || name.matches("url|start url|base url|website|site|questions");
        let is_phrase = body.slice_from(1).contains(DETERMINERS)
            || body.slice_from(1).trim_prefix("of").contains(PREPOSITIONS)
            || body.ends_with("following|that");
        let is_command = (starts_with_known_verb(body) && is_phrase)
            || body.matches(STEP_VERBS)
            || body.starts_with(
                "click|tap|press|go|navigate|open url|open page|visit url|upload file",
            )
            || body.matches("fill in|fill out")
            || question::strip_report_verb(body).is_some()
            || is_declarative(name);
        let is_field = if among_fields {
            let is_warning = name.matches("important|warning|then|finally|next|steps")
                || (is_heading && prohibition::starts_with_prohibition(value_words));
            let could_be_label = name.matches(
                "type|search|login|return|input|ship to|deliver to|send to|assign to|\
             reply to|check in|check out",
            );
            !is_warning
                && (!is_command || could_be_label)
                && !(value.is_empty()
                    && (is_heading || name.ends_with("details|address|information")))
        } else {
            !is_heading
                && !is_command
                && !value.is_empty()
                && !prohibition::starts_with_prohibition(value_words)
        };
        // `Enter password: hunter2`
        let name = name
            .strip_prefix("enter|set|select|choose|fill|fill in")
            .and_then(TokenSlice::into_non_empty)
            .unwrap_or(name);
        is_field.then(|| {
            (name.to_value(), value_words.get_quoted_text().unwrap_or_else(|| value.to_owned()))
        })
    }

    fn split_label(&self) -> Option<(&str, &str)> {
        if let Some(cells) = self.text.strip_prefix('|').and_then(|row| row.strip_suffix('|')) {
            let (label, value) = cells.split_once('|').filter(|(_, value)| !value.contains('|'))?;
            return Some((label.trim(), value.trim()));
        }
        let (label, value) = self.text.split_once(':')?;
        // A colon inside a quotation, as in `"Status: open" is visible`, follows no label.
        let opens_quote = label.split(' ').any(|word| word.starts_with(['"', '“']));
        if opens_quote && label.matches(['"', '“', '”']).count() % 2 == 1 {
            return None;
        }
        let (label, value) = match label.strip_prefix("**") {
            Some(label) => (label.trim_end_matches('*'), value.strip_prefix("**").unwrap_or(value)),
            None => (label, value),
        };
        // A colon with no space after it may belong to a URL, a time or a variable.
        let lacks_space = !value.is_empty() && !value.starts_with(is_space);
        let plain_label = !label.contains(|c: char| !c.is_alphabetic())
            && !value.starts_with("//")
            && label != "localhost";
        (!lacks_space || plain_label).then(|| (label.trim(), value.trim_matches(is_space)))
    }
}
