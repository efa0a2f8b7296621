//! Standard input and output, or streamable HTTP at `/mcp`.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::{Router, http::StatusCode, serve::ListenerExt};
use rmcp::{
    ServiceExt,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use tokio::{net::TcpListener, runtime::Handle};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{backend::SharedState, server::McpServer, server_state::ServerState};
use crate::{failure::Failure, http_access::HttpAccessControl};

/// How long an inactive client keeps its session and browser.
const SESSION_IDLE_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct HttpOptions {
    pub address: SocketAddr,
    pub access_control: HttpAccessControl,
}

/// Serves until `stop` is cancelled or, without `http_options`, until standard input ends.
/// `token_budget` is the maximum number of tokens of a page in one reply.
pub async fn serve_mcp(
    shared: Arc<SharedState>,
    token_budget: usize,
    http_options: Option<HttpOptions>,
    stop: CancellationToken,
) -> Result<(), Failure> {
    let workers = TaskTracker::new();
    let state = ServerState {
        shared,
        token_budget,
        runtime: Handle::current(),
        workers: workers.clone(),
        stop: stop.clone(),
    };
    // rmcp starts a task for each request. Only on a single thread do those begin in the order of arrival.
    let server_task = tokio::task::spawn_blocking(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let stop = state.stop.clone();
        let result = runtime.block_on(stop.run_until_cancelled(async {
            match http_options {
                Some(http_options) => serve_http(state, http_options).await,
                None => serve_stdio(state).await,
            }
        }));
        runtime.shutdown_background();
        result.unwrap_or(Ok(()))
    });
    let result = server_task.await.map_err(Failure::unusable)?;
    stop.cancel();
    workers.close();
    workers.wait().await;
    result.map_err(Failure::unusable)
}

async fn serve_stdio(state: ServerState) -> anyhow::Result<()> {
    McpServer::new(state, Duration::ZERO).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

async fn serve_http(
    state: ServerState,
    HttpOptions { address, access_control }: HttpOptions,
) -> anyhow::Result<()> {
    /// Concurrent requests use separate connections, and may arrive out of order.
    const REORDER_TIMEOUT: Duration = Duration::from_millis(150);

    let listener = TcpListener::bind(address).await;
    let listener =
        listener.map_err(|error| anyhow::anyhow!("cannot listen on {address}: {error}"))?;
    (state.shared.options.notify)(&format!("Listening on http://{}/mcp", listener.local_addr()?));
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(SESSION_IDLE_TIMEOUT);
    // `access_control` validates the host for every path.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let service = StreamableHttpService::new(
        move || Ok(McpServer::new(state.clone(), REORDER_TIMEOUT)),
        Arc::new(sessions),
        config,
    );
    let not_found_response = (
        StatusCode::NOT_FOUND,
        "qa serves streamable HTTP at /mcp. The older SSE transport is not supported.",
    );
    let router =
        Router::new().route_service("/mcp", service).fallback(async move || not_found_response);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, access_control.protect_router(router)).await?)
}
