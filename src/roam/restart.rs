//! Repeats the scenario's `setup` in an app that loses it on each page load, such as one that keeps
//! its sign-in in memory.

use super::replay::{ReplayStep, get_target_mut, wait_until_holds};
use crate::{
    page::{Element, Page, PageChanges},
    session::{Result, Session},
    trace::{Action, Assertion, Locator, LocatorPart, RecordedAction, Step, StepGroup, StepPhase},
};

pub const RESTART_TITLE: &str = "Load the app again and repeat the setup";

/// The locators of controls that `setup` operated and whose reappearance shows that it was undone.
pub struct SetupControls(Vec<Locator>);

fn get_actions(group: &StepGroup) -> impl Iterator<Item = &RecordedAction> {
    group.steps.iter().filter_map(|step| match step {
        Step::Action(act) => Some(act),
        Step::Assertion(_) => None,
    })
}

fn enters_secret(session: &Session, act: &RecordedAction) -> bool {
    matches!(&act.action, Action::Fill { value, .. } | Action::Type { value, .. } if session.has_secret(&value.to_string()))
}

async fn is_visible(session: &mut Session, locator: &Locator) -> Result<bool> {
    let on = locator.clone().then(LocatorPart::Visible).then(LocatorPart::Nth { index: 0 });
    session.evaluate_assertion(&Assertion::Visible { on }).await
}

impl SetupControls {
    /// Collects the password field, and each control that is gone now. `session` has just run
    /// `setup`.
    pub async fn collect(session: &mut Session) -> Result<Self> {
        let mut locators = Vec::new();
        for act in session.get_setup_groups().iter().flat_map(get_actions) {
            let Some(locator) = get_target_mut(&mut act.action.clone()).cloned() else { continue };
            if enters_secret(session, act) || !is_visible(session, &locator).await? {
                locators.push(locator);
            }
        }
        Ok(SetupControls(locators))
    }

    /// Returns whether `session` shows the page from before `setup` again, instead of `home`.
    pub async fn is_setup_lost(&self, session: &mut Session, home: &Page) -> Result<bool> {
        let page = session.get_page().await?;
        if count_missing_landmarks(home, &page) == 0 {
            return Ok(false);
        }
        for locator in &self.0 {
            if is_visible(session, locator).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Counts the controls and headings of `home` that `page` lacks.
pub fn count_missing_landmarks(home: &Page, page: &Page) -> usize {
    let is_landmark = |element: &&Element| {
        (element.control || element.is_heading())
            && !element.self_and_ancestors().any(Element::is_message)
    };
    PageChanges::from_snapshots(home, page).removed.iter().filter(is_landmark).count()
}

/// Returns the steps of `setup` after it opened the app. Omits the sentences that write after the
/// sign-in, since their data is already stored.
fn get_repeatable_steps(session: &Session) -> Vec<Step> {
    let groups = session.get_setup_groups();
    let groups = groups.get(1..).unwrap_or_default();
    let has_secret = |group: &StepGroup| get_actions(group).any(|act| enters_secret(session, act));
    let submits = |group: &StepGroup| {
        get_actions(group)
            .any(|act| matches!(act.action, Action::Click { .. } | Action::Press { .. }))
    };
    let password_index = groups.iter().position(has_secret).unwrap_or(0);
    let submit_index =
        password_index + groups[password_index..].iter().position(submits).unwrap_or(0);
    let is_repeatable = |(index, group): &(usize, &StepGroup)| {
        *index <= submit_index || get_actions(group).all(|act| act.writes.is_empty())
    };
    let repeatable = groups.iter().enumerate().filter(is_repeatable);
    repeatable.flat_map(|(_, group)| group.steps.clone()).collect()
}

/// Loads the app and repeats the `setup` that `session` ran, in the open sentence. Returns the
/// steps that could be repeated: a cookie banner, for example, does not reappear.
pub async fn perform_restart(session: &mut Session) -> Result<ReplayStep> {
    let url = session.scenario().url.clone();
    let mut steps =
        vec![Step::Action(Action::Goto { url: session.format_flow_url(&url).into() }.into())];
    // Navigating to a fragment alone does not load the page.
    steps.extend(url.fragment().map(|_| Step::Action(Action::Reload.into())));
    steps.extend(get_repeatable_steps(session));
    let build_replay_step = |steps| ReplayStep {
        title: RESTART_TITLE.into(),
        steps,
        is_restart: true,
        ..ReplayStep::default()
    };
    let mut applied = Vec::new();
    for mut step in steps {
        if let Step::Action(act) = &mut step {
            act.writes.clear();
        }
        let replay_step = build_replay_step(vec![step.clone()]);
        let applies = match &step {
            Step::Action(_) => replay_step.can_begin(session).await?,
            Step::Assertion(assertion) => wait_until_holds(session, assertion).await?,
        };
        if applies {
            replay_step.replay(session).await?;
            applied.push(step);
        }
    }
    Ok(build_replay_step(applied))
}

/// As `perform_restart`, without leaving a record in `session`.
pub async fn record_restart(session: &mut Session) -> Result<ReplayStep> {
    session.begin_sentence(RESTART_TITLE, StepPhase::Do);
    let restart = perform_restart(session).await;
    session.take_sentence_steps();
    restart
}

/// Returns `steps` without a leading restart, which a fresh context does not need.
pub fn strip_restart(steps: &[ReplayStep]) -> &[ReplayStep] {
    match steps {
        [first, rest @ ..] if first.is_restart && !rest.is_empty() => rest,
        _ => steps,
    }
}
