//! Matches a probe task to the scenario's areas, which are named in English.

use super::checks::Probe;
use crate::{
    page::Element,
    semantics::{lexicon::steps::GENERIC_AREA_WORDS, regions, words},
};

/// Returns the indices of the `areas` whose terms all occur in the topics of `probe` or in the
/// text around `control`.
pub fn find_matching_areas(areas: &[String], probe: &Probe, control: Element<'_>) -> Vec<usize> {
    if areas.is_empty() {
        return Vec::new();
    }
    let page = control.page;
    let form = regions::find_form(control);
    let heading = (0..control.index)
        .rev()
        .map(|index| page.get_element(index))
        .find(|element| !element.hidden && element.is_heading());
    let form_text: String = form.text().chars().take(300).collect();
    let context_terms = words::extract_terms(&format!(
        "{} {} {} {form_text} {} {}",
        probe.topics,
        control.label(),
        heading.map_or("", Element::text),
        control.href,
        page.url
    ));
    let generic_terms = words::extract_terms(&GENERIC_AREA_WORDS.join(" "));
    let is_match = |area: &String| {
        let terms: Vec<_> = words::extract_terms(area)
            .into_iter()
            .filter(|term| !generic_terms.contains(term))
            .collect();
        let is_in_context = |term: &String| context_terms.contains(term);
        // For "Checkout validation", "checkout" may occur only on the button that precedes the
        // form.
        let missing: Vec<_> = terms.iter().filter(|term| !is_in_context(term)).collect();
        let parent_terms =
            form.parent().map(|parent| words::extract_terms(parent.text())).unwrap_or_default();
        !terms.is_empty()
            && (missing.is_empty()
                || missing.len() < terms.len()
                    && form.tag == "form"
                    && missing.iter().all(|term| parent_terms.contains(term)))
    };
    (0..areas.len()).filter(|index| is_match(&areas[*index])).collect()
}
