//! A slice of tokens, and the pattern matching that every parser uses.
//!
//! A pattern lists `|`-separated alternatives of one or more words: `log in|sign in|login`.
//! The longest matching alternative is used.

use std::ops::{Deref, Range};

use super::token::{Token, TokenKind, unwrap_lines};

#[derive(Debug, Clone, Copy, Default)]
pub struct TokenSlice<'a>(&'a [Token<'a>]);

impl<'a> Deref for TokenSlice<'a> {
    type Target = [Token<'a>];

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl<'a> TokenSlice<'a> {
    pub fn new(tokens: &'a [Token<'a>]) -> Self {
        TokenSlice(tokens)
    }

    pub fn slice_from(self, index: usize) -> Self {
        TokenSlice(&self.0[index.min(self.len())..])
    }

    pub fn slice_to(self, index: usize) -> Self {
        TokenSlice(&self.0[..index.min(self.len())])
    }

    /// Returns the tokens before `rest`, which must be a suffix of this slice.
    pub fn slice_before(self, rest: TokenSlice) -> Self {
        self.slice_to(self.len() - rest.len())
    }

    pub fn span(self) -> Range<usize> {
        self.first().zip(self.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
    }

    /// Returns the source text, with wrapped lines joined.
    pub fn to_text(self) -> String {
        self.first().map_or_else(String::new, |first| unwrap_lines(&first.source[self.span()]))
    }

    /// Returns the text inside the quotes if the slice is a single quoted token.
    pub fn get_quoted_text(self) -> Option<String> {
        match self.0 {
            [only] if only.is_quoted() => Some(only.get_content()),
            _ => None,
        }
    }

    /// Returns the source text, without the quotes if the slice is a single quoted token.
    pub fn to_value(self) -> String {
        self.get_quoted_text().unwrap_or_else(|| self.to_text())
    }

    pub fn to_lowercase(self) -> String {
        self.iter().map(|token| token.key.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn has_quotation(self) -> bool {
        self.iter().any(Token::is_quoted)
    }

    pub fn starts_plain(self) -> bool {
        self.first().is_some_and(Token::is_plain)
    }

    pub fn into_non_empty(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }

    /// Returns the tokens after `pattern`, if the slice starts with it.
    pub fn strip_prefix(self, pattern: &str) -> Option<Self> {
        #[cfg(test)]
        super::token::count_match_attempt();
        let first = self.first().map(|token| token.key.as_str()).filter(|key| !key.is_empty())?;
        let choices = pattern.split('|').filter(|choice| choice.starts_with(first));
        choices
            .filter_map(|choice| match_length(self.iter(), choice.split(' ')))
            .max()
            .map(|length| self.slice_from(length))
    }

    /// Returns the tokens before `pattern`, if the slice ends with it.
    pub fn strip_suffix(self, pattern: &str) -> Option<Self> {
        let last = self.last().map(|token| token.key.as_str()).filter(|key| !key.is_empty())?;
        let choices = pattern.split('|').filter(|choice| choice.ends_with(last));
        let longest =
            choices.filter_map(|choice| match_length(self.iter().rev(), choice.rsplit(' '))).max();
        longest.map(|length| self.slice_to(self.len() - length))
    }

    /// Like `strip_prefix`, but only if the first token is plain (see `Token::is_plain`).
    pub fn strip_plain_prefix(self, pattern: &str) -> Option<Self> {
        self.strip_prefix(pattern).filter(|_| self.starts_plain())
    }

    pub fn starts_with(self, pattern: &str) -> bool {
        self.strip_prefix(pattern).is_some()
    }

    pub fn ends_with(self, pattern: &str) -> bool {
        self.strip_suffix(pattern).is_some()
    }

    pub fn matches(self, pattern: &str) -> bool {
        self.strip_prefix(pattern).is_some_and(|rest| rest.is_empty())
    }

    pub fn contains(self, pattern: &str) -> bool {
        (0..self.len()).any(|index| self.slice_from(index).starts_with(pattern))
    }

    pub fn contains_plain(self, pattern: &str) -> bool {
        (0..self.len()).any(|index| self.slice_from(index).strip_plain_prefix(pattern).is_some())
    }

    pub fn trim_prefix(self, pattern: &str) -> Self {
        self.strip_prefix(pattern).unwrap_or(self)
    }

    pub fn trim_prefixes(mut self, pattern: &str) -> Self {
        while let Some(rest) = self.strip_prefix(pattern) {
            self = rest;
        }
        self
    }

    pub fn trim_suffix(self, pattern: &str) -> Self {
        self.strip_suffix(pattern).unwrap_or(self)
    }

    /// Removes `pattern` from the start of the slice, and returns whether it was there.
    pub fn consume_prefix(&mut self, pattern: &str) -> bool {
        self.strip_prefix(pattern).map(|rest| *self = rest).is_some()
    }

    /// Removes `pattern` from the end of the slice, and returns whether it was there.
    pub fn consume_suffix(&mut self, pattern: &str) -> bool {
        self.strip_suffix(pattern).map(|rest| *self = rest).is_some()
    }

    /// Removes leading and trailing punctuation.
    pub fn trim_punctuation(self) -> Self {
        let is_word = |token: &Token| {
            token.kind != TokenKind::Punctuation
                && !(token.key.is_empty() && token.kind == TokenKind::Word)
        };
        let end = self.iter().rposition(is_word).map_or(0, |last| last + 1);
        self.slice_to(end).slice_from(
            self.iter().position(|token| token.kind != TokenKind::Punctuation).unwrap_or(end),
        )
    }

    /// Iterates, left to right, over each split at `pattern` that has tokens on both sides.
    pub fn splits(self, pattern: &str) -> impl DoubleEndedIterator<Item = (Self, Self)> {
        (1..self.len()).filter_map(move |index| {
            Some((
                self.slice_to(index),
                self.slice_from(index).strip_prefix(pattern)?.into_non_empty()?,
            ))
        })
    }

    pub fn split_once(self, pattern: &str) -> Option<(Self, Self)> {
        self.splits(pattern).next()
    }

    pub fn rsplit_once(self, pattern: &str) -> Option<(Self, Self)> {
        self.splits(pattern).next_back()
    }

    /// Splits `A, B and C` into its items.
    pub fn split_items(self) -> Vec<Self> {
        let mut items = Vec::new();
        let mut rest = self;
        while let Some((item, tail)) = rest.split_once(", and|and|,") {
            items.push(item);
            rest = tail;
        }
        items.extend(rest.into_non_empty());
        items
    }

    /// Removes a leading article. The capitals in `The Hobbit` and `A` make them names.
    pub fn strip_article(self) -> Self {
        let Some(rest) = self.strip_prefix("the|a|an").and_then(TokenSlice::into_non_empty) else {
            return self;
        };
        let is_name = !self.starts_plain()
            && (self.starts_with("a") || !(rest.starts_plain() || rest[0].is_quoted()));
        if is_name || rest.starts_with("and|or|,") { self } else { rest }
    }
}

fn match_length<'t>(
    mut tokens: impl Iterator<Item = &'t Token<'t>>,
    mut words: impl Iterator<Item = &'t str>,
) -> Option<usize> {
    words.try_fold(0, |length, word| (tokens.next()?.key == word).then_some(length + 1))
}
