//! Finds phrases in text, ignoring case, accents and spacing.

use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Concatenated lower-case letters and digits, with the offset of each word.
#[derive(Debug, Clone, Default)]
pub struct NormalizedText {
    letters: String,
    /// Ascending offsets into `letters`.
    word_offsets: Vec<usize>,
}

impl NormalizedText {
    pub fn new(text: &str) -> NormalizedText {
        let mut normalized = NormalizedText::default();
        let mut previous = ' ';
        for letter in
            text.nfkd().filter(|&character| !is_combining_mark(character) && !is_ignored(character))
        {
            if letter.is_alphanumeric() || letter == '🗑' {
                let starts_word = !previous.is_alphanumeric()
                    || (previous.is_lowercase() && letter.is_uppercase())
                    || previous.is_numeric() != letter.is_numeric()
                    || is_unspaced(previous)
                    || is_unspaced(letter);
                if starts_word {
                    normalized.word_offsets.push(normalized.letters.len());
                }
                match letter {
                    'ß' => normalized.letters.push_str("ss"),
                    'ς' => normalized.letters.push('σ'),
                    'ı' => normalized.letters.push('i'),
                    _ => normalized.letters.extend(letter.to_lowercase()),
                }
            }
            previous = letter;
        }
        normalized
    }

    pub fn letters(&self) -> &str {
        &self.letters
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        let ends = self.word_offsets.iter().skip(1).copied().chain([self.letters.len()]);
        self.word_offsets.iter().zip(ends).map(|(&start, end)| &self.letters[start..end])
    }

    pub fn word_count(&self) -> usize {
        self.word_offsets.len()
    }

    fn is_boundary(&self, offset: usize) -> bool {
        offset == self.letters.len() || self.word_offsets.binary_search(&offset).is_ok()
    }

    /// Returns the first range at which the words of `other` occur consecutively.
    pub fn find(&self, other: &NormalizedText) -> Option<Range<usize>> {
        let mut spans = self.word_offsets.iter().map(|&start| start..start + other.letters.len());
        spans.find(|span| {
            !span.is_empty()
                && self.letters[span.start..].starts_with(&other.letters)
                && self.is_boundary(span.end)
        })
    }

    pub fn remove(&mut self, span: Range<usize>) {
        self.word_offsets.retain(|start| !span.contains(start));
        self.word_offsets
            .iter_mut()
            .filter(|offset| **offset >= span.end)
            .for_each(|offset| *offset -= span.len());
        self.letters.replace_range(span, "");
    }
}

/// Matches apostrophes, and invisible characters that do not separate words.
fn is_ignored(letter: char) -> bool {
    matches!(letter, '\'' | '’' | '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{feff}')
        || matches!(letter, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(letter, '\u{2060}'..='\u{206f}' | '\u{e0000}'..='\u{e007f}')
}

/// Kana and Han, in which any character may start a word.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

enum PatternToken {
    Start,
    End,
    Gap,
    OneOf(Vec<String>),
}

/// Comma-separated phrase patterns. In a phrase, `a/b` is either word, `..` is up to four other
/// words, and `^` and `$` anchor the start and end of the text.
pub struct PhrasePatterns(Vec<Vec<PatternToken>>);

const MAX_GAP_WORDS: usize = 4;

/// A list from `vocabulary`, read on first use.
macro_rules! phrases {
    ($list:ident) => {{
        static PHRASES: std::sync::LazyLock<PhrasePatterns> = std::sync::LazyLock::new(|| {
            PhrasePatterns::new(crate::guard::controls::vocabulary::$list)
        });
        &*PHRASES
    }};
}
pub(super) use phrases;

impl PhrasePatterns {
    pub fn new(list: &str) -> PhrasePatterns {
        let normalize = |word: &str| match word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            true => word.to_owned(),
            false => NormalizedText::new(word).letters,
        };
        let parse_token = |word: &str| match word {
            "^" => PatternToken::Start,
            "$" => PatternToken::End,
            ".." => PatternToken::Gap,
            _ => PatternToken::OneOf(word.split('/').map(normalize).collect()),
        };
        let phrases = list.split(',').filter(|phrase| !phrase.trim().is_empty());
        PhrasePatterns(
            phrases.map(|phrase| phrase.split_whitespace().map(parse_token).collect()).collect(),
        )
    }

    /// Returns the leftmost-longest match of any phrase in `text`.
    pub fn find(&self, text: &NormalizedText) -> Option<Range<usize>> {
        text.word_offsets.iter().find_map(|&start| {
            let ends = self.0.iter().filter_map(|phrase| find_match_end(phrase, text, start));
            Some(start..ends.max()?)
        })
    }

    pub fn is_match(&self, text: &NormalizedText) -> bool {
        self.find(text).is_some()
    }

    pub fn remove_from(&self, text: &mut NormalizedText) {
        while let Some(span) = self.find(text) {
            text.remove(span);
        }
    }
}

fn find_match_end(phrase: &[PatternToken], text: &NormalizedText, offset: usize) -> Option<usize> {
    let Some((token, rest)) = phrase.split_first() else {
        return text.is_boundary(offset).then_some(offset);
    };
    let match_rest = |offset| find_match_end(rest, text, offset);
    match token {
        PatternToken::Start => (offset == 0).then(|| match_rest(offset))?,
        PatternToken::End => (offset == text.letters.len()).then_some(offset),
        PatternToken::Gap => match_rest(offset).or_else(|| {
            let later = text.word_offsets.iter().copied().filter(|&start| start > offset);
            text.is_boundary(offset).then(|| later.take(MAX_GAP_WORDS).find_map(match_rest))?
        }),
        PatternToken::OneOf(words) => {
            let remaining = &text.letters.as_bytes()[offset..];
            let matching = words.iter().filter(|word| remaining.starts_with(word.as_bytes()));
            matching.filter_map(|word| match_rest(offset + word.len())).max()
        }
    }
}
