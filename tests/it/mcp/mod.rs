//! `qa mcp`, through the official TypeScript SDK's client. The scripts in this directory implement
//! the client. This module asserts on the app's received requests and on the saved specs.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::json;

use crate::support::{
    Lab, Server, Workspace, build_fixture_router, create_http_client, find_browser,
    get_repository_path,
};

const TOKEN: &str = "a-token-for-the-tests";

fn run_client_script(workspace: &Workspace, script: &str, env: &[(&str, &str)]) {
    let mut node = Command::new("node");
    node.arg(get_repository_path("tests/it/mcp").join(script)).current_dir(workspace.path("."));
    node.env("QA", env!("CARGO_BIN_EXE_qa")).env("QA_BROWSER", find_browser());
    node.env("QA_HOME", workspace.path(".qa-home")).envs(env.iter().copied());
    let output = node.output().unwrap();
    let [calls, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    println!("{calls}");
    assert!(output.status.success(), "{errors}");
}

fn start_pages_server() -> Server {
    Server::start(build_fixture_router().route("/record", axum::routing::get(async || "")))
}

/// Returns the records that the fixture pages reported to `server`.
fn list_records(server: &Server) -> Vec<String> {
    let paths = server.requests().into_iter().map(|request| request.path);
    paths.filter_map(|path| Some(path.strip_prefix("/record?")?.replace("%20", " "))).collect()
}

fn assert_no_file_has(workspace: &Workspace, secret: &str) {
    for entry in walkdir::WalkDir::new(workspace.path("out")).into_iter().flatten() {
        let bytes = std::fs::read(entry.path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{:?}", entry.path());
    }
}

#[test]
fn stdio_checkout_saves_passing_spec_and_scenario() {
    let (lab, foreign_server, workspace) =
        (Lab::start(), Server::with_fixtures(), Workspace::new());
    run_client_script(
        &workspace,
        "stdio.mjs",
        &[("APP", &lab.url()), ("ELSEWHERE", &foreign_server.url())],
    );
    assert_no_file_has(&workspace, "demo123");
    assert!(workspace.read("out/checkout/junit.xml").contains("failures=\"0\""));
    let roamed = workspace.read("out/roam/report.md");
    assert!(roamed.contains("Products (/)"), "the roam signs in as the client did:\n{roamed}");

    let password = [("QA_TYPED_PASSWORD_1", "demo123")];
    workspace.run_playwright("out/checkout", &[], &password).assert_exit_code(0);
    workspace
        .run_qa_with_env(&["explore", "out/checkout/scenario.yaml", "--offline"], &password)
        .assert_exit_code(0);
    assert_eq!((lab.fetch_orders().len(), foreign_server.connection_count()), (0, 0));
}

struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn http_clients_are_authenticated_isolated_and_prompted() {
    let (lab, workspace) = (Lab::start(), Workspace::new());
    let scenario = json!({
        "url": lab.url(), "data": { "Email": "demo@local.test" }, "secrets": { "Password": "${LAB_PASSWORD}" },
        "guardrails": ["Do not visit /addresses"],
    });
    workspace.write("shop.yaml", scenario.to_string());
    let flags = "mcp --headless --offline --port 0 --scenario shop.yaml --output-dir out --allowed-hosts qa.test";
    let mut command = workspace.build_qa_command(&flags.split(' ').collect::<Vec<_>>());
    command.env("QA_MCP_TOKEN", TOKEN).env("LAB_PASSWORD", "demo123").stderr(Stdio::piped());
    let mut qa = ChildGuard(command.spawn().unwrap());
    let mut stderr_lines = BufReader::new(qa.0.stderr.take().unwrap()).lines();
    let url = stderr_lines.next().unwrap().unwrap().replace("Listening on ", "");

    let initialize = json!({
        "jsonrpc": "2.0", "id": 0, "method": "initialize",
        "params": { "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } },
    });
    for (header, value, token, status) in [
        ("host", "qa.test:8931", TOKEN, 200),
        ("host", "other.test", TOKEN, 403),
        ("origin", url.trim_end_matches("/mcp"), TOKEN, 200),
        ("origin", &lab.url(), TOKEN, 403),
        ("origin", "null", TOKEN, 403),
        ("host", "localhost", "", 401),
    ] {
        let request =
            create_http_client().post(&url).header("accept", "application/json, text/event-stream");
        let response = request.header(header, value).bearer_auth(token).json(&initialize).send();
        assert_eq!(response.unwrap().status(), status, "{header}: {value}");
    }

    run_client_script(
        &workspace,
        "http.mjs",
        &[("APP", &lab.url()), ("MCP", &url), ("TOKEN", TOKEN)],
    );
    assert_eq!(lab.fetch_orders().len(), 1);
    assert_no_file_has(&workspace, "demo123");
    assert!(
        workspace
            .read("out/english/junit.xml")
            .contains("tests=\"2\" skipped=\"0\" failures=\"1\"")
    );
    workspace.run_playwright("out/order", &[], &[("LAB_PASSWORD", "demo123")]).assert_exit_code(0);
    assert_eq!(lab.fetch_orders().len(), 2);
}

#[test]
fn each_tool_matches_its_spec() {
    let (server, workspace) = (start_pages_server(), Workspace::new());
    workspace.write("note.txt", "hello");
    run_client_script(&workspace, "tools.mjs", &[("APP", &server.url())]);
    let mut done = list_records(&server);
    assert_eq!(done.pop().unwrap(), "reserved Part 4000");
    let expected = "late, toast, marked true, hovered, size l, gift true, note hi, slow, narrow, narrow, greeted Di, \
                    Write tests in Done, receipt note.txt hello, export, alerted, renamed Taxes, kept";
    assert_eq!(done.join(", "), expected);

    println!("{}", workspace.read("out/tools/scenario.yaml"));
    println!("{}", workspace.read("out/tools/tests/127-0-0-1/tools.spec.ts"));
    workspace.run_playwright("out/tools", &[], &[]).assert_exit_code(0);
    // The spec may end before its last request is sent.
    let replayed = list_records(&server).split_off(done.len() + 1);
    assert_eq!(replayed[..done.len() - 1], done[..done.len() - 1]);
    workspace.run_qa(&["check", "out/tools/scenario.yaml"]).assert_exit_code(0);
}

#[test]
fn client_cannot_weaken_guard() {
    let (server, foreign_server, workspace) =
        (start_pages_server(), start_pages_server(), Workspace::new());
    workspace.write("secrets.env", "# for the tests\nAPI_KEY='tulip&8812 x'\n");
    workspace.write(".hidden", "private");
    run_client_script(
        &workspace,
        "guard.mjs",
        &[("APP", &server.url()), ("ELSEWHERE", &foreign_server.url())],
    );
    assert_eq!(
        (list_records(&server), foreign_server.connection_count()),
        (vec!["untagged".into()], 0)
    );
    assert!(server.requests().iter().all(|request| !request.path.contains("delete")));
    assert_no_file_has(&workspace, "tulip");

    workspace.run_playwright("out/risks", &[], &[("API_KEY", "other")]).assert_exit_code(0);
    assert_eq!(list_records(&server), ["untagged", "untagged"]);
}

#[test]
fn rejects_unsupported_flags() {
    let workspace = Workspace::new();
    workspace.write("bad.env", "A=1\nhunter2\n");
    for (flags, expected_message) in [
        (&["--port", "0", "--host", "0.0.0.0"][..], "token"),
        (&["--port", "0", "--token", "short"], "16"),
        (&["--browser", "firefox"], "supported"),
        (&["--user-data-dir", "profile"], "supported"),
        (&["--guardrail", "Be careful"], "enforced"),
        (&["--allowed-origins", "http://localhost:*"], "supported"),
        (&["--secrets", "bad.env"], "Line 2"),
        (&["--device", "iPhone 1500"], "device"),
        (&["--disposable"], "--allowed-origins"),
    ] {
        let output = workspace.run_qa(&[&["mcp"], flags].concat()).assert_exit_code(2);
        assert!(
            output.stderr.contains(expected_message) && !output.stderr.contains("hunter2"),
            "{}",
            output.stderr
        );
    }
}
