//! Host restrictions on prompts, and the handling of each kind of invalid reply.

use axum::{response::Redirect, routing::get};

use super::*;
use crate::support::find_free_port;

#[test]
fn never_executes_invalid_reply() {
    let click = build_turn(json!({ "do": "click", "control": "Lamp" }));
    let error_reply = |status, text: &str| (status, json!({ "error": { "message": text } }), 0);
    let mut cut = build_click_reply("Lamp");
    cut.1["usage"]["prompt_tokens"] = 40.into();
    let cases = [
        (vec![build_text_reply(format!("<think>{{\"a\": 1}}</think>\n{click}"))], "passed", ""),
        (vec![build_text_reply(format!("```json\n{click}\n```\n\n  "))], "passed", ""),
        (
            vec![build_message_reply(
                json!({ "content": "", "reasoning_content": click.to_string() }),
            )],
            "passed",
            "",
        ),
        (
            vec![
                build_text_reply("I would click Lamp."),
                build_text_reply(""),
                build_text_reply(&click),
            ],
            "passed",
            "",
        ),
        (
            vec![
                error_reply(429, "slow down"),
                error_reply(503, "loading"),
                build_text_reply(&click),
            ],
            "passed",
            "",
        ),
        (
            vec![
                error_reply(400, "reasoning_effort must be low or high"),
                build_text_reply(&click),
            ],
            "passed",
            "",
        ),
        (vec![build_text_reply(json!({ "click": "Lamp" }))], "error", "no usable reply in 3 tries"),
        (vec![build_text_reply("")], "error", "the reply was empty"),
        (vec![build_click_reply("Lantern")], "error", "\"Lantern\" was not offered"),
        (
            vec![build_done_reply("The lamp is lit")],
            "error",
            "none of the things that are possible now",
        ),
        (vec![cut], "error", "the server cut the prompt"),
        (
            vec![error_reply(400, "exceeds the available context size")],
            "error",
            "The prompt is too long",
        ),
        (vec![error_reply(404, "model not found")], "error", "model not found"),
    ];
    let tasks: Vec<_> = ('a'..)
        .take(cases.len())
        .map(|letter| format!("Fiddle until lamp {letter} glows"))
        .collect();
    let scripts = tasks.iter().zip(&cases).map(|(task, (replies, status, _))| {
        (
            &**task,
            replies
                .iter()
                .cloned()
                .chain((*status == "passed").then(|| build_done_reply("")))
                .collect(),
        )
    });
    let mut scripts: Vec<(_, Vec<_>)> = scripts.collect();
    scripts[0].1[0].2 = 6;
    let (desk, model, workspace) = (start_desk_app(), MockModel::start(scripts), Workspace::new());
    let goals =
        tasks.iter().map(|task| json!({ "do": task, "expect": "\"The lamp is lit\" is visible" }));
    workspace.write("s.yaml", build_desk_scenario(&desk, goals.collect()).to_string());

    let output = model.run_qa(&workspace, &EXPLORE).assert_exit_code(3);
    assert_contains(&output.stderr, "Waiting for scripted (5 s)");
    assert_contains(&output.stderr, "(status 429). Trying again in 500ms");
    assert_contains(&output.stderr, "(status 503). Trying again in 1s");
    let traces = read_traces(&workspace);
    for (trace, (_, status, reason)) in traces.iter().zip(cases) {
        assert_outcome(trace, status, reason);
        assert_eq!(trace["usage"]["actions"], if status == "passed" { 2 } else { 1 });
    }
    assert_eq!(traces[3]["usage"]["model_calls"], 4);
    assert_eq!(model.find_prompts(&tasks[7]).len(), 3);
    assert_contains(&model.find_prompts(&tasks[8])[1], "Your last reply was no use");
    assert_eq!(workspace.read_json("out/run.json")["findings"], json!([]));

    let calls = model.list_calls();
    assert!(
        calls
            .iter()
            .all(|call| call["messages"][0] == calls[0]["messages"][0] && call["temperature"] == 0)
    );
    assert_eq!(calls[0]["reasoning_effort"], "none");
    let last = calls.last().unwrap();
    assert!(last.get("reasoning_effort").is_none());
    assert_eq!(last["chat_template_kwargs"]["enable_thinking"], false);
}

#[test]
fn model_hang_or_crash_fails_only_one_goal() {
    let (desk, workspace) = (start_desk_app(), Workspace::new());
    let goals = json!([{ "do": "Fiddle until the lamp glows" }, { "do": "Click \"Lamp\"" }]);
    workspace.write("s.yaml", build_desk_scenario(&desk, goals).to_string());
    let hanging = post(std::future::pending::<()>);
    let dying = post(async || {
        let parts = [Ok("{\"choices\": ["), Err(std::io::Error::other("killed"))];
        axum::body::Body::from_stream(futures_util::stream::iter(parts))
    });
    for (answer, status, reason) in [(hanging, "failed", "budget"), (dying, "error", "model")] {
        let model = MockModel(Server::start(Router::new().route("/v1/chat/completions", answer)));
        model.run_qa(&workspace, &[&EXPLORE[..], &["--budget", "8s"]].concat());
        let traces = read_traces(&workspace);
        assert_outcome(&traces[0], status, reason);
        assert_outcome(&traces[1], "passed", "");
    }
}

#[test]
fn page_content_stays_on_this_machine() {
    // qa treats this host name as remote, though it can only resolve to this test's own server.
    let remote_server = Server::start(Router::new());
    let remote_url = format!("http://gpu.localhost:{}/v1", remote_server.port());
    let (target, tags) = (
        remote_url.clone(),
        json!({ "models": [{ "name": "M:latest", "remote_host": remote_url }] }),
    );
    let (workspace, proxy) = (Workspace::new(), Server::start(Router::new()));
    let doctor = |url: &str| {
        let (proxy, args) = (proxy.url(), ["doctor", "--model", "m", "--model-url", url]);
        workspace.run_qa_with_env(
            &args,
            &[
                ("HTTP_PROXY", &proxy),
                ("http_proxy", &proxy),
                ("no_proxy", ""),
                ("NO_PROXY", ""),
                ("QA_MODEL_KEY", "k3y"),
            ],
        )
    };
    let model = MockModel::start(vec![("", vec![build_text_reply(json!({ "ready": "yes" }))])]);
    let here = format!("{}/v1/chat/completions", model.0.url());
    let relay = Server::start(
        Router::new()
            .route("/here/v1/chat/completions", post(async move || Redirect::temporary(&here)))
            .route("/away/v1/chat/completions", post(async move || Redirect::temporary(&target)))
            .route("/alias/api/tags", get(async move || Json(tags))),
    );
    assert_contains(doctor(&model.0.url()).assert_exit_code(0).stdout, "kept to a schema");
    assert_eq!(model.0.requests()[1].headers["authorization"], "Bearer k3y");
    doctor(&format!("{}/here/v1", relay.url())).assert_exit_code(0);
    for path in ["away", "alias"] {
        assert_contains(
            doctor(&format!("{}/{path}/v1", relay.url())).assert_exit_code(3).stdout,
            "--allow-remote-model gpu.localhost",
        );
    }
    assert!(!relay.requests().iter().any(|request| request.path == "/alias/v1/chat/completions"));
    assert_contains(doctor(&remote_url).assert_exit_code(2).stderr, "would leave this machine");
    assert_eq!((proxy.connection_count(), remote_server.connection_count()), (0, 0));

    let closed = format!("http://127.0.0.1:{}", find_free_port());
    workspace.write(".qa-home/config.yaml", format!("model: m\nmodel_url: {closed}\n"));
    assert_contains(
        workspace.run_qa(&["doctor"]).assert_exit_code(3).stdout,
        "Is the server running?",
    );
    workspace.run_qa_with_env(&["doctor"], &[("QA_MODEL_URL", &model.0.url())]).assert_exit_code(0);
    workspace.write(".qa-home/config.yaml", "modle: m\n");
    assert_contains(workspace.run_qa(&["doctor"]).assert_exit_code(2).stderr, "modle");
}
