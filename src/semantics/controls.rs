//! Resolves a target to elements by text and structure alone.

pub use super::{
    capability::RequiredCapability,
    name_score::{StepContext, is_near_miss, score_element, score_name},
};
use super::{
    control_name::is_drawing_with_label,
    items,
    lexicon::names::NOUN_VERBS,
    matcher::{NameKind, NameMatch, NameQuery},
    name_score::{has_noun, match_in_context},
    region::Region,
    regions,
    resolution::{
        ElementMatch, MatchPrecision, ResolutionContext, TIE_MARGIN, select_best_matches,
    },
    words::{self, CONTAINS_SCORE, EQUIVALENT_SCORE, MIN_LABEL_SCORE, TextQuery},
};
use crate::{
    page::{Element, LocatorHints, Page},
    scenario::language::{ElementKind, Selector, Target},
};

/// A target with neither name nor kind matches only a control that is more suitable than this.
const PLAIN_CHOICE_SUITABILITY: f32 = 0.9;
/// The score of a one-line field for "the textarea", and the reverse.
const OTHER_SHAPE_SCORE: f32 = 0.8;
const UNNAMED_TARGET_SCORE: f32 = 0.9;
const OTHER_KIND_FACTOR: f32 = 0.9;
const DISABLED_FACTOR: f32 = 0.97;
const BEHIND_MODAL_FACTOR: f32 = 0.72;
/// A whole-phrase match with at least this score takes precedence over matches of its parts.
const MIN_PHRASE_SCORE: f32 = 0.9;
/// A selector such as "the second" counts the matches within this margin of the best.
const SELECTOR_MARGIN: f32 = 0.06;
const HREF_BONUS: f32 = 0.01;
const MAX_SUGGESTIONS: usize = 5;

/// Returns whether `element` is of `kind`, or `None` if `kind` does not constrain the element.
pub fn is_kind(element: Element<'_>, kind: ElementKind) -> Option<bool> {
    let role = element.role.as_str();
    Some(match kind {
        ElementKind::Button => role == "button" || element.tag == "summary",
        ElementKind::Link => role == "link" || element.tag == "a",
        ElementKind::Field => element.is_field() && element.checked.is_none(),
        ElementKind::Checkbox => element.checked.is_some() && role != "radio",
        ElementKind::Radio => role == "radio",
        ElementKind::Dropdown => {
            matches!(role, "combobox" | "listbox") || element.expanded.is_some()
        }
        ElementKind::Option => {
            matches!(role, "option" | "radio" | "checkbox") || role.starts_with("menuitem")
        }
        ElementKind::Tab => role == "tab",
        ElementKind::Menu => element.expanded.is_some() || role.starts_with("menu"),
        ElementKind::MenuItem => role.starts_with("menuitem"),
        ElementKind::Icon => {
            (element.control || role == "img")
                && !element.is_field()
                && element.text().chars().count() <= 2
        }
        ElementKind::Image => role == "img",
        ElementKind::Slider => role == "slider",
        ElementKind::Heading => element.is_heading(),
        ElementKind::Message => element.is_message(),
        ElementKind::Dialog => element.is_dialog(),
        ElementKind::Column => role == "columnheader",
        ElementKind::Text
        | ElementKind::Row
        | ElementKind::List
        | ElementKind::Section
        | ElementKind::Form
        | ElementKind::Page => {
            return None;
        }
    })
}

/// Returns whether `element` is a file input that a user can reach. It may be hidden behind its
/// label or a button, but not with its whole container.
fn is_usable_file_input(element: Element<'_>) -> bool {
    element.input == "file"
        && (element.parent().is_some_and(|parent| !parent.hidden)
            || find_file_label(element).is_some())
}

/// Returns the visible `<label>` that substitutes for the hidden file `input`.
pub fn find_file_label(input: Element<'_>) -> Option<Element<'_>> {
    input.page.visible_elements().filter(|_| input.hidden && input.input == "file").find(|label| {
        label.tag == "label"
            && (label.contains(input) || !input.name.is_empty() && label.text() == input.name)
    })
}

fn score_candidates<'a>(
    regions: &[Region<'a>],
    target: &Target,
    capability: RequiredCapability,
    precision: MatchPrecision,
    hidden: bool,
) -> Vec<ElementMatch<'a>> {
    let query = NameQuery::for_control(&target.name, target.quoted);
    let with_noun =
        NameQuery::for_control(&format!("{} {}", target.name, target.noun), target.quoted);
    let step = StepContext::from_target(target);
    let modal = regions
        .first()
        .and_then(|region| region.root.page.find_dialog())
        .filter(|_| capability != RequiredCapability::Any);
    let min_score = if matches!(
        capability,
        RequiredCapability::Click | RequiredCapability::PointerAction | RequiredCapability::Open
    ) {
        MIN_LABEL_SCORE
    } else {
        CONTAINS_SCORE
    };
    let mut matches = Vec::new();
    for region in regions {
        let is_eligible = |element: &Element| {
            !element.hidden
                || capability == RequiredCapability::Upload && is_usable_file_input(*element)
        };
        for element in region.elements().filter(|element| {
            if hidden { element.hidden && element.control } else { is_eligible(element) }
        }) {
            let suitability = capability.score_suitability(element);
            let kind = target.kind.and_then(|kind| is_kind(element, kind));
            // Prose that only contains the name is not a click target.
            let is_prose = !element.control
                && capability != RequiredCapability::Any
                && element.text().len() > 2 * target.name.len() + 4;
            if suitability == 0.0 || is_prose {
                continue;
            }
            let mut candidate = ElementMatch { element, score: 0.0, hints: region.hints.clone() };
            if target.name.is_empty() {
                let is_plain_choice = target.kind.is_none()
                    && !matches!(capability, RequiredCapability::Any)
                    && element.control
                    && suitability > PLAIN_CHOICE_SUITABILITY;
                let expects_textarea =
                    words::contains_any_phrase(&target.phrase, &["textarea", "text area"]);
                let is_other_shape =
                    element.textual && (element.tag == "input") == expects_textarea;
                candidate.score = f32::from(kind == Some(true) || is_plain_choice)
                    * if is_other_shape { OTHER_SHAPE_SCORE } else { UNNAMED_TARGET_SCORE };
            } else {
                let is_only_read = capability == RequiredCapability::Any
                    && precision == MatchPrecision::ReadOnly
                    && !element.control;
                let score = |query: &NameQuery| match is_only_read {
                    true => score_element(element, &query.words),
                    false => score_name(element, query, &step),
                };
                candidate.score = score(&query);
                if !target.noun.is_empty() {
                    let is_described = candidate.score > 0.0
                        && (is_only_read || has_noun(element, target, &query));
                    candidate.score =
                        score(&with_noun).max(if is_described { candidate.score } else { 0.0 });
                }
                if candidate.score > 0.0
                    && element.control
                    && is_drawing_with_label(element, &query)
                {
                    continue;
                }
                if candidate.score == 0.0 && !target.quoted {
                    candidate = match_in_context(element, &query, precision).unwrap_or(candidate);
                } else if candidate.score > 0.0
                    && candidate.hints.key.is_none()
                    && element.label() != target.name
                {
                    // The locator then requires the name as a whole text, if the label has more.
                    candidate.hints.key =
                        words::find_substring(element.text(), &target.name).map(String::from);
                }
            }
            if candidate.score < min_score {
                continue;
            }
            candidate.score *= suitability
                * if kind == Some(false) { OTHER_KIND_FACTOR } else { 1.0 }
                * if element.disabled { DISABLED_FACTOR } else { 1.0 };
            candidate.score *= if modal.is_some_and(|modal| !modal.contains(element)) {
                BEHIND_MODAL_FACTOR
            } else {
                1.0
            };
            matches.push(candidate);
        }
    }
    matches
}

/// Removes the text and wrapper elements that are nested with a matching control.
fn deduplicate_nested(matches: Vec<ElementMatch<'_>>) -> Vec<ElementMatch<'_>> {
    let rank = |element: Element| (element.control && !element.role.is_empty(), element.control);
    let mut kept: Vec<ElementMatch> = Vec::new();
    for candidate in matches {
        match kept.last_mut().filter(|last| last.element.contains(candidate.element)) {
            Some(last) if rank(candidate.element) >= rank(last.element) => *last = candidate,
            Some(_) => {}
            None => kept.push(candidate),
        }
    }
    kept
}

/// Returns the best matches for `target`: one if it is unambiguous, otherwise several.
pub fn resolve_controls<'a>(
    page: &'a Page,
    target: &Target,
    capability: RequiredCapability,
    resolution: &ResolutionContext,
    hidden: bool,
) -> Vec<ElementMatch<'a>> {
    if target.phrase != target.name && !target.quoted {
        let phrase_matches = select_best_matches(
            score_candidates(
                &[Region::from_root(page.root())],
                &super::resolution::build_named_target(&target.phrase),
                capability,
                resolution.precision,
                hidden,
            ),
            TIE_MARGIN,
        );
        if phrase_matches.first().is_some_and(|candidate| candidate.score >= MIN_PHRASE_SCORE) {
            return break_tie(deduplicate_nested(phrase_matches), resolution);
        }
    }
    // A step acts on one control, so "two checkboxes" can only be a name.
    if resolution.precision > MatchPrecision::ReadOnly
        && target.quantity.is_some_and(|count| count > 1)
    {
        return Vec::new();
    }
    let regions = regions::resolve_search_scope(page, target, resolution);
    let has_selector = target.selector.is_some() || !target.limits.is_empty();
    let matches = deduplicate_nested(select_best_matches(
        score_candidates(&regions, target, capability, resolution.precision, hidden),
        if has_selector { SELECTOR_MARGIN } else { TIE_MARGIN },
    ));
    let is_control = matches.first().is_some_and(|candidate| {
        candidate.element.control
            && (candidate.score >= EQUIVALENT_SCORE || candidate.element.is_field())
    });
    let is_item = target.kind == Some(ElementKind::Row)
        && (target.name.is_empty() || capability == RequiredCapability::Any);
    if (has_selector && !is_control || is_item || matches.is_empty())
        && matches!(
            target.kind,
            None | Some(
                ElementKind::Row
                    | ElementKind::Checkbox
                    | ElementKind::Radio
                    | ElementKind::Link
                    | ElementKind::Option
            )
        )
    {
        // A row that merely has a "Delete account" button is not "Delete".
        let query = NameQuery::for_control(&target.name, target.quoted);
        let is_named = |item: &ElementMatch| {
            !query.is_action()
                || query.is_common_noun() && NOUN_VERBS.contains(&query.words.tokens[0])
                || item.hints.key.as_ref().is_some_and(|key| {
                    query.words.score(key) >= EQUIVALENT_SCORE
                        && query.compare(key, NameKind::Record, Vec::new) == NameMatch::Compatible
                })
        };
        let parts: Vec<_> = items::resolve_items(page, target, resolution)
            .into_iter()
            .filter(is_named)
            .filter_map(|item| find_row_control(item, capability, hidden))
            .collect();
        if !parts.is_empty() || !target.limits.is_empty() {
            return break_tie(parts, resolution);
        }
    }
    match target.selector.as_ref().or(target.selects_all().then_some(&Selector::All)) {
        Some(pick) => items::apply_pick(matches, Some(pick), resolution)
            .into_iter()
            .map(scope_to_row)
            .collect(),
        None => break_tie(matches, resolution),
    }
}

fn scope_to_row(candidate: ElementMatch<'_>) -> ElementMatch<'_> {
    if candidate.hints.scope.is_some() {
        return candidate;
    }
    let Some(item) = items::find_enclosing_item(candidate.element) else { return candidate };
    ElementMatch {
        hints: LocatorHints {
            scope: Some(item.element_id()),
            key: Some(items::get_item_title(item)),
            ..LocatorHints::default()
        },
        ..candidate
    }
}

/// Returns the part of the row `item` that supports `capability`: its link, checkbox or only field.
pub fn find_row_control(
    item: ElementMatch<'_>,
    capability: RequiredCapability,
    hidden: bool,
) -> Option<ElementMatch<'_>> {
    let row = item.element;
    let find_only = |predicate: &dyn Fn(&Element) -> bool| {
        let mut parts = row
            .subtree()
            .filter(|part| part.control && part.hidden == hidden)
            .filter(|part| predicate(part));
        parts.next().filter(|_| parts.next().is_none())
    };
    let element = match capability {
        RequiredCapability::Toggle => find_only(&|part| part.checked.is_some())?,
        RequiredCapability::Field | RequiredCapability::Upload => {
            find_only(&|part| part.is_field() && part.checked.is_none())?
        }
        _ if hidden => return None,
        RequiredCapability::Any | RequiredCapability::PointerAction => row,
        RequiredCapability::Click | RequiredCapability::Open => {
            let titles = item
                .hints
                .key
                .iter()
                .cloned()
                .chain([items::get_item_title(row)])
                .map(|title| TextQuery::new(&title))
                .collect::<Vec<_>>();
            let links =
                || row.controls().filter(|control| !control.is_field() && control.role != "button");
            let link = titles.iter().find_map(|title| {
                super::resolution::find_best_element(links(), MIN_LABEL_SCORE, |link| {
                    score_element(link, title) + HREF_BONUS * f32::from(!link.href.is_empty())
                })
            });
            let find_wrapper = || {
                row.self_and_ancestors()
                    .take(3)
                    .find(|ancestor| ancestor.control && ancestor.text() == row.text())
            };
            link.or_else(find_wrapper)
                .or((capability == RequiredCapability::Click).then_some(row))?
        }
    };
    Some(ElementMatch { element, ..item })
}

/// Breaks a tie among `matches`. Equivalent controls count as one. Otherwise the match nearest to
/// the previous step's element wins, but proximity alone never selects a row.
fn break_tie<'a>(
    mut matches: Vec<ElementMatch<'a>>,
    resolution: &ResolutionContext,
) -> Vec<ElementMatch<'a>> {
    let Some(first) =
        matches.first().map(|candidate| candidate.element).filter(|_| matches.len() > 1)
    else {
        return matches;
    };
    let find_row = |element: Element<'a>| {
        items::find_enclosing_item(element)
            .filter(|item| item.role != "listitem" || item.text() != element.text())
    };
    let is_equivalent = |element: Element<'a>| match (&*first.href, first.submits) {
        ("", true) => {
            element.submits
                && element.label() == first.label()
                && regions::find_form(element) == regions::find_form(first)
                && find_row(element).is_none()
        }
        (href, _) => {
            !href.is_empty()
                && !href.ends_with('#')
                && !href.starts_with("javascript:")
                && element.href == href
        }
    };
    if matches.iter().all(|candidate| is_equivalent(candidate.element)) {
        matches.sort_by_key(|candidate| candidate.element.text().is_empty());
        matches.truncate(1);
    }
    if let Some(last_element) = resolution.last_element.and_then(|id| first.page.find(id)) {
        let depth =
            |candidate: &ElementMatch| candidate.element.find_common_ancestor(last_element).index;
        let deepest = matches.iter().map(depth).max().unwrap_or(0);
        let nearest: Vec<_> =
            matches.iter().filter(|candidate| depth(candidate) == deepest).cloned().collect();
        if let [only] = &nearest[..]
            && (find_row(only.element).is_none()
                || resolution.is_user_selected
                || last_element.is_field())
            && (only.element != last_element || resolution.is_user_selected)
        {
            return nearest.into_iter().map(scope_to_row).collect();
        }
    }
    let content: Vec<_> = matches
        .iter()
        .filter(|candidate| candidate.element.ancestors().any(|ancestor| ancestor.role == "main"))
        .cloned()
        .collect();
    if content.len() == 1 && find_row(content[0].element).is_none() { content } else { matches }
}

/// Returns up to five controls whose labels are most similar to `target`, as suggestions.
pub fn find_similar_controls<'a>(
    page: &'a Page,
    target: &Target,
    capability: RequiredCapability,
) -> Vec<Element<'a>> {
    let query = TextQuery::new(&target.phrase);
    let score_similarity = |control: &Element| {
        strsim::jaro_winkler(&control.label().to_lowercase(), &target.name.to_lowercase())
            + query.count_shared_terms(control.label()) as f64
    };
    let mut seen = std::collections::HashSet::new();
    let suitable = page.root().controls().filter(|control| {
        capability.score_suitability(*control) > 0.0
            && !control.label().is_empty()
            && seen.insert(control.label())
    });
    let mut ranked: Vec<_> =
        suitable.map(|control| (score_similarity(&control), control)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(MAX_SUGGESTIONS).map(|(_, element)| element).collect()
}
