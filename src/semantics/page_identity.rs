//! Decides whether a name identifies the current page.

use super::words::{CONTAINS_SCORE, TextQuery};
use crate::page::{Element, Page};

const MIN_HEADING_SCORE: f32 = 0.6;

/// The evidence that the page has a name.
pub enum PageNameEvidence<'a> {
    Heading(Element<'a>),
    Route,
    /// The page's own part of the document title.
    Title(&'a str),
}

pub fn identify_page<'a>(page: &'a Page, name: &str) -> Option<PageNameEvidence<'a>> {
    let query = TextQuery::new(name);
    let heading = find_page_headings(page)
        .into_iter()
        .find(|heading| query.score(heading.text()) >= MIN_HEADING_SCORE);
    // Most titles also have the site's name, which every page shares.
    let title = page.title.split(['|', '·', '–', '—']).flat_map(|part| part.split(" - ")).next();
    heading
        .map(PageNameEvidence::Heading)
        .or_else(|| {
            (query.score(&get_route(page)) >= CONTAINS_SCORE).then_some(PageNameEvidence::Route)
        })
        .or_else(|| {
            title.filter(|title| query.score(title) >= CONTAINS_SCORE).map(PageNameEvidence::Title)
        })
}

/// Returns the last path segment and the fragment.
fn get_route(page: &Page) -> String {
    let Ok(url) = url::Url::parse(&page.url) else { return String::new() };
    let segment =
        url.path_segments().and_then(|mut segments| segments.rfind(|segment| !segment.is_empty()));
    format!("{} {}", segment.unwrap_or("home"), url.fragment().unwrap_or_default())
}

/// Returns the headings that title the page and not one of its parts: each `h1`, the first heading
/// of the main content, and those that follow it before any other content.
fn find_page_headings(page: &Page) -> Vec<Element<'_>> {
    let is_aside = |element: Element| {
        element.is_dialog()
            || matches!(
                &*element.role,
                "complementary" | "navigation" | "contentinfo" | "row" | "listitem" | "menu"
            )
            || element.tag == "aside"
            || element.classes.split(' ').any(|class| class == "sidebar")
    };
    let is_title = |element: &Element| {
        element.role == "heading"
            || element.classes.split(' ').any(|class| matches!(class, "title" | "page-title"))
    };
    let (mut headings, mut has_title, mut has_content) = (Vec::new(), false, false);
    for text_element in page
        .root()
        .text_elements()
        .filter(|text_element| !text_element.self_and_ancestors().any(is_aside))
    {
        let is_in_banner =
            text_element.self_and_ancestors().any(|ancestor| ancestor.role == "banner");
        match text_element.self_and_ancestors().take(4).find(is_title) {
            Some(heading) if heading.tag == "h1" || !has_content => {
                has_title |= !is_in_banner;
                headings.push(heading);
            }
            Some(_) => {}
            None => {
                has_content |= has_title
                    && !text_element.self_and_ancestors().take(3).any(|ancestor| ancestor.control)
            }
        }
    }
    headings
}
