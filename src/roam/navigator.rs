//! Tracks the steps that led to the current page, and replays paths in an app that may have
//! changed.

use std::sync::Arc;

use url::Url;

use super::{
    identity::Identity,
    normalization::strip_digits,
    replay::{ReplayStep, find_creation_steps, list_setup_options},
    task::ProbeTask,
};
use crate::{
    interaction::ElementRef,
    page::Element,
    session::{Result, Session, StepError, fail},
    trace::{Action, StepPhase},
};

const MAX_SETUP_STEPS: usize = 12;
/// A path with more steps than this after a tab selection is replayed instead of reused.
const MAX_STEPS_PAST_TAB: usize = 2;
/// A link is followed from the current page only if the path has at most this many steps.
const MAX_STEPS_BEFORE_LINK: usize = 3;

pub struct Navigator {
    /// The steps from a URL to the current page. Empty if they are unknown.
    pub path: Vec<ReplayStep>,
    /// The index in `path` of the current probe's first step.
    pub probe_start_index: usize,
    /// Each path that changed the app's data or browser storage, in order.
    pub write_history: Vec<Vec<ReplayStep>>,
    /// Set if a page load undoes `setup`. Each path of the user then begins with it, and not with
    /// a URL.
    pub restart: Option<ReplayStep>,
    pub identity: Identity,
    /// The steps that signed up the generated user. Empty for other identities.
    pub sign_up_steps: Vec<ReplayStep>,
    /// The number of steps performed.
    pub step_count: u64,
}

impl Navigator {
    pub fn new() -> Self {
        Navigator {
            path: Vec::new(),
            probe_start_index: 0,
            write_history: Vec::new(),
            restart: None,
            identity: Identity::ScenarioUser,
            sign_up_steps: Vec::new(),
            step_count: 0,
        }
    }

    /// Ends the current path, for a fresh context of `identity`.
    pub fn reset_identity(&mut self, identity: Identity) {
        self.reset_path();
        self.identity = identity;
        self.sign_up_steps.clear();
    }

    /// Records that the current path has signed up and signed in a generated user.
    pub fn switch_to_generated_user(&mut self) {
        (self.identity, self.sign_up_steps) = (Identity::GeneratedUser, self.path.clone());
    }

    /// Returns whether a page load would undo `setup`, so that no URL leads to the current page.
    pub fn is_setup_volatile(&self) -> bool {
        self.restart.is_some() && self.identity == Identity::ScenarioUser
    }

    /// Returns the current path with the sign-up steps that a fresh context needs.
    pub fn get_full_path(&self) -> Vec<ReplayStep> {
        let rest = self.path.strip_prefix(&*self.sign_up_steps).unwrap_or(&self.path);
        [&self.sign_up_steps, rest].concat()
    }

    pub fn reset_path(&mut self) {
        self.end_path();
        self.probe_start_index = 0;
    }

    pub fn end_path(&mut self) {
        let mut path = std::mem::take(&mut self.path);
        let Some(last) = path
            .iter()
            .rposition(ReplayStep::is_persistent)
            .filter(|_| self.identity == Identity::ScenarioUser)
        else {
            return;
        };
        // The next navigation, such as to a cart, is likely to show the written data.
        let navigates_next = path.get(last + 1).is_some_and(|step| step.destination_url.is_some());
        path.truncate(last + 1 + usize::from(navigates_next));
        self.write_history.push(path);
    }

    /// Returns the number of earlier writing paths that the current identity can replay. Only the
    /// scenario's user has any.
    pub fn count_replayable_writes(&self) -> usize {
        if self.identity == Identity::ScenarioUser { self.write_history.len() } else { 0 }
    }

    /// Returns the number of paths with persistent effects that precede the shortened `path`.
    pub fn count_writes_before(&self, path: &[ReplayStep]) -> usize {
        let skipped_steps = &self.path[..self.path.len() - path.len().saturating_sub(1)];
        let has_persistent_effect =
            path != self.path && skipped_steps.iter().any(ReplayStep::is_persistent);
        self.write_history.len() + usize::from(has_persistent_effect)
    }

    /// Returns the current path, starting from the last page that its URL alone restores.
    pub fn get_shortest_path(&self, session: &Session) -> Vec<ReplayStep> {
        let loaded = self
            .path
            .iter()
            .rposition(|step| step.loaded_document && step.destination_url.is_some());
        loaded
            .and_then(|index| self.shorten_path(session, &self.path, index))
            .unwrap_or(self.path.clone())
    }

    /// Returns `path` with the steps up to and including `index` replaced by opening their URL.
    fn shorten_path(
        &self,
        session: &Session,
        path: &[ReplayStep],
        index: usize,
    ) -> Option<Vec<ReplayStep>> {
        let url = path[index].destination_url.as_ref().filter(|_| !self.is_setup_volatile())?;
        let open_step = build_open_step(session, url).ok()?;
        Some([&[open_step], &path[index + 1..]].concat())
    }

    pub async fn replay_path(&mut self, session: &mut Session, path: &[ReplayStep]) -> Result<()> {
        for step in path {
            session.begin_sentence(&step.title, StepPhase::Do);
            let outcome = step.replay(session).await;
            session.take_sentence_steps();
            outcome?;
            self.path.push(step.clone());
            self.step_count += 1;
        }
        Ok(())
    }

    /// Replays the path of `task` or, if that fails, opens the URL that it led to. Returns the path
    /// used. `on_shortened` receives the failed prefix and the step that replaces it.
    pub async fn replay_task_path(
        &mut self,
        session: &mut Session,
        task: &ProbeTask,
        on_shortened: impl FnOnce(&[ReplayStep], &ReplayStep),
    ) -> Result<Arc<[ReplayStep]>> {
        self.end_path();
        let mut path = task.path.clone();
        if let Err(error) = self.replay_path(session, &path).await {
            let (StepError::Stale | StepError::Failed(_) | StepError::Covered(_)) = error else {
                return Err(error);
            };
            let failed_index = self.path.len();
            let last_navigation = path.iter().rposition(|step| step.destination_url.is_some());
            let short = last_navigation.filter(|index| *index >= failed_index && *index > 0);
            let Some((index, short)) =
                short.and_then(|index| Some((index, self.shorten_path(session, &path, index)?)))
            else {
                return Err(error);
            };
            on_shortened(&path[..=index], &short[0]);
            path = short.into();
            self.end_path();
            self.replay_path(session, &path).await?;
        }
        Ok(path)
    }

    /// Adopts the path of `task` if its page is already displayed, which avoids a replay. Returns
    /// the task's control if it is a tab that can be selected from the current page.
    pub async fn reuse_current_page(
        &mut self,
        session: &mut Session,
        task: &ProbeTask,
    ) -> Result<Option<ElementRef>> {
        let (current_path, is_idle) = (self.get_shortest_path(session), |step: &ReplayStep| {
            step.destination_url.is_none() && !step.is_persistent()
        });
        if *task.path == current_path && current_path != self.path {
            self.end_path();
            self.path = current_path;
        } else if task.element_ref.element().role == "tab"
            && current_path
                .strip_prefix(&*task.path)
                .is_some_and(|rest| rest.len() <= MAX_STEPS_PAST_TAB && rest.iter().all(is_idle))
            && session.get_page().await?.find_dialog().is_none()
            && let Ok(tab) = find_element(session, &task.element_ref).await
            && !tab.element().marked
        {
            // Selecting a tab replaces the previous one, so the path need not be replayed.
            self.end_path();
            self.path = task.path.to_vec();
            self.probe_start_index = self.path.len();
            return Ok(Some(tab));
        }
        Ok(None)
    }

    /// Finds the control of `task` after replaying earlier writes. Its path may depend on their
    /// data, such as a cart that an order has since emptied.
    pub async fn find_after_setup_steps(
        &mut self,
        session: &mut Session,
        task: &ProbeTask,
    ) -> Result<Option<ElementRef>> {
        for setup_steps in
            list_setup_options(&self.write_history[..task.prior_write_count], &task.path, &[])
        {
            // A uniquely named record cannot be created twice, and `MAX_SETUP_STEPS` limits the
            // cost.
            let is_repeatable = setup_steps.len() <= MAX_SETUP_STEPS
                && (session.scenario().disposable
                    || !setup_steps.iter().any(ReplayStep::has_writes))
                && find_creation_steps(&self.write_history, &task.path).is_empty();
            if !is_repeatable {
                continue;
            }
            let path: Arc<[ReplayStep]> = setup_steps.iter().chain(&*task.path).cloned().collect();
            self.end_path();
            self.replay_path(session, &path).await?;
            if let Ok(found) = find_element(session, &task.element_ref).await {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Returns the equivalent of `link` on the current page, if any. A link has the same target on
    /// every page, so using it avoids replaying the task's path.
    pub async fn find_visible_link(
        &mut self,
        session: &mut Session,
        task: Option<&ProbeTask>,
        link: Element<'_>,
    ) -> Result<Option<ElementRef>> {
        let page = session.get_page().await?;
        let is_same =
            |control: &Element| control.href == link.href && control.label() == link.label();
        let is_clean = !self.path.is_empty()
            && page.find_dialog().is_none()
            && self.path.len() <= MAX_STEPS_BEFORE_LINK
            && task.is_none_or(ProbeTask::is_link_independent_of_path);
        self.probe_start_index = self.path.len();
        Ok(page
            .root()
            .controls()
            .find(is_same)
            .filter(|_| is_clean)
            .map(|control| ElementRef::from_element(&page, control)))
    }
}

pub fn build_open_step(session: &Session, url: &str) -> Result<ReplayStep> {
    let Ok(url) = Url::parse(url) else { fail!("invalid URL `{url}`") };
    // A record's URL may contain its name.
    let mut target_url = session.format_flow_url(&url).into();
    session.parameterize_text(&mut target_url);
    let mut step =
        ReplayStep::from_action(format!("Open {target_url}"), Action::Goto { url: target_url });
    // Navigating to a fragment alone would keep the state of the current page.
    if url.fragment().is_some() {
        step.steps.push(crate::trace::Step::Action(Action::Reload.into()));
    }
    Ok(step)
}

/// Finds `element_ref`, from an earlier snapshot, on the current page. Identical elements are
/// matched by their order.
pub async fn find_element(session: &mut Session, element_ref: &ElementRef) -> Result<ElementRef> {
    let (page, old) = (session.get_page().await?, element_ref.element());
    let is_equivalent = |element: &Element| {
        element.is_similar_to(old)
            && (element.label() == old.label()
                || (!element.href.is_empty() || element.has_count_suffix())
                    && strip_digits(element.label()) == strip_digits(old.label()))
            && element.href == old.href
            && (element.hidden == old.hidden)
    };
    let by_order = || {
        page.elements().filter(is_equivalent).nth(
            element_ref.page.elements().filter(is_equivalent).position(|element| element == old)?,
        )
    };
    match element_ref
        .resolve_in(&page)
        .or_else(|| Some(ElementRef::from_element(&page, by_order()?)))
    {
        Some(found) => Ok(found),
        None => fail!("{old} is no longer there"),
    }
}
