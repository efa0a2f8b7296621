//! Adds the current page to the site map, with the shortest path to it.

use std::{collections::HashSet, sync::Arc};

use url::Url;

use super::{FrontierUpdate, ProbeContext};
use crate::{
    page::{Element, Page},
    roam::{
        identity::Identity,
        navigator::build_open_step,
        normalization::get_url_pattern,
        replay::{ReplayStep, find_selection},
        site_map::compute_fingerprint,
    },
    semantics::{checkout::advances_checkout, lexicon::messages::RELATIVE_TIME_WORDS, words},
    session::Result,
    trace::{PageType, UNIQUE},
};

/// A page whose candidates are to be queued.
pub struct DiscoveredPage {
    pub page: Arc<Page>,
    /// The steps from a URL to the page.
    pub path: Vec<ReplayStep>,
    /// The number of paths with persistent effects that precede `path`.
    pub prior_write_count: usize,
    pub identity: Identity,
    pub fingerprint: u64,
    pub page_type_index: usize,
    /// The depth of its page type in the site map.
    pub depth: u8,
    /// The label of the control that led to it.
    pub source_label: Option<String>,
    /// It belongs to a record that the roam created.
    pub is_generated: bool,
}

/// Returns whether `opened` has all the text of `page`, except messages and relative times.
fn contains_all_text(opened: &Page, page: &Page) -> bool {
    let opened_texts: HashSet<_> = opened.root().text_elements().map(Element::text).collect();
    let is_transient = |element: Element| {
        element.volatile
            || element.self_and_ancestors().any(Element::is_message)
            || words::contains_any_phrase(element.text(), RELATIVE_TIME_WORDS)
    };
    page.root()
        .text_elements()
        .all(|element| opened_texts.contains(element.text()) || is_transient(element))
}

impl ProbeContext<'_> {
    /// Adds the current page's candidates to the frontier.
    pub async fn discover_page(&mut self) -> Result<()> {
        let (page, path) =
            (self.get_page().await?, self.navigator.get_shortest_path(&self.session));
        let prior_write_count = self.navigator.count_writes_before(&path);
        self.add_page(&page, path, prior_write_count);
        Ok(())
    }

    /// Adds a page that its URL alone restores, now that the current path has persisted its data.
    pub async fn discover_without_path(&mut self) -> Result<()> {
        if self.navigator.is_setup_volatile() {
            return self.discover_page().await;
        }
        let page = self.get_page().await?;
        let prior_write_count = self.navigator.write_history.len()
            + usize::from(self.navigator.path.iter().any(ReplayStep::is_persistent));
        self.add_page(&page, vec![build_open_step(&self.session, &page.url)?], prior_write_count);
        Ok(())
    }

    fn add_page(&mut self, page: &Arc<Page>, path: Vec<ReplayStep>, prior_write_count: usize) {
        let is_app_origin = Url::parse(&page.url).is_ok_and(|url| self.session.is_app_origin(&url));
        if !is_app_origin || path.is_empty() {
            return;
        }
        if self.navigator.identity == Identity::ScenarioUser {
            self.app_status.record_page(page);
        }
        let prior_write_count =
            if self.navigator.identity == Identity::ScenarioUser { prior_write_count } else { 0 };
        let from = self
            .task
            .as_ref()
            .map(|task| (task.page_type_index, task.element_ref.element().label().to_owned()));
        let link = self.task.as_ref().map(|task| task.element_ref.element());
        if let Some(link) = link.filter(|link| {
            link.href == page.url && self.navigator.identity == Identity::ScenarioUser
        }) {
            self.list_pages.record_page(page, link.label());
        }
        let fingerprint = compute_fingerprint(page);
        let source_label = from.as_ref().map(|(_, label)| label.clone());
        let page_type_index = self.site_map.record_page(page, fingerprint, from);
        self.frontier_updates.push(FrontierUpdate::AddPage(DiscoveredPage {
            page: page.clone(),
            path,
            prior_write_count,
            identity: self.navigator.identity,
            fingerprint,
            page_type_index,
            depth: self.site_map.depths[page_type_index],
            source_label,
            is_generated: page.url.contains(&self.session.variables()[UNIQUE]),
        }));
    }

    /// Adds a page after client-side navigation. Its URL is the shorter path unless loading it
    /// loses state, such as an in-memory cart. May leave the page, so it must be the probe's last
    /// call.
    pub async fn discover_by_route(&mut self) -> Result<()> {
        if self.needs_full_path() {
            return self.discover_by_full_path().await;
        }
        let (page, full_path, short_path) = (
            self.get_page().await?,
            self.navigator.path.clone(),
            self.navigator.get_shortest_path(&self.session),
        );
        if short_path.len() == 1
            || short_path.len() == 2 && self.loadable_routes.contains(get_url_pattern(&page.url))
        {
            return self.discover_by_url().await;
        }
        let (page_type_count, prior_write_count) =
            (self.site_map.page_types.len(), self.navigator.count_writes_before(&short_path));
        let open_step = build_open_step(&self.session, &page.url)?;
        self.navigator.end_path();
        if self.replay_path(&[open_step]).await.is_ok()
            && contains_all_text(&*self.get_page().await?, &page)
        {
            self.loadable_routes.insert(get_url_pattern(&page.url));
            self.discover_page().await?;
        } else {
            self.reset_path();
            self.add_page(&page, short_path, prior_write_count);
        }
        self.record_navigation_feature(page_type_count, full_path);
        Ok(())
    }

    /// Adds the page that a link opened, with its URL as the path to it.
    pub async fn discover_by_url(&mut self) -> Result<()> {
        if self.navigator.is_setup_volatile() {
            return self.discover_by_full_path().await;
        }
        let (url, page_type_count) =
            (self.get_page().await?.url.clone(), self.site_map.page_types.len());
        let (full_path, open_step) =
            (self.navigator.path.clone(), build_open_step(&self.session, &url)?);
        self.navigator.end_path();
        self.navigator.path.push(open_step);
        self.discover_page().await?;
        self.record_navigation_feature(page_type_count, full_path);
        Ok(())
    }

    /// Returns whether the current page depends on more than its URL: on `setup`, or on a selection
    /// that a later context would lack.
    fn needs_full_path(&self) -> bool {
        let control = self.task.as_ref().map(|task| task.element_ref.element());
        self.navigator.is_setup_volatile()
            || find_selection(&self.navigator.get_shortest_path(&self.session)).is_some()
                && control.is_some_and(advances_checkout)
    }

    /// Adds a page that only the full path leads to.
    async fn discover_by_full_path(&mut self) -> Result<()> {
        let page_type_count = self.site_map.page_types.len();
        self.discover_page().await?;
        self.record_navigation_feature(page_type_count, self.navigator.path.clone());
        Ok(())
    }

    /// Records `path` as a feature if it led to a new page type. `previous_count` is the number of
    /// page types before it.
    fn record_navigation_feature(&mut self, previous_count: usize, path: Vec<ReplayStep>) {
        if let Some(PageType { title, reached_from: Some((_, label)), .. }) =
            self.site_map.page_types.get(previous_count)
        {
            self.add_feature(format!("\"{label}\" opens {title}"), path);
        }
    }

    /// Revisits the list that the last write of the current path names. Called after a probe.
    pub async fn revisit_list(&mut self) -> Result<()> {
        let last_write = self.navigator.path.iter().rfind(|step| step.has_writes());
        let Some(step) = last_write
            .filter(|_| {
                self.navigator.identity == Identity::ScenarioUser
                    && !self.navigator.is_setup_volatile()
            })
            .map(|write| write.title.clone())
        else {
            return Ok(());
        };
        let current_url = self.get_page().await?.url.clone();
        let list = self
            .list_pages
            .find_list_url(&step, &current_url)
            .filter(|url| *url != current_url)
            .map(String::from);
        let Some(list) = list.filter(|url| self.seen.insert(("revisited", url, &step))) else {
            return Ok(());
        };
        self.visit_url(&list).await?;
        self.discover_page().await
    }
}
