//! Detects indicators of work in progress on a page.

use super::{
    lexicon::progress::PROGRESS_WORDS,
    loading::{find_loading_indicator, is_data},
    words,
};
use crate::page::{Element, Page};

const MAX_STATUS_LENGTH: usize = 60;

/// Returns the first visible spinner, progress bar or status text such as "Saving…". A match only
/// causes a wait, so it is less strict than `find_loading_indicator`, which determines verdicts.
pub fn find_busy_indicator(page: &Page) -> Option<Element<'_>> {
    find_loading_indicator(page)
        .or_else(|| page.visible_elements().find(|element| is_busy_indicator(*element)))
}

fn is_busy_indicator(element: Element<'_>) -> bool {
    element.role == "progressbar"
        || element.tag == "iframe" && element.text().is_empty()
        || is_progress_text(element.own_text.trim()) && (!is_data(element) || element.is_message())
}

/// Returns whether `text` says that work is in progress.
pub fn is_progress_text(text: &str) -> bool {
    if text.is_empty() || text.len() > MAX_STATUS_LENGTH {
        return false;
    }
    let first_word = text.split(|character: char| !character.is_alphabetic()).next();
    let is_ongoing = text.ends_with('…') || text.ends_with("...") || text.ends_with('%');
    is_ongoing && first_word.is_some_and(|word| word.ends_with("ing"))
        || is_ongoing && words::contains_any_phrase(text, PROGRESS_WORDS)
        || words::is_one_of(text, PROGRESS_WORDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distinguishes_progress_from_other_text() {
        for text in ["Working", "Crunching numbers…", "Uploading 40%", "Export in progress..."] {
            assert!(is_progress_text(text), "{text}");
        }
        for text in ["Loading dock 4", "Working hours", "More…", "Saved"] {
            assert!(!is_progress_text(text), "{text}");
        }
    }
}
