//! Servers and workspaces for tests. Everything here blocks, so it suits plain `#[test]`s.

mod chrome;
pub mod fault_toggle;
pub mod findings;
mod lab;
mod own_browser;
mod server;
mod tests;
mod workspace;

use std::path::{Path, PathBuf};

pub use chrome::Chrome;
pub use lab::Lab;
pub use own_browser::{OwnBrowser, QaProcess};
pub use server::{Server, build_fixture_router, find_free_port};
pub use workspace::{ProcessOutput, Workspace};

/// A path inside this repository.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The browser that `qa` and Playwright both use in tests.
pub fn find_browser() -> PathBuf {
    qa::test_api::browser::find_executable()
        .unwrap_or_else(|error| panic_missing_tool(&format!("Chromium ({error:#})")))
}

/// A client for a test's own servers.
pub fn create_http_client() -> reqwest::blocking::Client {
    qa::test_api::tls::install_crypto_provider();
    reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// Polls until `condition` is true, and panics with `description` on timeout.
#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !condition() {
        assert!(started.elapsed().as_secs() < 60, "waited a minute for {description}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

fn panic_missing_tool(tool: &str) -> ! {
    panic!("{tool} is missing. Run the tests with `scripts/test`, which installs it.")
}
