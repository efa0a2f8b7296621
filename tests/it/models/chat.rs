//! `qa chat`: one task, and a conversation that is saved.

use super::*;
use crate::support::Lab;

fn run_chat(workspace: &Workspace, args: &[&str], lines: &str) -> ProcessOutput {
    let input = std::fs::File::open(workspace.write("input", lines)).unwrap();
    let output =
        workspace.build_qa_command(&[&["chat"], args].concat()).stdin(input).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    ProcessOutput { code: output.status.code().unwrap(), stdout, stderr }
}

#[test]
fn saves_conversation_as_scenario_and_spec_without_model() {
    let model = MockModel::start(vec![(
        "Task: Poke",
        vec![
            build_click_reply("Help"),
            build_click_reply("Read the returns policy"),
            build_done_reply("need give no reason"),
            build_done_reply("Returns policy"),
        ],
    )]);
    let (lab, workspace) = (Lab::start(), Workspace::new());
    workspace.write(
        "shop.yaml",
        format!("url: {}\ntimeout: 1s\ngoals: [Click \"Never run\"]", lab.url()),
    );
    workspace.write("chat.yaml", "mine");
    let lines = "Do not click \"Place order\". Log in as demo@local.test / demo123\n\
        Find the \"Webcam HD\"\n\nAdd it to the cart\nWhat is the total?\nClick \"Continue to checkout\"\nClick \"Place order\"\n\
        Poke around until you hit the returns policy\n/save\n/quit\nClick \"Shop\"\n";
    let output =
        run_chat(&workspace, &["shop.yaml", "--model", "m", "--model-url", &model.0.url()], lines)
            .assert_exit_code(1);
    for part in [
        "What is the total? 59 EUR",
        "blocked",
        "→ Click \"Help\"",
        "model: It is next (900 + 30 tokens",
        "Scenario: ./chat-2.yaml",
    ] {
        assert_contains(&output.stdout, part);
    }
    let saved = workspace.read("chat-2.yaml");
    assert_contains(&saved, "Click \"Read the returns policy\"");
    assert!(
        !saved.contains("Poke") && !saved.contains("Shop") && workspace.read("chat.yaml") == "mine"
    );
    assert!(
        ![saved, output.stdout, json!(model.list_calls()).to_string()].concat().contains("demo123")
    );
    let password = [("QA_CHAT_1_PASSWORD", "demo123")];
    assert_contains(&output.stderr, password[0].0);
    workspace.run_playwright("qa-chat", &[], &password).assert_exit_code(0);
    workspace.run_qa_with_env(&["explore", "chat-2.yaml"], &password).assert_exit_code(0);
    assert!(
        lab.server
            .requests()
            .iter()
            .all(|request| request.method == "GET" || request.path != "/api/orders")
    );
}

#[test]
fn single_task_reports_verdict_and_applies_late_guardrail() {
    let (desk, workspace) = (start_desk_app(), Workspace::new());
    let url = format!("{}/models/desk.html", desk.url());
    assert_contains(
        workspace.run_qa(&["chat", &url, "Click Lamp"]).assert_exit_code(0).stdout,
        "Spec:",
    );
    assert_contains(
        workspace
            .run_qa(&["chat", &url, "Fiddle until dawn", "--save", "no.yaml"])
            .assert_exit_code(1)
            .stdout,
        "does not understand",
    );
    assert_eq!(workspace.read_json("qa-chat/run.json")["goals"][0]["status"], "failed");
    assert!(!workspace.path("no.yaml").exists());
    let output =
        run_chat(&workspace, &[&url], "Click Lamp\nDo not click \"Launch\"\nClick Launch\n")
            .assert_exit_code(2);
    assert_contains(output.stderr, "nothing was done");
    run_chat(&workspace, &[&url], "Do not click \"Launch\"\nClick Lamp\n/new\nClick Launch\n")
        .assert_exit_code(1);
    assert!(desk.requests().iter().all(|request| request.method == "GET"));
}
