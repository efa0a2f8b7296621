//! Waits for an action's effects, and adds them to its `Effect` and its recorded step.

use std::time::{Duration, Instant};

use super::failures::{find_failure, find_rejection, have_writes_succeeded};
use crate::{
    browser::{EventBuffer, SettleMode},
    scenario::Scenario,
    session::{
        driver::PageDriver,
        effect::ActionEffect,
        error::{Result, StepError},
        events::{DrainedEvents, EventCollector, build_endpoint, list_blocked_urls},
        policy::{PolicyEnforcer, RequestLog},
        recorder::Recorder,
    },
    trace::RecordedAction,
};

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(200);

pub struct EffectObserver<'a> {
    pub driver: &'a mut PageDriver,
    pub recorder: &'a mut Recorder,
    pub events: &'a mut EventCollector,
    pub enforcer: &'a PolicyEnforcer,
    pub scenario: &'a Scenario,
}

impl EffectObserver<'_> {
    /// Updates `effect` until `is_done` accepts it, and returns false if `timeout` elapses first.
    pub async fn wait_for_effect(
        &mut self,
        effect: &mut ActionEffect,
        is_done: impl Fn(&ActionEffect) -> bool,
    ) -> Result<bool> {
        let (started, timeout) = (Instant::now(), self.scenario.timeout);
        while !is_done(effect) {
            let Some(remaining) = timeout.checked_sub(started.elapsed()) else { return Ok(false) };
            let interval = (started.elapsed() / 8).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL);
            tokio::time::sleep(interval.min(remaining)).await;
            self.update_effect(effect, SettleMode::Default).await?;
        }
        Ok(true)
    }

    /// Waits for delayed effects of the last action: its timers of a few seconds and, while it has
    /// no observable effect, its other pending work.
    pub async fn wait_for_delayed_effect(&mut self, effect: &mut ActionEffect) -> Result<()> {
        self.update_effect(effect, SettleMode::Extended).await?;
        let timeout = self.scenario.timeout;
        let is_done = |effect: &ActionEffect| {
            effect.is_observable() || !effect.settle_result.activity.pending.is_due_within(timeout)
        };
        self.wait_for_effect(effect, is_done).await.map(drop)
    }

    /// Adds to `effect` what the last action has caused since it was last observed.
    pub async fn update_effect(
        &mut self,
        effect: &mut ActionEffect,
        settle_mode: SettleMode,
    ) -> Result<()> {
        let step_index = self.recorder.get_last_action_index();
        self.observe_effect(effect, step_index, settle_mode).await
    }

    /// Waits for the page to settle, then updates `effect` and the step at `step_index`.
    pub async fn observe_effect(
        &mut self,
        effect: &mut ActionEffect,
        step_index: usize,
        settle_mode: SettleMode,
    ) -> Result<()> {
        self.driver.invalidate_snapshot();
        let started = Instant::now();
        effect.settle_result = self
            .driver
            .context
            .wait_until_settled(effect.acted_on.map(|element| element.document), settle_mode)
            .await?;
        // A spec's next assertion would time out before the page has settled.
        let is_slow =
            settle_mode == SettleMode::Default && started.elapsed() > self.scenario.timeout;
        self.events.add_side_effects(effect.settle_result.validation_errors.len());
        self.follow_opened_tab(effect, settle_mode).await?;
        // Precedes the snapshot, so that it includes changes made during the screenshot.
        self.driver.send_preview_frame().await;
        effect.after = self.driver.take_snapshot(self.recorder).await?;

        let DrainedEvents { events, mut request_log, blocking_denial } =
            self.events.drain_events(self.driver, self.recorder);
        let activity = &effect.settle_result.activity;
        request_log
            .writes
            .retain(|(method, url)| !activity.is_background_request(method, url.as_str()));
        effect.opened_file_chooser = self.driver.context.has_open_file_chooser();
        self.events.add_side_effects(usize::from(effect.has_external_effect()));
        self.recorder.waits.track_hydration(effect, &events);
        if effect.acted_on.is_some() && !self.driver.context.skips_timers {
            self.recorder.waits.track_rerender(effect, &events);
        }
        self.apply_events(effect, &events, &request_log);
        self.update_step(step_index, effect, events, &request_log, is_slow);
        tracing::debug!(
            wrote = effect.wrote,
            has_suppressed_write = effect.has_suppressed_write,
            is_rejected = effect.rejection.is_some(),
            has_failure = effect.failure.is_some(),
            is_slow,
            "observed the action's effect"
        );
        if blocking_denial.is_some() && self.enforcer.is_remote() {
            // The flow continues, and its spec must omit the action that the guard blocked.
            self.recorder.truncate_steps(step_index);
        }
        blocking_denial.map_or(Ok(()), |denial| Err(StepError::Blocked(denial)))
    }

    /// Switches to a tab that the action opened, unless its first navigation was denied.
    async fn follow_opened_tab(
        &mut self,
        effect: &mut ActionEffect,
        settle_mode: SettleMode,
    ) -> Result<()> {
        let opened = self.recorder.tabs.register_new_tabs(&self.driver.context);
        self.events.add_side_effects(opened.len());
        if let Some(tab) = opened.first().filter(|_| effect.acted_on.is_some()) {
            effect.opened_tab = self.driver.context.switch_tab(*tab).await?;
            self.driver.context.wait_until_settled(None, settle_mode).await?;
        }
        if self.enforcer.is_action_blocked()
            && effect.opened_tab
            && let Some(previous_tab) = self.driver.context.find_fallback_tab()
        {
            // A tab whose first navigation was denied stays empty and never renders.
            self.driver.context.close_tab().await?;
            self.driver.context.switch_tab(previous_tab).await?;
        }
        Ok(())
    }

    /// Adds the writes, failures, dialogs and downloads in `events` and `request_log` to `effect`.
    fn apply_events(
        &self,
        effect: &mut ActionEffect,
        events: &EventBuffer,
        request_log: &RequestLog,
    ) {
        let activity = &effect.settle_result.activity;
        let has_sent_message =
            events.socket_message_count > 0 && !activity.has_only_background_messages;
        effect.wrote |= !request_log.writes.is_empty() || has_sent_message;
        // A link that reached its target did not depend on the writes sent with it.
        let control = effect.acted_on.and_then(|key| effect.before.find(key));
        let followed_link = control.is_some_and(|link| link.href == effect.after.url)
            && effect.before.url.split('#').next() != effect.after.url.split('#').next();
        effect.has_suppressed_write |= request_log.has_suppressed_awaited_write && !followed_link
            || !request_log.suppressed_writes.is_empty() && !effect.is_observable();
        effect.downloaded |= !events.downloads.is_empty();
        effect.rejection = find_rejection(&events.network_entries, &request_log.writes)
            .or(effect.rejection.take());
        let blocked_urls =
            list_blocked_urls(&events.network_entries, request_log, self.enforcer.guard());
        effect.blocked_urls.extend(blocked_urls);
        effect.failure =
            find_failure(effect, self.enforcer.guard(), self.events.has_blocked_resources());
        effect.dialogs.extend(events.dialogs.iter().cloned());
    }

    /// Records in the step at `step_index` what a spec must expect. `is_slow` means that the page
    /// took longer than the scenario's `timeout` to settle.
    fn update_step(
        &mut self,
        step_index: usize,
        effect: &ActionEffect,
        events: EventBuffer,
        request_log: &RequestLog,
        is_slow: bool,
    ) {
        let signs_in = self.enforcer.is_signing_in();
        let writes_succeeded = have_writes_succeeded(&events.network_entries, &request_log.writes);

        let writes: Vec<_> = request_log
            .writes
            .iter()
            .filter(|_| !signs_in)
            .map(|write| build_endpoint(self.enforcer.guard(), write))
            .collect();
        self.recorder.update_action(step_index, |recorded: &mut RecordedAction| {
            recorded.opens_tab = effect.opened_tab;
            recorded.dialogs.extend(events.dialogs);
            recorded.download =
                events.downloads.first().map(Into::into).or(recorded.download.take());
            if !writes.is_empty() {
                recorded.writes_succeeded =
                    writes_succeeded && (recorded.writes.is_empty() || recorded.writes_succeeded);
            }
            recorded.writes.extend(writes);
            recorded.rerenders |=
                is_slow && recorded.writes.is_empty() && !effect.has_loaded_page();
        });
    }
}
