//! `qa explore scenarios/checkout.yaml`, and the spec that it generates.

mod plan_cache;
mod termination;

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    middleware::{Next, from_fn},
};
use qa::test_api::lab::{Product, build_router, load_products};

use crate::support::{Lab, Workspace, find_free_port, get_repository_path};

fn get_checkout_path() -> String {
    get_repository_path("scenarios/checkout.yaml").display().to_string()
}

fn read_answers(workspace: &Workspace) -> Vec<String> {
    let run = workspace.read_json("qa-out/run.json");
    let answers = run["goals"][0]["answers"].as_array().unwrap().iter();
    answers.map(|entry| entry["answer"].as_str().unwrap().to_owned()).collect()
}

/// The lab, with `from` in its script replaced.
fn start_faulty_lab(from: &'static str, to: &'static str) -> Lab {
    Lab::serve(build_router(load_products()).layer(from_fn(
        move |request: Request, next: Next| async move {
            let is_script = request.uri().path() == "/app.js";
            let response = next.run(request).await;
            if !is_script {
                return response;
            }
            let (mut head, body) = response.into_parts();
            let script =
                String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
            assert!(script.contains(from));
            head.headers.remove("content-length");
            axum::response::Response::from_parts(head, Body::from(script.replace(from, to)))
        },
    )))
}

pub fn start_lab_with_wrong_total() -> Lab {
    start_faulty_lab("euros(total)", "euros(total + 1000)")
}

#[test]
fn checkout_serves_the_lab_passes_and_answers() {
    let (workspace, port) = (Workspace::new(), find_free_port());
    let output = workspace
        .run_qa_with_env(&["explore", &get_checkout_path()], &[("LAB_PORT", &port.to_string())])
        .assert_exit_code(0);

    let answers = read_answers(&workspace);
    assert_eq!(answers[..3], ["4K Monitor Pro", "299 EUR", "299 EUR"]);
    assert!(answers[3].starts_with("Yes"), "{answers:?}");
    assert_eq!(workspace.read_json("qa-out/run.json")["usage"]["model_calls"], 0);
    assert!(workspace.read("qa-out/junit.xml").contains(r#"tests="1""#));
    assert!(output.stdout.contains("✓ Sign in") && !output.stdout.contains('\x1b'));
    assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err(), "the lab still runs");
}

#[test]
fn spec_passes_on_working_shop_and_fails_on_broken_shop() {
    let (workspace, lab) = (Workspace::new(), Lab::start());
    workspace.run_qa(&["explore", &get_checkout_path(), "--url", &lab.url()]).assert_exit_code(0);
    workspace.run_tsc("qa-out").assert_exit_code(0);
    workspace.run_eslint("qa-out").assert_exit_code(0);

    let replay = |lab: &Lab, args: &[&str]| {
        let env = [("LAB_PASSWORD", qa::test_api::lab::PASSWORD), ("QA_BASE_URL", &lab.url())];
        workspace.run_playwright("qa-out", args, &env)
    };
    assert!(replay(&lab, &["--repeat-each=3"]).assert_exit_code(0).stdout.contains("3 passed"));
    assert!(lab.fetch_orders().is_empty());
    replay(&Lab::with_products(load_products().into_iter().rev().collect()), &[])
        .assert_exit_code(0);

    let dead_button = start_faulty_lab("() => addToCart(product)", "() => {}");
    for (lab, step) in
        [(start_lab_with_wrong_total(), "The total is"), (dead_button, "Add the cheapest")]
    {
        let output = replay(&lab, &["--reporter=json"]).assert_exit_code(1);
        assert!(output.get_failed_step().starts_with(step), "{}", output.stdout);
    }
}

#[test]
fn selects_product_across_catalogues_and_wordings() {
    let catalogue = [
        ("Studio Monitor 32", 1099.0),
        ("Office Monitor 27", 219.0),
        ("Desk Lamp", 19.0),
        ("Travel Monitor 15", 179.5),
        ("Curved Monitor 34", 350.0),
    ];
    let lab = Lab::with_products(catalogue.map(|(name, price)| Product::new(name, price)).into());
    let original = std::fs::read_to_string(get_checkout_path()).unwrap();
    let reworded = original
        .replace("Look for monitors under 350 EUR.", "Search for monitors below 350 EUR.")
        .replace(
            "Add the cheapest one to the cart and",
            "Put the most expensive one in the cart, then",
        );
    for (scenario, product, price) in
        [(original, "Travel Monitor 15", "179.50 EUR"), (reworded, "Office Monitor 27", "219 EUR")]
    {
        let workspace = Workspace::new();
        workspace.write("shop.yaml", scenario.replace("299 EUR", price));
        workspace.run_qa(&["explore", "shop.yaml", "--url", &lab.url()]).assert_exit_code(0);
        assert_eq!(read_answers(&workspace)[..3], [product, price, price]);
    }
    assert!(lab.fetch_orders().is_empty());
}

#[test]
fn failed_goal_removes_previous_spec() {
    let workspace = Workspace::new();
    workspace
        .run_qa(&["explore", &get_checkout_path(), "--url", &Lab::start().url()])
        .assert_exit_code(0);
    let spec =
        workspace.read_json("qa-out/run.json")["goals"][0]["spec"].as_str().unwrap().to_owned();

    workspace
        .run_qa(&["explore", &get_checkout_path(), "--url", &start_lab_with_wrong_total().url()])
        .assert_exit_code(1);
    let goal = &workspace.read_json("qa-out/run.json")["goals"][0];
    assert_eq!(goal["status"], "failed");
    assert!(goal["spec"].is_null() && !workspace.path("qa-out").join(spec).exists());
    assert!(workspace.read("qa-out/junit.xml").contains("<failure"));
}

#[test]
fn tries_wrong_password_once() {
    let (workspace, lab) = (Workspace::new(), Lab::start());
    let scenario = std::fs::read_to_string(get_checkout_path()).unwrap();
    workspace.write("shop.yaml", scenario.replace("goals:\n", "goals:\n  - Reload\n  - Go back\n"));
    let args = ["explore", "shop.yaml", "--url", &lab.url(), "--jobs", "3"];
    let output =
        workspace.run_qa_with_env(&args, &[("LAB_PASSWORD", "not-the-one")]).assert_exit_code(1);

    assert!(output.stdout.contains("1 failed, 2 blocked"), "{}", output.stdout);
    assert!(!output.stdout.contains("not-the-one"));
    assert_eq!(
        lab.server.requests().iter().filter(|request| request.path == "/api/login").count(),
        1
    );
}
