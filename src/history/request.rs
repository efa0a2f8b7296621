//! A run request, in a form that can be stored and run again.

use std::{path::absolute, time::Duration};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{RunState, to_json, variables::expand_url_variables};
use crate::{
    failure::Failure,
    runner::{RunSettings, load::load_scenarios},
    scenario::{
        Emulation, Overrides, Scenario, Secret,
        language::{Statement, parse_steps},
        parse_url,
    },
    text::truncate::truncate_chars,
    trace::Shard,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRequest {
    /// Absolute paths of scenario files and directories, or URLs.
    pub apps: Vec<String>,
    /// The scenario names at the time that the request was stored.
    pub names: Vec<String>,
    /// If `None`, the scenarios' own goals and roaming are run.
    pub task: Option<String>,
    /// The tasks that ran in the same browser before this one.
    #[serde(rename = "earlier")]
    pub previous_tasks: Vec<String>,
    /// The id of the run that opened the browser in which this task continues.
    #[serde(rename = "continues")]
    pub parent_run_id: Option<i64>,
    pub url: Option<String>,
    pub disposable: bool,
    pub storage_state: Option<String>,
    pub emulation: Emulation,
    pub budget: Option<Duration>,
    pub max_steps: Option<u64>,
    pub seed: u64,
    pub shard: Shard,
    pub keep_open: bool,
    /// Whether the run uses the user's signed-in browser.
    pub own_browser: bool,
}

fn to_absolute_path(path: &str) -> String {
    absolute(path)
        .map_or(path.to_owned(), |absolute_path| absolute_path.to_string_lossy().into_owned())
}

impl RunRequest {
    /// Creates a request. `apps` has the format of the arguments of `qa explore`.
    pub fn new(apps: &[String], overrides: &Overrides, settings: &RunSettings) -> Self {
        let Overrides { url, storage_state, device, viewport, locale, timezone, .. } =
            overrides.clone();
        let normalize_app =
            |app: &String| if app.contains("://") { app.clone() } else { to_absolute_path(app) };
        RunRequest {
            apps: apps.iter().map(normalize_app).collect(),
            url: url.map(String::from),
            disposable: overrides.disposable,
            storage_state: storage_state.map(|path| to_absolute_path(&path.to_string_lossy())),
            emulation: Emulation { device, viewport, locale, timezone },
            budget: settings.budget,
            max_steps: settings.max_steps,
            seed: settings.seed,
            shard: settings.shard,
            own_browser: settings.browser.own_browser,
            ..RunRequest::default()
        }
    }

    /// Loads the scenarios from their current files. `inherited_secrets` resolves variables in URLs.
    pub fn load_scenarios(&self, inherited_secrets: &[Secret]) -> Result<Vec<Scenario>, Failure> {
        let Emulation { device, viewport, locale, timezone } = self.emulation.clone();
        let url = self.url.as_deref().map(|url_text| {
            parse_url(&expand_url_variables(url_text, inherited_secrets)?)
                .map_err(|help| Failure::usage(format!("That URL cannot be opened. {help}")))
        });
        let overrides = Overrides {
            url: url.transpose()?,
            disposable: self.disposable,
            storage_state: self.storage_state.clone().map(Into::into),
            device,
            viewport,
            locale,
            timezone,
        };
        // Expand only the credentials: a bare URL has no other secret, so any other value would be stored.
        let expand_app = |app: &String| match app.split_once('@') {
            Some((login, rest)) if login.contains("://") && login.matches('/').count() == 2 => {
                Ok(format!("{}@{rest}", expand_url_variables(login, inherited_secrets)?))
            }
            _ => Ok::<_, Failure>(app.clone()),
        };
        load_scenarios(
            &self.apps.iter().map(expand_app).collect::<Result<Vec<_>, _>>()?,
            &overrides,
        )
    }

    /// Returns the tasks that a later task in the same browser depends on, given that this one ended
    /// in `state`. A task that did not pass contributes only its guardrails.
    pub fn collect_effective_tasks(&self, state: RunState) -> Vec<String> {
        let mut tasks = self.previous_tasks.clone();
        if state == RunState::Passed {
            tasks.extend(self.task.clone());
        } else {
            let clauses = self
                .task
                .iter()
                .flat_map(|task| parse_steps(task))
                .flat_map(|sentence| sentence.clauses);
            let rules = clauses.filter(|clause| matches!(clause.statement, Statement::Forbid(_)));
            tasks.extend(rules.map(|clause| clause.text));
        }
        tasks
    }

    /// Returns the equivalent request for a new browser, with `previous_tasks` prepended to `task`.
    pub fn to_rerun(&self) -> RunRequest {
        let task = self
            .task
            .as_ref()
            .map(|task| [&self.previous_tasks[..], std::slice::from_ref(task)].concat().join("\n"));
        RunRequest { task, previous_tasks: Vec::new(), parent_run_id: None, ..self.clone() }
    }

    pub fn format_title(&self) -> String {
        const MAX_TITLE_LENGTH: usize = 140;
        let Some(task) = &self.task else {
            let verb = if self.apps.iter().all(|app| app.contains("://")) { "Roam " } else { "" };
            return format!("{verb}{}", self.names.join(", "));
        };
        let lines: Vec<_> = task.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        truncate_chars(&lines.join(" · "), MAX_TITLE_LENGTH)
    }

    /// Formats the scenario names, URL and shard that the title omits.
    pub fn format_target(&self) -> String {
        let names = self.task.is_some().then(|| self.names.join(", "));
        let shard = (!self.shard.is_whole()).then(|| format!("shard {}", self.shard));
        names.into_iter().chain(self.url.clone()).chain(shard).collect::<Vec<_>>().join(" · ")
    }

    /// Returns a hash that is equal for requests whose results are comparable.
    pub(super) fn compute_series_id(&self) -> String {
        let RunRequest { apps, url, task, emulation, shard, own_browser, .. } = self.to_rerun();
        let key = to_json(&(apps, url, task, emulation, shard, own_browser));
        hex::encode(&Sha256::digest(key)[..12])
    }
}
