//! Finds the cheapest or newest record across every page of its list.

use std::collections::HashSet;

use crate::{
    interaction::{
        ActionContext, ElementRef,
        action::{perform_action, try_without_authorization},
        assertion_inference::assert_effect,
        element_ref::as_matcher,
        reveal::scroll_until_match,
        wait::{WaitLimit, wait_for_page},
    },
    page::{Element, ElementId, LocatorHints, Page, compute_hash},
    scenario::language::{Selector, Target},
    semantics::{
        items,
        measures::{Measurement, find_extreme, find_measurement, get_measure},
        pagination::{PagingDirection, find_page_control},
        resolution::{ElementMatch, ResolutionContext},
    },
    session::{Result, Session, TracePosition, fail},
    trace::{Action, ClickKind},
};

const MAX_PAGES: usize = 100;
const MAX_SCREENS: usize = 400;
/// A scroll distance, in screens, that reaches the end of any list.
const ALL_SCREENS: f64 = 1e4;

/// The candidates that have been seen so far.
struct CandidateRanking {
    target: Target,
    pick: Selector,
    resolution_context: ResolutionContext,
    /// A row on the first page, which the rows of other pages resemble.
    sample: ElementRef,
    /// The text of each candidate, in the order of `measurements`.
    lines: Vec<String>,
    measurements: Vec<Measurement>,
    /// The digest of each page's rows, and the end of the recorded steps that lead to it.
    visited: Vec<(u64, TracePosition)>,
}

impl CandidateRanking {
    /// Returns every row of the list on `page`, whether or not it is a candidate.
    fn get_rows<'a>(&self, page: &'a Page) -> impl Iterator<Item = Element<'a>> {
        let sample = self.sample.element();
        let depth = sample.self_and_ancestors().count();
        page.visible_elements().filter(move |row| {
            row.tag == sample.tag
                && row.role == sample.role
                && (row.is_similar_to(sample) || !row.role.is_empty())
                && row
                    .parent()
                    .zip(sample.parent())
                    .is_some_and(|(list, other)| list.is_similar_to(other))
                && row.self_and_ancestors().count() == depth
        })
    }

    fn get_digest(&self, page: &Page) -> u64 {
        compute_hash(self.get_rows(page).map(Element::text).collect::<Vec<_>>())
    }

    /// Adds the candidates on `page`. Returns false if the page was seen before.
    fn add_page(&mut self, page: &Page, position: TracePosition) -> bool {
        let page_digest = self.get_digest(page);
        if self.visited.iter().any(|(seen, _)| *seen == page_digest) {
            return false;
        }
        self.visited.push((page_digest, position));
        let measure = get_measure(&self.pick).unwrap_or_default();
        let known: HashSet<_> = self.lines.iter().cloned().collect();
        for row in items::find_matching_items(page, &self.target, &self.resolution_context) {
            if !known.contains(&row.to_single_line())
                && let Some(measurement) = find_measurement(row, measure, "")
            {
                self.lines.push(row.to_single_line());
                self.measurements.push(measurement);
            }
        }
        true
    }

    fn find_row<'a>(&self, page: &'a Page, line: &str) -> Option<Element<'a>> {
        items::find_matching_items(page, &self.target, &self.resolution_context)
            .into_iter()
            .find(|row| row.to_single_line() == line)
    }
}

/// Returns the part of `target` that has a superlative, and that superlative.
fn find_superlative(target: &Target) -> Option<(&Target, &Selector)> {
    let mut parts = std::iter::successors(Some(target), |part| part.within.as_deref());
    parts.find_map(|part| {
        Some((part, part.selector.as_ref().filter(|pick| get_measure(pick).is_some())?))
    })
}

/// If `target` has a superlative whose list is on the page, compares all pages of that list,
/// opens the page with the best row and stores the row in `resolution_context.best_row`.
/// Returns whether it did.
pub async fn select_best_row(context: &mut ActionContext<'_>, target: &Target) -> Result<bool> {
    context.resolution.best_row = None;
    let Some((target, pick)) = find_superlative(target) else { return Ok(false) };
    let start = context.session.get_page().await?;
    let Some(sample) =
        items::find_matching_items(&start, target, &context.resolution).first().copied()
    else {
        return Ok(false);
    };
    let mut ranking = CandidateRanking {
        target: target.clone(),
        pick: pick.clone(),
        resolution_context: context.resolution.clone(),
        sample: ElementRef::from_element(&start, sample),
        lines: Vec::new(),
        measurements: Vec::new(),
        visited: Vec::new(),
    };
    ranking.add_page(&start, context.session.get_trace_position());
    let is_paged = read_all_pages(context, &mut ranking).await?;
    let area =
        sample.ancestors().find(|area| area.scrolls && area.index > 0).map(Element::element_id);
    let is_scrolled = !is_paged && read_all_screens(context.session, &mut ranking, area).await?;
    tracing::debug!(
        row_count = ranking.lines.len(),
        is_paged,
        is_scrolled,
        "compared the rows of the list"
    );
    let line = match find_extreme(&start, &ranking.measurements, pick) {
        Ok(index) => ranking.lines[index].clone(),
        Err(error) => fail!("cannot choose {target}: {error}\nName the record instead."),
    };
    if is_paged {
        return_to_row(context, &ranking, &line).await?;
    } else if is_scrolled && ranking.find_row(&start, &line).is_none() {
        let matcher = as_matcher(|page, _| {
            let to_match = |row| {
                let key = Some(items::get_item_title(row));
                ElementMatch {
                    hints: LocatorHints { key, ..LocatorHints::default() },
                    ..ElementMatch::new(row, 1.0)
                }
            };
            ranking.find_row(page, &line).map(to_match).into_iter().collect()
        });
        scroll_until_match(context, &matcher).await?;
    }
    let page = context.session.get_page().await?;
    let Some(row) = ranking.find_row(&page, &line) else {
        fail!(
            "{target} is \"{line}\", but qa could not return to its page\nAdd a step that sorts or filters the list."
        )
    };
    context.resolution.best_row = Some(row.element_id());
    Ok(true)
}

/// Reads the pages before and after the current one. Returns whether there are any.
async fn read_all_pages(
    context: &mut ActionContext<'_>,
    ranking: &mut CandidateRanking,
) -> Result<bool> {
    for direction in [PagingDirection::Previous, PagingDirection::Next] {
        let mut visited_digests =
            HashSet::from([ranking.get_digest(&*context.session.get_page().await?)]);
        while change_page(context, ranking, direction).await? {
            let page = context.session.get_page().await?;
            ranking.add_page(&page, context.session.get_trace_position());
            if !visited_digests.insert(ranking.get_digest(&page)) {
                break;
            }
            if visited_digests.len() > MAX_PAGES {
                fail!(
                    "the list has more than {MAX_PAGES} pages to compare\nAdd a step that filters it."
                );
            }
        }
    }
    Ok(ranking.visited.len() > 1)
}

/// Clicks the pagination control for `direction`. Returns whether the list then shows other rows.
async fn change_page(
    context: &mut ActionContext<'_>,
    ranking: &CandidateRanking,
    direction: PagingDirection,
) -> Result<bool> {
    let page = context.session.get_page().await?;
    // An empty page after the last one has no `row`, so the search starts at the root.
    let row = ranking.get_rows(&page).last().unwrap_or(page.root());
    let Some(control) = find_page_control(row, direction) else { return Ok(false) };
    let (position, before) = (context.session.get_trace_position(), ranking.get_digest(&page));
    let click = |on| Action::Click { on, kind: ClickKind::Single };
    let effect =
        try_without_authorization(context, &ElementRef::from_element(&page, control), click)
            .await?;
    let Some(mut effect) =
        effect.filter(|effect| !effect.has_suppressed_write && effect.rejection.is_none())
    else {
        fail!(
            "{control} did not load the rest of the list, so {} is unknown\nName the record instead.",
            ranking.target
        )
    };
    if !wait_for_page(context.session, WaitLimit::WhileBusy, |page| {
        ranking.get_digest(page) != before && ranking.get_rows(page).next().is_some()
    })
    .await?
        && ranking.get_digest(&*context.session.get_page().await?) == before
    {
        context.session.rewind_to(position);
        return Ok(false);
    }
    effect.after = context.session.get_page().await?;
    assert_effect(context, &effect).await?;
    Ok(true)
}

/// Reads a list that renders or loads rows as `area` scrolls. Returns whether it is one.
async fn read_all_screens(
    session: &mut Session,
    ranking: &mut CandidateRanking,
    area: Option<ElementId>,
) -> Result<bool> {
    if !session.scroll_unrecorded(area, ALL_SCREENS).await? {
        return Ok(false);
    }
    let first_digest = ranking.visited[0].0;
    let is_lazy = wait_for_page(session, WaitLimit::WhileBusy, |page| {
        ranking.get_digest(page) != first_digest
    })
    .await?;
    session.scroll_unrecorded(area, -ALL_SCREENS).await?;
    if !is_lazy {
        return Ok(false);
    }
    for _ in 0..MAX_SCREENS {
        let page = session.get_page().await?;
        ranking.add_page(&page, session.get_trace_position());
        let before = ranking.get_digest(&page);
        if !session.scroll_unrecorded(area, 1.0).await?
            && !wait_for_page(session, WaitLimit::WhileBusy, |page| {
                ranking.get_digest(page) != before
            })
            .await?
        {
            session.scroll_unrecorded(area, -ALL_SCREENS).await?;
            return Ok(true);
        }
    }
    fail!("the list is longer than {MAX_SCREENS} screens\nAdd a step that filters it.")
}

/// Opens the page that has the row with the text `line`, and removes the extra steps from the
/// trace.
async fn return_to_row(
    context: &mut ActionContext<'_>,
    ranking: &CandidateRanking,
    line: &str,
) -> Result<()> {
    if paginate_to_row(context, ranking, line, PagingDirection::Previous).await? {
        let page_digest = ranking.get_digest(&*context.session.get_page().await?);
        let visit = ranking.visited.iter().find(|(seen, _)| *seen == page_digest);
        visit.into_iter().for_each(|(_, position)| context.session.rewind_to(*position));
        return Ok(());
    }
    // The pager has no "previous" control. A reload may reset the app, so it stays in the trace.
    let Ok(url) = url::Url::parse(&ranking.sample.page.url) else { return Ok(()) };
    if !perform_action(context, Action::Goto { url: context.session.format_flow_url(&url).into() })
        .await?
        .has_loaded_page()
    {
        perform_action(context, Action::Reload).await?;
    }
    paginate_to_row(context, ranking, line, PagingDirection::Next).await.map(drop)
}

async fn paginate_to_row(
    context: &mut ActionContext<'_>,
    ranking: &CandidateRanking,
    line: &str,
    direction: PagingDirection,
) -> Result<bool> {
    for _ in 0..MAX_PAGES {
        if ranking.find_row(&*context.session.get_page().await?, line).is_some() {
            return Ok(true);
        }
        if !change_page(context, ranking, direction).await? {
            break;
        }
    }
    Ok(false)
}
