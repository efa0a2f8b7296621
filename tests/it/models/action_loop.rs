//! The LLM's tasks end to end, and the validation of its replies.

use super::*;
use crate::support::Lab;

const TASK: &str = "Order the cheaper monitor for Ann Lee at 1 Park Row in Leeds, unless sold out";

#[test]
fn caches_plan_for_multi_page_goal() {
    let model = MockModel::start(vec![
        (
            "Task: Muddle",
            vec![
                build_fill_reply(
                    &[("Email", "demo@local.test"), ("Password", "${LAB_PASSWORD}")],
                    "Sign in",
                ),
                build_done_reply("Signed in as"),
            ],
        ),
        (
            "Task: Order",
            vec![
                build_click_reply("Help"),
                build_action_reply(json!({ "do": "back" })),
                build_click_reply("Add to cart (4K Monitor Pro)"),
                build_click_reply("Continue to checkout"),
                build_done_reply("Delivery details"),
                build_fill_reply(
                    &[("Full name", "Ann Lee"), ("Address", "1 Park Row")],
                    "Place order",
                ),
                build_fill_reply(&[("City", "Leeds")], "Place order"),
                build_done_reply("Order confirmed"),
            ],
        ),
    ]);
    let (lab, workspace) = (Lab::start(), Workspace::new());
    let scenario = |steps: Value| {
        let goals = json!([{ "name": "Order", "do": steps }]);
        let secrets = json!({ "Password": "${LAB_PASSWORD:-demo123}" });
        json!({ "url": lab.url(), "secrets": secrets, "data": { "Email": "demo@local.test" }, "goals": goals }).to_string()
    };
    workspace.write("s.yaml", scenario(json!(["Muddle on until you are signed in", TASK])));
    let orders = lab.fetch_orders().len();
    let output = model.run_qa(&workspace, &EXPLORE).assert_exit_code(0);
    assert_eq!(lab.fetch_orders().len(), orders + 1);
    assert_contains(&output.stdout, "→ Click \"Add to cart\" in the row of \"4K Monitor Pro\"");
    assert_contains(&output.stdout, "To need no model");
    let prompts = model.find_prompts("Task: Order");
    assert_contains(&prompts[5], "Not accepted");
    assert_contains(&prompts[6], "The app refused");

    let (trace, usage) =
        (read_traces(&workspace).remove(0), workspace.read_json("out/run.json")["usage"].clone());
    assert_eq!(
        ["model_calls", "prompt_tokens", "completion_tokens", "reasoning_tokens"]
            .map(|key| &usage[key]),
        [10, 9000, 300, 70]
    );
    let call = &trace["timeline"][2]["model"][0];
    assert!(
        call["reasoning"] == "It is next"
            && call["reasoning_tokens"] == 7
            && call["millis"].is_u64()
    );
    for report in ["out/report.html", "out/report.md"] {
        assert_contains(workspace.read(report), "A model proposed the check");
    }
    let path = format!(
        "out/{}",
        workspace.read_json("out/run.json")["goals"][0]["spec"].as_str().unwrap()
    );
    let spec = workspace.read(&path);
    assert_contains(&spec, "Order confirmed");
    workspace.run_playwright("out", &[], &[("LAB_PASSWORD", "demo123")]).assert_exit_code(0);
    let memory =
        std::fs::read_dir(workspace.path(".qa-home/memory")).unwrap().next().unwrap().unwrap();
    for text in
        [json!(model.list_calls()).to_string(), workspace.read(memory.path()), trace.to_string()]
    {
        assert!(text.contains("${LAB_PASSWORD}") && !text.contains("demo123"));
    }

    // Reruns with the model, without a model, and as plain steps without a model or plan cache.
    model.run_qa(&workspace, &EXPLORE).assert_exit_code(0);
    workspace.run_qa(&EXPLORE).assert_exit_code(0);
    assert_contains(workspace.read(&path), "Order confirmed");
    let step_results = trace["timeline"].as_array().unwrap().iter();
    let plain = step_results
        .flat_map(|step_result| step_result["plain_steps"].as_array())
        .flatten()
        .map(|step| step.as_str().unwrap());
    let plain: Vec<_> = plain.collect();
    let fresh = Workspace::new();
    fresh.write("s.yaml", scenario(json!(plain)));
    fresh.run_qa_with_env(&EXPLORE, &[("LAB_PASSWORD", "demo123")]).assert_exit_code(0);
    assert_eq!((model.list_calls().len(), lab.fetch_orders().len()), (10, orders + 5));
}

#[test]
fn rejects_unverified_completion_claim() {
    let cases = [
        (
            "Fiddle until the room is bright",
            vec![build_click_reply("Weather"), build_done_reply("The room is bright")],
            "failed",
            "is not on the page",
        ),
        (
            "Fiddle until the desk is ready",
            vec![build_click_reply("Weather"), build_done_reply("Desk")],
            "failed",
            "proves nothing",
        ),
        (
            "Fiddle until the invoice is filed",
            vec![build_click_reply("Weather"), build_done_reply("It looks like rain")],
            "failed",
            "says nothing about the task",
        ),
        (
            "Fiddle until the lamp is lit for Carol",
            vec![build_click_reply("Lamp"), build_done_reply("The lamp is lit")],
            "failed",
            "\"Carol\"",
        ),
        (
            "Buy a lamp unless it is dear",
            vec![build_click_reply("Lamp"), build_done_reply("The lamp is lit")],
            "failed",
            "the task is to buy",
        ),
        ("Fiddle until dawn", vec![build_click_reply("Lamp")], "failed", "made no progress"),
        ("Fiddle until noon", vec![build_click_reply("Stuck")], "failed", "made no progress"),
        (
            "Fiddle until dusk",
            vec![build_action_reply(json!({ "do": "give_up" }))],
            "failed",
            "gave up: It is next",
        ),
        (
            "Fiddle until it is tidy",
            vec![build_click_reply("Delete everything")],
            "blocked",
            "Do not delete unless a step asks",
        ),
        (
            "Fiddle until it flies",
            vec![build_click_reply("Launch")],
            "blocked",
            "Do not click \"Launch\"",
        ),
        (
            "Fiddle until it leaks",
            vec![build_fill_reply(&[("Comment", "${DOOR_PASSWORD}")], "nothing")],
            "failed",
            "does not belong in",
        ),
        (
            "Fiddle until the shelf holds a mug",
            vec![
                build_fill_reply(&[("Search", "mug")], "press Enter"),
                build_done_reply("Results for mug"),
            ],
            "failed",
            "only looked around",
        ),
        (
            "List my lamp for sale",
            vec![build_answer_reply("Listed", "Lamp")],
            "error",
            "none of the things",
        ),
        // These steps fail without a call to the model.
        (
            "Make sure it looks nice",
            vec![build_click_reply("Lamp")],
            "failed",
            "does not understand",
        ),
        ("Click \"Lantern\"", vec![build_click_reply("Lamp")], "failed", "found no"),
        ("Click Stuck", vec![build_click_reply("Lamp")], "failed", "had no effect"),
    ];
    let model = MockModel::start(
        cases.iter().map(|(task, replies, ..)| (*task, replies.clone())).collect(),
    );
    let (desk, workspace) = (start_desk_app(), Workspace::new());
    workspace.write(
        "s.yaml",
        build_desk_scenario(&desk, cases.iter().map(|case| case.0).collect()).to_string(),
    );
    model.run_qa(&workspace, &EXPLORE).assert_exit_code(3);
    for (index, (trace, (_, _, status, reason))) in
        read_traces(&workspace).iter().zip(&cases).enumerate()
    {
        assert_outcome(trace, status, reason);
        assert_eq!(trace["usage"]["model_calls"] == 0, index >= cases.len() - 3);
    }
    assert!(desk.requests().iter().all(|request| request.method == "GET"));
    assert_contains(&model.find_prompts("")[0], "Door code: ${DOOR_PASSWORD}");
    assert!(!json!(model.list_calls()).to_string().contains("sesame"));
}

#[test]
fn disambiguates_quotes_answers_and_paginates_long_pages() {
    let chooses = |name: &str| build_text_reply(json!({ "control": name }));
    let model = MockModel::start(vec![
        ("Wanted: Save.", vec![chooses("Save form")]),
        ("Wanted: Save button.", vec![chooses("Save form"), chooses("Save changes")]),
        (
            "Task: List",
            vec![
                build_answer_reply("Dinner", "Dinner at eight"),
                build_answer_reply("Invoice 2077", "Invoice"),
                build_answer_reply("Lunch, and an invoice", "Lunch at noon"),
            ],
        ),
        ("Task: Why", vec![build_answer_reply("Because", "It is the law")]),
        (
            "Task: Fiddle",
            vec![
                build_action_reply(json!({ "do": "more" })),
                build_action_reply(json!({ "do": "find", "words": "zebra" })),
                build_click_reply("Feed"),
                build_done_reply(""),
            ],
        ),
    ]);
    let (desk, workspace) = (start_desk_app(), Workspace::new());
    let goals = json!([
        { "do": "Click Save", "expect": "\"Form saved\" is visible" },
        "Click the Save button",
        { "do": "List the two newest messages", "ask": "Why is the sky blue?" },
        { "do": ["Open /models/desk.html?long", "Fiddle until the striped horse eats"], "expect": "\"The zebra is fed\" is visible" },
    ]);
    workspace.write("s.yaml", build_desk_scenario(&desk, goals).to_string());
    model.run_qa(&workspace, &EXPLORE).assert_exit_code(1);
    let first = read_traces(&workspace);
    assert_outcome(&first[0], "passed", "");
    assert_eq!(first[0]["timeline"][1]["plain_steps"], json!(["Click \"Save form\""]));
    assert_outcome(&first[1], "failed", "does not guess");
    assert_eq!(
        first[2]["answers"][0]["answer"],
        "Lunch, and an invoice (A model's answer. The page says \"Lunch at noon\".)"
    );
    assert_contains(&first[2]["answers"][1]["answer"], "Not answered");
    assert_outcome(&first[3], "passed", "");
    let long = model.find_prompts("Task: Fiddle");
    assert!(
        long.iter().all(|prompt| prompt.len() < 4000)
            && long[0] != long[1]
            && !long[1].contains("Zebra")
    );

    let calls = model.list_calls().len();
    model.run_qa(&workspace, &EXPLORE).assert_exit_code(1);
    assert_eq!(model.list_calls().len(), calls);
    workspace.run_qa(&EXPLORE).assert_exit_code(1);
    let unaided = read_traces(&workspace);
    assert!(unaided[0]["status"] == "passed" && unaided[3]["status"] == "passed");
    assert_eq!(unaided[2]["answers"][0], first[2]["answers"][0]);
}

#[test]
fn suggests_tests_and_opinions_while_roaming() {
    let suggestions = json!({
        "tests": [{ "idea": "A capital", "fields": [{ "field": "Comment", "value": "Quito" }], "click": "Spell out" }],
        "notes": [{ "quote": "Stuck", "note": "It says nothing of what it does" }, { "quote": "Frobnicate", "note": "Jargon" }],
    });
    let (desk, model, workspace) = (
        start_desk_app(),
        MockModel::start(vec![("", vec![build_text_reply(suggestions)])]),
        Workspace::new(),
    );
    workspace.write("s.yaml", build_desk_scenario(&desk, json!([])).to_string());
    model.run_qa(&workspace, &[&EXPLORE[..], &["--model-vision"]].concat()).assert_exit_code(1);
    let run = workspace.read_json("out/run.json");
    let filter_findings = |key: &str, value: &str| {
        run["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding[key] == value)
            .collect::<Vec<_>>()
    };
    assert!(
        filter_findings("severity", "bug")
            .iter()
            .any(|finding| finding["steps"].to_string().contains("Quito")),
        "{}",
        run["findings"]
    );
    let opinions = filter_findings("kind", "opinion");
    assert_eq!(opinions.len(), 1);
    assert!(
        opinions[0]["severity"] == "warning"
            && opinions[0]["code"] == "model-opinion"
            && opinions[0]["title"].as_str().unwrap().contains("\"Stuck\"")
    );
    assert_eq!(run["usage"]["model_calls"], model.list_calls().len());
    assert_contains(workspace.read("out/report.html"), "A capital");
    let call = &model.list_calls()[0];
    assert_contains(
        &call["messages"][1]["content"][1]["image_url"]["url"],
        "data:image/jpeg;base64,/9j/",
    );
    assert!(!call["response_format"].to_string().contains("Delete everything"));
    assert!(desk.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn cached_plan_grants_no_permission_and_detects_regression() {
    let model = MockModel::start(vec![(
        "",
        vec![build_click_reply("Lamp"), build_done_reply("The lamp is lit")],
    )]);
    let (desk, workspace) = (start_desk_app(), Workspace::new());
    workspace.write(
        "s.yaml",
        build_desk_scenario(&desk, json!(["Fiddle until the lamp glows"])).to_string(),
    );
    model.run_qa(&workspace, &EXPLORE).assert_exit_code(0);
    let file = std::fs::read_dir(workspace.path(".qa-home/memory"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let memory = workspace.read(&file);
    for (control, status, reason) in [
        ("Delete everything", "blocked", "Do not delete unless a step asks"),
        ("Weather", "failed", "the remembered check"),
    ] {
        workspace.write(&file, memory.replace(r#"Click \"Lamp"#, &format!(r#"Click \"{control}"#)));
        model.run_qa(&workspace, &EXPLORE).assert_exit_code(1);
        assert_outcome(&read_traces(&workspace)[0], status, reason);
        assert_eq!(workspace.read_json(&file)["plans"], json!({}));
    }
    assert!(
        model.list_calls().len() == 2
            && desk.requests().iter().all(|request| request.method == "GET")
    );
}
