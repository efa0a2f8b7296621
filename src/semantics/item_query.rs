//! Selects the rows or cards that a target describes, inside a scope that is already resolved.

use super::{
    item_structure::{
        find_enclosing_item, find_lists, get_item_title, get_list_context, is_site_chrome,
        score_list,
    },
    lexicon::{negation::ATTRIBUTE_NEGATIONS, records::GENERIC_ITEM_TERMS},
    matcher::NameQuery,
    measures::{find_extreme, find_measurement, get_measure, is_within_limit},
    record_name::{RecordQuery, is_accessory, is_free_text},
    region::Region,
    resolution::{ElementMatch, MatchPrecision, ResolutionContext, select_best_matches},
    words::{self, CONTAINS_SCORE, TextQuery},
};
use crate::{
    page::{Element, LocatorHints},
    scenario::language::{ElementKind, Selector, Target},
};

/// The score of an item that a position or a limit selects.
const DESCRIBED_ITEM_SCORE: f32 = 0.9;
/// Items within this margin of the best are a tie.
const ITEM_MARGIN: f32 = 0.02;
const SITE_CHROME_PENALTY: f32 = 0.1;

/// Returns the items of one list that match `target` and its limits, before its pick is applied.
pub fn find_matching_items<'a>(
    scopes: &[Region<'a>],
    target: &Target,
    resolution: &ResolutionContext,
) -> Vec<Element<'a>> {
    let query = TextQuery::new(&target.name);
    let is_generic =
        !target.quoted && query.terms.iter().all(|term| GENERIC_ITEM_TERMS.contains(term));
    let is_searched = resolution
        .last_search
        .as_ref()
        .is_some_and(|search| query.score(search) >= words::EQUIVALENT_SCORE);
    let mut lists = find_lists(scopes);
    let measure = target.selector.as_ref().and_then(get_measure);
    // A ranking reports an ambiguous number itself, so that row must not be filtered out.
    let is_within_limits = |item: &Element| {
        target.limits.iter().all(|limit| is_within_limit(*item, limit, measure.is_some()))
    };
    if let Some(measure) = measure {
        lists.retain(|list| list.iter().any(|item| find_measurement(*item, measure, "").is_some()));
    }
    lists.sort_by_cached_key(|list| std::cmp::Reverse(score_list(list)));
    let matches_name = |text: &str| {
        if target.quoted {
            words::find_substring(text, &target.name).is_some()
        } else {
            query.score(text) >= CONTAINS_SCORE
        }
    };
    let is_negated = |text: &str| {
        let name = words::find_substring(text, &target.name);
        let prefix = name.and_then(|name| text.split(name).next()).unwrap_or_default();
        words::tokenize_text(prefix)
            .iter()
            .rev()
            .take(2)
            .any(|token| ATTRIBUTE_NEGATIONS.contains(token))
    };
    let by_text = |read: &dyn Fn(Element) -> String| {
        let filter_items = |list: &Vec<Element<'a>>| {
            list.iter().copied().filter(|item| matches_name(&read(*item))).collect::<Vec<_>>()
        };
        lists
            .iter()
            .filter(|list| !is_generic && !is_site_chrome(list[0]))
            .map(filter_items)
            .find(|items| !items.is_empty())
    };
    let read_title = |item: Element| {
        let title = get_item_title(item);
        let is_other = is_accessory(&title, &query) || is_negated(&title);
        if is_other { String::new() } else { title }
    };
    let read_fields = |item: Element| match resolution.precision {
        _ if read_title(item).is_empty() && !get_item_title(item).is_empty() => String::new(),
        MatchPrecision::HighRisk => {
            let fields = item
                .text_elements()
                .filter(|field| !is_free_text(*field, item) && !is_negated(field.text()));
            fields
                .filter(|field| field.text_elements().count() == 1 || *field == item)
                .map(Element::to_single_line)
                .collect::<Vec<_>>()
                .join(" ")
        }
        _ => item.to_single_line(),
    };
    let by_context = || {
        lists
            .iter()
            .find(|list| {
                !target.quoted
                    && query.is_subset_of(&words::extract_terms(&get_list_context(list[0])))
            })
            .cloned()
    };
    let items =
        by_text(&read_title).or_else(|| by_text(&read_fields)).or_else(by_context).or_else(|| {
            lists
                .first()
                .filter(|list| (is_generic || is_searched) && !is_site_chrome(list[0]))
                .cloned()
        });
    items.unwrap_or_default().into_iter().filter(is_within_limits).collect()
}

/// Resolves `target` to items: one if it has a pick, otherwise possibly several.
pub fn resolve_items<'a>(
    scopes: &[Region<'a>],
    target: &Target,
    resolution: &ResolutionContext,
) -> Vec<ElementMatch<'a>> {
    let with_title = |item: Element<'a>| {
        let hints = LocatorHints {
            scope: Some(item.element_id()),
            key: Some(get_item_title(item)),
            ..LocatorHints::default()
        };
        ElementMatch { element: item, score: DESCRIBED_ITEM_SCORE, hints }
    };
    let is_described =
        target.selector.is_some() || !target.limits.is_empty() || target.name.is_empty();
    if !is_described {
        let matches = select_best_matches(
            find_items_by_name(scopes, target, resolution.precision),
            ITEM_MARGIN,
        );
        let is_common_noun =
            NameQuery::for_value(&target.name, target.quoted, false).is_common_noun();
        if !matches.is_empty() || target.within.is_none() || !is_common_noun {
            return matches;
        }
    }
    // In "the email from Ann", the row that matches "Ann" is the target itself.

    let with_scope = |item: Element<'a>| match scopes.iter().find(|scope| scope.root == item) {
        Some(scope) => {
            ElementMatch { element: item, score: DESCRIBED_ITEM_SCORE, hints: scope.hints.clone() }
        }
        None => with_title(item),
    };
    apply_pick(
        find_matching_items(scopes, target, resolution).into_iter().map(with_scope).collect(),
        target.selector.as_ref(),
        resolution,
    )
}

/// Returns the query for the record that `target` names.
pub fn to_record_query(target: &Target, precision: MatchPrecision) -> RecordQuery {
    let prefix = target.phrase.split(&target.name).next().unwrap_or_default();
    RecordQuery {
        name: NameQuery::for_value(
            &target.name,
            target.quoted,
            precision == MatchPrecision::HighRisk,
        ),
        noun: target.noun.clone(),
        matches_content: words::contains_any_phrase(
            prefix,
            &["containing", "contains", "showing", "shows"],
        ) || precision < MatchPrecision::HighRisk
            && words::contains_any_phrase(prefix, &["with"]),
    }
}

/// Returns the items that the name of `target` identifies. A noun in the name may instead be the
/// list's record type: "invoice 1042".
pub fn find_items_by_name<'a>(
    regions: &[Region<'a>],
    target: &Target,
    precision: MatchPrecision,
) -> Vec<ElementMatch<'a>> {
    let query = to_record_query(target, precision);
    let fields = regions
        .iter()
        .flat_map(|region| region.root.text_elements().filter(|field| region.contains(*field)))
        .filter(|field| query.is_candidate(field.text()));
    let matches = fields.filter_map(|field| {
        let item = find_enclosing_item(field)?;
        let is_message = field.self_and_ancestors().take(3).any(Element::is_message);
        if is_site_chrome(item) && target.kind == Some(ElementKind::Row) || is_message {
            return None;
        }
        let record_match =
            query.match_field(field, item, &|| words::extract_terms(&get_list_context(item)))?;
        let hints = LocatorHints {
            scope: Some(item.element_id()),
            key: Some(record_match.key),
            ..LocatorHints::default()
        };
        let score =
            record_match.score - if is_site_chrome(item) { SITE_CHROME_PENALTY } else { 0.0 };
        Some(ElementMatch { element: item, score, hints })
    });
    matches.collect()
}

pub fn apply_pick<'a>(
    mut matches: Vec<ElementMatch<'a>>,
    pick: Option<&Selector>,
    resolution: &ResolutionContext,
) -> Vec<ElementMatch<'a>> {
    let index = match pick {
        None | Some(Selector::All) => return matches,
        Some(Selector::Any) => Some(0),
        Some(Selector::Position(position @ 0..)) => Some(*position as usize),
        Some(Selector::Position(position)) => {
            matches.len().checked_sub(position.unsigned_abs() as usize)
        }
        Some(_) if resolution.best_row.is_some() => matches.iter().position(|candidate| {
            candidate
                .element
                .self_and_ancestors()
                .any(|owner| Some(owner.element_id()) == resolution.best_row)
        }),
        Some(pick @ (Selector::Min(measure) | Selector::Max(measure))) => {
            let measured = matches.iter().enumerate().filter_map(|(index, candidate)| {
                let own_item = Some(candidate.element).filter(|element| element.is_item());
                let item = own_item
                    .or_else(|| find_enclosing_item(candidate.element))
                    .unwrap_or(candidate.element);
                Some((index, find_measurement(item, measure, "")?))
            });
            let (indices, measurements): (Vec<_>, Vec<_>) = measured.unzip();
            let best = matches.first().and_then(|candidate| {
                find_extreme(candidate.element.page, &measurements, pick).ok()
            });
            best.map(|index| indices[index])
        }
    };
    index
        .filter(|index| *index < matches.len())
        .map(|index| matches.swap_remove(index))
        .into_iter()
        .collect()
}
