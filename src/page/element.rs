//! A node in its page: tree traversal and classification.

use std::{fmt, ops::Deref};

use super::{ElementId, Node, Page, normalize_whitespace};

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub page: &'a Page,
    pub index: usize,
}

impl Deref for Element<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node()
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'a> Element<'a> {
    pub fn node(self) -> &'a Node {
        &self.page.nodes[self.index]
    }

    pub fn element_id(self) -> ElementId {
        ElementId { document: self.document, id: self.id }
    }

    pub fn parent(self) -> Option<Self> {
        usize::try_from(self.node().parent).ok().map(|index| self.page.get_element(index))
    }

    /// Iterates over this element, then its ancestors.
    pub fn self_and_ancestors(self) -> impl Iterator<Item = Self> + Clone {
        std::iter::successors(Some(self), |element| element.parent())
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> + Clone {
        self.self_and_ancestors().skip(1)
    }

    /// The index after its last descendant.
    pub fn end(self) -> usize {
        self.node().end
    }

    /// Iterates over this node and its descendants, including text nodes.
    pub fn nodes(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.index..self.end()).map(move |index| self.page.get_element(index))
    }

    /// Iterates over this element and its descendant elements.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.nodes().filter(|node| !node.tag.is_empty())
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let get_child =
            move |index: usize| (index < self.end()).then(|| self.page.get_element(index));
        std::iter::successors(get_child(self.index + 1), move |child| get_child(child.end()))
            .filter(|child| !child.tag.is_empty())
    }

    /// Iterates over the elements after this one under the same parent.
    pub fn following_siblings(self) -> impl Iterator<Item = Self> + Clone {
        let end = self.parent().map_or(0, Element::end);
        let get_sibling = move |index: usize| (index < end).then(|| self.page.get_element(index));
        std::iter::successors(get_sibling(self.end()), move |sibling| get_sibling(sibling.end()))
            .filter(|sibling| !sibling.tag.is_empty())
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.end()).contains(&other.index)
    }

    pub fn find_common_ancestor(self, other: Self) -> Self {
        self.self_and_ancestors()
            .find(|ancestor| ancestor.contains(other))
            .unwrap_or(self.page.root())
    }

    /// Iterates over the visible controls in the subtree, including this element.
    pub fn controls(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.subtree().filter(|element| element.control && !element.hidden)
    }

    /// Returns the visible text, with one line per block.
    pub fn text(self) -> &'a str {
        self.page.text[self.span.clone()].trim()
    }

    /// Returns the visible text with normalized whitespace.
    pub fn to_single_line(self) -> String {
        normalize_whitespace(self.text())
    }

    /// Iterates over the elements in the subtree that directly contain text.
    pub fn text_elements(self) -> impl Iterator<Item = Self> {
        let mut seen = std::collections::HashSet::new();
        self.nodes()
            .filter(|node| !node.own_text.trim().is_empty())
            .filter_map(|node| if node.tag.is_empty() { node.parent() } else { Some(node) })
            .filter(move |element| seen.insert(element.index))
    }

    /// Returns the first non-empty of: name, adjacent text, placeholder, first line and tooltip.
    pub fn label(self) -> &'a str {
        let node = self.node();
        let text = self.text().lines().next().unwrap_or("");
        let text = if self.is_text_value() { "" } else { text };
        [&*node.name, &node.adjacent_text, &node.placeholder, text, &node.tooltip]
            .into_iter()
            .find(|label| !label.is_empty())
            .unwrap_or("")
    }

    /// Returns whether this is a control with a value that the user sets.
    pub fn is_field(self) -> bool {
        self.control
            && (self.value.is_some()
                || self.checked.is_some()
                || matches!(&*self.role, "combobox" | "listbox" | "slider"))
    }

    /// Returns whether this is a `<select>`, or a drop-down whose options are known.
    pub fn is_choice_list(self) -> bool {
        self.tag == "select" || !self.options.is_empty()
    }

    /// Returns a drop-down's label without the selected option.
    pub fn get_caption(self) -> &'a str {
        let label = self.label();
        label
            .strip_suffix(self.text())
            .filter(|prefix| self.role == "combobox" && !prefix.is_empty())
            .unwrap_or(label)
            .trim()
    }

    /// Returns a key that distinguishes drop-downs with the same label. A drop-down in a form may
    /// have different options from a filter.
    pub fn get_dropdown_key(self) -> String {
        let path = self.page.url.split('?').next().unwrap_or_default();
        let list_path =
            path.trim_end_matches(|character: char| character.is_numeric() || character == '/');
        let is_in_form =
            self.ancestors().any(|ancestor| ancestor.tag == "form" || ancestor.is_dialog());
        format!("{} {is_in_form} {}", list_path.replace(char::is_numeric, ""), self.get_caption())
    }

    /// Returns whether the element's text is its value, and therefore not its name.
    pub fn is_text_value(self) -> bool {
        self.value.is_some() || self.role == "listbox"
    }

    /// Returns whether the element only handles the events of the controls inside it.
    pub fn is_wrapper(self) -> bool {
        self.role.is_empty()
            && self.tag != "summary"
            && self
                .controls()
                .skip(1)
                .any(|control| !control.role.is_empty() && control.role != "img")
    }

    /// Returns whether the label may end in a count, as in "Inbox (3)" or a badge.
    pub fn has_count_suffix(self) -> bool {
        let is_badge = |element: Self| element != self && element.text().parse::<u32>().is_ok();
        self.label().ends_with(')') || self.text_elements().last().is_some_and(is_badge)
    }

    /// Returns whether this element or its parent is styled as selected.
    pub fn is_current(self) -> bool {
        self.self_and_ancestors().take(2).any(|element| element.marked)
    }

    pub fn is_heading(self) -> bool {
        self.role == "heading" || matches!(&*self.tag, "legend" | "caption" | "summary")
    }

    /// Returns the nearest visible heading before this element.
    pub fn find_preceding_heading(self) -> Option<Self> {
        let headings = &self.page.headings;
        let earlier = &headings[..headings.partition_point(|index| *index < self.index)];
        earlier.last().map(|index| self.page.get_element(*index))
    }

    pub fn is_dialog(self) -> bool {
        let is_dialog_class = |class: &str| matches!(class, "modal" | "dialog" | "popup");
        self.modal
            || matches!(&*self.role, "dialog" | "alertdialog")
            || !self.classes.is_empty()
                && self.classes.split(' ').any(is_dialog_class)
                && self.self_and_ancestors().take(2).any(|element| element.floating)
                && !self.text().is_empty()
    }

    pub fn is_cell(self) -> bool {
        matches!(&*self.tag, "td" | "th")
            || self.role.ends_with("cell")
            || self.role.ends_with("header")
    }

    pub fn is_message(self) -> bool {
        self.message || self.error || matches!(&*self.role, "alert" | "status")
    }

    /// Returns whether `other` has the same tag, role and first class.
    pub fn is_similar_to(self, other: Self) -> bool {
        let first_class = |element: Self| element.node().classes.split(' ').next();
        self.tag == other.tag && self.role == other.role && first_class(self) == first_class(other)
    }

    /// Returns whether this is one of the repeated rows, cards or entries of a list.
    pub fn is_item(self) -> bool {
        if matches!(&*self.role, "row" | "listitem" | "article" | "option" | "treeitem") {
            return true;
        }
        let is_layout = matches!(&*self.tag, "form" | "section" | "fieldset" | "tbody" | "ul");
        let is_similar_sibling =
            |other: Self| other != self && !other.hidden && other.is_similar_to(self);
        let has_similar_sibling = || {
            self.parent().is_some_and(|parent| {
                parent
                    .children()
                    .take(8)
                    .chain(self.following_siblings().take(1))
                    .any(is_similar_sibling)
            })
        };
        // The only item of a list has no sibling to compare with.
        let has_item_class = || {
            self.classes.split(' ').any(|class| {
                ["item", "card", "entry", "result"].iter().any(|suffix| class.ends_with(suffix))
            })
        };
        self.block
            && !self.classes.is_empty()
            && !is_layout
            && !self.is_cell()
            && (has_item_class() || has_similar_sibling())
    }

    /// Returns the header of the table column that contains this element.
    pub fn find_column_header(self) -> Option<Self> {
        let cell = self.self_and_ancestors().find(|element| element.is_cell())?;
        let row = cell.parent()?;
        let position = row.children().position(|child| child == cell)?;
        let table = row.ancestors().find(|ancestor| {
            ancestor.tag == "table" || matches!(&*ancestor.role, "table" | "grid")
        })?;
        let header_row =
            table.subtree().take(200).find(|element| element.role == "columnheader")?.parent()?;
        header_row.children().nth(position).filter(|_| header_row != row)
    }
}

/// Formats the element as in `button "Save"`.
impl fmt::Display for Element<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.role.is_empty() { &self.tag } else { &self.role };
        match self.label() {
            "" => write!(out, "unnamed {kind}"),
            label => write!(out, "{kind} \"{label}\""),
        }
    }
}
