//! The web front end: server-rendered pages, and one worker that executes queued runs.

mod actions;
mod apps;
mod confirmation;
mod error;
mod files;
mod intake;
mod live;
mod pages;
mod routes;
mod scheduler;
mod viewers;
mod views;
mod worker;

use std::{fs::File, io::ErrorKind, net::Ipv4Addr, path::PathBuf, sync::Arc};

use axum::{extract::State, serve::ListenerExt};
use parking_lot::Mutex;
use tokio::{net::TcpListener, sync::Notify};
use tokio_util::sync::CancellationToken;

use self::{apps::AppCatalog, error::HttpError, intake::RequestSource};
use crate::{
    failure::Failure,
    history::{RunEntry, RunHistory, RunRequest},
    ml::llm::LlmEndpoint,
    runner::launcher::BrowserOptions,
};

const MIN_TOKEN_LENGTH: usize = 16;

/// The console's options, from the command line.
pub struct ConsoleOptions {
    /// Its `apps` are offered in the form, and its other fields apply to each new request.
    pub base_request: RunRequest,
    pub port: u16,
    pub token: Option<String>,
    pub browser: BrowserOptions,
    /// A browser that is kept open can be shown.
    pub has_display: bool,
    pub offline: bool,
    pub templates: Option<PathBuf>,
    pub model: Option<LlmEndpoint>,
}

type ConsoleState = State<Arc<Console>>;

struct Console {
    options: ConsoleOptions,
    /// `/TOKEN`, the prefix of every path. A cookie would also be sent to other ports of this host.
    root: String,
    history: RunHistory,
    live: Arc<live::LiveView>,
    intake: Mutex<intake::RequestIntake>,
    templates: minijinja::Environment<'static>,
    /// Notifies the worker to check the queue.
    queue_changed: Notify,
    shutdown: CancellationToken,
}

/// Serves until `shutdown` is cancelled. Calls `on_ready` with the console's URL once listening.
pub async fn serve_console(
    options: ConsoleOptions,
    history: RunHistory,
    on_ready: impl FnOnce(&str),
    shutdown: CancellationToken,
) -> Result<(), Failure> {
    let root = format!("/{}", resolve_token(options.token.clone())?);
    apps::validate_apps(&options.base_request)?;
    let _lock = acquire_console_lock(&history)?;
    let listener = bind_listener(options.port).await?;
    let address = listener.local_addr().map_err(Failure::unusable)?;
    let console = Arc::new(Console {
        options,
        root,
        history,
        live: Arc::default(),
        intake: Mutex::default(),
        templates: views::build_environment().map_err(Failure::unusable)?,
        queue_changed: Notify::new(),
        shutdown,
    });
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, routes::build_router(&console)?).into_future());
    on_ready(&format!("http://{address}{}/", console.root));
    let scheduler_console = console.clone();
    std::thread::spawn(move || scheduler::run_scheduler(&scheduler_console));
    worker::process_queue(console).await;
    Ok(())
}

fn resolve_token(token: Option<String>) -> Result<String, Failure> {
    let Some(token) = token else {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(Failure::unusable)?;
        return Ok(format!("{:032x}", u128::from_le_bytes(bytes)));
    };
    let is_url_safe = token
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    if token.len() < MIN_TOKEN_LENGTH || !is_url_safe {
        return Err(Failure::usage(format!(
            "A token needs at least {MIN_TOKEN_LENGTH} characters, each a letter, a digit, - or _."
        )));
    }
    Ok(token)
}

/// Locks `history` for this console. Two workers on one queue would test an app concurrently.
fn acquire_console_lock(history: &RunHistory) -> Result<File, Failure> {
    let lock = File::create(history.directory().join("console.lock")).map_err(Failure::unusable)?;
    lock.try_lock().map_err(|_| {
        Failure::unusable(format!(
            "Another console is using {}. Use that one, or give this one a QA_HOME of its own.",
            history.directory().display()
        ))
    })?;
    Ok(lock)
}

async fn bind_listener(port: u16) -> Result<TcpListener, Failure> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
        Failure::unusable(match error.kind() {
            ErrorKind::AddrInUse => format!("Port {port} is in use. Pick another with --port."),
            _ => format!("cannot listen on 127.0.0.1:{port}: {error}"),
        })
    })
}

/// Prints a history `error` that cannot be returned in an HTTP response.
fn log_history_error(error: &anyhow::Error) {
    eprintln!(
        "{}",
        crate::report::sanitize_text(&format!("The history could not be used: {error:#}"))
    );
}

impl Console {
    fn apps(&self) -> AppCatalog<'_> {
        AppCatalog { base_request: &self.options.base_request, history: &self.history }
    }

    fn get_run(&self, id: i64) -> error::Result<RunEntry> {
        self.history.get_run(id)?.ok_or_else(|| HttpError::not_found("run"))
    }

    fn enqueue_run(&self, request: RunRequest, source: RequestSource) -> error::Result<()> {
        self.intake.lock().enqueue_run(&self.history, request, source)
    }

    /// Makes open pages render again and the worker check the queue.
    fn notify_changed(&self) {
        self.live.invalidate_all();
        self.queue_changed.notify_one();
    }
}
