//! The browser's process and its temporary profile.

use std::{fs, path::Path, process::Stdio, time::Duration};

use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::transport::{CdpConnection, CdpEventListener};

const PROFILE_PREFIX: &str = "qa-profile-";
const LOG_FILE: &str = "qa.log";
/// The longest profile path that can be Chromium's temporary directory, given the length limit of
/// its socket path.
const MAX_TEMP_PATH_LENGTH: usize = 55;

const FLAGS: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--no-startup-window",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-breakpad",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-search-engine-choice-screen",
    "--disable-smooth-scrolling",
    "--password-store=basic",
    "--use-mock-keychain",
];

const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
    // Without these settings, pages detect a headless browser as a touch device without hover.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

/// Paint holding drops input just after a navigation; the others change what a page does.
const DISABLED_FEATURES: &[&str] = &["PaintHolding", "HttpsUpgrades", "Translate"];

pub struct BrowserProcess {
    child: Child,
    profile: TempDir,
    /// Locked while the profile is in use.
    _log: fs::File,
    _cleanup_process: Option<Child>,
}

pub async fn start_browser(
    executable: &Path,
    headed: bool,
    flags: &[String],
    disabled_features: &[&str],
    listener: CdpEventListener,
) -> anyhow::Result<(BrowserProcess, CdpConnection)> {
    let profile = tempfile::Builder::new().prefix(PROFILE_PREFIX).tempdir()?;
    let log = fs::File::create(profile.path().join(LOG_FILE))?;
    log.lock()?;
    let mut command = Command::new(executable);
    command
        .args(FLAGS)
        .args(if headed { &[] } else { HEADLESS_FLAGS })
        .args(flags)
        .arg(format!(
            "--disable-features={}",
            [DISABLED_FEATURES, disabled_features].concat().join(",")
        ))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log.try_clone()?)
        .kill_on_drop(true);
    if profile.path().as_os_str().len() <= MAX_TEMP_PATH_LENGTH {
        command.env("TMPDIR", profile.path());
    }
    let (child, connection) = spawn_browser(command, profile.path(), listener).await?;
    let cleanup_process = child.id().and_then(|id| start_cleanup_process(id, profile.path()));
    tokio::task::spawn_blocking(remove_abandoned_profiles);
    Ok((
        BrowserProcess { child, profile, _log: log, _cleanup_process: cleanup_process },
        connection,
    ))
}

/// Spawns the browser with a CDP pipe. No other user can access the pipe, and the browser exits
/// when it closes, even after `kill -9`.
#[cfg(unix)]
async fn spawn_browser(
    mut command: Command,
    _: &Path,
    listener: CdpEventListener,
) -> anyhow::Result<(Child, CdpConnection)> {
    use command_fds::{CommandFdExt, FdMapping};

    let (parent_end, child_end) = std::os::unix::net::UnixStream::pair()?;
    let map =
        |child_fd| anyhow::Ok(FdMapping { parent_fd: child_end.try_clone()?.into(), child_fd });
    // Chromium refuses to sandbox itself as root.
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    // In a separate process group, Ctrl-C does not terminate it before the report is written.
    command.arg("--remote-debugging-pipe").process_group(0).fd_mappings(vec![map(3)?, map(4)?])?;
    parent_end.set_nonblocking(true)?;
    Ok((
        command.spawn()?,
        CdpConnection::from_pipe(tokio::net::UnixStream::from_std(parent_end)?, listener),
    ))
}

#[cfg(not(unix))]
async fn spawn_browser(
    mut command: Command,
    profile: &Path,
    listener: CdpEventListener,
) -> anyhow::Result<(Child, CdpConnection)> {
    let mut child = command.arg("--remote-debugging-port=0").spawn()?;
    while child.try_wait()?.is_none() {
        let contents = fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
        if let Some((port, path)) = contents.split_once('\n') {
            let endpoint = format!("ws://127.0.0.1:{}{}", port.trim(), path.trim()).parse()?;
            return Ok((child, CdpConnection::connect_websocket(&endpoint, listener).await?));
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    anyhow::bail!("it ended at once")
}

/// Starts a process that kills `browser` and deletes `profile` when qa exits for any reason,
/// which closes its stdin.
#[cfg(unix)]
fn start_cleanup_process(browser: u32, profile: &Path) -> Option<Child> {
    const SCRIPT: &str = r#"read -r _; kill -s KILL -- "-$1"; rm -rf "$2"; sleep 1; rm -rf "$2""#;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT, "qa-sweeper", &browser.to_string()]).arg(profile);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command.process_group(0).kill_on_drop(true).spawn().ok()
}

#[cfg(not(unix))]
fn start_cleanup_process(_: u32, _: &Path) -> Option<Child> {
    None
}

/// Deletes the profiles of runs that were killed together with their cleanup process.
fn remove_abandoned_profiles() {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let is_old =
            || Some(entry.metadata().ok()?.modified().ok()?.elapsed().ok()?.as_secs() > 10);
        if entry.file_name().to_string_lossy().starts_with(PROFILE_PREFIX)
            && is_old() == Some(true)
            && fs::File::open(entry.path().join(LOG_FILE))
                .map_or(true, |log| log.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

impl BrowserProcess {
    /// Returns the last lines that a browser logged before it failed to start.
    pub async fn read_startup_error(&mut self) -> String {
        let _ = tokio::time::timeout(Duration::from_secs(1), self.child.wait()).await;
        let log = fs::read_to_string(self.profile.path().join(LOG_FILE)).unwrap_or_default();
        if log.contains("Missing X server") {
            return "there is no display to show it on. Use a desktop, or `xvfb-run`".into();
        }
        let lines: Vec<_> = log.lines().collect();
        match lines[lines.len().saturating_sub(5)..].join("\n") {
            output if output.is_empty() => {
                "it ended without a message. Is it a Chromium browser?".into()
            }
            output => output,
        }
    }
}

/// Kills the process group. The profile is temporary, so it needs no clean shutdown.
#[cfg(unix)]
impl Drop for BrowserProcess {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};

        if let Some(group) = self.child.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
