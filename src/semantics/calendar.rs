//! Recognises the calendar of a date picker.

use super::words;
use crate::{
    page::{Element, Page},
    text::date::parse_month,
};

/// The maximum length of a calendar title, which names a month and a year.
const MAX_TITLE_LENGTH: usize = 30;
/// A number in the title must exceed this value to be parsed as a year.
const MAX_NON_YEAR: i32 = 1000;

/// Finds an open calendar. Returns its displayed month, counted from year 0, and its element.
pub fn find_calendar(page: &Page) -> Option<(i32, Element<'_>)> {
    page.visible_elements()
        .rev()
        .filter(|element| element.text().len() < MAX_TITLE_LENGTH)
        .find_map(|title| {
            let fields = title.controls().map(Element::node);
            let chosen: Vec<_> = fields
                .flat_map(|node| node.selected_options.iter().chain(&node.value))
                .map(String::as_str)
                .collect();
            let parts = words::tokenize_text(&format!("{} {}", title.text(), chosen.join(" ")));
            let month = parts.iter().find_map(|part| parse_month(part))?;
            let year = parts
                .iter()
                .find_map(|part| part.parse::<i32>().ok().filter(|year| *year > MAX_NON_YEAR))?;
            let has_days = |ancestor: &Element| {
                ancestor.text_elements().any(|cell| cell.text() == "27")
                    && ancestor.text_elements().any(|cell| cell.text() == "14")
            };
            Some((year * 12 + i32::from(month), title.ancestors().take(5).find(has_days)?))
        })
}

/// Returns the floating layer around the calendar that `page` shows.
pub fn find_popup_calendar(page: &Page) -> Option<Element<'_>> {
    let (_, calendar) = find_calendar(page)?;
    calendar.self_and_ancestors().find(|layer| {
        layer.floating && !layer.controls().any(|field| field.textual && field.focused)
    })
}

pub fn get_calendar_month(page: &Page) -> Option<i32> {
    find_calendar(page).map(|(month, _)| month)
}
