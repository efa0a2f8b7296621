//! The scenarios and URLs that the console offers. Directories are rescanned on each request.

use std::path::{Path, PathBuf, absolute};

use serde::Serialize;

use crate::{
    failure::Failure,
    history::{RunHistory, RunRequest},
    runner::load::{Overrides, list_scenario_files, load_scenario, read_source},
};

const DEFAULT_SCENARIO_DIRECTORIES: [&str; 2] = [".", "scenarios"];

#[derive(Serialize)]
pub struct App {
    /// The form value: `app` with any password masked.
    pub key: String,
    pub label: String,
    #[serde(skip)]
    pub app: String,
}

/// Validates the entries of `offered.apps` that are not existing paths. An invalid scenario file
/// is still offered, and reports its error when run.
pub fn validate_apps(offered: &RunRequest) -> Result<(), Failure> {
    for app in offered.apps.iter().filter(|app| !Path::new(app).exists()) {
        RunRequest { apps: vec![app.clone()], ..offered.clone() }.load_scenarios(&[])?;
    }
    Ok(())
}

/// Returns whether `file` is a scenario rather than another YAML file.
fn is_scenario(file: &Path) -> bool {
    let has_url = |text: &str| text.lines().any(|line| line.starts_with("url:"));
    read_source(file).is_ok_and(|source| has_url(source.text()))
        || load_scenario(file, &Overrides::default()).is_ok()
}

fn find_scenarios(directory: &Path) -> impl Iterator<Item = String> + use<> {
    let files = absolute(directory)
        .ok()
        .and_then(|path| list_scenario_files(&path).ok())
        .into_iter()
        .flatten();
    files
        .filter(|file| is_scenario(file))
        .filter_map(|file| file.into_os_string().into_string().ok())
}

/// Lists the offered apps, and builds requests for them.
pub struct AppCatalog<'a> {
    pub base_request: &'a RunRequest,
    pub history: &'a RunHistory,
}

impl AppCatalog<'_> {
    pub(super) fn list_apps(&self) -> anyhow::Result<Vec<App>> {
        let mut apps = indexmap::IndexSet::new();
        for app in &self.base_request.apps {
            match Path::new(app) {
                directory if directory.is_dir() => apps.extend(find_scenarios(directory)),
                _ => _ = apps.insert(app.clone()),
            }
        }
        if self.base_request.apps.is_empty() {
            apps.extend(
                DEFAULT_SCENARIO_DIRECTORIES
                    .into_iter()
                    .flat_map(|directory| find_scenarios(directory.as_ref())),
            );
        }
        apps.extend(
            self.history.list_saved_files()?.into_iter().filter(|file| Path::new(file).is_file()),
        );
        Ok(apps.into_iter().filter_map(|app| self.build_app(app)).collect())
    }

    fn build_app(&self, app: String) -> Option<App> {
        let request = self.build_request(&app);
        let masked = request
            .load_scenarios(&[])
            .and_then(|scenarios| request.mask_secrets(&scenarios, 1, &[]))
            .ok();
        let mut masked = masked.map(|masked| masked.request);
        let name = masked.as_mut().and_then(|request| request.names.pop());
        if app.contains("://") {
            return Some(App { key: masked?.apps.pop()?, label: name?, app });
        }
        let file = Path::new(&app).file_name()?.display().to_string();
        let label = name.map_or(file.clone(), |name| format!("{name} · {file}"));
        Some(App { key: app.clone(), label, app })
    }

    pub(super) fn build_request(&self, app: &str) -> RunRequest {
        RunRequest { apps: vec![app.to_owned()], ..self.base_request.clone() }
    }

    /// Returns the directory in which to save a task of `request`: that of its scenario file, which
    /// is the working directory of the scenario's commands.
    pub(super) fn get_save_directory(&self, request: &RunRequest) -> std::io::Result<PathBuf> {
        let files = request.apps.iter().filter(|app| !app.contains("://")).map(Path::new);
        let scenario_directories =
            files.filter_map(|path| if path.is_dir() { Some(path) } else { path.parent() });
        let offered = self.base_request.apps.iter().map(Path::new).filter(|path| path.is_dir());
        absolute(scenario_directories.chain(offered).next().unwrap_or(".".as_ref()))
    }
}
