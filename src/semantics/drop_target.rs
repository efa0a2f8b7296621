//! Finds where a dragged element is to be dropped.

use super::{items, lexicon::steps::POSITION_NOUNS, words};
use crate::{
    page::Element,
    scenario::language::{Selector, Target},
    text::number::find_amounts,
};

/// Returns the index of the list item that contains `element`.
pub fn get_item_index(element: Element<'_>) -> Option<usize> {
    let item = items::find_enclosing_item(element)?;
    items::get_sibling_rows(item).iter().position(|sibling| *sibling == item)
}

/// Finds the item at the position that `to` names: "the top", "the 3rd position", "up by one".
pub fn find_item_at_position<'a>(dragged: Element<'a>, to: &Target) -> Option<Element<'a>> {
    let item = items::find_enclosing_item(dragged)?;
    let list = items::get_sibling_rows(item);
    let (current, last) = (list.iter().position(|sibling| *sibling == item)?, list.len() - 1);
    let tokens = words::tokenize_text(&to.phrase);
    let numeral_index = ["one", "two", "three", "four", "five"]
        .iter()
        .position(|numeral| tokens.iter().any(|word| word == numeral));
    let parse_distance = || {
        numeral_index
            .map(|index| index + 1)
            .or_else(|| Some(find_amounts(&to.phrase).first()?.value as usize))
    };
    let is_position = words::is_one_of(&to.name, POSITION_NOUNS);
    let index = match (tokens.first()?.as_str(), &to.selector) {
        _ if to.quoted => return None,
        ("top" | "start" | "beginning", _) if tokens.len() == 1 || tokens[1] == "of" => 0,
        ("bottom" | "end", _) if tokens.len() == 1 || tokens[1] == "of" => last,
        ("up", _) => current.checked_sub(parse_distance()?)?,
        ("down", _) => current + parse_distance()?,
        (_, Some(Selector::Position(position))) if is_position => {
            usize::try_from(*position).unwrap_or(last)
        }
        _ => return None,
    };
    list.get(index).copied()
}

/// Returns the column or container with the heading `title`, or `title` itself if it is a peer
/// of `dragged`.
pub fn find_drop_container<'a>(title: Element<'a>, dragged: Element<'_>) -> Element<'a> {
    let is_own_container = |ancestor: &Element| {
        ancestor.text().starts_with(title.text())
            && !ancestor.subtree().any(|element| element.element_id() == dragged.element_id())
            && ancestor.subtree().filter(|element| element.is_similar_to(title)).count() == 1
    };
    let is_title = !title.is_similar_to(dragged) && !title.control && !title.text().is_empty();
    title.ancestors().take_while(is_own_container).last().filter(|_| is_title).unwrap_or(title)
}
