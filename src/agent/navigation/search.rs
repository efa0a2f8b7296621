//! Best-first search of the app for a page. It has no step authorization, so writes are suppressed.

use std::{collections::HashSet, sync::Arc, time::Instant};

use url::Url;

use super::{
    action::{NavigationAction, NavigationKind, SearchGoal, SearchScope, perform_navigation},
    priority::{compute_fingerprint, score_navigation},
};
use crate::{
    agent::{
        plan_cache::{PlanCache, compute_digest},
        semantic_match::compute_similarities,
    },
    interaction::{
        ActionContext, ElementRef,
        action::perform_action,
        element_ref::ElementMatcher,
        rejection::{detect_late_rejection, fail_on_app_error},
        reveal::{find_on_page, scroll_until_match},
        wait::{WaitLimit, wait_for_page},
    },
    page::Page,
    semantics::{
        busy::find_busy_indicator,
        disclosure::is_disclosure_control,
        fields::find_search_box,
        words::{EQUIVALENT_SCORE, TextQuery},
    },
    session::{Result, Session, TracePosition},
    trace::Action,
};

const MAX_ACTIONS: usize = 60;
const MAX_DEPTH: usize = 6;
const MAX_PAGES: usize = 40;

const SIMILARITY_WEIGHT: f32 = 0.8;
const MAX_EMBEDDED_NODES: usize = 80;
/// Below this priority, the frontier is also ranked by embedding similarity.
const MIN_TEXT_MATCH_PRIORITY: f32 = 0.5;
const DEPTH_PENALTY: f32 = 0.15;
const CACHED_ROUTE_PRIORITY: f32 = 100.0;
const SEARCH_FIELD_PRIORITY: f32 = 0.9;
/// A frontier of at most this many nodes is not ranked by embedding similarity.
const MAX_UNRANKED_FRONTIER: usize = 3;
/// A label is truncated to this many characters before it is embedded.
const MAX_EMBEDDED_LABEL_LENGTH: usize = 60;

struct SearchNode {
    path: Vec<NavigationAction>,
    priority: f32,
    /// `priority` needs no further adjustment by embedding similarity.
    is_scored: bool,
}

/// The start, the current path and the frontier of a search.
struct NavigationSearch<'a> {
    plan_cache: &'a PlanCache,
    goal: SearchGoal,
    start: Arc<Page>,
    start_position: TracePosition,
    current_path: Vec<NavigationAction>,
    frontier: Vec<SearchNode>,
    visited: HashSet<String>,
    cached_route: Vec<String>,
}

impl NavigationSearch<'_> {
    /// Removes and returns the best node of the frontier. If no node has a good text match,
    /// embedding similarity is added to the priorities first.
    async fn pop_best_node(&mut self, session: &mut Session) -> Option<SearchNode> {
        let best = |nodes: &[SearchNode]| {
            (0..nodes.len()).rev().max_by(|a, b| nodes[*a].priority.total_cmp(&nodes[*b].priority))
        };
        if self.frontier[best(&self.frontier)?].priority < MIN_TEXT_MATCH_PRIORITY
            && self.frontier.len() > MAX_UNRANKED_FRONTIER
        {
            let mut unscored: Vec<_> = self
                .frontier
                .iter_mut()
                .filter(|node| !node.is_scored)
                .take(MAX_EMBEDDED_NODES)
                .collect();
            let label = |node: &&mut SearchNode| {
                node.path.last().map_or(String::new(), |last| {
                    last.control.element().label().chars().take(MAX_EMBEDDED_LABEL_LENGTH).collect()
                })
            };
            let labels: Vec<_> = unscored.iter().map(label).collect();
            let similarities =
                compute_similarities(session, self.plan_cache, &self.goal.keywords, &labels).await;
            for (index, node) in unscored.iter_mut().enumerate() {
                node.priority += SIMILARITY_WEIGHT * similarities.get(index).unwrap_or(&0.0);
                node.is_scored = true;
            }
        }
        Some(self.frontier.remove(best(&self.frontier)?))
    }

    async fn visit_path(
        &mut self,
        context: &mut ActionContext<'_>,

        path: Vec<NavigationAction>,
        is_goal_page: &dyn Fn(&Page) -> bool,
    ) -> Result<bool> {
        let extends_current_path = self.current_path.len() < path.len()
            && self.current_path.iter().zip(&path).all(|(a, b)| a.compute_id() == b.compute_id());
        if !extends_current_path {
            self.return_to_start(context, path.first()).await?;
        }
        for step in &path[self.current_path.len()..] {
            self.current_path.push(step.clone());
            if !perform_navigation(context, step, &self.goal).await? {
                // The page state after a failed action is unknown, so no path may continue from it.
                self.current_path.extend(path.iter().cloned());
                return Ok(false);
            }
        }
        let mut page = context.session.get_page().await?;
        // A page's own timers, such as a toast's, would delay every action of the search.
        let is_loading = find_busy_indicator(&page).is_some()
            && context
                .session
                .get_pending_work()
                .await?
                .is_due_within(context.session.get_remaining_timeout());
        if is_loading {
            let is_loaded = |page: &Page| is_goal_page(page) || find_busy_indicator(page).is_none();
            wait_for_page(context.session, WaitLimit::WhileBusy, is_loaded).await?;
            page = context.session.get_page().await?;
        }
        if is_goal_page(&page) {
            return Ok(true);
        }
        self.expand_frontier(context.session, &page);
        Ok(false)
    }

    /// Undoes the current path. Tabs and sections need no undoing while `next` is still visible.
    async fn return_to_start(
        &mut self,
        context: &mut ActionContext<'_>,

        next: Option<&NavigationAction>,
    ) -> Result<()> {
        if self.current_path.is_empty() {
            return Ok(());
        }
        let page = context.session.get_page().await?;
        let is_disclosure = |step: &NavigationAction| {
            step.kind == NavigationKind::Click && is_disclosure_control(step.control.element())
        };
        let is_same_page = page.url.split('#').next() == self.start.url.split('#').next()
            && self.current_path.iter().all(is_disclosure);
        let is_next_visible = next.is_none_or(|next| {
            next.control.resolve_in(&page).is_some_and(|control| !control.element().hidden)
        });
        self.current_path.clear();
        context.session.rewind_to(self.start_position);
        if context.input.has_unsaved_input
            || is_same_page
                && is_next_visible
                && page.find_dialog().is_none()
                && page.root().document == self.start.root().document
        {
            return Ok(());
        }
        let Ok(url) = Url::parse(&self.start.url) else { return Ok(()) };
        let mut effect = perform_action(
            context,
            Action::Goto { url: context.session.format_flow_url(&url).into() },
        )
        .await?;
        if !effect.has_loaded_page() {
            effect = perform_action(context, Action::Reload).await?;
        }
        if compute_fingerprint(&effect.after) == compute_fingerprint(&self.start) {
            context.session.rewind_to(self.start_position);
        } else {
            // The URL alone does not restore that state, so the spec must include this navigation.
            (self.start_position, self.start) =
                (context.session.get_trace_position(), effect.after);
        }
        Ok(())
    }

    /// Adds a node to the frontier for each usable control of `page`, unless it was visited.
    fn expand_frontier(&mut self, session: &Session, page: &Arc<Page>) {
        let depth =
            self.current_path.iter().filter(|step| step.kind != NavigationKind::NextPage).count();
        if !self.visited.insert(compute_fingerprint(page))
            || depth >= MAX_DEPTH
            || self.current_path.len() > MAX_PAGES
        {
            return;
        }
        self.visited.insert(page.url.clone());
        let query = TextQuery::new(&self.goal.keywords);
        let is_on_route = self.current_path.iter().map(NavigationAction::compute_id).eq(self
            .cached_route
            .iter()
            .take(self.current_path.len())
            .cloned());
        let has_searched = self.current_path.iter().any(|step| step.kind == NavigationKind::Search);
        let field = find_search_box(page).filter(|_| self.goal.record.is_some() && !has_searched);
        let scope = page.find_dialog().unwrap_or(page.root());
        for control in scope.subtree().filter(|element| element.control && !element.disabled) {
            let candidate = if Some(control) == field {
                Some((NavigationKind::Search, SEARCH_FIELD_PRIORITY))
            } else {
                score_navigation(session, &self.goal, &mut self.visited, control, &query)
            };
            let Some((kind, priority)) = candidate else { continue };
            let step = NavigationAction { kind, control: ElementRef::from_element(page, control) };
            let is_cached = is_on_route
                && self
                    .cached_route
                    .get(self.current_path.len())
                    .is_some_and(|id| *id == step.compute_id());
            let priority = if is_cached {
                CACHED_ROUTE_PRIORITY
            } else {
                priority - DEPTH_PENALTY * depth as f32
            };
            let path = self.current_path.iter().cloned().chain([step]).collect();
            self.frontier.push(SearchNode {
                path,
                priority,
                is_scored: kind == NavigationKind::Search || kind == NavigationKind::NextPage,
            });
        }
    }
}

/// Navigates to a page that `is_goal_page` accepts, and records only the path to it.
/// If there is none, returns to the start page.
pub async fn search_app(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    mut goal: SearchGoal,
    is_goal_page: &dyn Fn(&Page) -> bool,
) -> Result<bool> {
    if wait_for_page(context.session, WaitLimit::WhileBusy, is_goal_page).await? {
        return Ok(true);
    }
    // Navigating away would lose a result of the last click that is pending in a poll or stream.
    let remaining = context.session.get_remaining_timeout();
    if goal.scope == SearchScope::App && context.session.get_pending_work().await?.may_be_polled {
        let deadline = Instant::now() + remaining;
        let is_over = |page: &Page| is_goal_page(page) || Instant::now() >= deadline;
        wait_for_page(context.session, WaitLimit::Timeout, is_over).await?;
        if is_goal_page(&*context.session.get_page().await?) {
            return Ok(true);
        }
    }
    // A rejection that arrived during the wait explains why the target is missing.
    if context.rejection.app_error.is_none() {
        detect_late_rejection(context).await?;
        fail_on_app_error(context)?;
    }
    let start = context.session.get_page().await?;
    if context.input.has_unsaved_input || start.find_dialog().is_some() {
        (goal.scope, goal.record) = (SearchScope::Page, None);
    }
    let path = Url::parse(&start.url).map(|url| url.path().to_owned()).unwrap_or_default();
    let route_key = compute_digest(&[&context.session.redact_text(&goal.keywords), &path]);
    let timeout = context.session.scenario().timeout
        * if goal.scope == SearchScope::Anything { 6 } else { 4 };
    let (cached_route, start_position) =
        (plan_cache.get_route(&route_key), context.session.get_trace_position());
    let mut search = NavigationSearch {
        plan_cache,
        goal,
        start: start.clone(),
        start_position,
        current_path: Vec::new(),
        frontier: Vec::new(),
        visited: HashSet::new(),
        cached_route,
    };
    search.expand_frontier(context.session, &start);
    let (started, authorization) = (Instant::now(), std::mem::take(&mut context.authorization));
    let mut outcome = Ok(false);
    let mut action_count = 0;
    while action_count < MAX_ACTIONS && started.elapsed() < timeout && matches!(outcome, Ok(false))
    {
        let Some(node) = search.pop_best_node(context.session).await else { break };
        tracing::debug!(
            priority = node.priority,
            depth = node.path.len(),
            label = node.path.last().map(|last| last.control.element().label()),
            "visiting search node"
        );
        action_count +=
            usize::from(node.path.last().is_some_and(|last| last.kind != NavigationKind::NextPage));
        outcome = Box::pin(search.visit_path(context, node.path, is_goal_page)).await;
    }
    tracing::debug!(
        action_count,
        is_found = matches!(outcome, Ok(true)),
        "navigation search ended"
    );
    if matches!(outcome, Ok(true)) {
        plan_cache.store_route(
            route_key,
            search.current_path.iter().map(NavigationAction::compute_id).collect(),
        );
    } else if outcome.is_ok() {
        outcome = search.return_to_start(context, None).await.map(|()| false);
    }
    context.authorization = authorization;
    outcome
}

/// Scrolls, paginates, searches and follows links until `matcher` finds an element.
pub async fn find_by_navigation(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    matcher: ElementMatcher<'_>,
    goal: SearchGoal,
) -> Result<Vec<ElementRef>> {
    if let Some(element_ref) = scroll_until_match(context, matcher).await? {
        return Ok(vec![element_ref]);
    }
    let is_goal_page = |page: &Page| {
        !matcher(page, false).is_empty()
            || matcher(page, true).iter().any(|candidate| {
                candidate.score >= EQUIVALENT_SCORE && candidate.hints.scope.is_some()
            })
    };
    if !search_app(context, plan_cache, goal, &is_goal_page).await? {
        return Ok(Vec::new());
    }
    find_on_page(context, matcher).await
}
