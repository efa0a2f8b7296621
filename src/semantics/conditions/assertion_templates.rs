//! The assertions that verify a condition's result, before their subjects have locators.

use crate::{
    page::{Element, ElementId, LocatorHints, normalize_whitespace},
    semantics::{region::Region, values::PageValue},
    trace::{
        Assertion, ComparisonOperator, ContentAssertion, ContentSection, Locator, LocatorPart,
        MatchExtent,
    },
};

/// The elements for which a locator must be generated.
#[derive(Clone)]
pub enum AssertionSubject {
    Page,
    One(ElementId, LocatorHints),
    /// Exactly these elements, followed by further locator parts.
    All(Vec<ElementId>, Vec<LocatorPart>),
}

/// An assertion, once its subject has a locator.
pub struct AssertionTemplate {
    pub subject: AssertionSubject,
    pub build_assertion: Box<dyn Fn(Locator) -> Assertion>,
    /// The subject was displayed earlier and has since been removed.
    pub is_past: bool,
    /// It only documents the element: the next assertion implies it.
    pub is_redundant: bool,
}

impl AssertionTemplate {
    pub fn new(
        subject: AssertionSubject,
        build_assertion: impl Fn(Locator) -> Assertion + 'static,
    ) -> Self {
        AssertionTemplate {
            subject,
            build_assertion: Box::new(build_assertion),
            is_past: false,
            is_redundant: false,
        }
    }
}

pub fn assert_page(assertion: Assertion) -> AssertionTemplate {
    AssertionTemplate::new(AssertionSubject::Page, move |_| assertion.clone())
}

pub fn assert_element(
    element: Element<'_>,
    hints: LocatorHints,
    build_assertion: impl Fn(Locator) -> Assertion + 'static,
) -> AssertionTemplate {
    AssertionTemplate::new(AssertionSubject::One(element.element_id(), hints), build_assertion)
}

pub fn assert_content(subject: AssertionSubject, check: ContentAssertion) -> AssertionTemplate {
    AssertionTemplate::new(subject, move |on| Assertion::Content { on, assertion: check.clone() })
}

/// Returns the subject for `region`. Its locator does not use the text `avoid`.
pub fn get_region_subject(region: &Region<'_>, avoid: Option<&str>) -> AssertionSubject {
    let avoid = avoid
        .map(normalize_whitespace)
        .filter(|text| region.hints.key.as_ref().is_none_or(|key| !key.contains(text)));
    match region.root.index {
        0 => AssertionSubject::Page,
        _ => AssertionSubject::One(
            region.root.element_id(),
            LocatorHints { excluded_text: avoid, without_numbers: true, ..region.hints.clone() },
        ),
    }
}

/// Returns the headings that bound `region`, if it covers only part of its root.
fn get_section(region: &Region<'_>) -> Option<ContentSection> {
    let first = region.elements().next()?;
    let next = region
        .root
        .subtree()
        .find(|element| element.index > first.index && !region.contains(*element));
    let get_line = |heading: Option<Element>| {
        heading
            .and_then(|heading| heading.text().lines().next())
            .map(normalize_whitespace)
            .unwrap_or_default()
            .into()
    };
    let from = Some(first).filter(|first| *first != region.root);
    from.or(next).map(|_| ContentSection { from: get_line(from), to: get_line(next) })
}

pub fn assert_region_text(
    region: &Region<'_>,
    text: &str,
    extent: MatchExtent,
    negated: bool,
) -> AssertionTemplate {
    let check = ContentAssertion::Text {
        text: normalize_whitespace(text).into(),
        extent,
        negated,
        section: get_section(region),
    };
    assert_content(get_region_subject(region, Some(text)), check)
}

/// Asserts that `element`, which shows `text`, is visible, and that `region` displays the text.
pub fn assert_text_shown(
    region: &Region<'_>,
    element: Element<'_>,
    text: &str,
) -> [AssertionTemplate; 2] {
    let key = region
        .hints
        .key
        .clone()
        .filter(|_| region.hints.scope.is_some())
        .or(Some(normalize_whitespace(text)));
    let hints = LocatorHints { key, without_numbers: true, ..region.hints.clone() };
    let visible = assert_element(element, hints, |on| Assertion::Visible { on });
    [
        AssertionTemplate { is_redundant: true, ..visible },
        assert_region_text(region, text, MatchExtent::Phrase, false),
    ]
}

/// Asserts that `element` is visible, and neither transparent nor clipped.
pub fn assert_element_shown(element: Element<'_>, hints: LocatorHints) -> [AssertionTemplate; 2] {
    let count = ContentAssertion::Count { compare: ComparisonOperator::More, count: 0 };
    [
        assert_element(element, hints.clone(), |on| Assertion::Visible { on }),
        assert_content(AssertionSubject::One(element.element_id(), hints), count),
    ]
}

/// Asserts the number of displayed elements that `parts` find in `region`.
pub fn assert_count_within(
    region: &Region<'_>,
    parts: Vec<LocatorPart>,
    compare: ComparisonOperator,
    count: usize,
) -> AssertionTemplate {
    AssertionTemplate::new(get_region_subject(region, None), move |scope| Assertion::Content {
        on: parts.iter().cloned().fold(scope, Locator::then),
        assertion: ContentAssertion::Count { compare, count },
    })
}

/// Returns the rows that a locator for the list of `members` finds, header and placeholder rows
/// included.
pub fn get_list_rows<'a>(members: &[Element<'a>]) -> Vec<Element<'a>> {
    let mut parents: Vec<_> = members.iter().filter_map(|member| member.parent()).collect();
    parents.dedup();
    let is_peer = |row: &Element| {
        !row.hidden
            && members.iter().take(1).any(|first| {
                row.is_similar_to(*first) || !row.role.is_empty() && row.role == first.role
            })
    };
    parents
        .into_iter()
        .flat_map(Element::children)
        .filter(|row| is_peer(row) || members.contains(row))
        .collect()
}

pub fn get_list_subject(rows: &[Element<'_>], parts: Vec<LocatorPart>) -> AssertionSubject {
    AssertionSubject::All(rows.iter().map(|row| row.element_id()).collect(), parts)
}

/// Rewrites `assertions` about `row` to locate it by index. `is_from_end` counts from the last row.
pub fn locate_by_position(
    assertions: Vec<AssertionTemplate>,
    row: Element<'_>,
    title: &str,
    is_from_end: bool,
) -> Vec<AssertionTemplate> {
    let rows = get_list_rows(&[row]);
    let index = rows.iter().position(|other| *other == row).unwrap_or(0) as i32;
    let nth =
        LocatorPart::Nth { index: if is_from_end { index - rows.len() as i32 } else { index } };
    let (mut located, mut needs_title) = (Vec::new(), false);
    for mut assertion in assertions.into_iter().filter(|assertion| !assertion.is_redundant) {
        let key = match &assertion.subject {
            AssertionSubject::One(key, _) => Some(*key),
            _ => None,
        };
        let cells = || row.children().filter(|cell| cell.tag == "td");
        if key == Some(row.element_id()) {
            assertion.subject = get_list_subject(&rows, vec![nth.clone()]);
        } else if let Some(column) = cells().position(|cell| Some(cell.element_id()) == key) {
            let cell = [
                LocatorPart::Css { selector: "td".into() },
                LocatorPart::Nth { index: column as i32 },
            ];
            assertion.subject =
                get_list_subject(&rows, [nth.clone()].into_iter().chain(cell).collect());
        } else {
            needs_title = true;
        }
        located.push(assertion);
    }
    if needs_title && !title.is_empty() {
        let check = ContentAssertion::Text {
            text: title.into(),
            extent: MatchExtent::Phrase,
            negated: false,
            section: None,
        };
        located.insert(0, assert_content(get_list_subject(&rows, vec![nth]), check));
    }
    located
}

/// Escapes `text` as a regular expression that means the same in Rust and JavaScript.
pub fn to_literal_pattern(text: &str) -> String {
    let escape = |character: char| {
        if "\\^$.*+?()[]{}|/".contains(character) {
            format!("\\{character}")
        } else {
            character.into()
        }
    };
    text.chars().map(escape).collect::<String>().replace(' ', "\\s*")
}

/// Returns locator hints that exclude the text of `value`. An assertion whose locator used that
/// text could never fail.
pub fn build_value_hints(value: &PageValue<'_>) -> LocatorHints {
    let own_row = value.element.parent().filter(|_| {
        value.label.is_empty() && !value.element.is_field() && value.hints.scope.is_none()
    });
    let own_row =
        own_row.filter(|row| row.is_item() && row.text().len() < 200).map(Element::element_id);
    LocatorHints {
        excluded_text: Some(value.text.clone()).filter(|text| !text.is_empty()),
        scope: value.hints.scope.or(own_row),
        ..value.hints.clone()
    }
}
