//! Splits text into words, quotations, parentheticals and punctuation.

use std::ops::Range;

#[cfg(test)]
thread_local! {
    /// The number of pattern matches attempted: a cost measure that is independent of machine load.
    pub static MATCH_COUNT: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

#[cfg(test)]
pub(super) fn count_match_attempt() {
    MATCH_COUNT.set(MATCH_COUNT.get() + 1);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Quoted,
    /// Anything in round brackets.
    Parenthetical,
    /// A comma, semicolon, colon or full stop at the end of a word.
    Punctuation,
}

#[derive(Debug, Clone)]
pub struct Token<'a> {
    pub source: &'a str,
    pub span: Range<usize>,
    /// The span without quotes or brackets.
    pub inner: Range<usize>,
    pub kind: TokenKind,
    /// The text that patterns match: lower case, and empty for quotations and parentheticals.
    pub key: String,
    /// Set on the first token of a sentence, whose capital letter does not indicate a name.
    pub starts_sentence: bool,
}

impl<'a> Token<'a> {
    pub fn as_raw_text(&self) -> &'a str {
        // The span of an emphasised word includes its markers.
        &self.source[if self.kind == TokenKind::Word { &self.inner } else { &self.span }.clone()]
    }

    pub fn get_content(&self) -> String {
        unwrap_lines(&self.source[self.inner.clone()])
    }

    pub fn matches(&self, choices: &str) -> bool {
        #[cfg(test)]
        count_match_attempt();
        !self.key.is_empty() && choices.split('|').any(|choice| choice == self.key)
    }

    pub fn is_quoted(&self) -> bool {
        self.kind == TokenKind::Quoted
    }

    /// Returns whether this word starts with a quotation mark that [`tokenize_plain`] found
    /// unclosed.
    pub fn has_unclosed_quote(&self) -> bool {
        self.kind == TokenKind::Word
            && PLAIN_DELIMITERS.iter().any(|(opener, ..)| self.as_raw_text().starts_with(opener))
    }

    /// Returns whether this word is lower case or starts its sentence, and so is not a name.
    pub fn is_plain(&self) -> bool {
        self.kind == TokenKind::Word
            && (self.starts_sentence || self.as_raw_text().starts_with(char::is_lowercase))
    }

    pub fn is_alphabetic(&self) -> bool {
        !self.key.is_empty() && self.key.chars().all(|c| c.is_alphabetic() || c == '-')
    }

    /// Returns whether this is a quotation or a non-English word: `a@b.c`, `1042`, `${PIN}`.
    pub fn is_literal(&self) -> bool {
        let is_symbol = |c: char| !c.is_alphabetic() && !matches!(c, '-' | '\'' | '’');
        self.is_quoted() || (self.kind == TokenKind::Word && self.as_raw_text().contains(is_symbol))
    }
}

/// Joins hard-wrapped lines, and leaves all other spacing as typed.
pub fn unwrap_lines(text: &str) -> String {
    if !text.contains(['\n', '\r']) {
        return text.to_owned();
    }
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(" ")
}

/// How much text a delimiter may enclose.
#[derive(Clone, Copy, PartialEq)]
enum DelimiterMode {
    /// Brackets and Markdown emphasis are delimiters, and a quotation may contain quotation marks.
    Rich,
    /// Only quotation marks are delimiters, and a quotation ends at its first closing mark.
    Plain,
}

/// An opening delimiter, its closing delimiters and the kind of token between them.
type DelimiterPair = (&'static str, &'static [&'static str], TokenKind);

const RICH_DELIMITERS: [DelimiterPair; 12] = [
    ("\"", &["\"", "”"], TokenKind::Quoted),
    ("“", &["”", "\"", "“"], TokenKind::Quoted),
    ("”", &["”"], TokenKind::Quoted),
    ("„", &["“", "”"], TokenKind::Quoted),
    ("'", &["'", "’"], TokenKind::Quoted),
    ("‘", &["’", "'"], TokenKind::Quoted),
    ("`", &["`"], TokenKind::Quoted),
    ("«", &["»"], TokenKind::Quoted),
    ("「", &["」"], TokenKind::Quoted),
    ("**\"", &["\"**"], TokenKind::Quoted),
    ("**", &["**"], TokenKind::Quoted),
    ("(", &[")"], TokenKind::Parenthetical),
];

const DOUBLE_QUOTES: &[&str] = &["\"", "”", "“"];
const SINGLE_QUOTES: &[&str] = &["'", "’"];
const PLAIN_DELIMITERS: [DelimiterPair; 9] = [
    ("\"", DOUBLE_QUOTES, TokenKind::Quoted),
    ("“", DOUBLE_QUOTES, TokenKind::Quoted),
    ("”", DOUBLE_QUOTES, TokenKind::Quoted),
    ("„", DOUBLE_QUOTES, TokenKind::Quoted),
    ("'", SINGLE_QUOTES, TokenKind::Quoted),
    ("‘", SINGLE_QUOTES, TokenKind::Quoted),
    ("’", SINGLE_QUOTES, TokenKind::Quoted),
    ("`", &["`"], TokenKind::Quoted),
    ("«", &["»"], TokenKind::Quoted),
];
const PLAIN_PUNCTUATION: [char; 5] = ['.', ',', ';', ':', '!'];

/// Tokenizes `range` of `source`. Text in brackets or in `**` is one token, as a quotation is.
pub fn tokenize_source(source: &str, range: Range<usize>) -> Vec<Token<'_>> {
    unwrap_negations(Lexer::new(source, range.end, DelimiterMode::Rich).scan_tokens(range.start))
}

/// Tokenizes `source` so that no token hides words that follow a closing quotation mark. Brackets
/// and emphasis markers stay in their words, and a run of `.,;:!` after a token is one token.
pub fn tokenize_plain(source: &str) -> Vec<Token<'_>> {
    Lexer::new(source, source.len(), DelimiterMode::Plain).scan_tokens(0)
}

const MAX_NEGATION_LENGTH: usize = 60;
const NEGATIONS: &str = "not|never|no|cannot|can't|don't|doesn't|didn't|isn't|aren't|wasn't|\
    weren't|won't|shouldn't|mustn't|hasn't|haven't";
const NEGATION_HELPERS: &str = "do|does|did|is|are|was|were|should|must|will|can|has|have|longer";
/// Words before which a quotation is a name or a value.
const NAME_FOLLOWERS: &str = "in|into|inside|on|at|to|from|for|of|as|under|next|and|or|then|if|\
    when|once|twice|again|is|are|was|should|must|does|has|button|link|option|checkbox|radio|tab|\
    field|text|label|row|message|heading|here";
const VALUE_VERBS: &str = "click|press|tap|select|choose|pick|type|enter|check|on|for|with";

/// Replaces each emphasised or quoted negation, such as `**doesn't**`, with plain words.
fn unwrap_negations(tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let mut result: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match parse_negation(&token, result.last(), tokens.peek()) {
            Some(mut words) => {
                words[0].span.start = token.span.start;
                words.last_mut().into_iter().for_each(|last| last.span.end = token.span.end);
                result.extend(words);
            }
            None => result.push(token),
        }
    }
    result
}

/// Returns the words of `token` if it is a negation between `previous` and `next`, and not a name.
fn parse_negation<'a>(
    token: &Token<'a>,
    previous: Option<&Token>,
    next: Option<&Token>,
) -> Option<Vec<Token<'a>>> {
    let text = &token.source[token.span.clone()];
    let marker_length = text.len() - text.trim_start_matches(['*', '_']).len();
    let is_emphasis = marker_length > 0 && !text[marker_length..].starts_with('"');
    let inner = match token.kind {
        TokenKind::Quoted => token.inner.clone(),
        TokenKind::Word
            if is_emphasis
                && text.len() > 2 * marker_length
                && text.ends_with(&text[..marker_length]) =>
        {
            token.span.start + marker_length..token.span.end - marker_length
        }
        _ => return None,
    };
    if inner.len() > MAX_NEGATION_LENGTH || previous.is_some_and(|word| word.matches(VALUE_VERBS)) {
        return None;
    }
    let words = tokenize_source(token.source, inner);
    words
        .iter()
        .find(|word| !word.matches(NEGATION_HELPERS))
        .filter(|word| word.matches(NEGATIONS))?;
    let is_capitalised = |word: &Token| {
        word.as_raw_text().starts_with(char::is_uppercase)
            && word.as_raw_text().contains(char::is_lowercase)
    };
    let starts_sentence = previous.is_none_or(|word| word.kind == TokenKind::Punctuation);
    let is_name = is_capitalised(&words[0]) && !starts_sentence;
    let precedes_verb = next.is_some_and(|word| {
        word.kind == TokenKind::Word
            && word.as_raw_text().starts_with(char::is_lowercase)
            && !word.matches(NAME_FOLLOWERS)
            && !(starts_sentence
                && is_capitalised(&words[0])
                && word.key.ends_with('s')
                && !word.matches("press"))
    });
    let follows_helper = previous.is_some_and(|word| word.matches(NEGATION_HELPERS))
        && next.is_some_and(|word| word.kind != TokenKind::Punctuation);
    let is_grammar =
        if words.iter().all(|word| word.matches(NEGATIONS) || word.matches(NEGATION_HELPERS)) {
            precedes_verb
                || follows_helper && (is_emphasis || words[0].matches("not"))
                || words[0].matches(NEGATION_HELPERS)
                || words[0].key.ends_with("n't") && !starts_sentence
        } else {
            // `**is not visible**`, `**Do not click** "Pay"`
            is_emphasis
                && (!starts_sentence
                    || !words[0].matches("no|not")
                        && !next.is_some_and(|word| {
                            word.matches(NAME_FOLLOWERS) || word.key.ends_with('s')
                        }))
        };
    (is_grammar && !is_name).then_some(words)
}

pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

struct Lexer<'a> {
    source: &'a str,
    end: usize,
    mode: DelimiterMode,
    delimiters: &'static [DelimiterPair],
    tokens: Vec<Token<'a>>,
    /// Marks the opening delimiters with no later closing delimiter, which keeps the scan linear.
    unclosed: Vec<bool>,
    unclosed_brace: bool,
}

impl<'a> Lexer<'a> {
    fn new(source: &'a str, end: usize, mode: DelimiterMode) -> Self {
        let delimiters: &'static [DelimiterPair] = match mode {
            DelimiterMode::Rich => &RICH_DELIMITERS,
            DelimiterMode::Plain => &PLAIN_DELIMITERS,
        };
        let unclosed = vec![false; delimiters.len()];
        Lexer { source, end, mode, delimiters, tokens: Vec::new(), unclosed, unclosed_brace: false }
    }

    fn scan_tokens(mut self, mut position: usize) -> Vec<Token<'a>> {
        while let Some(skipped) = self.source[position..self.end].find(|c| !is_space(c)) {
            position += skipped;
            position = self.scan_delimited(position).unwrap_or_else(|| self.scan_word(position));
        }
        self.tokens
    }

    fn push(&mut self, span: Range<usize>, inner: Range<usize>, kind: TokenKind) {
        let key = match (kind, &self.source[span.clone()]) {
            (TokenKind::Quoted | TokenKind::Parenthetical, _) => String::new(),
            (_, text) => text.trim_end_matches(['!', '?']).to_lowercase().replace('’', "'"),
        };
        self.tokens.push(Token {
            source: self.source,
            span,
            inner,
            kind,
            key,
            starts_sentence: false,
        });
    }

    fn scan_delimited(&mut self, position: usize) -> Option<usize> {
        let rest = &self.source[position..self.end];
        let index = self.delimiters.iter().position(|(opener, ..)| rest.starts_with(opener))?;
        let (opener, closers, kind) = self.delimiters[index];
        if self.unclosed[index] {
            return None;
        }
        let body = &rest[opener.len()..];
        let close = body.char_indices().find_map(|(offset, _)| {
            let closer = closers.iter().find(|closer| body[offset..].starts_with(**closer))?;
            let after = &body[offset + closer.len()..];
            let closes = match self.mode {
                DelimiterMode::Rich => !body[..offset].ends_with('\\') && is_word_boundary(after),
                // An apostrophe inside a word is not a closing quote.
                DelimiterMode::Plain => !after.starts_with(char::is_alphanumeric),
            };
            closes.then_some((offset, closer.len()))
        });
        let Some((length, closer)) = close else {
            self.unclosed[index] = true;
            return None;
        };
        let inner = position + opener.len()..position + opener.len() + length;
        let end = inner.end + closer;
        self.push(position..end, inner, kind);
        if self.mode == DelimiterMode::Rich {
            return Some(end);
        }
        let next =
            self.end - self.source[end..self.end].trim_start_matches(PLAIN_PUNCTUATION).len();
        self.push_non_empty(end..next, TokenKind::Punctuation);
        Some(next)
    }

    fn push_non_empty(&mut self, span: Range<usize>, kind: TokenKind) {
        if !span.is_empty() {
            self.push(span.clone(), span, kind);
        }
    }

    fn scan_word(&mut self, position: usize) -> usize {
        let end = self.find_word_end(position);
        let text = &self.source[position..end];
        let stem = match self.mode {
            DelimiterMode::Rich
                if text.ends_with([',', ';', ':', '.']) && !text.ends_with("...") =>
            {
                end - 1
            }
            DelimiterMode::Rich => end,
            DelimiterMode::Plain => position + text.trim_end_matches(PLAIN_PUNCTUATION).len(),
        };
        self.push_non_empty(position..stem, TokenKind::Word);
        self.push_non_empty(stem..end, TokenKind::Punctuation);
        end
    }

    /// Spaces inside `${NAME:-a b}` and `{{order number}}` do not end a word.
    fn find_word_end(&mut self, start: usize) -> usize {
        let mut position = start;
        while let Some(c) = self.source[position..self.end].chars().next().filter(|c| !is_space(*c))
        {
            let rest = &self.source[position..self.end];
            if position == start && matches!(c, ',' | ';') {
                return position + 1;
            }
            position += c.len_utf8();
            if (rest.starts_with("${") || rest.starts_with("{{")) && !self.unclosed_brace {
                match rest.find('}') {
                    Some(close) => position += close,
                    None => self.unclosed_brace = true,
                }
            }
        }
        position
    }
}

/// Whether a closing quote or bracket may stand before `after`.
fn is_word_boundary(after: &str) -> bool {
    let after = after.strip_prefix("'s").or_else(|| after.strip_prefix("’s")).unwrap_or(after);
    let mut chars = after.chars();
    match chars.next() {
        None | Some(',' | ';') => true,
        Some('.' | ':' | '!' | '?' | ')') => chars.next().is_none_or(|c| !c.is_alphanumeric()),
        Some(c) => is_space(c),
    }
}
