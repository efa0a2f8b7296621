//! Starts, resets and stops the app under test.

mod process;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use self::process::AppProcess;
use tokio::{
    net::TcpStream,
    time::{sleep, timeout},
};
use url::Url;

use crate::{
    failure::Failure,
    guard::{Redactor, escape_for_terminal},
    scenario::{Scenario, Secret},
};

/// How long `serve` may take to listen, and `reset` to finish.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_OUTPUT_LINES: usize = 20;
const MAX_OUTPUT_COLUMNS: usize = 300;
/// The port is polled at an interval of the elapsed time divided by this.
const POLL_BACKOFF_DIVISOR: u32 = 50;
/// The upper bound of that interval.
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The app under test. Dropping it terminates the app without waiting for its exit.
pub struct App {
    server: Option<AppProcess>,
    reset: Option<String>,
    working_directory: PathBuf,
    secrets: Vec<Secret>,
}

impl App {
    /// Runs the scenario's `serve`, if it has one, and waits until its URL's port is open.
    pub async fn start(scenario: &Scenario) -> Result<App, Failure> {
        let mut app = App {
            server: None,
            reset: scenario.reset.clone(),
            working_directory: scenario.get_directory().to_owned(),
            secrets: scenario.secrets.clone(),
        };
        let Some(command_line) = &scenario.serve else { return Ok(app) };
        let socket_address = format_socket_address(&scenario.url);
        if is_port_open(&socket_address).await {
            return Err(Failure::unusable(format!(
                "Something already listens on {socket_address}, so `serve` was not run. Stop it, or test \
                 it as it is with `--url {}`.",
                scenario.url.origin().ascii_serialization()
            )));
        }
        let mut server = app.spawn_command("serve", command_line)?;
        let problem = tokio::select! {
            () = wait_for_port(&socket_address) => None,
            exit_status = wait_for_termination(&mut server) => {
                // A command such as `docker compose up -d` exits after it has started the server.
                (!is_port_open(&socket_address).await).then(|| format!("ended ({exit_status}) before {socket_address} was open"))
            }
            () = sleep(COMMAND_TIMEOUT) => Some(format!("did not open {socket_address} in {}s", COMMAND_TIMEOUT.as_secs())),
        };
        if let Some(problem) = problem {
            return Err(app.build_failure("serve", &problem, server).await);
        }
        app.server = Some(server);
        Ok(app)
    }

    /// Runs the scenario's `reset`, if it has one.
    pub async fn reset(&self) -> Result<(), Failure> {
        let Some(command_line) = &self.reset else { return Ok(()) };
        let mut process = self.spawn_command("reset", command_line)?;
        let problem = match timeout(COMMAND_TIMEOUT, process.wait_for_exit()).await {
            Ok(Ok(status)) if status.success() => {
                process.detach().await;
                return Ok(());
            }
            Ok(Ok(status)) => format!("failed ({status})"),
            Ok(Err(error)) => format!("failed ({error})"),
            Err(_) => format!("did not finish in {}s", COMMAND_TIMEOUT.as_secs()),
        };
        Err(self.build_failure("reset", &problem, process).await)
    }

    pub async fn stop(self) {
        if let Some(server) = self.server {
            server.terminate().await;
        }
    }

    fn spawn_command(&self, key: &str, command_line: &str) -> Result<AppProcess, Failure> {
        AppProcess::spawn(command_line, &self.working_directory, &self.secrets)
            .map_err(|error| Failure::unusable(format!("`{key}` could not be run: {error}")))
    }

    async fn build_failure(&self, key: &str, problem: &str, process: AppProcess) -> Failure {
        let output = process.terminate().await;
        let output = Redactor::new(&self.secrets).redact_text(&console::strip_ansi_codes(&output));
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        let mut message = format!("`{key}` {problem}. ");
        message += if lines.is_empty() { "It printed nothing." } else { "Its last output:" };
        for line in &lines[lines.len().saturating_sub(MAX_OUTPUT_LINES)..] {
            message += "\n";
            message.extend(escape_for_terminal(line).chars().take(MAX_OUTPUT_COLUMNS));
        }
        Failure::unusable(message)
    }
}

fn format_socket_address(url: &Url) -> String {
    // Browsers resolve every `localhost` subdomain to loopback; the system's resolver may not.
    let host = url.host_str().filter(|host| !host.ends_with(".localhost")).unwrap_or("localhost");
    format!("{host}:{}", url.port_or_known_default().unwrap_or(80))
}

async fn is_port_open(socket_address: &str) -> bool {
    match timeout(Duration::from_secs(1), TcpStream::connect(socket_address)).await {
        // Polling a closed loopback port can connect a socket to itself.
        Ok(Ok(stream)) => stream.local_addr().ok() != stream.peer_addr().ok(),
        _ => false,
    }
}

/// Polls until `socket_address` accepts connections. The interval grows with the elapsed time,
/// so a fast start is detected quickly and a slow one is polled cheaply.
async fn wait_for_port(socket_address: &str) {
    let started = Instant::now();
    while !is_port_open(socket_address).await {
        sleep((started.elapsed() / POLL_BACKOFF_DIVISOR).min(MAX_POLL_INTERVAL)).await;
    }
}

/// Waits until no process of `server` can still open the port, and returns its exit status.
async fn wait_for_termination(server: &mut AppProcess) -> String {
    let status = server.wait_for_exit().await;
    if status.as_ref().is_ok_and(|status| status.success()) {
        server.wait_for_output_close().await;
    }
    status.map_or_else(|error| error.to_string(), |status| status.to_string())
}
