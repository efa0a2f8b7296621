//! Controls Chromium over CDP. The page script reads page state, and a [`PagePolicy`] evaluates
//! requests and dialogs.

mod activity;
mod command;
mod context;
mod events;
mod executable;
pub mod extension;
mod input;
mod inspection;
mod launch;
mod locators;
mod navigation;
mod options;
mod screen;
mod screenshot;
mod script;
mod settle;
mod snapshot;
mod state;
mod state_updates;
mod storage;
mod tab;
mod targets;
mod transport;

use std::{collections::HashMap, path::Path, sync::Arc};

pub use activity::{PageActivity, PageRequest, PendingWork};
use anyhow::Context as _;
use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
pub use context::BrowserContext;
pub use executable::{find_executable, find_headed_executable};
pub use input::Point;
pub use inspection::{Actionability, ElementState, InputKind};
pub use options::ContextOptions;
use parking_lot::Mutex;
pub use screen::ScreenMetrics;
pub use tab::StaleElementError;

pub use screenshot::ScreenshotArea;
pub use settle::{SettleMode, SettleResult};
pub use state::{
    EventBuffer, InterceptDecision, InterceptedRequest, NetworkEntry, PagePolicy, get_header,
};
pub use storage::StorageState;
use tokio_util::sync::DropGuard;
use transport::CdpConnection;

/// The contexts that events go to, by context id and by session id.
type EventRoutes = Arc<Mutex<HashMap<String, Arc<state::SharedContext>>>>;

pub struct Browser {
    connection: CdpConnection,
    routes: EventRoutes,
    /// Dropping it ends a browser that qa launched.
    _process: Option<launch::BrowserProcess>,
    /// Dropping it disconnects from the user's own browser.
    extension_guard: Option<DropGuard>,
    /// It is headless, so its clipboard is not the desktop's.
    has_private_clipboard: bool,
}

impl Browser {
    /// Launches a browser with a temporary profile.
    pub async fn launch(
        headed: bool,
        flags: &[String],
        disabled_features: &[&str],
    ) -> anyhow::Result<Self> {
        Self::launch_from(&executable::find_browser(headed)?, headed, flags, disabled_features)
            .await
    }

    pub async fn launch_from(
        executable: &Path,
        headed: bool,
        flags: &[String],
        disabled_features: &[&str],
    ) -> anyhow::Result<Self> {
        let routes = EventRoutes::default();
        let listener = events::create_listener(routes.clone());
        let (mut process, connection) =
            launch::start_browser(executable, headed, flags, disabled_features, listener)
                .await
                .with_context(|| format!("cannot start {}", executable.display()))?;
        if enable_auto_attach(&connection).await.is_err() {
            anyhow::bail!(
                "{} did not start: {}",
                executable.display(),
                process.read_startup_error().await
            );
        }
        Ok(Browser {
            connection,
            routes,
            _process: Some(process),
            extension_guard: None,
            has_private_clipboard: !headed,
        })
    }

    /// Connects to a running browser at the `http://` or `ws://` debugging URL `endpoint`.
    pub async fn connect(endpoint: &url::Url) -> anyhow::Result<Self> {
        let routes = EventRoutes::default();
        let connecting = async {
            let connection =
                CdpConnection::connect_websocket(endpoint, events::create_listener(routes.clone()))
                    .await?;
            enable_auto_attach(&connection).await.map(|()| connection)
        };
        // The rest of the URL may contain a token.
        let origin = endpoint.origin().ascii_serialization();
        let connection =
            connecting.await.with_context(|| format!("cannot reach a browser at {origin}"))?;
        Ok(Browser {
            connection,
            routes,
            _process: None,
            extension_guard: None,
            has_private_clipboard: false,
        })
    }

    /// Uses the user's own browser. `on_disconnect` is called if the user ends the connection.
    pub fn from_extension(
        channel: extension::ExtensionChannel,
        on_disconnect: impl FnOnce(extension::DisconnectReason) + Send + 'static,
    ) -> Self {
        let routes = EventRoutes::default();
        let (connection, extension_guard) = CdpConnection::from_extension(
            channel,
            events::create_listener(routes.clone()),
            on_disconnect,
        );
        Browser {
            connection,
            routes,
            _process: None,
            extension_guard: Some(extension_guard),
            has_private_clipboard: false,
        }
    }

    /// Whether this is the user's own browser, whose contexts are sets of tabs in one profile.
    pub fn is_user_browser(&self) -> bool {
        self.extension_guard.is_some()
    }

    pub fn is_alive(&self) -> bool {
        self.connection.is_open()
    }

    pub async fn get_version(&self) -> anyhow::Result<String> {
        let version = self.connection.send("", GetVersionParams {}).await?;
        Ok(version["product"].as_str().unwrap_or_default().to_owned())
    }
}

async fn enable_auto_attach(connection: &CdpConnection) -> anyhow::Result<()> {
    connection.send("", targets::build_auto_attach_params()).await.map(drop)
}
