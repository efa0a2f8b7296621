//! Finds a browser on this machine.

use std::path::PathBuf;

use anyhow::Context;
use chromiumoxide::detection::{DetectionOptions, default_executable};

const SHELLS: [&str; 3] = ["chromium-headless-shell", "chrome-headless-shell", "headless_shell"];
const BROWSERS: [&str; 3] = ["chrome", "Chromium", "Google Chrome for Testing"];

/// The browser that a headless run uses.
pub fn find_executable() -> anyhow::Result<PathBuf> {
    find_browser(false)
}

/// The browser that `--headed` and `qa login` use.
pub fn find_headed_executable() -> anyhow::Result<PathBuf> {
    find_browser(true)
}

/// Finds a browser. Unless `headed`, prefers the headless shell, which starts four times faster.
pub fn find_browser(headed: bool) -> anyhow::Result<PathBuf> {
    if let Some(configured) = std::env::var_os("QA_BROWSER").filter(|value| !value.is_empty()) {
        return which::which(&configured).with_context(|| {
            format!(
                "QA_BROWSER names {}, which is no executable. Correct or unset it",
                configured.display()
            )
        });
    }
    let shell = || {
        SHELLS
            .iter()
            .find_map(|name| which::which(name).ok())
            .or_else(|| find_playwright_browser(&SHELLS))
    };
    (if headed { None } else { shell() })
        .or_else(|| default_executable(DetectionOptions::default()).ok())
        .or_else(|| find_playwright_browser(&BROWSERS))
        .with_context(|| {
            let package = if headed { "chromium" } else { "chromium-headless-shell" };
            format!(
                "no Chrome, Chromium or Edge was found. Install one (`apt-get install {package}`, \
                 or `npx playwright install chromium`), or name its executable in QA_BROWSER"
            )
        })
}

/// Returns the newest browser in Playwright's download directory that matches `names`.
fn find_playwright_browser(names: &[&str]) -> Option<PathBuf> {
    let configured = std::env::var_os("PLAYWRIGHT_BROWSERS_PATH").map(PathBuf::from);
    let directory = configured.or_else(|| Some(dirs::cache_dir()?.join("ms-playwright")))?;
    walkdir::WalkDir::new(directory)
        .max_depth(6)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .filter(|path| {
            let is_named =
                |name: &&str| path.ends_with(format!("{name}{}", std::env::consts::EXE_SUFFIX));
            names.iter().any(is_named)
        })
        .max()
}
