//! The difference between two snapshots of a tab.

use std::collections::{HashMap, HashSet};

use super::{Element, ElementId, Page, compute_hash};

/// Elements are compared by text and tree position, so re-rendering an element is not a change.
pub struct PageChanges<'a> {
    pub appeared: Vec<Element<'a>>,
    /// These are elements of the earlier page.
    pub removed: Vec<Element<'a>>,
    /// Elements of the later page whose value, state or classes changed.
    pub modified: Vec<Element<'a>>,
    /// The page has the same elements in a different order.
    pub reordered: bool,
}

impl<'a> PageChanges<'a> {
    pub fn from_snapshots(before: &'a Page, after: &'a Page) -> Self {
        // An element may be marked as volatile only in `after`.
        let volatile_ids =
            after.elements().filter(|element| element.volatile).map(Element::element_id).collect();
        let (old, new) =
            (hash_contents(before, &volatile_ids), hash_contents(after, &volatile_ids));
        let earlier: HashMap<_, _> =
            before.visible_elements().map(|element| (element.element_id(), element)).collect();
        let later: HashMap<_, _> =
            after.visible_elements().map(|element| (element.element_id(), element)).collect();
        let modified = after.visible_elements().filter(|current| {
            earlier
                .get(&current.element_id())
                .is_some_and(|previous| get_state(*previous) != get_state(*current))
        });
        let appeared =
            subtract_entries(&new, &old, |element| earlier.contains_key(&element.element_id()));
        let removed =
            subtract_entries(&old, &new, |element| later.contains_key(&element.element_id()));
        let has_same_order =
            || old.iter().map(|(hash, _)| hash).eq(new.iter().map(|(hash, _)| hash));
        let reordered = appeared.is_empty() && removed.is_empty() && !has_same_order();
        PageChanges { appeared, removed, modified: modified.collect(), reordered }
    }

    /// Returns whether only numbers changed, such as the server's render time.
    pub fn is_empty_ignoring_numbers(&self) -> bool {
        let strip_digits = |element: &Element| {
            element.label().replace(|character: char| character.is_ascii_digit(), "")
        };
        self.appeared.iter().map(strip_digits).eq(self.removed.iter().map(strip_digits))
            && self.modified.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.appeared.is_empty()
            && self.removed.is_empty()
            && self.modified.is_empty()
            && !self.reordered
    }
}

fn get_state(element: Element<'_>) -> impl PartialEq + '_ {
    const POINTER_STATE_CLASSES: [&str; 5] = ["focus", "hover", "ripple", "touched", "pressed"];
    let node = element.node();
    let is_persistent = |class: &&str| {
        !POINTER_STATE_CLASSES.iter().any(|state| class.to_lowercase().contains(state))
    };
    let classes: Vec<_> = node.classes.split_whitespace().filter(is_persistent).collect();
    let choices = (&node.options, &node.selected_options);
    (&node.value, node.checked, node.expanded, choices, node.marked, node.disabled, classes)
}

/// Returns each visible text, control and image, with a hash of its text and its tag path.
fn hash_contents<'a>(page: &'a Page, volatile_ids: &HashSet<ElementId>) -> Vec<(u64, Element<'a>)> {
    let mut path_hashes = Vec::with_capacity(page.nodes.len());
    let mut contents = Vec::new();
    for node in page.root().nodes() {
        let parent_hash = node.parent().map_or(0, |parent| path_hashes[parent.index]);
        // A text node takes its parent's path, so that gaining a sibling does not change its hash.
        let path_hash =
            if node.tag.is_empty() { parent_hash } else { compute_hash((parent_hash, &node.tag)) };
        path_hashes.push(path_hash);
        let element = if node.tag.is_empty() { node.parent().unwrap_or(node) } else { node };
        let text = node.node().own_text.trim();
        if element.hidden || element.volatile || volatile_ids.contains(&element.element_id()) {
            continue;
        }
        if node.control || node.role == "img" {
            contents.push((compute_hash((path_hash, "", &node.name)), element));
        }
        if !text.is_empty() {
            contents.push((compute_hash((path_hash, text, "")), element));
        }
    }
    contents
}

/// Returns the multiset difference of `left` and `right`. Among entries with the same hash, it
/// prefers to return the elements for which `is_in_both` is false.
fn subtract_entries<'a>(
    left: &[(u64, Element<'a>)],
    right: &[(u64, Element<'a>)],
    is_in_both: impl Fn(Element<'a>) -> bool,
) -> Vec<Element<'a>> {
    let mut unmatched: HashMap<u64, usize> = HashMap::new();
    for (hash, _) in right {
        *unmatched.entry(*hash).or_default() += 1;
    }
    let (retained, others): (Vec<_>, Vec<_>) =
        left.iter().partition(|(_, element)| is_in_both(*element));
    let mut difference = Vec::new();
    for (hash, element) in retained.into_iter().chain(others) {
        match unmatched.get_mut(&hash) {
            Some(count @ 1..) => *count -= 1,
            _ => difference.push(element),
        }
    }
    difference.sort_by_key(|element: &Element| element.index);
    difference.dedup();
    difference
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn build_page(attributes: serde_json::Value, nodes: serde_json::Value) -> Page {
        let snapshot = serde_json::from_value(json!({ "traits": attributes, "nodes": nodes }));
        crate::page::Snapshot::into_page(snapshot.unwrap(), 0).into_indexed()
    }

    #[test]
    fn ignores_volatile_element_added_beside_text() {
        let before = build_page(json!([{ "tag": "p" }]), json!([[-1, 1, 0, "Now: "]]));
        let after = |is_volatile: bool| {
            let attributes = json!([{ "tag": "p" }, {}, { "tag": "span", "noisy": is_volatile }]);
            build_page(attributes, json!([[-1, 1, 0, ""], [0, 0, 1, "Now: "], [0, 2, 2, "12:00"]]))
        };
        assert!(PageChanges::from_snapshots(&before, &after(true)).is_empty());
        assert_eq!(PageChanges::from_snapshots(&before, &after(false)).appeared.len(), 1);
    }
}
