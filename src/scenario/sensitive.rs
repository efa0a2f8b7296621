//! Finds secrets other than passwords: tokens in URLs, card data and one-time codes.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{
    language::{InputValue, Instruction, Sentence, Statement},
    passwords::split_ascii_words,
};

/// Names the variable of a token in a URL.
const URL_TOKEN: &str = "url token";
const CARD_NUMBER: &str = "card number";

/// Labels of sensitive values, as a regular expression over lower-case words.
const SENSITIVE_LABELS: &str = "(?:credit|debit|payment) card(?: number| no)?|(?:card|cc) ?(?:number|num|no)\
    |kartennummer|kreditkartennummer|numero de (?:carte|tarjeta)|cvv2?|cvc2?|csc|card code\
    |(?:security|verification|authentication|authenticator|recovery|backup|access|sms|2fa|mfa|otp|one.time) code\
    |t?otp|iban|ssn|social security(?: number)?|bank account(?: number)?|passport number\
    |(?:access|private|licen[cs]e) key";

static SENSITIVE_LABEL: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(&format!(r"\b(?:{SENSITIVE_LABELS})\b")));
/// `CVV 123`, `the IBAN is DE89 3704 0044`
static LABELLED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    compile_regex(&format!(
        r#"\b(?i:({SENSITIVE_LABELS}))(?: is| of| to|:| =)? ["'“]?([A-Za-z-]*\d[\w-]*(?: \d{{2,}}\b)*)"#
    ))
});
static DIGIT_GROUPS: LazyLock<Regex> = LazyLock::new(|| {
    compile_regex(
        r"\b[2-6][0-9]{3}(?:[0-9]{10,12}|(?:[ -][0-9]{4}){3}|[ -][0-9]{6}[ -][0-9]{4,5})\b",
    )
});
static URL_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r#"[?&#;]([A-Za-z0-9_.-]+)=([^&#;?\s"'“”<>()\\]+)"#));
/// `/reset-password/TOKEN`. In the plural, as in `/invitations/ID`, the segment names a collection.
static URL_PATH_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    compile_regex(
        r"(?i)/[a-z_-]*(?:reset|token|invite|invitation|verify|magic|activate|confirm[_-]?(?:email|account))(?:[_-][a-z_-]*)?/(?:[a-z0-9]{1,4}/)?([a-z0-9_.~-]{16,})",
    )
});
static URL_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r"://[^\s/:@]*:([^\s/@]{4,})@"));

/// Endings of parameter names whose value is always a credential.
const CREDENTIAL_ENDINGS: &str = "token secret password passwd pwd apikey accesskey signature jwt \
    credential credentials sessionid sessid otp nonce";
/// Parameter names whose value is a credential if it looks random.
const AMBIGUOUS_KEYS: &str = "key code auth authorization session sid sig ticket access invite";
/// Suffixes of pagination parameters, such as `pageToken`, whose values are not credentials.
const CURSOR_ENDINGS: &str =
    "pagetoken nexttoken prevtoken continuationtoken cursortoken synctoken";
const MIN_RANDOM_LENGTH: usize = 16;
const MIN_CARD_DIGITS: usize = 12;

fn compile_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Checks whether a field with this `label` takes card data, a one-time code or a similar secret.
pub(super) fn is_sensitive_label(label: &str) -> bool {
    let words = split_ascii_words(label);
    let is_metadata_label = words.iter().any(|word| {
        ["name", "holder", "type", "brand", "expiry", "expiration", "limit", "id"]
            .contains(&&**word)
    });
    SENSITIVE_LABEL.is_match(&words.join(" ")) && !is_metadata_label
}

/// Checks whether `value`, entered under `label`, is such a secret. Text that only tests the
/// field's validation, such as `abc`, is none.
pub fn is_sensitive_entry(label: &str, value: &str) -> bool {
    let digit_count = value.bytes().filter(u8::is_ascii_digit).count();
    let label_words = split_ascii_words(label).join(" ");
    let is_card = label_words.contains("card")
        && !label_words.contains("code")
        && !label_words.contains("cv");
    let is_plausible =
        if is_card { digit_count >= MIN_CARD_DIGITS } else { digit_count > 0 && value.len() >= 3 };
    let is_card_number =
        find_card_numbers(value).first().is_some_and(|span| span.len() == value.len());
    is_card_number || is_sensitive_label(label) && is_plausible && !value.contains("{{")
}

/// Returns the spans of the numbers in `text` that have a card's format and pass the Luhn check.
fn find_card_numbers(text: &str) -> Vec<Range<usize>> {
    let passes_luhn_check = |number: &str| {
        let digits = number.chars().rev().filter_map(|digit| digit.to_digit(10)).enumerate();
        let weighted = digits
            .map(|(index, digit)| if index % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit });
        weighted.sum::<u32>().is_multiple_of(10)
    };
    // A timestamp such as 20240131120000 starts with 20, which no card does.
    let numbers = DIGIT_GROUPS.find_iter(text).filter(|number| !number.as_str().starts_with("20"));
    numbers
        .filter(|number| passes_luhn_check(number.as_str()))
        .map(|number| number.range())
        .collect()
}

/// Returns the spans of the credentials in the URLs in `text`, as they are encoded there.
pub fn find_url_tokens(text: &str) -> Vec<Range<usize>> {
    let trim_span = |value: regex::Match| {
        value.start()..value.start() + value.as_str().trim_end_matches(['.', ',', ':', '`']).len()
    };
    let parameters = URL_PARAMETER.captures_iter(text).filter_map(|captures| {
        let span = trim_span(captures.get(2)?);
        is_credential_parameter(&captures[1], &text[span.clone()]).then_some(span)
    });
    let segments = URL_PATH_TOKEN.captures_iter(text).filter_map(|captures| {
        Some(trim_span(captures.get(1)?)).filter(|span| looks_random(&text[span.clone()]))
    });
    let passwords =
        URL_PASSWORD.captures_iter(text).filter_map(|captures| Some(captures.get(1)?.range()));
    let is_placeholder =
        |value: &str| value.starts_with(['$', '{', '[', '*']) || value.starts_with("%7B");
    let spans = parameters.chain(segments).chain(passwords);
    spans.filter(|span| !is_placeholder(&text[span.clone()])).collect()
}

fn is_credential_parameter(key: &str, value: &str) -> bool {
    let key = key.to_lowercase().replace(['_', '-', '.'], "");
    let is_jwt = value.starts_with("eyJ") && value.matches('.').count() == 2;
    let has_ending = |endings: &str| endings.split_whitespace().any(|ending| key.ends_with(ending));
    let is_named = has_ending(CREDENTIAL_ENDINGS) && !has_ending(CURSOR_ENDINGS);
    let min_length = if value.chars().all(char::is_alphabetic) { 8 } else { 6 };
    is_jwt
        || is_named && value.len() >= min_length
        || AMBIGUOUS_KEYS.split(' ').any(|ambiguous| key == ambiguous) && looks_random(value)
}

/// Checks for a generated value, as opposed to a slug such as `summer-sale-2024-extended`.
fn looks_random(value: &str) -> bool {
    let is_mixed = |part: &str| {
        part.len() >= 8
            && part.contains(|letter: char| letter.is_ascii_digit())
            && part.contains(|letter: char| letter.is_ascii_alphabetic())
    };
    value.len() >= MIN_RANDOM_LENGTH && value.split(['-', '_', '.']).any(is_mixed)
}

/// Returns the secrets in `text` that are recognisable without a field, each after a description
/// that names its variable.
pub(super) fn find_in_text(text: &str) -> Vec<(String, String)> {
    let describe =
        |description: &str, span: Range<usize>| (description.to_owned(), text[span].to_owned());
    let tokens = find_url_tokens(text).into_iter().map(|span| describe(URL_TOKEN, span));
    let cards = find_card_numbers(text).into_iter().map(|span| describe(CARD_NUMBER, span));
    let labelled = LABELLED_VALUE
        .captures_iter(text)
        .map(|captures| (captures[1].to_owned(), captures[2].to_owned()));
    tokens
        .chain(cards)
        .chain(labelled.filter(|(label, value)| is_sensitive_entry(label, value)))
        .collect()
}

/// Returns the secrets that `sentences` contain or enter, as `find_in_text` does.
pub(super) fn find_in_sentences(sentences: &[Sentence]) -> Vec<(String, String)> {
    let mut secrets: Vec<_> =
        sentences.iter().flat_map(|sentence| find_in_text(&sentence.text)).collect();
    for clause in sentences.iter().flat_map(|sentence| &sentence.clauses) {
        let entries = match &clause.statement {
            Statement::Do(Instruction::FillForm { fields, .. }) => fields.clone(),
            Statement::Do(Instruction::Fill {
                target: Some(target),
                value: InputValue::Literal(value) | InputValue::Ambiguous(value),
            }) => vec![(format!("{} {}", target.name, target.noun), value.clone())],
            _ => Vec::new(),
        };
        for (label, value) in entries {
            secrets.extend(find_in_text(&value));
            secrets.extend(is_sensitive_entry(&label, &value).then_some((label, value)));
        }
    }
    secrets
}
