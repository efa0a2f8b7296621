//! A page as lines in Playwright MCP's form, such as `button "Save" [ref=e5]`.

mod builder;

use std::{collections::HashMap, sync::Arc};

use self::builder::build_lines;
use crate::{
    page::{Element, Page, compute_hash, normalize_whitespace},
    semantics::items::{find_enclosing_item, get_item_title},
};

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    Control,
    Heading,
    Text,
    /// A row, card or entry of a list.
    Item,
    Group,
    /// An option of a `<select>`, which has no ref of its own.
    Option,
}

pub struct OutlineLine {
    pub kind: LineKind,
    /// The index of its element in the page.
    pub element: usize,
    /// The line that it is indented under.
    pub parent: Option<usize>,
    pub depth: usize,
    /// Role, name and states.
    pub descriptor: String,
    /// Its text or value.
    pub content: String,
    /// A hash of the element's role, label and containing row. It changes when a page reuses the
    /// element for another row.
    pub identity: u64,
}

#[derive(Default)]
pub struct PageOutline {
    pub page: Arc<Page>,
    pub lines: Vec<OutlineLine>,
}

/// Returns `text` as a JSON string, so that page text cannot imitate a line of the reply.
pub fn quote_text(text: &str) -> String {
    serde_json::Value::from(normalize_whitespace(text)).to_string()
}

impl PageOutline {
    /// Builds the outline of `page`. `redact` is applied before text is split, because a partial
    /// secret would not be recognised later.
    pub fn from_page(page: Arc<Page>, redact: &dyn Fn(&str) -> String) -> Self {
        let mut lines = build_lines(&page, redact);
        assign_identities(&page, &mut lines);
        PageOutline { page, lines }
    }

    pub fn get_element(&self, line: usize) -> Element<'_> {
        self.page.get_element(self.lines[line].element)
    }

    /// Iterates over `line` and then its ancestors.
    pub fn ancestors(&self, line: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(line), |line| self.lines[*line].parent)
    }

    /// Returns the range of `line` and its descendants.
    pub fn get_subtree_range(&self, line: usize) -> std::ops::Range<usize> {
        let is_inside = |other: &&OutlineLine| other.depth > self.lines[line].depth;
        line..line + 1 + self.lines[line + 1..].iter().take_while(is_inside).count()
    }
}

fn assign_identities(page: &Page, lines: &mut [OutlineLine]) {
    let rows: Vec<_> =
        lines.iter().map(|line| find_enclosing_item(page.get_element(line.element))).collect();
    let (mut titles, mut title_counts) = (HashMap::new(), HashMap::<u64, usize>::new());
    for row in rows.iter().flatten() {
        titles.entry(row.index).or_insert_with(|| {
            let title = compute_hash(get_item_title(*row));
            let sibling_key = compute_hash((row.node().parent, title));
            *title_counts.entry(sibling_key).or_default() += 1;
            (sibling_key, title)
        });
    }
    for (line, row) in lines.iter_mut().zip(rows) {
        // If siblings share a title, only the full text identifies a row.
        let row = row.map(|row| match titles[&row.index] {
            (sibling_key, _) if title_counts[&sibling_key] > 1 => hash_stable_text(row),
            (_, title) => title,
        });
        let element = page.get_element(line.element);
        let label = match line.kind {
            _ if element.volatile => "",
            LineKind::Item | LineKind::Group => &element.name,
            _ => element.label(),
        };
        line.identity = compute_hash((&element.role, label, row));
    }
}

/// Hashes the text of `row`, excluding text that the page's timers keep changing.
fn hash_stable_text(row: Element<'_>) -> u64 {
    compute_hash(
        row.text_elements()
            .filter(|element| !element.volatile)
            .map(Element::text)
            .collect::<Vec<_>>(),
    )
}
