//! Tokenizes text and scores it against a query, from 0 to 1.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::lexicon::{negation::NAME_NEGATIONS, synonyms::get_synonym_groups};

/// The score of a substring match, if the query or the text has no token.
const SYMBOL_SUBSTRING_SCORE: f32 = 0.6;
const OTHER_CASE_SCORE: f32 = 0.99;
const OTHER_PUNCTUATION_SCORE: f32 = 0.98;
const OTHER_SPACING_SCORE: f32 = 0.96;
const OTHER_INFLECTION_SCORE: f32 = 0.93;
const SYNONYM_SCORE: f32 = 0.89;
/// The base score of a text that starts with the query's terms.
const PREFIX_SCORE: f32 = 0.58;
const INFIX_SCORE: f32 = 0.55;
/// Multiplies the fraction of a text's terms that the query has.
const COVERAGE_WEIGHT: f32 = 0.25;

/// The minimum score of the same words, ignoring case, spacing, inflection and common synonyms.
pub const EQUIVALENT_SCORE: f32 = 0.85;
/// The minimum score of a text that has all of the query's words and others.
pub const CONTAINS_SCORE: f32 = 0.5;
/// The minimum score of a label that names a control. A few words in a long label score lower.
pub const MIN_LABEL_SCORE: f32 = 0.6;
const MAX_TOKENIZED_LENGTH: usize = 2000;

const STOP_WORDS: [&str; 22] = [
    "a", "an", "the", "to", "of", "my", "your", "this", "that", "its", "for", "as", "s", "please",
    "is", "and", "with", "now", "here", "our", "their", "me",
];

/// Splits `text` into lower-case words and numbers without accents. In scripts without spaces,
/// each character is a token.
pub fn tokenize_text(text: &str) -> Vec<String> {
    let mut tokens = vec![String::new()];
    for character in
        text.nfkd().take(MAX_TOKENIZED_LENGTH).filter(|character| !is_combining_mark(*character))
    {
        let is_single_token = matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}');
        if (is_single_token || !character.is_alphanumeric())
            && tokens.last().is_some_and(|last| !last.is_empty())
        {
            tokens.push(String::new());
        }
        if let Some(last) = tokens.last_mut().filter(|_| character.is_alphanumeric()) {
            last.extend(character.to_lowercase());
        }
        if is_single_token {
            tokens.push(String::new());
        }
    }
    tokens.retain(|token| !token.is_empty());
    tokens
}

/// Inserts a space at each camel-case boundary in `markup`: `firstName` becomes `first Name`.
pub fn split_camel_case(markup: &str) -> String {
    let mut words = String::new();
    for character in markup.chars() {
        if character.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(character);
    }
    words
}

pub fn stem_token(token: &str) -> String {
    match token.bytes().all(|byte| byte.is_ascii_lowercase())
        && token != "news"
        && token != "settings"
    {
        true => Stemmer::create(Algorithm::English).stem(token).into_owned(),
        false => token.to_owned(),
    }
}

fn remove_stop_words(tokens: &[String]) -> impl Iterator<Item = &String> {
    let has_content_word = tokens.iter().any(|token| !STOP_WORDS.contains(&token.as_str()));
    // A trailing "A" is a name, as in "Plan A".
    let last = tokens.len().saturating_sub(1);
    let is_ignored = move |index: usize, token: &str| {
        has_content_word && STOP_WORDS.contains(&token) && !(index == last && token == "a")
    };
    tokens
        .iter()
        .enumerate()
        .filter(move |(index, token)| !is_ignored(*index, token))
        .map(|(_, token)| token)
}

pub fn is_stop_word(token: &str) -> bool {
    STOP_WORDS.contains(&token)
}

/// Yields the first token and the canonical spelling of each word or multi-word synonym in
/// `tokens`.
pub fn merge_synonyms(tokens: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = tokens;
    std::iter::from_fn(move || {
        let first = rest.first()?.as_str();
        let is_prefix = |phrase: &str| {
            phrase.starts_with(first)
                && phrase.split(' ').eq(rest.iter().take(phrase.split(' ').count()))
        };
        let synonym = get_synonym_groups().iter().find_map(|group| {
            Some((group[0], group[1..].iter().find(|phrase| is_prefix(phrase))?))
        });
        let (word, length) =
            synonym.map_or((first, 1), |(word, phrase)| (word, phrase.split(' ').count()));
        rest = &rest[length..];
        Some((first, word))
    })
}

fn normalize_tokens(tokens: &[String]) -> Vec<String> {
    let canonical: Vec<_> = merge_synonyms(tokens).map(|(_, word)| word.to_owned()).collect();
    remove_stop_words(&canonical).map(|token| stem_token(token)).collect()
}

/// Returns the stemmed content words of `text`, with each synonym in its canonical form.
pub fn extract_terms(text: &str) -> Vec<String> {
    normalize_tokens(&tokenize_text(text))
}

/// Returns whether `text` contains one of `phrases` as whole tokens.
pub fn contains_any_phrase(text: &str, phrases: &[&str]) -> bool {
    let spaced = format!(" {} ", tokenize_text(text).join(" "));
    phrases.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

/// Returns whether the whole of `text` is one of `phrases`.
pub fn is_one_of(text: &str, phrases: &[&str]) -> bool {
    phrases.contains(&tokenize_text(text).join(" ").as_str()) || phrases.contains(&text.trim())
}

/// Returns the substring of `text` that matches `phrase` in any case, as whole words or numbers.
pub fn find_substring<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    crate::text::phrase::find_phrase(text, phrase)
}

/// A query, tokenized once so that it can be scored against many texts.
#[derive(Debug, Clone)]
pub struct TextQuery {
    pub text: String,
    pub tokens: Vec<String>,
    pub terms: Vec<String>,
}

impl TextQuery {
    pub fn new(text: &str) -> Self {
        let tokens = tokenize_text(text);
        TextQuery { text: text.trim().into(), terms: normalize_tokens(&tokens), tokens }
    }

    pub fn score(&self, actual: &str) -> f32 {
        let actual = actual.trim();
        if actual.is_empty() || self.text.is_empty() {
            return 0.0;
        }
        if actual == self.text {
            return 1.0;
        }
        let tokens = tokenize_text(actual);
        if self.tokens.is_empty() || tokens.is_empty() {
            return if actual.contains(&self.text) { SYMBOL_SUBSTRING_SCORE } else { 0.0 };
        }
        if tokens == self.tokens {
            return if actual.to_lowercase() == self.text.to_lowercase() {
                OTHER_CASE_SCORE
            } else {
                OTHER_PUNCTUATION_SCORE
            };
        }
        let is_spaced_number =
            tokens.iter().chain(&self.tokens).any(|token| token.parse::<u64>().is_ok());
        if !is_spaced_number && tokens.concat() == self.tokens.concat() {
            return OTHER_SPACING_SCORE;
        }
        let terms = normalize_tokens(&tokens);
        if terms == self.terms {
            let stems = |tokens| remove_stop_words(tokens).map(|token| stem_token(token));
            return if stems(&tokens).eq(stems(&self.tokens)) {
                OTHER_INFLECTION_SCORE
            } else {
                SYNONYM_SCORE
            };
        }
        let is_negated =
            |tokens: &[String]| tokens.iter().take(3).any(|token| NAME_NEGATIONS.contains(token));
        if !self.is_subset_of(&terms) || is_negated(&tokens) && !is_negated(&self.tokens) {
            return 0.0;
        }
        let coverage = (self.terms.len() as f32 / terms.len() as f32).min(1.0);
        match terms.windows(self.terms.len()).position(|run| run == self.terms) {
            Some(0) => PREFIX_SCORE + COVERAGE_WEIGHT * coverage,
            Some(_) => INFIX_SCORE + COVERAGE_WEIGHT * coverage,
            None => CONTAINS_SCORE + COVERAGE_WEIGHT * coverage,
        }
    }

    /// Returns the highest score among `texts`.
    pub fn get_max_score<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> f32 {
        texts.into_iter().map(|text| self.score(text)).fold(0.0, f32::max)
    }

    pub fn is_subset_of(&self, terms: &[String]) -> bool {
        !self.terms.is_empty() && self.terms.iter().all(|term| terms.contains(term))
    }

    /// Returns the query's terms that `actual` lacks, if the query has every term of `actual`.
    pub fn find_extra_terms(&self, actual: &str) -> Option<Vec<String>> {
        let terms = extract_terms(actual);
        let is_covered = !terms.is_empty() && terms.iter().all(|term| self.terms.contains(term));
        is_covered
            .then(|| self.terms.iter().filter(|term| !terms.contains(term)).cloned().collect())
    }

    /// Returns how many of the query's terms `text` has.
    pub fn count_shared_terms(&self, text: &str) -> usize {
        let terms = extract_terms(text);
        self.terms.iter().filter(|term| terms.contains(term)).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_texts_from_identical_to_unrelated() {
        let query = TextQuery::new("Sign in");
        let texts = [
            "Sign in",
            "SIGN IN",
            "Sign-in:",
            "SignIn",
            "Log in",
            "Sign in with a key",
            "Help to sign in quickly",
        ];
        let scores = texts.map(|text| query.score(text));
        assert!(
            scores.is_sorted_by(|a, b| a > b)
                && scores[4] >= EQUIVALENT_SCORE
                && scores[6] >= CONTAINS_SCORE,
            "{scores:?}"
        );
        for other in ["Sign out", "Sign up", "Do not sign in", "Design inventory"] {
            assert_eq!(query.score(other), 0.0, "{other}");
        }
    }

    #[test]
    fn rejects_partial_names_and_numbers() {
        for (query, other) in
            [("user11", "user117"), ("Plan A", "Plan B"), ("1 1", "11"), ("News", "New")]
        {
            assert_eq!(TextQuery::new(query).score(other), 0.0, "{query}");
        }
        assert_eq!(find_substring("Total: 1,299 EUR or 299.50", "299"), None);
        assert_eq!(find_substring("Unsaved. It’s\nSAVED.", "it's saved"), Some("It’s\nSAVED"));
    }
}
