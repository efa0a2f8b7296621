//! Waits for a page to reach a state, within the scenario's `timeout`.

use std::time::{Duration, Instant};

use super::element_ref::{ElementMatcher, ElementRef, to_element_refs};
use crate::{
    page::Page,
    semantics::busy::find_busy_indicator,
    session::{Result, Session, SettleMode},
};

/// The condition that ends an unsuccessful wait.
#[derive(Clone, Copy, PartialEq)]
pub enum WaitLimit {
    /// After `timeout`. Use it before a step fails.
    Timeout,
    /// As soon as the app is idle, or after `timeout`. Use it before a step tries another strategy.
    WhileBusy,
}

/// Polls until `is_ready` accepts the page, and returns false if `limit` is reached first.
pub async fn wait_for_page(
    session: &mut Session,
    limit: WaitLimit,
    is_ready: impl Fn(&Page) -> bool,
) -> Result<bool> {
    let (started, mut page) = (Instant::now(), session.get_page().await?);
    while !is_ready(&page) {
        let may_wait = match limit {
            WaitLimit::Timeout => started.elapsed() < session.scenario().timeout,
            WaitLimit::WhileBusy => is_busy(session, &page).await?,
        };
        // The last snapshot may predate the end of the work.
        page = match may_wait {
            true => session.take_settled_snapshot(SettleMode::Default).await?,
            false => return Ok(is_ready(&*session.take_snapshot().await?)),
        };
    }
    Ok(true)
}

/// Whether `page` is still working, and the current step has not used up its `timeout`.
async fn is_busy(session: &Session, page: &Page) -> Result<bool> {
    let remaining = session.get_remaining_timeout();
    Ok(!remaining.is_zero()
        && (find_busy_indicator(page).is_some()
            || session.get_pending_work().await?.is_due_within(remaining)))
}

/// Polls `matcher` after the page's long timers, until `timeout` has passed and the page is idle.
pub async fn wait_for_matches(
    session: &mut Session,
    matcher: ElementMatcher<'_>,
    timeout: Duration,
) -> Result<Vec<ElementRef>> {
    let (started, mut settle_mode) = (Instant::now(), SettleMode::Extended);
    loop {
        let page = session
            .take_settled_snapshot(std::mem::replace(&mut settle_mode, SettleMode::Default))
            .await?;
        let found = matcher(&page, false);
        if !found.is_empty() || started.elapsed() >= timeout && !is_busy(session, &page).await? {
            return Ok(to_element_refs(&page, found));
        }
    }
}
