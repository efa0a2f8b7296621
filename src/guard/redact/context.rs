//! Distinguishes a secret that is a common word from the app's own use of that word.

use std::{collections::HashSet, ops::Range};

use url::Url;

use crate::guard::pattern::percent_decode;

const MAX_PUBLIC_ENTRIES: usize = 3000;
/// Default passwords that apps also use in their URLs and labels.
const COMMON_WORDS: &str = "admin administrator password pass passwd secret test tester testing \
    demo user username guest root login welcome default manager owner editor viewer customer \
    member staff support example sample public private local staging system service account token \
    access master hello true false";

const CREDENTIAL_ENDINGS: [&str; 16] = [
    "password",
    "passwd",
    "passwort",
    "pass",
    "pwd",
    "pw",
    "passcode",
    "pin",
    "secret",
    "token",
    "key",
    "credentials",
    "cvv",
    "cvc",
    "csc",
    "otp",
];
const ENTRY_WORDS: &str =
    "type types typed enter enters entered fill fills filled sign signed log logged login";
/// After one of these words, an occurrence is a noun of the sentence and not a value.
const NOUN_MARKERS: &str =
    "the a an your my our new old current wrong invalid confirm forgot or into textbox link button";
/// Before one of these words, an occurrence is a label.
const LABEL_MARKERS: &str = "field box input page link button panel area menu is was must";

/// The size of the context on each side of an occurrence, in bytes.
const CONTEXT_BYTES: usize = 60;

fn contains_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn split_words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// How likely a value is to match by chance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueRarity {
    Common,
    /// A short word or number, which may be part of a longer one.
    Short,
    Distinctive,
}

/// The parts of the URLs seen before any secret was typed.
#[derive(Clone, Default)]
pub struct PublicUrlParts {
    hosts: HashSet<String>,
    path_words: HashSet<String>,
    parameters: HashSet<(String, String)>,
}

impl PublicUrlParts {
    pub fn record_url(&mut self, url: &Url) {
        // Dropping further words is safe: it only causes more masking.
        if self.path_words.len() + self.parameters.len() > MAX_PUBLIC_ENTRIES {
            return;
        }
        self.hosts.insert(url[url::Position::BeforeHost..url::Position::AfterPort].to_owned());
        // Anything but a plain word may be a token that the scenario put into the URL.
        let path = percent_decode(url.path());
        let words = split_words(&path).filter(|word| word.len() <= 12);
        let words = words.filter(|word| word.chars().all(char::is_lowercase));
        self.path_words.extend(words.map(str::to_owned));
        self.parameters.extend(url.query_pairs().into_owned());
    }

    pub fn classify_rarity(&self, value: &str) -> ValueRarity {
        let length = value.chars().count();
        let is_in_host = |host: &String| {
            let mut spans = host.match_indices(value).map(|(start, _)| start..start + value.len());
            spans.any(|span| ValueOccurrence::new(host.as_bytes(), &span).is_whole_word())
        };
        let is_public = self.path_words.contains(value) || self.hosts.iter().any(is_in_host);
        let is_uniform = value.bytes().all(|byte| byte.is_ascii_alphabetic())
            || value.bytes().all(|byte| byte.is_ascii_digit());
        if length <= 3 || is_public || contains_word(COMMON_WORDS, value) {
            ValueRarity::Common
        } else if length < 8 && is_uniform {
            ValueRarity::Short
        } else {
            ValueRarity::Distinctive
        }
    }
}

/// An occurrence of a value, with the surrounding text on its line.
pub struct ValueOccurrence {
    before: String,
    word: String,
    after: String,
}

impl ValueOccurrence {
    pub fn new(text: &[u8], span: &Range<usize>) -> ValueOccurrence {
        let read = |span: Range<usize>| String::from_utf8_lossy(&text[span]).into_owned();
        let before = read(span.start.saturating_sub(CONTEXT_BYTES)..span.start);
        let after = read(span.end..text.len().min(span.end + CONTEXT_BYTES));
        ValueOccurrence {
            before: before.rsplit('\n').next().unwrap_or_default().to_owned(),
            word: read(span.clone()),
            after: after.split('\n').next().unwrap_or_default().to_owned(),
        }
    }

    pub fn is_whole_word(&self) -> bool {
        let is_number = self.word.bytes().all(|byte| byte.is_ascii_digit());
        let is_word_character = |character: char| {
            if is_number { character.is_ascii_digit() } else { character.is_ascii_alphanumeric() }
        };
        !self.before.ends_with(is_word_character) && !self.after.starts_with(is_word_character)
    }

    /// Matches `password: admin`, `"pwd":"admin"`, `?p=admin` and `http://bob:admin@host`.
    pub fn is_credential_value(&self, public: &PublicUrlParts) -> bool {
        let prefix = self.before.trim_end_matches([' ', '"', '\'', '“', '`']);
        let key = prefix.strip_suffix([':', '=']).or(prefix.strip_suffix(" is"));
        let is_keyed =
            key.and_then(|key| split_words(key).next_back()).is_some_and(is_credential_name)
                || prefix.trim_end_matches([':', '=']).to_lowercase().ends_with("security code");
        let is_in_userinfo = self.before.ends_with(':') && self.after.starts_with('@');
        let parameter =
            self.before.strip_suffix('=').and_then(|prefix| prefix.rsplit_once(['?', '&']));
        let is_new_parameter = parameter.is_some_and(|(_, name)| {
            !name.contains(' ') && !public.parameters.contains(&(name.into(), self.word.clone()))
        });
        is_in_userinfo || ((is_keyed || is_new_parameter) && !self.starts_longer_name())
    }

    /// Matches `Type "admin" into Password` and `Sign in with admin / admin`.
    pub fn is_described_as_input(&self) -> bool {
        let token = self.before.rsplit([' ', '"', '\'', '(']).next().unwrap_or_default();
        let ends_longer_name = token.starts_with('/')
            || token.matches('/').count() > 1
            || token.ends_with(['-', '_', '.', '#', '@', '=', '[']);
        let previous = split_words(&self.before).next_back().unwrap_or_default();
        let next = split_words(&self.after).next().unwrap_or_default();
        let is_label = contains_word(NOUN_MARKERS, previous)
            || contains_word(LABEL_MARKERS, next)
            || (is_credential_name(&self.word) && self.introduces_value());
        let mut context_words = split_words(&self.before).chain(split_words(&self.after));
        let has_cue =
            context_words.any(|word| is_credential_name(word) || contains_word(ENTRY_WORDS, word));
        let is_pair = [':', '/'].iter().any(|mark| {
            token == format!("{}{mark}", self.word)
                || (token.is_empty() && self.after.starts_with(&format!("{mark}{}", self.word)))
        });
        // In JSON, only the word's own key counts.
        let is_in_json = self.before.trim_end_matches(['"', ' ']).ends_with("\":");
        let is_value = !is_label && !is_in_json && !ends_longer_name && !self.starts_longer_name();
        is_pair || (has_cue && is_value)
    }

    pub fn follows_word(&self, word: &str) -> bool {
        split_words(&self.before)
            .next_back()
            .is_some_and(|previous| previous.eq_ignore_ascii_case(word))
    }

    /// Matches the first `password` of `password: password` or `with password "password"`.
    fn introduces_value(&self) -> bool {
        let rest = self.after.trim_start_matches(['"', '\'', ' ']);
        rest.starts_with([':', '=', '$']) || rest.starts_with(&self.word)
    }

    /// Matches `admin@example.test`, `admin-panel` and `admin/users`.
    fn starts_longer_name(&self) -> bool {
        let rest = self.after.strip_prefix(['-', '_', '.', '@', '/']);
        rest.is_some_and(|suffix| {
            suffix.starts_with(char::is_alphanumeric) && !suffix.starts_with(&self.word)
        })
    }
}

fn is_credential_name(word: &str) -> bool {
    let word =
        word.trim_end_matches(|character: char| character.is_ascii_digit()).to_ascii_lowercase();
    // Matches "userpassword", but not "monkey" or "bypass".
    CREDENTIAL_ENDINGS
        .iter()
        .any(|ending| word == *ending || (ending.len() > 4 && word.ends_with(ending)))
}

/// Whether a cookie or header could be a token, and not a setting such as `en-US` or a date.
pub fn is_probable_token(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_date = value.get(..10).is_some_and(|start| start.parse::<jiff::civil::Date>().is_ok());
    let is_url_or_email = value.contains("://") || value.contains('@') || value.starts_with("%2F");
    let is_long = value.len() >= 32 && !value.contains(' ');
    let is_path = value.starts_with('/') && !has(u8::is_ascii_uppercase);
    let is_plain = is_date || is_url_or_email || is_path || value.contains(' ');
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let has_both_cases = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let is_random = value.len() >= 16 && has_both_cases && !value.contains('/');
    !is_plain && (is_long || is_random || (is_mixed && value.len() >= 12))
}
