//! One browser and one session, for the commands that inspect an app without running goals.

use std::sync::Arc;

use crate::{
    browser::Browser,
    failure::Failure,
    guard::{BlockingProxy, DISABLED_FEATURES, build_launch_flags},
    scenario::Scenario,
    session::{Session, SessionOptions},
};

pub struct StandaloneSession {
    pub session: Session,
    pub browser: Browser,
    /// Receives and blocks the browser's own background traffic.
    _blocking_proxy: BlockingProxy,
}

impl StandaloneSession {
    /// Opens a session for `scenario`. `is_manual` shows the browser, for the user to control.
    pub async fn start(scenario: Scenario, is_manual: bool) -> Result<Self, Failure> {
        let startup = async {
            let blocking_proxy = BlockingProxy::deny_all().await?;
            let flags = build_launch_flags(std::slice::from_ref(&scenario), &blocking_proxy);
            let browser = Browser::launch(is_manual, &flags, DISABLED_FEATURES).await?;
            let options = SessionOptions { is_manual, ..SessionOptions::default() };
            let session = Session::open(&browser, Arc::new(scenario), "", &[], options).await?;
            anyhow::Ok(StandaloneSession { session, browser, _blocking_proxy: blocking_proxy })
        };
        startup.await.map_err(Failure::unusable)
    }
}
