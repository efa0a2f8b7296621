//! Runs a roam for a client in separate browser contexts, leaving the client's page unchanged.

use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;

use super::ClientBrowser;
use crate::{
    output::{OutputCollector, WrittenFiles},
    roam::{RoamEnvironment, run_roam},
    scenario::{Scenario, language::parse_steps},
    session::{Result, SessionOptions, SignIn},
    trace::RoamResult,
};

impl ClientBrowser {
    /// Roams for `budget`, and returns the result and the files that were written.
    pub async fn run_roam(
        &mut self,
        budget: Duration,
        areas: Vec<String>,
        interrupt: &CancellationToken,
    ) -> Result<(RoamResult, WrittenFiles)> {
        self.start(None).await?;
        let recording = self.recording.as_ref().expect("it was started");
        let mut scenario = Scenario::clone(recording.session.scenario());
        scenario.areas.splice(0..0, areas.iter().map(|area| recording.session.redact_text(area)));
        // Of the client's actions, only its sign-in is safe to repeat.
        if let Some(SignIn { url, user, password }) = recording.sign_in.clone()
            && scenario.setup.is_empty()
            && recording.session.is_app_origin(&url)
        {
            (scenario.url, scenario.setup) = (url, parse_steps("Sign in"));
            scenario.data = vec![("Username".into(), user)];
            scenario.secrets.iter_mut().for_each(|secret| secret.label.clear());
            scenario.secrets.insert(0, password);
        }
        let (scenario, app) = (&Arc::new(scenario), self.shared.get_or_start_app().await?);
        let mut outputs = OutputCollector::open(
            &self.create_directory("roam")?,
            self.options().templates.as_deref(),
        )?;
        let options = &SessionOptions {
            downloads: Some(outputs.get_downloads_directory()),
            ..SessionOptions::default()
        };
        let environment = RoamEnvironment {
            scenario,
            plan_cache: &self.plan_cache,
            open_session: &|name| {
                Box::pin(async move {
                    recording.launcher.open_session(scenario, &name, &[], options.clone()).await
                })
            },
            reset: &|| {
                Box::pin(async {
                    app.reset().await.map_err(|failure| anyhow::anyhow!("{}", failure.report))
                })
            },
            progress: &|_| {},
            interrupt,
            seed: 1,
            shard: Default::default(),
            budget,
        };
        let roam_result = run_roam(&environment).await;
        outputs.add_roam_result(scenario, roam_result.clone());
        Ok((roam_result, outputs.finish(interrupt.is_cancelled())?))
    }
}
