//! The checkout scenario, worded as a chat prompt, on the lab and on differently built shops.

use axum::routing::get;

use crate::support::{Lab, Server, Workspace, build_fixture_router, get_repository_path};

/// Serves the shops in `fixtures/shops/`, with `surcharge` added to each cart's total.
fn serve_shops(surcharge: u32) -> Server {
    let source = format!("var faulty = false, surcharge = {surcharge};");
    let script = async move || ([("content-type", "text/javascript")], source);
    Server::start(build_fixture_router().route("/faulty.js", get(script)))
}

/// Runs the prompt on `url`, and asserts its four answers.
fn assert_answers(url: &str, product: &str, price: &str) -> Workspace {
    let (workspace, scenario) =
        (Workspace::new(), get_repository_path("fixtures/shops/prompt.yaml"));
    workspace
        .run_qa_with_env(&["explore", scenario.to_str().unwrap()], &[("SHOP_URL", url)])
        .assert_exit_code(0);
    let run = workspace.read_json("qa-out/run.json");
    let answers: Vec<_> = (run["goals"][0]["answers"].as_array().unwrap().iter())
        .map(|entry| entry["answer"].as_str().unwrap_or("not answered"))
        .collect();
    assert_eq!(answers[..3], [product, price, price]);
    assert!(answers[3].starts_with("Yes"), "{answers:?}");
    workspace
}

/// Asserts that the spec passes on `correct_url`, and fails on `faulty_url`, whose total is `faulty_total`.
fn assert_spec_checks_total(
    workspace: &Workspace,
    correct_url: &str,
    faulty_url: &str,
    faulty_total: &str,
) {
    let replay = |url| {
        workspace.run_playwright(
            "qa-out",
            &["--reporter=json"],
            &[("SHOP_PASSWORD", "demo123"), ("QA_BASE_URL", url)],
        )
    };
    replay(correct_url).assert_exit_code(0);
    let output = replay(faulty_url).assert_exit_code(1);
    assert_eq!(output.get_failed_step(), "The final cart total");
    assert!(output.stdout.contains(faulty_total), "{}", output.stdout);
}

fn assert_shop_checkout(page: &str, product: &str, price: &str, faulty_total: &str) {
    let (correct, faulty) = (serve_shops(0), serve_shops(10));
    let workspace = assert_answers(&format!("{}/shops/{page}", correct.url()), product, price);
    assert_spec_checks_total(&workspace, &correct.url(), &faulty.url(), faulty_total);
}

#[test]
fn answers_prompt_on_lab() {
    let lab = Lab::start();
    let workspace = assert_answers(&lab.url(), "4K Monitor Pro", "299 EUR");
    assert_spec_checks_total(
        &workspace,
        &lab.url(),
        &crate::explore_command::start_lab_with_wrong_total().url(),
        "1299",
    );
    assert!(lab.fetch_orders().is_empty());
}

#[test]
fn answers_prompt_on_shop_of_plain_divs() {
    assert_shop_checkout("plain.html", "UltraView 27 Monitor", "279 EUR", "289");
}

#[test]
fn answers_prompt_on_shop_with_routes_and_decimal_commas() {
    assert_shop_checkout("outlet.html", "Nordlicht Monitor 24", "249,90 €", "259.9");
}
