//! Generates valid values for a field, and values that violate its declared constraints.

use jiff::ToSpan;

use crate::{
    page::{Element, InputConstraints, Page},
    semantics::{
        lexicon::{FieldKind, controls::PREFERRED_COUNTRIES, hints},
        words,
    },
    session::GENERATED_PASSWORD_PREFIX,
    text::number::find_amounts,
};

/// Contains an accent, both kinds of quote and markup, which occur in real names and notes.
pub const SPECIAL_CHARACTERS: &str = "Zoë O'Neil & \"Jo\" <Co>";
/// Extends a text beyond the lengths at which it is usually truncated.
pub const LONG_SUFFIX: &str =
    ", with enough words after it to show whether a longer text is kept whole to its very end";

/// Returns whether `actual` is a corrupted `expected`: wrongly decoded or escaped, truncated, or
/// missing a letter or quote. An app may strip markup, or convert a name to a handle.
pub fn is_garbled(actual: &str, expected: &str) -> bool {
    const CORRUPTION_MARKERS: [&str; 12] = [
        "Ã", "\u{fffd}", "&amp;", "&#", "&lt;", "&apos;", "&quot;", "\\'", "O''", "Zo? ", "Zo?? ",
        "%C3",
    ];
    let (actual, without_markup) = (actual.trim(), SPECIAL_CHARACTERS.trim_end_matches(" <Co>"));
    let has_ellipsis = actual.ends_with('…') || actual.ends_with("...");
    let is_handle = !actual.to_lowercase().contains("neil ");
    let is_truncated = expected.starts_with(actual) && (4..expected.len()).contains(&actual.len());
    expected.starts_with(SPECIAL_CHARACTERS)
        && (CORRUPTION_MARKERS.iter().any(|marker| actual.contains(marker))
            || is_truncated
            || !has_ellipsis
                && !is_handle
                && words::find_substring(actual, without_markup).is_none())
}

/// Returns whether `actual` is `expected` in lower case. Upper-casing, as of an address, is valid.
pub fn is_lowercased(actual: &str, expected: &str) -> bool {
    actual != expected && actual == expected.to_lowercase()
}

/// Returns whether `page` parsed the markup in [`SPECIAL_CHARACTERS`] as HTML.
pub fn is_unescaped(page: &Page) -> bool {
    page.elements().any(|element| element.tag == "co")
}

pub fn is_email(field: Element<'_>) -> bool {
    field.input == "email"
        || field.input == "text" && words::extract_terms(field.label()) == ["email"]
}

/// Returns whether `field` accepts arbitrary text, as a name or a note does.
pub fn is_free_text(field: Element<'_>) -> bool {
    let is_formatted = FieldKind::Formatted.matches_field(field);
    field.textual
        && !field.readonly
        && matches!(&*field.input, "text" | "textarea")
        && get_constraints(field).pattern.is_empty()
        && field.role != "combobox"
        && !is_formatted
        // Frameworks put "id" into the markup of every field.
        && !FieldKind::Identifier.occurs_in(field.label())
}

fn get_constraints(field: Element<'_>) -> InputConstraints {
    field.constraints.as_deref().cloned().unwrap_or_default()
}

fn parse_bound(text: &str) -> Option<f64> {
    text.parse().ok()
}

/// Returns the number before `unit` in the hint of `field`, if one of `prefixes` precedes it or
/// `prefixes` is empty.
fn parse_hinted_count(field: Element<'_>, prefixes: &[&str], unit: &str) -> Option<usize> {
    let hint = format!("{} {}", field.label(), get_constraints(field).hint);
    let amount = find_amounts(&hint).into_iter().find(|amount| amount.unit.starts_with(unit))?;
    (prefixes.is_empty() || words::contains_any_phrase(&hint[..amount.span.start], prefixes))
        .then_some(amount.value as usize)
        .filter(|count| (1..=2000).contains(count))
}

/// Returns a value that `field` should accept. `token` makes it unique.
pub fn generate_valid_value(
    field: Element<'_>,
    token: &str,
    use_special_characters: bool,
) -> String {
    let constraints = get_constraints(field);
    let today = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date();
    let example = field.placeholder.trim_start_matches("e.g.").trim();
    // A decimal, where the field accepts one, reveals whether decimals are preserved.
    let step = if matches!(&*constraints.step, "0.01" | ".01" | "0.1" | "any") { 1.5 } else { 1.0 };
    let value = match &*field.input {
        "password" => format!("{GENERATED_PASSWORD_PREFIX}{token}"),
        "number" | "range" => (field.value.as_deref().and_then(parse_bound).unwrap_or(1.0).floor()
            + step)
            .max(parse_bound(&constraints.min).unwrap_or(f64::MIN))
            .min(parse_bound(&constraints.max).unwrap_or(f64::MAX))
            .to_string(),
        "date" => {
            // The 3rd of November exposes both an off-by-one day and a swap of day and month.
            let year =
                if FieldKind::BirthDate.matches_field(field) { 1990 } else { today.year() + 1 };
            let day = format!("{year}-11-03").max(constraints.min.clone());
            if constraints.max.is_empty() { day } else { day.min(constraints.max.clone()) }
        }
        "time" => "10:30".into(),
        "datetime-local" => format!("{}T10:30", today.saturating_add(1.month())),
        "month" => today.strftime("%Y-%m").to_string(),
        "color" => "#336699".into(),
        _ if is_email(field) || FieldKind::Email.matches_field(field) => {
            format!("{token}@example.test")
        }
        _ if field.input == "url" || FieldKind::Url.matches_field(field) => {
            format!("https://example.test/{token}")
        }
        _ if parse_hinted_count(field, &[], "digit").is_some() => "1234567890"
            .repeat(3)
            .chars()
            .take(parse_hinted_count(field, &[], "digit").unwrap_or(5))
            .collect(),
        _ if !constraints.pattern.is_empty() => {
            let pattern = regex::Regex::new(&format!("^(?:{})$", constraints.pattern)).ok();
            let candidates = [
                example,
                token,
                "12345",
                "1234",
                "123",
                "123456",
                "2025550123",
                "+12025550123",
                "AB12",
                "ABC",
                "Ann",
                "N1 9GU",
            ];
            candidates
                .into_iter()
                .find(|candidate| {
                    !candidate.is_empty()
                        && pattern.as_ref().is_some_and(|pattern| pattern.is_match(candidate))
                })
                .unwrap_or(token)
                .into()
        }
        _ if field.input == "tel" || FieldKind::Phone.matches_field(field) => "+12025550123".into(),
        _ if FieldKind::Postcode.matches_field(field) => "12345".into(),
        _ if FieldKind::CardSecurityCode.matches_field(field) => "123".into(),
        _ if FieldKind::CardExpiry.matches_field(field) => {
            today.saturating_add(2.years()).strftime("%m/%y").to_string()
        }
        // Payment providers reserve this card number for tests.
        _ if FieldKind::CardNumber.matches_field(field) => "4242424242424242".into(),
        _ if FieldKind::Number.matches_field(field) => "21".into(),
        _ if FieldKind::Date.matches_field(field) => today.to_string(),
        _ if use_special_characters
            && is_free_text(field)
            && constraints.max_length.is_none_or(|max_length| max_length >= 36) =>
        {
            let allows_long_text = constraints
                .max_length
                .map_or(field.input == "textarea", |max_length| max_length > 130);
            let is_prose = field.input == "textarea" || FieldKind::Prose.matches_field(field);
            format!(
                "{SPECIAL_CHARACTERS} {token}{}",
                if allows_long_text && is_prose { LONG_SUFFIX } else { "" }
            )
        }
        _ => token.into(),
    };
    let min_length = constraints
        .min_length
        .or(parse_hinted_count(field, hints::MINIMUM_PHRASES, "char"))
        .unwrap_or(0);
    format!("{value:x<min_length$}")
        .chars()
        .take(constraints.max_length.unwrap_or(usize::MAX))
        .collect()
}

/// Returns an unselected option of `field`. Prefers the United States, to match the generated
/// postcode and phone number.
pub fn choose_valid_option(field: Element<'_>) -> Option<&str> {
    let is_selectable = |option: &&String| {
        !field.selected_options.contains(option) && option.contains(char::is_alphanumeric)
    };
    let mut options = field.node().options.iter().filter(is_selectable);
    let preferred = options.clone().find(|option| words::is_one_of(option, PREFERRED_COUNTRIES));
    preferred.or_else(|| options.next()).filter(|_| !field.multiple).map(String::as_str)
}

/// Returns the values to try after `field` has rejected its generated value.
pub fn list_fallback_values(field: Element<'_>) -> Vec<&'static str> {
    match () {
        () if FieldKind::Postcode.matches_field(field) => {
            vec!["N1 9GU", "12345", "1234", "K1A 0B1"]
        }
        () if field.input == "tel" || FieldKind::Phone.matches_field(field) => {
            vec!["2025550123", "+442079460123", "02079460123"]
        }
        () if FieldKind::Card.matches_field(field) => vec!["4242424242424242"],
        () if FieldKind::DateOrExpiry.matches_field(field) => {
            vec!["11/11/2030", "11.11.2030", "11/30"]
        }
        () if FieldKind::Region.matches_field(field) => vec!["NY", "New York"],
        () if FieldKind::Color.matches_field(field) => vec!["#336699"],
        () if is_free_text(field) => vec!["Sample", "Sample words for a longer text"],
        () if is_email(field) || field.input == "password" => Vec::new(),
        () => vec!["123", "1"],
    }
}

/// Returns values that violate the markup or hint of `field`, each with a description of how.
pub fn generate_invalid_values(field: Element<'_>) -> Vec<(String, String)> {
    let constraints = get_constraints(field);
    let mut values = Vec::new();
    let mut add = |value: Option<String>, fault: &str| {
        values.extend(value.map(|value| (value, fault.to_owned())))
    };
    add((field.input == "email").then(|| "not-an-address".into()), "that is no email address");
    add((field.input == "url").then(|| "not an address".into()), "that is no web address");
    if field.input == "number" {
        add(parse_bound(&constraints.min).map(|min| (min - 1.0).to_string()), "below its minimum");
        add(parse_bound(&constraints.max).map(|max| (max + 1.0).to_string()), "above its maximum");
    } else if field.input == "date" {
        let shifted = |day: &str, days: i32| {
            day.parse::<jiff::civil::Date>()
                .ok()
                .map(|day| day.saturating_add(days.days()).to_string())
        };
        add(shifted(&constraints.min, -2), "before its earliest date");
        add(shifted(&constraints.max, 2), "after its latest date");
    }
    let rejects = |value: &str| {
        regex::Regex::new(&format!("^(?:{})$", constraints.pattern))
            .is_ok_and(|pattern| !pattern.is_match(value))
    };
    let is_malformed = !constraints.pattern.is_empty() && rejects("x!")
        || parse_hinted_count(field, &[], "digit").is_some();
    add(is_malformed.then(|| "x!".into()), "in the wrong format");
    let restricts_characters =
        words::contains_any_phrase(&constraints.hint, hints::CHARACTER_CLASSES)
            && words::contains_any_phrase(&constraints.hint, hints::RESTRICTION_WORDS)
            && !words::contains_any_phrase(&constraints.hint, hints::RESTRICTION_EXCEPTIONS)
            && !constraints.hint.contains('!');
    add(
        (restricts_characters && !is_malformed).then(|| "no such!".into()),
        "with a sign that it rules out",
    );
    let min_length =
        constraints.min_length.or(parse_hinted_count(field, hints::MINIMUM_PHRASES, "char"));
    let too_short = if field.input == "password" { "x7!" } else { "x" };
    add(
        min_length.filter(|length| *length > too_short.len()).map(|_| too_short.into()),
        "that is too short",
    );
    let max_length = parse_hinted_count(field, hints::MAXIMUM_PHRASES, "char")
        .filter(|_| constraints.max_length.is_none());
    add(max_length.map(|max_length| "x".repeat(max_length + 1)), "that is too long");
    values
}
