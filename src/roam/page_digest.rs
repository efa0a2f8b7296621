//! Builds the normalised page content that follows each step of a flow.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use url::Url;

use crate::{
    page::{Element, Page, build_url_pattern, normalize_whitespace},
    scenario::{Scenario, language::MessageSeverity},
    semantics::{
        items,
        lexicon::messages::{DATE_DEPENDENT_PHRASES, SHORT_TIME_UNITS, TIME_UNIT_PREFIXES},
        tone::classify_element_tone,
        words,
    },
    session::Session,
    trace::{BaselineData, Checkpoint, PageDigest, Text, TextSegment, UNIQUE},
};

/// The placeholder for the unique token, which differs on each run.
pub const UNIQUE_PLACEHOLDER: &str = "{{unique}}";
const MAX_TEXTS: usize = 1000;
const MAX_CONTROLS: usize = 200;
const MAX_TEXT_LENGTH: usize = 200;

/// Returns the state after each sentence of `session` so far, without any text that has a secret.
pub fn build_baseline_data(session: &Session) -> BaselineData {
    let Scenario { reset, emulation: settings, .. } = &**session.scenario();
    let emulation =
        serde_json::json!([settings.device, settings.viewport, settings.locale, settings.timezone])
            .to_string();
    let mut data =
        BaselineData { had_fresh_data: reset.is_some(), emulation, ..BaselineData::default() };
    for (timeline_index, page) in session.recorder().snapshots() {
        let mut checkpoint =
            Checkpoint { timeline_index: *timeline_index, ..Checkpoint::default() };
        if let Some(page) =
            page.as_ref().filter(|page| !page.visible_elements().any(|element| element.busy))
        {
            let digest = build_page_digest(page, session);
            let existing_index = data.digests.iter().position(|existing| *existing == digest);
            checkpoint.digest_index = Some(existing_index.unwrap_or(data.digests.len()));
            data.digests.extend(existing_index.is_none().then_some(digest));
            checkpoint.fields = get_field_values(page, session);
        }
        data.checkpoints.push(checkpoint);
    }
    data
}

fn get_field_values(page: &Page, session: &Session) -> Vec<(String, String)> {
    let fields =
        page.root().controls().filter(|control| control.textual && control.input != "password");
    let read = |field: Element| {
        Some((
            normalize_stable_text(&field.name, session)?,
            normalize_stable_text(field.value.as_ref()?, session)?,
        ))
    };
    fields.filter(|field| !field.name.is_empty()).filter_map(read).take(MAX_CONTROLS).collect()
}

fn build_page_digest(page: &Page, session: &Session) -> PageDigest {
    let url_pattern =
        Url::parse(&page.url).map(|url| build_url_pattern(&url, session.is_app_origin(&url)));
    let mut digest =
        PageDigest { url_pattern: url_pattern.unwrap_or_default(), ..PageDigest::default() };
    let mut lists: IndexMap<_, IndexMap<usize, Vec<String>>> = IndexMap::new();
    let mut text_elements = page.root().text_elements().filter(|element| is_content(*element));
    let mut included = HashSet::new();
    for element in text_elements.by_ref().take(MAX_TEXTS) {
        if element.ancestors().any(|ancestor| included.contains(&ancestor.index)) {
            continue;
        }
        included.insert(element.index);
        let Some(text) = normalize_stable_text(element.text(), session) else { continue };
        if classify_element_tone(element) == Some(MessageSeverity::Error) {
            digest.errors.push(text.clone());
        }
        match items::find_enclosing_item(element)
            .filter(|_| !element.self_and_ancestors().any(is_table_header))
        {
            Some(row) => {
                let list = lists.entry(row.parent().map(|parent| parent.index)).or_default();
                list.entry(row.index).or_default().push(text);
            }
            None => digest.texts.push(text),
        }
    }
    digest.is_partial = page.truncated || text_elements.next().is_some();
    for rows in lists.into_values() {
        if are_records(page, &rows) {
            digest.lists.push(rows.into_values().map(|cells| cells.join("\t")).collect());
        } else {
            digest.texts.extend(rows.into_values().flatten());
        }
    }
    let controls: IndexSet<_> =
        page.root().controls().map(|control| format_control_entry(control, session)).collect();
    digest.controls = controls.into_iter().take(MAX_CONTROLS).collect();
    digest
}

/// Formats `control` as an entry of a page digest.
pub fn format_control_entry(control: Element<'_>, session: &Session) -> String {
    let target = Url::parse(&control.href)
        .ok()
        .filter(|url| url.as_str().trim_end_matches('#') != control.page.url);
    let identifier = target.map_or(control.anchor.clone(), |url| session.format_flow_url(&url));
    let label: String =
        normalize_whitespace(control.label()).chars().take(MAX_TEXT_LENGTH).collect();
    let entry = format!("{}\t{label}\t{identifier}", control.role);
    session.redact_text(&entry.replace(&session.variables()[UNIQUE], UNIQUE_PLACEHOLDER))
}

fn is_table_header(element: Element<'_>) -> bool {
    matches!(&*element.tag, "thead" | "tfoot") || element.role == "columnheader"
}

/// Returns whether `element` is content, not page layout, and `getByText` matches it whole.
fn is_content(element: Element<'_>) -> bool {
    let is_peripheral = |node: Element| {
        node.volatile
            || node.tag.ends_with("time")
            || matches!(&*node.tag, "select" | "textarea" | "footer")
            || matches!(
                &*node.role,
                "navigation" | "banner" | "contentinfo" | "menu" | "button" | "tooltip" | "timer"
            )
    };
    !element.hidden
        && element.document == element.page.root().document
        && !element.self_and_ancestors().any(is_peripheral)
        && !element.subtree().skip(1).any(|descendant| {
            descendant.block
                || descendant.hidden
                || descendant.is_field()
                || is_peripheral(descendant)
        })
}

/// Returns whether most `rows` are data records, as opposed to menus, forms or marketing lists.
fn are_records(page: &Page, rows: &IndexMap<usize, Vec<String>>) -> bool {
    let is_record = |(row, cells): &(&usize, &Vec<String>)| {
        let row = page.get_element(**row);
        let has_number =
            cells.iter().any(|cell| cell.contains(|character: char| character.is_ascii_digit()));
        let is_marked_up = matches!(&*row.role, "row" | "listitem" | "article");
        cells.iter().any(|cell| cell.contains(UNIQUE_PLACEHOLDER)) && is_marked_up
            || row.role == "row" && row.children().count() > 2
            || has_number && cells.len() > 1 && (is_marked_up || rows.len() > 2)
    };
    rows.iter().filter(is_record).count() * 2 > rows.len()
}

/// Returns `text` normalised for storage, or `None` if it depends on the date or the host.
fn normalize_stable_text(text: &str, session: &Session) -> Option<String> {
    let unique = &session.variables()[UNIQUE];
    let text = normalize_whitespace(text).replace(unique, UNIQUE_PLACEHOLDER);
    let is_local = text.to_lowercase().contains(&unique[..5])
        || session
            .scenario()
            .url
            .host_str()
            .is_some_and(|host| host.contains(['.', ':']) && text.contains(host))
        || text.contains("localhost");
    (text.len() <= MAX_TEXT_LENGTH
        && !is_local
        && !is_volatile(&text)
        && session.redact_text(&text) == text)
        .then_some(text)
}

/// Returns whether `text` contains a date, time, version or generated id.
fn is_volatile(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    if words::contains_any_phrase(text, DATE_DEPENDENT_PHRASES) || text.contains('©') {
        return true;
    }
    if !text.contains(is_digit) {
        return false;
    }
    let count_separators = |word: &str, separator: u8| {
        let is_separator = |window: &&[u8]| {
            window[1] == separator && window[0].is_ascii_digit() && window[2].is_ascii_digit()
        };
        word.as_bytes().windows(3).filter(is_separator).count()
    };
    let is_timestamp = |word: &str| {
        count_separators(word, b':') > 0
            || b"-/.".iter().any(|separator| count_separators(word, *separator) > 1)
    };
    let tokens = words::tokenize_text(text);
    let is_id = |token: &String| {
        let transitions = token
            .as_bytes()
            .windows(2)
            .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        token.len() >= 7 && transitions.count() > 1 || token.matches(is_digit).count() >= 8
    };
    let is_unit = |word: &str| {
        SHORT_TIME_UNITS.contains(word)
            || word.len() <= 9 && TIME_UNIT_PREFIXES.iter().any(|start| word.starts_with(start))
    };
    let is_number = |token: &str| token.starts_with(is_digit);
    text.split(' ').any(is_timestamp)
        || text.contains(['年', '月', '日', '分', '秒'])
        || tokens.iter().any(|token| {
            is_id(token) || is_number(token) && is_unit(token.trim_start_matches(is_digit))
        })
        || tokens.windows(2).any(|pair| {
            is_number(&pair[0]) && is_unit(&pair[1]) || is_unit(&pair[0]) && is_number(&pair[1])
        })
}

/// Converts the digest text `stored` to a spec's `Text`, with references to the unique token.
pub fn parse_stored_text(stored: &str) -> Text {
    let mut pieces = Vec::new();
    for (index, literal) in stored.split(UNIQUE_PLACEHOLDER).enumerate() {
        pieces.extend((index > 0).then(|| TextSegment::Variable { variable: UNIQUE.into() }));
        pieces.extend(Text::from(literal).0);
    }
    Text(pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classifies_times_but_not_amounts_as_volatile() {
        for text in [
            "14:05",
            "2027-01-04",
            "Jan. 4, 2027",
            "a minute ago",
            "vor 3 Minuten",
            "12ms",
            "v1.2.3",
            "a3f9c21b",
        ] {
            assert!(is_volatile(text), "{text}");
        }
        for text in
            ["Total: 1,299.50 EUR", "12 products", "4K Monitor Pro", "Page 2 of 3", "user117"]
        {
            assert!(!is_volatile(text), "{text}");
        }
    }
}
