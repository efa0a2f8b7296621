//! Detects the page states in which an absence is inconclusive: blank, error and loading.
//! `readPageState` in `templates/support/content.ts` applies the same rules in specs.

use std::{fmt, sync::LazyLock};

use regex::Regex;

use super::{
    availability::is_blank, lexicon::failure::get_error_title_patterns,
    loading::find_loading_indicator_in,
};
use crate::page::{Element, Page};

/// A page with less text than this is titled by its first line.
const MAX_BARE_PAGE_LENGTH: usize = 300;

pub static ERROR_TITLE: LazyLock<Regex> = LazyLock::new(|| {
    let status = r"(?:http |error )*(?:404|50[0-4])\W*(?:error\W*)?";
    let reason = get_error_title_patterns().join("|");
    let pattern = format!(
        r"(?i)^\W*(?:oops\W*)?(?:{status}|(?:{status})?(?:{reason}))(?:\W*(?:404|50[0-4]))?\W*$"
    );
    Regex::new(&pattern).expect("the error title pattern is valid")
});

#[derive(Debug, Clone, PartialEq)]
pub enum PageProblem {
    Blank,
    /// Holds the title of the error page.
    ErrorPage(String),
    Loading,
}

impl fmt::Display for PageProblem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            PageProblem::Blank => write!(out, "the page is blank"),
            PageProblem::ErrorPage(title) => write!(out, "the page is an error page (\"{title}\")"),
            PageProblem::Loading => write!(out, "the page is still loading"),
        }
    }
}

/// Returns the reason why an absence from `scope` is inconclusive.
pub fn find_page_problem(scope: Element<'_>, allows_error_page: bool) -> Option<PageProblem> {
    let page = scope.page;
    if is_blank(page) {
        return Some(PageProblem::Blank);
    }
    let title = find_error_title(page).filter(|_| !allows_error_page);
    title
        .map(PageProblem::ErrorPage)
        .or_else(|| find_loading_indicator_in(scope).map(|_| PageProblem::Loading))
}

/// Returns the title that makes `page` a server error page, a crash page or a "not found" page.
pub fn find_error_title(page: &Page) -> Option<String> {
    if page.url.starts_with("chrome-error:") {
        return Some(page.title.clone());
    }
    let is_aside = |element: Element| {
        matches!(&*element.tag, "nav" | "aside" | "footer" | "li" | "tr" | "article")
    };
    let headings = page
        .visible_elements()
        .filter(|element| element.role == "heading" && !element.self_and_ancestors().any(is_aside));
    let first_line =
        page.text().lines().next().filter(|_| page.text().len() < MAX_BARE_PAGE_LENGTH);
    let mut titles = headings
        .take(2)
        .map(Element::to_single_line)
        .chain(first_line.map(|line| line.trim().into()));
    titles.find(|title| ERROR_TITLE.is_match(title))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distinguishes_error_titles_from_content() {
        for title in [
            "500",
            "Server Error (500)",
            "502 Bad Gateway",
            "Oops! Something went wrong.",
            "404 - Page not found",
        ] {
            assert!(ERROR_TITLE.is_match(title), "{title}");
        }
        for title in ["Invoice 500", "500 products", "Error log", "Not found items", ""] {
            assert!(!ERROR_TITLE.is_match(title), "{title}");
        }
    }
}
