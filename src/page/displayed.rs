//! The page as a user sees it, without transparent, clipped or off-screen content.

use std::sync::Arc;

use super::{Node, NodeAttributes, Page};

impl Page {
    /// Returns this page with concealed elements hidden and their text removed. Indices and element
    /// ids are unchanged.
    pub fn displayed(&self) -> &Page {
        self.displayed
            .get_or_init(|| build_displayed(self).map(Box::new))
            .as_deref()
            .unwrap_or(self)
    }
}

/// Returns `None` if `page` conceals nothing.
fn build_displayed(page: &Page) -> Option<Page> {
    if !page.nodes.iter().any(|node| node.concealed) {
        return None;
    }
    let mut nodes = page.nodes.clone();
    // Nodes in a frame are not marked as concealed when the frame's owner element is.
    let mut is_concealed = vec![false; nodes.len()];
    for (index, node) in page.nodes.iter().enumerate() {
        let inherits = usize::try_from(node.parent).is_ok_and(|parent| {
            let is_in_frame = node.document != page.root().document;
            is_concealed[parent] && (node.tag.is_empty() || is_in_frame)
        });
        is_concealed[index] = node.concealed || inherits;
    }
    let mut has_displayed_child = vec![false; nodes.len()];
    for (index, node) in nodes.iter_mut().enumerate().rev() {
        let is_displayed = !is_concealed[index] && !node.hidden || has_displayed_child[index];
        if let Ok(parent) = usize::try_from(node.parent) {
            has_displayed_child[parent] |= is_displayed;
        }
        if is_concealed[index] {
            conceal_node(node, is_displayed);
        }
    }
    let (url, title, locale) = (page.url.clone(), page.title.clone(), page.locale.clone());
    Some(
        Page { url, title, locale, truncated: page.truncated, nodes, ..Page::default() }
            .into_indexed(),
    )
}

fn conceal_node(node: &mut Node, has_displayed_child: bool) {
    node.own_text.clear();
    if !node.tag.is_empty() {
        let hidden = !has_displayed_child;
        node.attributes = Arc::new(NodeAttributes {
            hidden,
            concealed: false,
            ..NodeAttributes::clone(&node.attributes)
        });
    }
}
