//! `qa verify`, `qa generate` and `qa report` on runs that the tests construct.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{response::Html, routing::get};
use qa::test_api::{
    runner::load::{Overrides, load_scenario as load_scenario_file},
    scenario::Scenario,
    trace::*,
};
use serde_json::json;

use super::builders::*;
use crate::support::{Server, Workspace, build_fixture_router, find_free_port};

fn load_scenario(workspace: &Workspace, yaml: &str) -> Scenario {
    load_scenario_file(&workspace.write("shop.yaml", yaml), &Overrides::default()).unwrap()
}

fn build_save_trace(name: &str, value: Text) -> Trace {
    let fill = build_action_step(Action::Fill { on: build_label_locator("Note"), value });
    let save = RecordedAction {
        writes: vec![build_endpoint("PUT", "/api/notes/*")],
        ..build_click_action(build_button_locator("Save"))
    };
    build_passed_trace(
        name,
        [("Save", vec![build_goto_step("/spec-actions.html"), fill, Step::Action(save)])],
    )
}

fn list_saved_notes(server: &Server) -> Vec<String> {
    let saved = server.requests().into_iter().filter(|request| request.method == "PUT");
    saved.map(|request| request.body).collect()
}

fn read_verdicts(workspace: &Workspace) -> serde_json::Value {
    let run = workspace.read_json("out/run.json");
    let verified = run["goals"].as_array().unwrap().iter().map(|goal| &goal["verified"][0]);
    verified.map(|result| json!([result["verdict"], result["passes"], result["runs"]])).collect()
}

#[test]
fn reports_passed_failed_and_flaky_specs_without_secrets() {
    let visits = Arc::new(AtomicUsize::new(0));
    let coin =
        async move || Html(["<h1>Heads", "<h1>Tails"][visits.fetch_add(1, Ordering::SeqCst) % 2]);
    let server = Server::start(build_fixture_router().route("/coin", get(coin)));
    let workspace = Workspace::new();
    let secrets = "secrets:\n  Code: ${SPEC_CODE:-k7\"Vq.91(zebra}";
    let scenario =
        load_scenario(&workspace, &format!("url: {}\ntimeout: 1s\n{secrets}", server.url()));
    let toss = build_passed_trace(
        "Toss",
        [("Look", vec![build_goto_step("/coin"), expect_text(build_css_locator("h1"), "Heads")])],
    );
    let cart = build_passed_trace(
        "Cart",
        [(
            "Look",
            vec![
                build_goto_step("/spec-checks.html"),
                expect_text(build_css_locator("h1"), "Your cart"),
            ],
        )],
    );
    let fill = build_action_step(Action::Fill {
        on: build_label_locator("Note"),
        value: build_secret_text("SPEC_CODE"),
    });
    let near = Text([build_secret_text("SPEC_CODE").0, Text::from("!").0].concat());
    let differs = Step::Assertion(Assertion::Value {
        on: build_label_locator("Note"),
        value: near,
        negated: false,
    });
    let leak = build_passed_trace(
        "Leak",
        [("Compare", vec![build_goto_step("/spec-actions.html"), fill, differs])],
    );
    let unreached = Trace::new("Unreached", Status::Failed, "No such button");
    let traces = [toss, cart, leak, build_save_trace("Save", "a".into()), unreached];
    store_run(&workspace, traces.map(|trace| (&scenario, trace)));
    workspace.write("out/test-results/mine.txt", "mine");

    let output = workspace
        .run_qa_with_env(&["verify", "out", "--repeat", "2"], &[("FORCE_COLOR", "1")])
        .assert_exit_code(1);
    let expected = json!([
        ["flaky", 1, 2],
        ["passed", 2, 2],
        ["failed", 0, 2],
        ["skipped", 0, 0],
        [null, null, null]
    ]);
    assert_eq!(read_verdicts(&workspace), expected, "{output:?}");
    assert!(list_saved_notes(&server).is_empty());
    for expected_text in ["At the step: Compare", "Received: \"${SPEC_CODE}\"", "--writes"] {
        assert!(output.stdout.contains(expected_text), "{}", output.stdout);
    }
    assert!(!format!("{output:?}").contains("zebra"));
    for file in walkdir::WalkDir::new(workspace.path("out")).into_iter().flatten() {
        let text = std::fs::read_to_string(file.path()).unwrap_or_default();
        assert!(!text.contains("zebra"), "{}", file.path().display());
    }
    assert_eq!(workspace.read("out/test-results/mine.txt"), "mine");
    assert!(workspace.read("out/junit.xml").contains(r#"type="flaky""#));
    assert!(
        workspace
            .run_qa(&["report", "out"])
            .assert_exit_code(1)
            .stdout
            .contains("(1 of 2 in chromium)")
    );
}

#[test]
fn writing_spec_requires_permission_and_resets_data() {
    let (local, staging) = (Server::with_fixtures(), Server::with_fixtures());
    let workspace = Workspace::new();
    let rest =
        "disposable: true\nreset: echo fresh >> resets\ndata:\n  City: Ulm\n  Wort: geheim-4711";
    let scenario = load_scenario(&workspace, &format!("url: {}\n{rest}", local.url()));
    let mut trace = build_save_trace("Save", build_secret_text("SPEC_WORT"));
    trace.secrets = vec![SecretSource { variable: "SPEC_WORT".into(), typed_value: Some(1) }];
    store_run(&workspace, [(&scenario, trace)]);

    workspace.run_qa(&["verify", "out", "--repeat", "2"]).assert_exit_code(0);
    assert_eq!(list_saved_notes(&local), ["geheim-4711"; 2]);
    assert_eq!(workspace.read("resets").lines().count(), 2);

    let staging_url = format!("http://staging.localhost:{}", staging.port());
    let refused = workspace.run_qa(&["verify", "out", "--url", &staging_url]).assert_exit_code(2);
    assert!(refused.stdout.contains("--writes") && staging.connection_count() == 0, "{refused:?}");
    assert_eq!(read_verdicts(&workspace), json!([["passed", 2, 2]]));

    workspace.run_qa(&["verify", "out", "--url", &staging.url(), "--writes"]).assert_exit_code(0);
    assert_eq!(list_saved_notes(&staging), ["geheim-4711"]);
    assert_eq!(workspace.read("resets").lines().count(), 2);
}

#[test]
fn serves_app_and_reports_setup_errors_without_verdict() {
    let (workspace, port) = (Workspace::new(), find_free_port());
    let url = format!("http://127.0.0.1:{port}");
    let scenario = load_scenario(&workspace, &format!("url: {url}\nserve: qa lab --port {port}"));
    let shown = Step::Assertion(Assertion::Visible { on: build_label_locator("Email") });
    let spec = store_run(
        &workspace,
        [(&scenario, build_passed_trace("Open", [("Open", vec![build_goto_step("/"), shown])]))],
    )
    .specs
    .remove(0);
    workspace.run_qa(&["verify", "out"]).assert_exit_code(0);

    let fails = |args: &[&str], exit, expected_text: &str| {
        let stderr =
            workspace.run_qa(&[&["verify", "out"], args].concat()).assert_exit_code(exit).stderr;
        assert!(stderr.contains(expected_text), "{stderr}");
    };
    fails(&["--url", &url], 3, "REFUSED");
    workspace.write(&spec, "test(");
    fails(&["--url", &url], 2, "SyntaxError");
    std::fs::remove_file(&spec).unwrap();
    fails(&[], 2, "generate");
    assert_eq!(read_verdicts(&workspace), json!([["passed", 1, 1]]));

    // Node cannot resolve Playwright from this directory.
    let isolated_directory = tempfile::tempdir().unwrap();
    let isolated_directory = isolated_directory.path().to_str().unwrap();
    workspace.run_qa(&["report", "out", "--out", isolated_directory]).assert_exit_code(0);
    let output = workspace
        .run_qa_with_env(&["verify", isolated_directory, "--offline"], &[("NODE_PATH", "")])
        .assert_exit_code(3);
    assert!(output.stderr.contains("--offline"), "{output:?}");
}

#[test]
fn regenerates_specs_with_custom_templates() {
    let workspace = Workspace::new();
    let scenario = build_scenario("Shop", "http://127.0.0.1");
    let spec =
        store_run(&workspace, [(&scenario, build_save_trace("Save", "a".into()))]).specs.remove(0);
    let built_in = workspace.read(&spec);

    workspace.write("mine/spec.ts.j2", "\u{feff}// {{ scenario }}\r\n// {{ name | ts }}\r\n");
    workspace.run_qa(&["generate", "out", "--templates", "mine"]).assert_exit_code(0);
    assert_eq!(workspace.read(&spec), "// Shop\n// 'Save'\n");

    workspace.write("mine/spec.ts.j2", "\n{{ nmae }}");
    let output = workspace.run_qa(&["generate", "out", "--templates", "mine"]).assert_exit_code(2);
    assert!(output.stderr.contains("spec.ts.j2:2"), "{output:?}");
    assert_eq!(workspace.read(&spec), "// Shop\n// 'Save'\n");

    workspace.run_qa(&["generate", "out"]).assert_exit_code(0);
    assert_eq!(workspace.read(&spec), built_in);
    assert!(
        workspace.run_qa(&["generate", "mine"]).assert_exit_code(2).stderr.contains("run.json")
    );
}
