//! Splits a label into words and into the segments that its punctuation delimits.

use crate::semantics::words;

/// The delimiter before a segment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SegmentSeparator {
    /// The start of the label, a line break, or the end of a question.
    Line,
    /// "or", or a slash.
    Alternative,
    /// An opening bracket.
    Bracket,
    /// A `#` before a number.
    Hash,
    /// A dash, a bar, a bullet or a closing bracket.
    Dash,
    Colon,
    /// A comma or the end of a sentence.
    Comma,
}

/// One word, or one multi-word synonym such as "log in".
#[derive(Debug)]
pub struct LabelWord {
    /// The first token, in lower case.
    pub token: String,
    /// The stem, with one spelling for each group of synonyms.
    pub term: String,
    pub segment_index: usize,
}

impl LabelWord {
    pub fn is_number(&self) -> bool {
        self.token.bytes().all(|byte| byte.is_ascii_digit())
    }
}

pub struct LabelSegment<'a> {
    pub separator: SegmentSeparator,
    pub text: &'a str,
}

pub struct Label<'a> {
    pub segments: Vec<LabelSegment<'a>>,
    pub words: Vec<LabelWord>,
}

const SEPARATORS: [(&str, SegmentSeparator); 19] = [
    ("\n", SegmentSeparator::Line),
    (" or ", SegmentSeparator::Alternative),
    (" / ", SegmentSeparator::Alternative),
    ("(", SegmentSeparator::Bracket),
    ("[", SegmentSeparator::Bracket),
    (" #", SegmentSeparator::Hash),
    (")", SegmentSeparator::Dash),
    ("]", SegmentSeparator::Dash),
    (" - ", SegmentSeparator::Dash),
    (" – ", SegmentSeparator::Dash),
    ("—", SegmentSeparator::Dash),
    ("|", SegmentSeparator::Dash),
    ("·", SegmentSeparator::Dash),
    ("•", SegmentSeparator::Dash),
    (": ", SegmentSeparator::Colon),
    (", ", SegmentSeparator::Comma),
    (". ", SegmentSeparator::Comma),
    ("? ", SegmentSeparator::Line),
    ("! ", SegmentSeparator::Comma),
];

impl<'a> Label<'a> {
    /// Parses `text`. With `splits_at_slash`, "Country/Region" has two alternatives.
    pub fn parse(text: &'a str, splits_at_slash: bool) -> Self {
        let mut segments = Vec::new();
        let (mut start, mut separator) = (0, SegmentSeparator::Line);
        let slash = splits_at_slash.then_some(("/", SegmentSeparator::Alternative));
        for (index, _) in text.char_indices() {
            let mut patterns = SEPARATORS.into_iter().chain(slash);
            if index >= start
                && let Some((pattern, next)) =
                    patterns.find(|(pattern, _)| text[index..].starts_with(pattern))
            {
                segments.push(LabelSegment { separator, text: &text[start..index] });
                (start, separator) = (index + pattern.len(), next);
            }
        }
        segments.push(LabelSegment { separator, text: &text[start..] });
        let mut label_words = Vec::new();
        for (segment_index, segment) in segments.iter().enumerate() {
            let tokens = words::tokenize_text(segment.text);
            label_words.extend(words::merge_synonyms(&tokens).map(|(token, canonical)| {
                LabelWord { token: token.into(), term: words::stem_token(canonical), segment_index }
            }));
        }
        Label { segments, words: label_words }
    }
}
