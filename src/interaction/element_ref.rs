//! A reference to an element that outlives its snapshot, and matchers that produce such references.

use std::sync::Arc;

use crate::{
    page::{Element, LocatorHints, Page},
    semantics::{items, resolution::ElementMatch},
};

/// An element, with the page snapshot that contains it.
#[derive(Clone)]
pub struct ElementRef {
    pub page: Arc<Page>,
    pub index: usize,
    pub hints: LocatorHints,
    pub score: f32,
}

impl ElementRef {
    pub fn from_element(page: &Arc<Page>, element: Element<'_>) -> Self {
        ElementRef::from_match(page, ElementMatch::new(element, 1.0))
    }

    pub fn from_match(page: &Arc<Page>, found: ElementMatch<'_>) -> Self {
        ElementRef {
            page: page.clone(),
            index: found.element.index,
            hints: found.hints,
            score: found.score,
        }
    }

    pub fn element(&self) -> Element<'_> {
        self.page.get_element(self.index)
    }

    /// Omits a counter from the locator, since the 57 in "Inbox 57" differs on the next run.
    pub fn without_counter(mut self) -> Self {
        let element = self.element();
        self.hints.without_numbers |= element.has_count_suffix()
            && !element.is_field()
            && !element.label().starts_with(char::is_numeric);
        self
    }

    /// Returns a reference to `element`, in the same row or section, with the same hints.
    pub fn with_element(&self, element: Element<'_>) -> Self {
        ElementRef { index: element.index, ..self.clone() }
    }

    /// Returns whether the later snapshot `page` shows this element or an equivalent one.
    pub fn has_equivalent_in(&self, page: &Page) -> bool {
        let old = self.element();
        page.visible_elements().any(|element| {
            element.is_similar_to(old)
                && element.input == old.input
                && element.label() == old.label()
        })
    }

    /// Finds this element in the later snapshot `page`, or its unique re-rendered replacement.
    pub fn resolve_in(&self, page: &Arc<Page>) -> Option<Self> {
        let old = self.element();
        let get_row_title =
            |element| items::find_enclosing_item(element).map(items::get_item_title);
        let find_rerendered = || {
            let mut equivalents = page.visible_elements().filter(|element| {
                element.is_similar_to(old)
                    && element.label() == old.label()
                    && get_row_title(*element) == get_row_title(old)
            });
            equivalents.next().filter(|_| equivalents.next().is_none())
        };
        let current = page.find(old.element_id()).or_else(find_rerendered)?;
        let scope = self.hints.scope.and_then(|scope| {
            current
                .self_and_ancestors()
                .nth(old.self_and_ancestors().position(|ancestor| ancestor.element_id() == scope)?)
        });
        Some(ElementRef {
            page: page.clone(),
            index: current.index,
            hints: LocatorHints { scope: scope.map(Element::element_id), ..self.hints.clone() },
            score: self.score,
        })
    }
}

/// Returns the matches among a page's visible elements, or with `true` among its hidden controls.
pub type ElementMatcher<'a> = &'a dyn for<'p> Fn(&'p Page, bool) -> Vec<ElementMatch<'p>>;

/// Gives the closure `matcher` the signature of an [`ElementMatcher`].
pub fn as_matcher<F: for<'p> Fn(&'p Page, bool) -> Vec<ElementMatch<'p>>>(matcher: F) -> F {
    matcher
}

pub fn to_element_refs(page: &Arc<Page>, matches: Vec<ElementMatch<'_>>) -> Vec<ElementRef> {
    matches.into_iter().map(|found| ElementRef::from_match(page, found)).collect()
}
