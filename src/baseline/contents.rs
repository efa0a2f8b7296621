//! Compares the rows and numbers of two page digests, independent of wording and markup.

use super::{
    change::{
        BaselineChange, UnstableChangeKeys, build_change_key, locate_all_by_text,
        locate_first_by_text,
    },
    step_view::{StepView, get_texts, has_assertion},
};
use crate::{
    roam::page_digest::UNIQUE_PLACEHOLDER,
    semantics::words,
    trace::{Assertion, ComparisonOperator, PageDigest},
};

/// With fewer rows, the order too often matches by chance.
const MIN_ORDERED_ROWS: usize = 3;
const MAX_LISTED_KEYS: usize = 12;

fn count_occurrences(digest: &PageDigest, text: &str) -> usize {
    get_texts(digest).filter(|candidate| *candidate == text).count()
}

/// Returns `text` with `#` for each number, and the numbers without their formatting.
fn parse_numbers(text: &str) -> (String, Vec<String>) {
    let (mut template, mut numbers, mut rest) = (String::new(), Vec::new(), text);
    while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
        let tail = &rest[start..];
        let end = tail
            .find(|character: char| !character.is_ascii_digit() && !".,".contains(character))
            .unwrap_or(tail.len());
        let literal = tail[..end].trim_end_matches(['.', ',']);
        let (whole, fraction) = literal
            .rsplit_once(['.', ','])
            .filter(|(_, fraction)| fraction.len() != 3)
            .unwrap_or((literal, ""));
        let before_sign = rest[..start]
            .strip_suffix(['-', '−'])
            .filter(|prefix| !prefix.ends_with(char::is_alphanumeric));
        let whole = whole.replace(['.', ','], "");
        let sign = if before_sign.is_some() { "-" } else { "" };
        numbers.push(format!(
            "{sign}{}.{}",
            whole.trim_start_matches('0'),
            fraction.trim_end_matches('0')
        ));
        template = template + before_sign.unwrap_or(&rest[..start]) + "#";
        rest = &tail[literal.len()..];
    }
    (template + rest, numbers)
}

/// Normalises the case of `text` and the format of its numbers.
pub fn normalize_text(text: &str) -> (String, Vec<String>) {
    parse_numbers(&text.to_lowercase())
}

fn describe_number_change(template: &str) -> String {
    format!("the figure \"{template}\" changes")
}

/// Returns whether `old` and `new` have the same records and numbers, ignoring `noise`.
pub fn are_equivalent(old: &PageDigest, new: &PageDigest, noise: &UnstableChangeKeys) -> bool {
    let is_stable =
        |template: &str| !noise.contains(&build_change_key(old, &describe_number_change(template)));
    let numbers = |digest: &PageDigest| {
        let mut all: Vec<_> = digest
            .texts
            .iter()
            .map(|text| parse_numbers(text))
            .filter(|parsed| is_stable(&parsed.0))
            .flat_map(|parsed| parsed.1)
            .collect();
        all.sort();
        all
    };
    old.url_pattern == new.url_pattern
        && !old.is_partial
        && have_same_rows(old, new)
        && numbers(old) == numbers(new)
}

fn have_same_rows(old: &PageDigest, new: &PageDigest) -> bool {
    old.lists.len() == new.lists.len() && old.lists.iter().all(|list| new.lists.contains(list))
}

/// Returns the first name-like cell of `row` that is unique in `list`.
fn find_row_key<'a>(row: &'a str, list: &[String]) -> Option<&'a str> {
    let is_name = |cell: &&str| cell.contains(char::is_alphabetic) || cell.len() > 2;
    let is_unique = |cell: &&str| {
        list.iter()
            .filter(|other_row| other_row.split('\t').any(|other_cell| other_cell == *cell))
            .count()
            == 1
    };
    row.split('\t').filter(is_name).take(2).find(is_unique)
}

fn get_row_keys(list: &[String]) -> Vec<&str> {
    list.iter().filter_map(|row| find_row_key(row, list)).collect()
}

fn join_tokens(text: &str) -> String {
    format!(" {} ", words::tokenize_text(text).join(" "))
}

/// The tokens of a page digest, for finding a name independent of its markup.
struct SearchableText(String);

impl SearchableText {
    fn from_digest(digest: &PageDigest) -> Self {
        let controls = digest.controls.iter().filter_map(|entry| entry.split('\t').nth(1));
        SearchableText(
            get_texts(digest)
                .chain(controls)
                .map(join_tokens)
                .collect::<String>()
                .replace("  ", " "),
        )
    }

    fn contains(&self, name: &str) -> bool {
        self.0.contains(&join_tokens(name))
    }
}

/// Returns the list of `digest` that shares the most `keys`, preferring one of `length` rows.
fn find_matching_list<'a>(
    keys: &[&str],
    length: usize,
    digest: &'a PageDigest,
) -> Option<&'a Vec<String>> {
    let count_shared =
        |list: &Vec<String>| get_row_keys(list).iter().filter(|key| keys.contains(key)).count();
    let lists = digest.lists.iter().filter(|list| count_shared(list) > 0);
    lists.max_by_key(|list| (count_shared(list), std::cmp::Reverse(list.len().abs_diff(length))))
}

fn format_keys(keys: &[&str]) -> String {
    let more = if keys.len() > MAX_LISTED_KEYS { ", …" } else { "" };
    if keys.is_empty() {
        "none".into()
    } else {
        keys[..keys.len().min(MAX_LISTED_KEYS)].join(", ") + more
    }
}

/// Detects missing, extra and reordered rows. `is_anchored` is true if rows that were present
/// before the step cannot have changed unobserved.
pub fn detect_row_changes(old: StepView, new: StepView, is_anchored: bool) -> Vec<BaselineChange> {
    if old.digest.is_partial || new.digest.is_partial {
        return Vec::new();
    }
    let (old_text, new_text) =
        (SearchableText::from_digest(old.digest), SearchableText::from_digest(new.digest));
    let was_present =
        |key: &str| old.prior_digest.is_some_and(|prior| count_occurrences(prior, key) > 0);
    let kept_url =
        old.prior_digest.is_some_and(|prior| prior.url_pattern == old.digest.url_pattern);
    // The baseline's snapshot may have been taken before a slow list was re-rendered.
    let was_idle =
        kept_url && old.prior_digest.is_some_and(|prior| prior.lists == old.digest.lists);
    let is_idle = new.prior_digest.is_some_and(|prior| prior.lists == new.digest.lists);
    if was_idle
        && !is_idle
        && old.prior_digest.zip(new.prior_digest).is_some_and(|(old, new)| old.lists == new.lists)
        && !old.get_step_group().is_some_and(has_assertion)
    {
        return Vec::new();
    }
    let mut changes = Vec::new();
    for list in &old.digest.lists {
        let keys = get_row_keys(list);
        let other = find_matching_list(&keys, list.len(), new.digest);
        let other_keys = other.map(|rows| get_row_keys(rows)).unwrap_or_default();
        let missing: Vec<_> = keys.iter().copied().filter(|key| !new_text.contains(key)).collect();
        let added: Vec<_> =
            other_keys.iter().copied().filter(|key| !old_text.contains(key)).collect();
        let is_known = is_anchored && missing.iter().chain(&added).all(|key| was_present(key));
        let mut record_change = |code, description: &str, expected: String, assertion| {
            let actual = format!(
                "The rows are: {}. They were: {}.",
                format_keys(&other_keys),
                format_keys(&keys)
            );
            changes.push(BaselineChange {
                code,
                description: description.into(),
                expected,
                actual,
                assertion,
                is_data_independent: is_known,
            });
        };
        let is_reworded = match other {
            Some(other) => {
                other.len() == list.len()
                    && keys
                        .iter()
                        .zip(&other_keys)
                        .all(|(a, b)| a == b || !other_keys.contains(a) && !keys.contains(b))
            }
            // A whole list may have moved elsewhere, unless it was visible until this step.
            None => {
                !(kept_url
                    && missing.iter().any(|key| {
                        new.prior_digest.is_some_and(|prior| count_occurrences(prior, key) > 0)
                    }))
            }
        };
        if is_reworded {
            continue;
        }
        if let Some(key) = missing.first() {
            record_change(
                "row-missing",
                "a row is missing",
                format!("\"{key}\" is listed"),
                Assertion::Visible { on: locate_first_by_text(key, true) },
            );
        } else if let Some(key) =
            added.first().filter(|_| other.is_some_and(|rows| rows.len() > list.len()))
        {
            record_change(
                "row-added",
                "there is a row too many",
                format!("\"{key}\" is not listed"),
                Assertion::Hidden { on: locate_first_by_text(key, true) },
            );
        } else {
            let is_plain = |key: &&str| {
                !key.contains(UNIQUE_PLACEHOLDER)
                    && count_occurrences(old.digest, key) == 1
                    && count_occurrences(new.digest, key) == 1
            };
            let find_index = |key: &str| other_keys.iter().position(|other_key| *other_key == key);
            let kept: Vec<_> = keys
                .iter()
                .copied()
                .filter(is_plain)
                .filter(|key| find_index(key).is_some())
                .collect();
            if let Some(&[first, second]) = kept.windows(2).find(|pair| {
                kept.len() >= MIN_ORDERED_ROWS && find_index(pair[0]) > find_index(pair[1])
            }) {
                let assertion = Assertion::Before {
                    on: locate_first_by_text(first, true),
                    other: locate_first_by_text(second, true),
                };
                record_change(
                    "row-order-changed",
                    "the rows are in another order",
                    format!("\"{first}\" comes before \"{second}\""),
                    assertion,
                );
            }
        }
    }
    changes
}

/// Detects texts that differ only in their numbers.
pub fn detect_number_changes(
    old: StepView,
    new: StepView,
    is_anchored: bool,
) -> Vec<BaselineChange> {
    let texts = |digest: &'_ PageDigest| digest.texts.clone();
    let cells = |row: &str| row.split('\t').map(String::from).collect::<Vec<_>>();
    let mut text_pairs = vec![(None, texts(old.digest), texts(new.digest))];
    for list in &old.digest.lists {
        let Some(other) = find_matching_list(&get_row_keys(list), list.len(), new.digest) else {
            continue;
        };
        for row in list.iter().filter(|row| !other.contains(row)) {
            let key = find_row_key(row, list);
            let matching_row = other
                .iter()
                .find(|other_row| key.is_some() && find_row_key(other_row, other) == key);
            text_pairs
                .extend(matching_row.map(|matching_row| (key, cells(row), cells(matching_row))));
        }
    }
    let mut changes = Vec::new();
    for (row, old_texts, new_texts) in text_pairs {
        let parsed = |all: Vec<String>| {
            all.into_iter()
                .map(|text| (parse_numbers(&text), text))
                .filter(|(number, _)| !number.1.is_empty())
                .collect::<Vec<_>>()
        };
        let (old_texts, new_texts) = (parsed(old_texts), parsed(new_texts));
        type ParsedTexts = [((String, Vec<String>), String)];
        let count_equal = |all: &ParsedTexts, number: &(String, Vec<String>)| {
            all.iter().filter(|(other, _)| other == number).count()
        };
        let count_by_template = |all: &ParsedTexts, template: &str| {
            all.iter().filter(|(other, _)| other.0 == template).count()
        };
        for (number, old_text) in old_texts
            .iter()
            .filter(|(other, _)| count_equal(&new_texts, other) < count_equal(&old_texts, other))
        {
            let is_successor = |other: &(String, Vec<String>)| {
                other.0 == number.0
                    && count_equal(&new_texts, other) > count_equal(&old_texts, other)
            };
            let Some((_, new_text)) = new_texts.iter().find(|(other, _)| is_successor(other))
            else {
                continue;
            };
            if count_by_template(&old_texts, &number.0) != count_by_template(&new_texts, &number.0)
            {
                continue;
            }
            let assertion = match count_occurrences(old.digest, old_text) {
                1 => Assertion::Visible { on: locate_first_by_text(old_text, true) },
                count => Assertion::Count {
                    on: locate_all_by_text(old_text, true),
                    compare: ComparisonOperator::AtLeast,
                    count,
                },
            };
            let row_suffix = row.map_or(String::new(), |key| format!(" for \"{key}\""));
            changes.push(BaselineChange {
                code: "number-changed",
                description: describe_number_change(&number.0),
                expected: format!("\"{old_text}\" is shown{row_suffix}"),
                actual: format!("\"{new_text}\" is shown in place of \"{old_text}\"."),
                assertion,
                is_data_independent: is_anchored
                    && !old.digest.lists.is_empty()
                    && have_same_rows(old.digest, new.digest),
            });
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalization_ignores_number_format() {
        assert_eq!(normalize_text("Total: 1,299.00 EUR."), normalize_text("TOTAL: 1299 EUR."));
        assert_eq!(normalize_text("1.299,50"), normalize_text("1299.5"));
        assert_ne!(normalize_text("12.99"), normalize_text("1299"));
        assert_ne!(normalize_text("Total: -5").1, normalize_text("Total: 5").1);
        assert_eq!(normalize_text("Total: -5").0, normalize_text("Total: 5").0);
    }
}
