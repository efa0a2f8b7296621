//! Saves a sign-in that the user performs manually.

use std::{fs, io::Write, path::Path, time::Duration};

use anyhow::Context;
use tempfile::NamedTempFile;

use super::standalone_session::StandaloneSession;
use crate::{
    failure::Failure,
    guard::escape_for_terminal,
    scenario::{Origins, Scenario},
    session::{Session, StorageState},
};

/// A closed window cannot be queried, so its storage state is polled at this interval.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
const FINAL_READ_TIMEOUT: Duration = Duration::from_secs(5);

/// Saves the user's sign-in to `output_path`. `wait_for_user` is called once the page has loaded,
/// and resolves when the user confirms the sign-in. Closing the window also confirms it.
pub async fn record_login(
    scenario: Scenario,
    output_path: &Path,
    wait_for_user: impl AsyncFnOnce(),
) -> Result<StorageState, Failure> {
    let file = create_temporary_file(output_path).map_err(Failure::usage)?;
    // Single sign-on can redirect to any origin, and the user controls the navigation.
    let mut standalone =
        StandaloneSession::start(Scenario { origins: Origins::Any, ..scenario }, true).await?;
    let session = &mut standalone.session;
    let opened = session.open_for_manual_use().await;
    opened.map_err(|error| Failure::unusable(session.redact_text(&format!("{error:#}"))))?;
    let mut state = StorageState::default();
    let polling = async {
        while session.has_open_tab() {
            update_storage_state(session, &mut state).await;
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    tokio::select! { () = polling => {}, () = wait_for_user() => {} }
    tokio::time::timeout(FINAL_READ_TIMEOUT, session.wait_until_settled()).await.ok();
    tokio::time::timeout(FINAL_READ_TIMEOUT, update_storage_state(session, &mut state)).await.ok();
    state.origins.retain(|origin| origin["localStorage"].get(0).is_some());
    if state.cookies.is_empty() && state.origins.is_empty() {
        return Err(Failure::unusable(
            "The app left no cookie and nothing in local storage, so there is no sign-in to save.",
        ));
    }
    save_storage_state(&state, file, output_path)
        .with_context(|| format_write_error(output_path))
        .map_err(Failure::usage)?;
    Ok(state)
}

/// Updates `state` from `session`. A page that is navigating is skipped until the next poll.
async fn update_storage_state(session: &mut Session, state: &mut StorageState) {
    let Ok(current) = session.get_storage_state().await else { return };
    state.origins.retain(|old| current.origins.iter().all(|new| new["origin"] != old["origin"]));
    state.origins.extend(current.origins);
    state.cookies = current.cookies;
}

/// Creates the file first, to fail before the user signs in. Only its owner can read it.
fn create_temporary_file(output_path: &Path) -> anyhow::Result<NamedTempFile> {
    anyhow::ensure!(
        !output_path.exists() || StorageState::load(output_path).is_ok(),
        "{} exists, and is not a saved sign-in. Name another file with --out.",
        escape_for_terminal(&output_path.display().to_string())
    );
    let directory =
        std::path::absolute(output_path)?.parent().context("--out names no file")?.to_owned();
    let file = fs::create_dir_all(&directory).and_then(|()| NamedTempFile::new_in(&directory));
    file.with_context(|| format_write_error(output_path))
}

fn save_storage_state(
    state: &StorageState,
    mut file: NamedTempFile,
    output_path: &Path,
) -> anyhow::Result<()> {
    writeln!(file, "{}", serde_json::to_string_pretty(state)?)?;
    file.persist(output_path)?;
    Ok(())
}

fn format_write_error(output_path: &Path) -> String {
    format!("{} cannot be written", escape_for_terminal(&output_path.display().to_string()))
}
