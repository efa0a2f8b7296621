//! Lays out the app's page types as a tree, each under the one that it was first reached from.

use serde::Serialize;

use crate::trace::PageType;

const BOX_HEIGHT: usize = 40;
/// The horizontal offset of a node from its parent, when beside it and when below it.
const COLUMN_WIDTH: usize = 284;
const INDENT: usize = 18;
/// The number of columns that fit on a page after the first.
const MAX_COLUMNS: usize = 3;
const MARGIN: usize = 2;
/// The average character width, in pixels. The layout cannot measure its text.
const CHARACTER_WIDTH: f32 = 6.9;
/// The width of a node in `Layout::Wide`, in pixels.
const WIDE_BOX_WIDTH: usize = 172;
/// The width of a node in `Layout::Narrow`, in pixels.
const NARROW_BOX_WIDTH: usize = 220;
/// The row height if every child is beside its parent, in pixels.
const ROW_HEIGHT: usize = 48;
/// The row height if a child may be indented below its parent, in pixels.
const INDENTED_ROW_HEIGHT: usize = 62;

#[derive(Clone, Copy, PartialEq)]
pub enum DiagramLayout {
    /// From left to right, with each node beside its first child, up to `MAX_COLUMNS`.
    Wide,
    /// An outline that fits a phone, with a row for each page type.
    Narrow,
}

#[derive(Serialize)]
pub struct SiteMapDiagram<'a> {
    width: usize,
    height: usize,
    box_width: usize,
    box_height: usize,
    nodes: Vec<DiagramNode<'a>>,
}

#[derive(Serialize)]
struct DiagramNode<'a> {
    x: usize,
    y: usize,
    #[serde(rename = "place")]
    page_type: &'a PageType,
    title: String,
    #[serde(rename = "address")]
    url: String,
    edge: Option<DiagramEdge>,
}

/// The line that leads to a node, labelled with the control's name.
#[derive(Serialize)]
struct DiagramEdge {
    path: String,
    label: String,
    x: usize,
    y: usize,
}

fn truncate_to_width(text: &str, pixels: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    console::truncate_str(&line, (pixels as f32 / CHARACTER_WIDTH) as usize, "…").into_owned()
}

/// Returns the parent of `index`. A parent precedes its child; any other node is a root, so
/// there is no cycle.
fn get_parent_index(page_types: &[PageType], index: usize) -> Option<usize> {
    page_types[index].reached_from.as_ref().map(|(from, _)| *from).filter(|from| *from < index)
}

/// Returns each page type's index and depth, in depth-first order.
fn order_depth_first(page_types: &[PageType]) -> Vec<(usize, usize)> {
    let get_children = |parent_index| {
        (0..page_types.len())
            .rev()
            .filter(move |index| get_parent_index(page_types, *index) == parent_index)
    };
    let mut stack: Vec<_> = get_children(None).map(|index| (index, 0)).collect();
    let mut order = Vec::new();
    while let Some((index, depth)) = stack.pop() {
        order.push((index, depth));
        stack.extend(get_children(Some(index)).map(|child| (child, depth + 1)));
    }
    order
}

pub fn build_diagram(page_types: &[PageType], layout: DiagramLayout) -> SiteMapDiagram<'_> {
    let order = order_depth_first(page_types);
    let is_deep = order.iter().any(|(_, depth)| *depth > MAX_COLUMNS);
    let (box_width, columns, row_height) = match layout {
        DiagramLayout::Wide if is_deep => (WIDE_BOX_WIDTH, MAX_COLUMNS - 1, INDENTED_ROW_HEIGHT),
        DiagramLayout::Wide => (WIDE_BOX_WIDTH, MAX_COLUMNS, ROW_HEIGHT),
        DiagramLayout::Narrow => (NARROW_BOX_WIDTH, 0, INDENTED_ROW_HEIGHT),
    };
    let (mut corners, mut row) = (vec![(0, 0); page_types.len()], 0);
    for (position, &(index, depth)) in order.iter().enumerate() {
        let shares_row = position == 0 || (depth <= columns && depth > order[position - 1].1);
        row += usize::from(!shares_row);
        let x = depth.min(columns) * COLUMN_WIDTH + depth.saturating_sub(columns) * INDENT;
        corners[index] = (MARGIN + x, MARGIN + row * row_height);
    }
    let nodes = page_types.iter().enumerate().map(|(index, page_type)| {
        let (x, y) = corners[index];
        let middle = y + BOX_HEIGHT / 2;
        let from = get_parent_index(page_types, index).zip(page_type.reached_from.as_ref());
        let edge = from.map(|(from, (_, control))| match corners[from] {
            (left, top) if x == left + COLUMN_WIDTH => {
                let start = left + box_width;
                DiagramEdge {
                    path: format!("M{start} {}h10V{middle}H{x}", top + BOX_HEIGHT / 2),
                    label: truncate_to_width(control, x - start - 4),
                    x: start + 15,
                    y: middle - 5,
                }
            }
            (left, top) => DiagramEdge {
                path: format!("M{} {}V{middle}H{x}", left + 8, top + BOX_HEIGHT),
                label: truncate_to_width(control, box_width),
                x: x + 2,
                y: y - 4,
            },
        });
        let (title, url) = (
            truncate_to_width(&page_type.title, box_width - 42),
            truncate_to_width(&page_type.url_pattern, box_width - 12),
        );
        DiagramNode { x, y, page_type, title, url, edge }
    });
    SiteMapDiagram {
        width: corners.iter().map(|(x, _)| x + box_width + MARGIN).max().unwrap_or(0),
        height: corners.iter().map(|(_, y)| y + BOX_HEIGHT + MARGIN).max().unwrap_or(0),
        box_width,
        box_height: BOX_HEIGHT,
        nodes: nodes.collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assigns_distinct_positions_for_random_graphs() {
        let mut rng = fastrand::Rng::with_seed(3);
        for count in 0..70 {
            let build_page_type = |_| PageType {
                title: String::new(),
                url_pattern: String::new(),
                reached_from: Some((rng.usize(..count + 2), String::new())),
                tried_count: 0,
            };
            let page_types: Vec<PageType> = (0..count).map(build_page_type).collect();
            for layout in [DiagramLayout::Wide, DiagramLayout::Narrow] {
                let map = build_diagram(&page_types, layout);
                let corners = map.nodes.iter().map(|node| (node.x, node.y));
                assert_eq!(corners.collect::<std::collections::HashSet<_>>().len(), count);
            }
        }
    }
}
