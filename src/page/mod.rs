//! A snapshot of a tab, including its frames: plain data that the page script produces.

mod amounts;
mod changes;
mod displayed;
mod element;
mod locator_hints;
mod url_pattern;

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    ops::{Deref, Range},
    sync::{Arc, OnceLock},
};

pub use changes::PageChanges;
pub use element::Element;
pub use locator_hints::LocatorHints;
use serde::{Deserialize, Serialize};
pub use url_pattern::build_url_pattern;

use crate::text::{date::DateFormat, number_format::NumberFormat};

/// Identifies one DOM element for its lifetime.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ElementId {
    pub document: usize,
    pub id: u32,
}

/// An element or, if `tag` is empty, a text node, which has its parent's `ElementId`.
#[derive(Debug, Clone, Default)]
pub struct Node {
    /// -1 for the root.
    pub parent: isize,
    pub id: u32,
    pub document: usize,
    /// The index after its last descendant.
    end: usize,
    span: Range<usize>,
    /// Its text, if it has no other child.
    pub own_text: String,
    attributes: Arc<NodeAttributes>,
}

impl Deref for Node {
    type Target = NodeAttributes;

    fn deref(&self) -> &NodeAttributes {
        &self.attributes
    }
}

/// The attributes of a node. Nodes with equal attributes share one instance.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct NodeAttributes {
    pub tag: String,
    pub role: String,
    /// The accessible name, of controls and of containers that can have one.
    pub name: String,
    pub classes: String,
    /// Its id or test id.
    pub anchor: String,

    pub hidden: bool,
    /// It is rendered, but transparent, clipped or off-screen: see `Page::displayed`.
    pub concealed: bool,
    /// It is concealed by a style such as `opacity: 0`, and not by its position.
    pub erased: bool,
    /// It is an animated loading indicator.
    pub spinner: bool,
    pub block: bool,
    pub floating: bool,
    pub scrolls: bool,
    /// It is styled as active, selected or completed.
    pub marked: bool,
    pub struck: bool,
    pub red: bool,
    /// Its markup identifies it as an error.
    pub error: bool,
    /// Its markup identifies it as a toast or notice.
    pub message: bool,
    pub modal: bool,
    pub busy: bool,
    /// The page's own timers keep changing it.
    #[serde(rename = "noisy")]
    pub volatile: bool,
    /// It hosts a closed shadow root.
    #[serde(rename = "sealed")]
    pub has_closed_shadow_root: bool,

    pub control: bool,
    pub tooltip: String,
    pub placeholder: String,
    /// The text beside a field that has no label.
    #[serde(rename = "nearby")]
    pub adjacent_text: String,
    /// Words from the markup.
    pub hints: String,
    pub href: String,
    /// The `type` of an input.
    pub input: String,
    /// The name of a radio button's group.
    pub group: String,
    pub value: Option<String>,
    pub checked: Option<bool>,
    pub expanded: Option<bool>,
    pub options: Vec<String>,
    #[serde(rename = "chosen")]
    pub selected_options: Vec<String>,
    pub multiple: bool,
    /// Text can be typed into it.
    pub textual: bool,
    /// It has its own keyboard event listener.
    #[serde(rename = "keyed")]
    pub has_key_listener: bool,
    pub readonly: bool,
    pub required: bool,
    /// It is required in a way that native form validation enforces.
    #[serde(rename = "demanded")]
    pub natively_required: bool,
    pub invalid: bool,
    pub disabled: bool,
    pub submits: bool,
    pub focused: bool,
    /// It is an image that failed to load.
    pub broken: bool,
    #[serde(rename = "limits")]
    pub constraints: Option<Box<InputConstraints>>,
}

/// The constraints on a text field's value, from its markup and hint.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct InputConstraints {
    pub min: String,
    pub max: String,
    pub step: String,
    pub pattern: String,
    #[serde(rename = "shortest")]
    pub min_length: Option<usize>,
    #[serde(rename = "longest")]
    pub max_length: Option<usize>,
    pub hint: String,
}

/// One document, as the page script sends it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    url: String,
    title: String,
    locale: String,
    truncated: bool,
    #[serde(rename = "stored")]
    storage_hash: i32,
    revision: u64,
    background: Vec<u32>,
    #[serde(rename = "traits")]
    attributes: Vec<NodeAttributes>,
    /// Each node's parent, id, index into `attributes`, and text.
    nodes: Vec<(isize, u32, usize, String)>,
}

impl Snapshot {
    pub fn into_page(self, document: usize) -> Page {
        let Snapshot { url, title, locale, truncated, storage_hash: stored, revision, .. } = self;
        let attribute_table: Vec<_> = self.attributes.into_iter().map(Arc::new).collect();
        let mut nodes: Vec<Node> = Vec::with_capacity(self.nodes.len());
        for (parent, id, attribute_index, own_text) in self.nodes {
            let attributes = attribute_table[attribute_index].clone();
            let id = if attributes.tag.is_empty() { nodes[parent as usize].id } else { id };
            nodes.push(Node { parent, id, document, end: 0, span: 0..0, own_text, attributes });
        }
        let background = self.background.into_iter().map(|id| ElementId { document, id }).collect();
        Page {
            background,
            url,
            title,
            locale,
            truncated,
            storage_hash: stored,
            revision,
            nodes,
            ..Page::default()
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Page {
    pub url: String,
    pub title: String,
    /// The `lang` of the top document, or empty.
    pub locale: String,
    /// The page was too large to read to its end.
    pub truncated: bool,
    /// Changes whenever the page's storage or cookies change.
    pub storage_hash: i32,
    /// Changes whenever the top document's markup changes.
    pub revision: u64,
    /// The roots of the subtrees that background work has changed or removed since the last action.
    pub background: HashSet<ElementId>,
    /// In document order.
    pub nodes: Vec<Node>,
    /// All visible text, one line per block. Nodes hold ranges into it.
    text: String,
    /// The indices of the visible headings.
    headings: Vec<usize>,
    number_format: OnceLock<NumberFormat>,
    displayed: OnceLock<Option<Box<Page>>>,
}

impl Page {
    /// Inserts the nodes of `frame` below the node at `index`. Insert the last frame first.
    pub fn insert_frame(&mut self, index: usize, mut frame: Page) {
        let (owner_index, added_count) = (index as isize, frame.nodes.len() as isize);
        for node in self.nodes.iter_mut().filter(|node| node.parent > owner_index) {
            node.parent += added_count;
        }
        for node in &mut frame.nodes {
            node.parent += owner_index + 1;
        }
        self.truncated |= frame.truncated;
        self.background.extend(frame.background);
        self.nodes.splice(index + 1..index + 1, frame.nodes);
    }

    /// Computes subtree ranges, text and headings. Call it after all frames are inserted.
    pub fn into_indexed(mut self) -> Self {
        if self.nodes.is_empty() {
            let attributes =
                Arc::new(NodeAttributes { tag: "body".into(), ..NodeAttributes::default() });
            self.nodes.push(Node { parent: -1, attributes, ..Node::default() });
        }
        let mut open: Vec<usize> = Vec::new();
        for index in 0..=self.nodes.len() {
            let parent = self.nodes.get(index).map_or(-1, |node| node.parent);
            while let Some(last) = open.pop_if(|last| *last as isize != parent) {
                let node = &mut self.nodes[last];
                (node.end, node.span.end) = (index, self.text.len());
                end_line(&mut self.text, node);
            }
            let Some(node) = self.nodes.get_mut(index) else { break };
            end_line(&mut self.text, node);
            node.span.start = self.text.len();
            let after_space = self.text.is_empty() || self.text.ends_with([' ', '\n']);
            self.text += if after_space { node.own_text.trim_start() } else { &node.own_text };
            open.push(index);
        }
        self.headings = self
            .visible_elements()
            .filter(|element| element.is_heading())
            .map(|heading| heading.index)
            .collect();
        self
    }

    /// Sets the options of each custom drop-down from `known`, the options seen while it was open.
    pub fn populate_options(&mut self, known: &HashMap<String, Vec<String>>) {
        let with_options = |field: Element| {
            let options = known.get(&field.get_dropdown_key())?.clone();
            let selected = options
                .iter()
                .find(|option| **option == field.to_single_line() || field.text().is_empty());
            let (chosen, name) = (Vec::from_iter(selected.cloned()), field.get_caption().into());
            Some((
                field.index,
                NodeAttributes {
                    options,
                    selected_options: chosen,
                    name,
                    ..NodeAttributes::clone(&field.attributes)
                },
            ))
        };
        let custom_dropdowns = self
            .root()
            .controls()
            .filter(|control| control.role == "combobox" && control.tag != "select");
        for (index, attributes) in custom_dropdowns.filter_map(with_options).collect::<Vec<_>>() {
            self.nodes[index].attributes = Arc::new(attributes);
        }
    }

    /// Returns the approximate memory use in bytes. Each control has its own attributes.
    pub fn estimate_size(&self) -> usize {
        let control_count = self.nodes.iter().filter(|node| node.control).count();
        self.nodes.len() * size_of::<Node>()
            + control_count * 2 * size_of::<NodeAttributes>()
            + 2 * self.text.len()
    }

    pub fn root(&self) -> Element<'_> {
        self.get_element(0)
    }

    pub fn get_element(&self, index: usize) -> Element<'_> {
        Element { page: self, index }
    }

    /// Iterates over all elements, including hidden ones.
    pub fn elements(&self) -> impl DoubleEndedIterator<Item = Element<'_>> + Clone {
        self.root().subtree()
    }

    pub fn visible_elements(&self) -> impl DoubleEndedIterator<Item = Element<'_>> + Clone {
        self.elements().filter(|element| !element.hidden)
    }

    pub fn find(&self, id: ElementId) -> Option<Element<'_>> {
        self.elements().find(|element| element.element_id() == id)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The format that the locale and the page's own prices imply.
    pub fn number_format(&self) -> &NumberFormat {
        self.number_format
            .get_or_init(|| NumberFormat::from_locale(&self.locale).with_document(&self.text))
    }

    pub fn date_format(&self) -> DateFormat {
        DateFormat::from_locale(&self.locale)
    }

    /// Returns the topmost open dialog.
    pub fn find_dialog(&self) -> Option<Element<'_>> {
        self.visible_elements().rfind(|element| element.is_dialog())
    }
}

fn end_line(text: &mut String, node: &Node) {
    if node.block && !node.hidden && !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

/// Trims `text` and collapses its whitespace, as Playwright does before comparing.
pub fn normalize_whitespace(text: &str) -> String {
    let mut normalized = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        normalized.extend([if normalized.is_empty() { "" } else { " " }, word]);
    }
    normalized
}

/// Returns a hash of `value` that is stable within a run.
pub fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
