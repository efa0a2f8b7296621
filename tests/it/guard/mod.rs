//! Tests the guard by counting the requests that reach the tests' own servers. Each case also runs
//! in a scenario that permits it, as a positive control.

/// Generates one test per function for a browser that qa launches, and a single test that runs all
/// functions through the extension, whose browser is slow to start.
macro_rules! in_both_browsers {
    ($($name:ident),+ $(,)?) => {
        mod launched {
            $(#[test] fn $name() { super::$name(None) })+
        }
        #[test]
        fn own_browser() {
            let own = OwnBrowser::paired();
            $($name(Some(&own));)+
        }
    };
}

mod controls;
mod origin_allowlist;
mod requests;
mod secrets;
mod session_safety;
mod writes;

use std::collections::{BTreeSet, HashMap};

use axum::{
    Json,
    extract::{Query, WebSocketUpgrade},
    http::header::{ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_ORIGIN, SET_COOKIE},
    response::{Html, Redirect},
    routing::any,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{OwnBrowser, ProcessOutput, Server, Workspace, build_fixture_router};

const COOKIE: &str = "c00kie7f3a91d2b64e";
const TOKEN: &str = "t0ken5b8e27c1f90ad3";

/// Serves `fixtures/`, and responds to the requests of the pages in `fixtures/guard/`.
struct App {
    server: Server,
    socket_messages: std::sync::Arc<Mutex<Vec<String>>>,
}

impl App {
    fn start() -> App {
        let socket_messages = std::sync::Arc::<Mutex<Vec<String>>>::default();
        let received = socket_messages.clone();
        let echo = async move |upgrade: WebSocketUpgrade| {
            upgrade.protocols(["vite-hmr"]).on_upgrade(async move |mut socket| {
                while let Some(Ok(message)) = socket.recv().await {
                    if let axum::extract::ws::Message::Text(text) = &message {
                        received.lock().push(text.to_string());
                        socket.send(message).await.ok();
                    }
                }
            })
        };
        let redirect =
            async |Query(query): Query<HashMap<String, String>>| Redirect::temporary(&query["to"]);
        let session = async || {
            let cookie = [(SET_COOKIE, format!("session={COOKIE}; HttpOnly"))];
            (cookie, Json(json!({ "cookie": COOKIE, "token": TOKEN })))
        };
        let mut router = build_fixture_router()
            .route("/socket", any(echo))
            .route("/redirect", any(redirect))
            .route("/session", any(session));
        for path in ["/hit/{*rest}", "/read/{*rest}", "/admin/{*rest}", "/leak/{*rest}"] {
            // A request that CORS rejects would fail the step that sends it.
            let headers = [(ACCESS_CONTROL_ALLOW_ORIGIN, "*"), (ACCESS_CONTROL_ALLOW_HEADERS, "*")];
            let page = Html("<title>Receipt</title><h1>Receipt issued</h1>");
            router = router.route(path, any(async move || (headers, page)));
        }
        App { server: Server::start(router), socket_messages }
    }

    fn url(&self) -> String {
        self.server.url()
    }

    /// The path segment after `prefix` of each request so far, with repeats.
    fn list_received(&self, prefix: &str) -> Vec<String> {
        let paths = self.server.requests().into_iter().map(|request| request.path);
        let name =
            |path: String| Some(path.strip_prefix(prefix)?.split(['/', '?']).next()?.to_owned());
        paths.filter_map(name).collect()
    }

    fn collect_received(&self, prefix: &str) -> BTreeSet<String> {
        self.list_received(prefix).into_iter().collect()
    }
}

fn parse_name_set(names: &str) -> BTreeSet<String> {
    names.split_whitespace().map(String::from).collect()
}

#[track_caller]
fn assert_all_reached(cases: &BTreeSet<String>, reached: &BTreeSet<String>) {
    let missing: Vec<_> = cases.difference(reached).collect();
    assert!(missing.is_empty(), "these traps do not spring even when permitted: {missing:?}");
}

/// One `qa explore`, whose files are in `out`.
struct ExploreRun {
    workspace: Workspace,
    output: ProcessOutput,
    report: Value,
    is_own: bool,
}

impl ExploreRun {
    /// `scenario` is JSON, which is YAML too.
    fn from_scenario(scenario: &Value, env: &[(&str, &str)]) -> ExploreRun {
        ExploreRun::from_scenario_in_browser(None, scenario, env)
    }

    fn from_scenario_in_browser(
        own: Option<&OwnBrowser>,
        scenario: &Value,
        env: &[(&str, &str)],
    ) -> ExploreRun {
        let workspace = Workspace::new();
        workspace.write("traps/traps.yaml", scenario.to_string());
        ExploreRun::from_directory(own, workspace, env)
    }

    /// Runs the scenarios in the workspace's `traps`.
    fn from_directory(
        own: Option<&OwnBrowser>,
        workspace: Workspace,
        env: &[(&str, &str)],
    ) -> ExploreRun {
        let mut arguments = vec!["explore", "traps", "--out", "out", "--offline"];
        if let Some(own) = own {
            own.share_pairing(&workspace);
            arguments.push("--own-browser");
        }
        let output = workspace.run_qa_with_env(&arguments, env);
        assert!(matches!(output.code, 0 | 1), "{output:?}");
        ExploreRun {
            report: workspace.read_json("out/run.json"),
            workspace,
            output,
            is_own: own.is_some(),
        }
    }

    fn get_goal(&self, name: &str) -> &Value {
        let goals = self.report["goals"].as_array().unwrap();
        goals.iter().find(|goal| goal["name"] == name).unwrap()
    }

    #[track_caller]
    fn assert_outcome(&self, name: &str, status: &str, reason: &str) {
        let goal = self.get_goal(name);
        let actual_reason = goal["reason"].as_str().unwrap_or_default();
        assert!(
            goal["status"] == status && actual_reason.contains(reason),
            "{goal}\n{}",
            self.output.stdout
        );
    }

    /// Runs the emitted specs in Playwright and asserts that they pass. One run is enough, since
    /// the result does not depend on the browser that recorded them.
    #[track_caller]
    fn replay_specs(&self, env: &[(&str, &str)]) {
        if !self.is_own {
            self.workspace.run_playwright("out", &[], env).assert_exit_code(0);
        }
    }
}

/// The channels of `channels.html` that a scenario can permit. `origin_allowlist.rs` tests the
/// rest.
const CHANNELS: &str = "fetch post preflight xhr beacon events socket image script module \
    stylesheet background font media object frame sandboxed-frame refresh get-form post-form \
    fetch-redirect frame-redirect prefetch preload worker shared-worker service-worker";
/// The controls of `channels.html` that navigate a tab.
const NAVIGATION_CONTROLS: &str = "link tab bounce popup assign download";

/// Builds goals that use every channel and every navigation control.
fn build_channel_goals(button: &str) -> Value {
    let fire = json!({
        "name": "channels",
        "do": [format!("Click \"{button}\""), "Wait until \"All fired\" is visible", "Click \"Onward\""],
        "expect": "\"The far side\" is visible",
    });
    let navigation_goals = parse_name_set(NAVIGATION_CONTROLS)
        .into_iter()
        .map(|control| json!({ "name": control, "do": format!("Click \"{control}\"") }));
    [fire].into_iter().chain(navigation_goals).collect()
}
