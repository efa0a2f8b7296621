//! The amounts that an element displays.

use super::Element;
use crate::text::{amount::Amount, number_format::NumberFormat};

/// How many rows of a column are sampled for its number format.
const MAX_SAMPLED_ROWS: usize = 200;

impl<'a> Element<'a> {
    /// Returns the amounts in `text()` that are not struck through, with spans into `text()`. The
    /// format comes from the page and, where that is ambiguous, from the element's column.
    pub fn find_amounts(self) -> Vec<Amount> {
        let text = self.get_amount_text();
        let amounts = self.page.number_format().find_amounts(&text);
        if amounts.iter().all(|amount| amount.alternative.is_none()) {
            return amounts;
        }
        self.get_column_format().find_amounts(&text)
    }

    /// Returns the page's number format with the evidence of the element's column.
    pub fn get_column_format(self) -> NumberFormat {
        let column = self.get_column().into_iter().map(Element::text);
        self.page.number_format().clone().with_column(column)
    }

    /// Returns the elements at the same position in each row or card of its list, itself included.
    pub fn get_column(self) -> Vec<Element<'a>> {
        let Some(item) = self.self_and_ancestors().find(|ancestor| ancestor.is_item()) else {
            return vec![self];
        };
        let mut path: Vec<usize> = self
            .self_and_ancestors()
            .take_while(|ancestor| *ancestor != item)
            .filter_map(|node| node.parent()?.children().position(|child| child == node))
            .collect();
        path.reverse();
        let rows = item.parent().into_iter().flat_map(Element::children);
        rows.filter(|row| !row.hidden && row.tag == item.tag)
            .take(MAX_SAMPLED_ROWS)
            .filter_map(|row| path.iter().try_fold(row, |node, index| node.children().nth(*index)))
            .collect()
    }

    /// Returns `text()` at the same byte offsets, with struck-through text blanked, and with a tab
    /// for each space between two elements so that it does not group digits.
    pub fn get_amount_text(self) -> String {
        let untrimmed = &self.page.text[self.span.clone()];
        let mut bytes = untrimmed.as_bytes().to_vec();
        for node in self.nodes() {
            let range = node.span.start - self.span.start..node.span.end - self.span.start;
            let owner = if node.tag.is_empty() { node.parent().unwrap_or(node) } else { node };
            if owner.struck && !node.own_text.is_empty() {
                bytes[range.clone()]
                    .iter_mut()
                    .filter(|byte| **byte != b'\n')
                    .for_each(|byte| *byte = b'\t');
            }
            for index in [range.start.saturating_sub(1), range.start] {
                if let Some(byte @ b' ') = bytes.get_mut(index) {
                    *byte = b'\t';
                }
            }
        }
        let start = untrimmed.len() - untrimmed.trim_start().len();
        String::from_utf8_lossy(&bytes[start..start + self.text().len()]).into_owned()
    }
}
