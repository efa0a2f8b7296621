//! Resolves a named value on a page: "the total", "Alice's status".

use std::ops::Range;

use super::{
    containers, controls,
    lexicon::subject::{DISTINGUISHING_MODIFIERS, NEUTRAL_LABEL_WORDS, PURCHASE_NOUNS},
    measures::{Measurement, find_measurement},
    region::Region,
    resolution::{ElementMatch, ResolutionContext, select_best_matches},
    words::{self, CONTAINS_SCORE, EQUIVALENT_SCORE, TextQuery},
};
use crate::{
    page::{Element, LocatorHints, Page, normalize_whitespace},
    scenario::language::{ElementKind, Target},
    text::{currency::is_currency, number::parse_amount, phrase::find_phrase},
};

/// Prefers a field to a text with the same label.
const FIELD_BONUS: f32 = 0.02;
/// Applies to a table cell if the subject names no row.
const UNSCOPED_CELL_PENALTY: f32 = 0.2;
const MAX_VALUE_LENGTH: usize = 200;
/// The score of a value that only its class or id names.
const MARKUP_SCORE: f32 = 0.6;
const ROW_MEASUREMENT_SCORE: f32 = 0.59;
/// Values within this margin of the best are all returned.
const VALUE_MARGIN: f32 = 0.015;
/// The minimum score of a label whose terms are all in the query.
const SHORTER_LABEL_SCORE: f32 = 0.55;
const RELATED_LABEL_SCORE: f32 = 0.52;
const COLON_BONUS: f32 = 0.001;
/// Applies to a value before its label, as in "3 items".
const LEADING_COUNT_PENALTY: f32 = 0.05;
const HEADING_LABEL_PENALTY: f32 = 0.1;

#[derive(Clone)]
pub struct PageValue<'a> {
    /// The field, or the element whose text has the value.
    pub element: Element<'a>,
    pub text: String,
    /// The words before the value, where they share the element with it.
    pub label: String,
    /// The element before the value that holds its label, if they do not share one.
    pub caption: Option<Element<'a>>,
    /// The label is the text of a link, as in "Cart (1)".
    pub is_in_link: bool,
    pub hints: LocatorHints,
}

impl<'a> PageValue<'a> {
    fn new(element: Element<'a>, text: String) -> Self {
        PageValue {
            element,
            text,
            label: String::new(),
            caption: None,
            is_in_link: false,
            hints: LocatorHints::default(),
        }
    }

    pub fn from_field(field: Element<'a>, hints: LocatorHints) -> Self {
        PageValue { hints, ..PageValue::new(field, get_displayed_value(field)) }
    }

    /// Returns the smallest element that contains the value and its label.
    pub fn get_scope(&self) -> Element<'a> {
        self.caption.map_or(self.element, |caption| caption.find_common_ancestor(self.element))
    }

    /// Returns the byte range of `part`, a slice of the page's text, in the text of `get_scope()`.
    fn locate_in_scope(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr() as usize - self.get_scope().text().as_ptr() as usize;
        start..start + part.len()
    }

    /// Returns the byte ranges of the label and the value in the text of `get_scope()`.
    fn get_ranges(&self) -> (Option<Range<usize>>, Range<usize>) {
        let text = self.element.text();
        let lines = text.lines().filter_map(|line| {
            let label = find_phrase(line, &self.label);
            let start = label
                .map_or(0, |label| label.as_ptr() as usize - line.as_ptr() as usize + label.len());
            (label.is_some() || self.label.is_empty())
                .then_some((label, find_phrase(&line[start..], &self.text)?))
        });
        let (label, value) = lines.into_iter().next().unwrap_or((None, text));
        let label = label.or(self.caption.map(Element::text));
        (label.map(|label| self.locate_in_scope(label)), self.locate_in_scope(value))
    }

    pub fn get_range(&self) -> Range<usize> {
        self.get_ranges().1
    }

    pub fn get_label_range(&self) -> Option<Range<usize>> {
        self.get_ranges().0
    }

    /// Returns the text from the label to the end of the value, on one line.
    pub fn get_labelled_text(&self) -> String {
        let (label, value) = self.get_ranges();
        normalize_whitespace(
            &self.get_scope().text()[label.map_or(value.start, |label| label.start)..value.end],
        )
    }
}

/// Returns the value that `field` displays.
pub fn get_displayed_value(field: Element<'_>) -> String {
    match &field.value {
        Some(value) => value.clone(),
        None if field.tag == "select" => field.selected_options.join(", "),
        None => field.to_single_line(),
    }
}

/// Returns the values that best match `subject`. More than one means that it is ambiguous.
pub fn resolve_values<'a>(
    page: &'a Page,
    subject: &Target,
    resolution: &ResolutionContext,
) -> Vec<PageValue<'a>> {
    // "The text in the Notes field" and "the value of Gender" are about the field itself.
    let is_content = subject.name.is_empty() && subject.kind == Some(ElementKind::Text)
        || words::is_one_of(&subject.name, &["value", "text", "content", "contents"]);
    if let Some(container) = subject.within.as_ref().filter(|_| is_content) {
        return resolve_values(page, container, resolution);
    }
    if subject.name.is_empty() && subject.kind == Some(ElementKind::Field) {
        let fields = controls::resolve_controls(
            page,
            subject,
            controls::RequiredCapability::Field,
            resolution,
            false,
        )
        .into_iter();
        return fields
            .map(|candidate| PageValue::from_field(candidate.element, candidate.hints))
            .collect();
    }
    let whole = Target { name: subject.phrase.clone(), within: None, ..subject.clone() };
    let interpretations = [(&whole, EQUIVALENT_SCORE), (subject, CONTAINS_SCORE)]
        .into_iter()
        .filter(|(target, _)| !target.name.is_empty());
    let mut results = interpretations.map(|(subject, min_score)| {
        find_values(&containers::resolve_scope(page, subject, resolution), subject, min_score)
    });
    results.find(|values| !values.is_empty()).unwrap_or_else(|| {
        // "The cart's total", where the total is outside the cart's region or the cart is the
        // page.
        let Some(within) = subject.within.as_ref().filter(|within| {
            TextQuery::new(&within.name).score(&page.title) >= CONTAINS_SCORE
                || words::contains_any_phrase(&page.url, &[&within.name])
                || words::is_one_of(&within.name, PURCHASE_NOUNS)
                    && words::contains_any_phrase(&subject.name, &["total", "subtotal"])
        }) else {
            return Vec::new();
        };
        find_values(
            &[Region::from_root(page.root())],
            &Target { name: format!("{} {}", within.name, subject.name), ..subject.clone() },
            CONTAINS_SCORE,
        )
    })
}

fn find_values<'a>(regions: &[Region<'a>], subject: &Target, min_score: f32) -> Vec<PageValue<'a>> {
    let query = TextQuery::new(&subject.name);
    let mut values: Vec<(f32, PageValue)> = Vec::new();
    for region in regions {
        let mut add_candidate = |score: f32, value: PageValue<'a>| {
            values.push((score, PageValue { hints: region.hints.clone(), ..value }));
        };
        for element in region.elements().filter(|element| !element.hidden) {
            if element.is_field() && element.checked.is_none() {
                let score = controls::score_element(element, &query);
                add_candidate(
                    score + FIELD_BONUS,
                    PageValue::new(element, get_displayed_value(element)),
                );
            } else if subject.kind == Some(ElementKind::Field) || element.text().is_empty() {
                continue;
            } else if let Some(header) =
                element.is_cell().then(|| element.find_column_header()).flatten()
            {
                add_candidate(
                    query.score(header.text())
                        - if subject.within.is_some() { 0.0 } else { UNSCOPED_CELL_PENALTY },
                    PageValue::new(element, element.to_single_line()),
                );
            } else if element.text().len() < MAX_VALUE_LENGTH && !element.control {
                let by_markup = query.get_max_score(
                    element.classes.split(' ').chain([&*words::split_camel_case(&element.anchor)]),
                );
                add_candidate(
                    if by_markup >= EQUIVALENT_SCORE { MARKUP_SCORE } else { 0.0 },
                    PageValue::new(element, element.to_single_line()),
                );
            }
        }
        let labels = region.root.text_elements().filter(|element| {
            region.contains(*element) && subject.kind != Some(ElementKind::Field)
        });
        for label in labels.filter(|element| {
            query.count_shared_terms(element.text()) > 0 && element.role != "columnheader"
        }) {
            if let Some((score, value)) = find_adjacent_value(label, &query) {
                let is_in_link =
                    label.self_and_ancestors().take(3).any(|ancestor| ancestor.role == "link");
                add_candidate(score, PageValue { is_in_link, ..value });
            }
        }
        if region.root.is_item()
            && let Some(Measurement { text, .. }) = find_measurement(region.root, &subject.name, "")
            && let Some(element) = region
                .root
                .subtree()
                .rfind(|element| !element.hidden && element.text().contains(&text))
        {
            add_candidate(ROW_MEASUREMENT_SCORE, PageValue::new(element, text));
        }
    }
    values.retain(|(score, _)| *score >= min_score);
    let kept = select_best_matches(
        values.iter().map(|(score, value)| ElementMatch::new(value.element, *score)).collect(),
        VALUE_MARGIN,
    );
    let get_value = |candidate: ElementMatch| {
        values
            .iter()
            .find(|(score, value)| value.element == candidate.element && *score == candidate.score)
            .map(|entry| entry.1.clone())
    };
    kept.into_iter().filter_map(get_value).collect()
}

/// Scores `label` as the name of the value that `query` asks for.
fn score_label(label: &str, query: &TextQuery, element: Element<'_>) -> f32 {
    let score = query.score(label);
    if score >= EQUIVALENT_SCORE {
        return score;
    }
    let is_in = |term: &String, list: &[&str]| {
        list.iter().any(|word| words::extract_terms(word).first() == Some(term))
    };
    let is_total = query.terms.iter().any(|term| term.ends_with("total"));
    let is_neutral =
        |term: &String| is_in(term, NEUTRAL_LABEL_WORDS) || is_total && is_in(term, PURCHASE_NOUNS);
    let terms = words::extract_terms(label.split(['(', '[']).next().unwrap_or(label));
    let shared: Vec<_> =
        (0..terms.len()).filter(|index| query.terms.contains(&terms[*index])).collect();
    let (Some(first), Some(last)) = (shared.first(), shared.last()) else { return 0.0 };
    // "Total savings" and "Previous total" do not match "total".
    let has_tax_note = words::contains_any_phrase(label, &["incl", "including", "inc"]);
    let is_other_value =
        terms[last + 1..].iter().any(|term| {
            !has_tax_note
                && !is_neutral(term)
                && term.contains(char::is_alphabetic)
                && !is_currency(term)
        }) || terms[..*first].last().is_some_and(|term| is_in(term, DISTINGUISHING_MODIFIERS));
    // In "the invoice number", a heading or the markup may supply "invoice".
    let is_in_context = |term: &String| {
        let markup = element.self_and_ancestors().map(|ancestor| {
            words::split_camel_case(&format!(
                "{} {} {}",
                ancestor.name, ancestor.classes, ancestor.anchor
            ))
        });
        let titles = element
            .page
            .visible_elements()
            .filter(|heading| heading.is_heading())
            .map(Element::to_single_line);
        !is_in(term, DISTINGUISHING_MODIFIERS)
            && markup
                .chain(titles)
                .chain([element.page.title.clone()])
                .any(|text| words::extract_terms(&text).contains(term))
    };
    let mut unmatched = query.terms.iter().filter(|term| !terms.contains(term));
    let has_head = terms.iter().any(|term| query.terms.contains(term) && !is_neutral(term))
        || query.terms.last().is_some_and(|head| terms.contains(head));
    if is_other_value || !has_head || !unmatched.all(|term| is_neutral(term) || is_in_context(term))
    {
        return 0.0;
    }
    score.max(if query.find_extra_terms(label).is_some() {
        SHORTER_LABEL_SCORE
    } else {
        RELATED_LABEL_SCORE
    })
}

/// Returns the score and the value for `label`: the rest of its line, or else the next element.
fn find_adjacent_value<'a>(label: Element<'a>, query: &TextQuery) -> Option<(f32, PageValue<'a>)> {
    let score_text = |text: &str| score_label(text, query, label);
    let block = label.self_and_ancestors().find(|ancestor| ancestor.block)?;
    if label.self_and_ancestors().take(2).any(|ancestor| ancestor.role == "button") {
        return None;
    }
    let line = block.text().lines().find(|line| query.count_shared_terms(line) > 0)?.trim();
    let splits = || {
        line.char_indices()
            .filter(|(_, character)| matches!(character, ' ' | ':' | '#' | '='))
            .map(|(offset, _)| offset)
            .chain([label.text().len()])
    };
    let is_separator = |character: char| character.is_whitespace() || ":#=".contains(character);
    let pairs = splits().take(24).filter_map(|offset| {
        let (head, rest) = line.split_at_checked(offset)?;
        let value = rest.trim_start_matches(is_separator);
        let value = value.strip_prefix("is ").unwrap_or(value).trim_start_matches(is_separator);
        let is_marked = rest.starts_with(':')
            || head == label.text()
            || rest.starts_with(" is ")
            || value.starts_with(|character: char| {
                character.is_ascii_digit() || "€$£".contains(character)
            })
            || parse_amount(value).is_some();
        // The label is the last sentence before the value.
        let name = head.rsplit(". ").next().unwrap_or(head).rsplit("! ").next().unwrap_or(head);
        (is_marked && !value.is_empty() && score_text(name) > 0.0).then(|| {
            (score_text(name) + COLON_BONUS * f32::from(rest.starts_with(':')), value, name)
        })
    });
    if let Some((score, value, name)) =
        pairs.reduce(|best, next| if next.0 > best.0 { next } else { best })
    {
        let label = normalize_whitespace(name.trim_end_matches(is_separator));
        return Some((
            score,
            PageValue { label, ..PageValue::new(block, normalize_whitespace(value)) },
        ));
    }
    // "3 items left"
    if let Some((count, name)) = line
        .split_once(' ')
        .filter(|(count, name)| parse_amount(count).is_some() && query.score(name) > 0.0)
    {
        return Some((
            query.score(name) - LEADING_COUNT_PENALTY,
            PageValue::new(block, count.into()),
        ));
    }
    let cell =
        block.self_and_ancestors().take_while(|ancestor| ancestor.text() == block.text()).last()?;
    let next = cell.following_siblings().find(|sibling| {
        !sibling.hidden && (!sibling.text().is_empty() || sibling.controls().any(Element::is_field))
    })?;
    let is_plain = next.text().len() < MAX_VALUE_LENGTH && !next.controls().any(Element::is_field);
    let score = score_text(line) - if label.is_heading() { HEADING_LABEL_PENALTY } else { 0.0 };
    let caption = (!next.text().is_empty()).then_some(cell);
    is_plain.then(|| (score, PageValue { caption, ..PageValue::new(next, next.to_single_line()) }))
}
