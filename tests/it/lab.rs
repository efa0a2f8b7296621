//! The bundled shop: its command, its server, and its page under real Playwright.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use qa::test_api::lab::{Bug, EMAIL, PASSWORD, Product, ShopVariant};
use reqwest::blocking::Response;
use serde_json::{Value, json};

use crate::support::{
    Lab, Server, Workspace, create_http_client, find_free_port, get_repository_path,
};

fn post_json(lab: &Lab, path: &str, cookie: &str, body: &Value) -> Response {
    let request = create_http_client().post(format!("{}/api/{path}", lab.url()));
    request.header("cookie", cookie).json(body).send().unwrap()
}

fn sign_in(lab: &Lab) -> String {
    let response = post_json(lab, "login", "", &json!({ "email": EMAIL, "password": PASSWORD }));
    response.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}

fn build_order(city: &str, lines: Value) -> Value {
    json!({ "delivery": { "name": "Test", "city": city, "address": "1 Road" }, "lines": lines })
}

#[test]
fn prints_served_url() {
    let workspace = Workspace::new();
    for port in [0, find_free_port()] {
        let mut command = workspace.build_qa_command(&["lab", "--port", &port.to_string()]);
        let mut lab = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(lab.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = line.rsplit(' ').next().unwrap();
        let page = create_http_client().get(url).send().and_then(Response::text);
        lab.kill().unwrap();
        lab.wait().unwrap();
        assert!(page.unwrap().contains("<title>AI Browser Lab</title>"));
        assert!(port == 0 || url == format!("http://127.0.0.1:{port}"), "{line}");
    }
}

#[test]
fn reports_port_in_use_with_exit_code_3() {
    let taken = Server::with_fixtures();
    let port = taken.port().to_string();
    let output = Workspace::new().run_qa(&["lab", "--port", &port]).assert_exit_code(3);
    assert!(output.stderr.contains(&format!("port {port} is already in use")), "{output:?}");
}

#[test]
fn ordering_requires_valid_session() {
    let lab = Lab::start();
    let webcam = build_order("Testville", json!([{ "product": "Webcam HD", "quantity": 1 }]));
    let wrong = post_json(&lab, "login", "", &json!({ "email": EMAIL, "password": "guess" }));
    assert_eq!(wrong.status(), 401);
    assert!(!wrong.headers().contains_key("set-cookie"));

    let ended = sign_in(&lab);
    post_json(&lab, "logout", &ended, &json!({}));
    for cookie in ["", "lab_session=made-up", &ended] {
        assert_eq!(post_json(&lab, "orders", cookie, &webcam).status(), 401, "{cookie}");
    }
    assert!(lab.fetch_orders().is_empty());

    let among_others = format!("theme=dark; {}", sign_in(&lab));
    assert_eq!(post_json(&lab, "orders", &among_others, &webcam).status(), 201);
    assert_eq!(lab.fetch_orders().len(), 1);
}

#[test]
fn the_server_validates_and_prices_orders_from_its_own_catalogue() {
    let lab = Lab::with_products(vec![Product::new("Lamp", 19.99), Product::new("Desk", 120)]);
    let cookie = sign_in(&lab);
    let line = |product: &str, quantity: u32| json!({ "product": product, "quantity": quantity });
    for invalid in [
        build_order("  ", json!([line("Lamp", 1)])),
        build_order("Testville", json!([])),
        build_order("Testville", json!([line("Lamp", 0)])),
        build_order("Testville", json!([line("Lamp", 100)])),
        build_order("Testville", json!([line("Webcam HD", 1)])),
    ] {
        assert_eq!(post_json(&lab, "orders", &cookie, &invalid).status(), 422, "{invalid}");
    }
    post_json(
        &lab,
        "orders",
        &cookie,
        &build_order("Testville", json!([line("Lamp", 3), line("Desk", 1)])),
    );
    let totals: Vec<f64> = lab.fetch_orders().iter().map(|order| order.total).collect();
    assert_eq!(totals, [179.97]);
}

#[test]
fn the_page_works_in_a_browser() {
    let lab = Lab::start();
    let workspace = Workspace::new();
    workspace.write("shop.spec.ts", workspace.read(get_repository_path("tests/it/lab.spec.ts")));
    let env = [("LAB_URL", &*lab.url()), ("PLAYWRIGHT_JSON_OUTPUT_NAME", "results.json")];
    workspace.write("package.json", "{}");
    workspace.run_playwright(".", &["--reporter=line,json"], &env).assert_exit_code(0);
    assert_eq!(workspace.read_json("results.json")["stats"]["skipped"], 0);

    let [order] = &lab.fetch_orders()[..] else { panic!("{:?}", lab.fetch_orders()) };
    assert_eq!((order.total, &*order.delivery.city), (299., "Testville"));
    let posted = lab.server.requests().into_iter().filter(|request| request.method == "POST");
    assert_eq!(posted.filter(|request| request.path == "/api/orders").count(), 1);
}

fn start_variant(bug: Option<Bug>, redesign: bool) -> Lab {
    Lab::serve(qa::test_api::lab::build_variant_router(
        qa::test_api::lab::load_products(),
        ShopVariant { bug, redesign },
    ))
}

#[test]
fn each_bug_appears_only_when_enabled() {
    let (clean, redesign) = (Lab::start(), start_variant(None, true));
    let buggy: Vec<_> =
        Bug::all().iter().map(|&bug| (bug, start_variant(Some(bug), false))).collect();
    let bugs: Value = buggy.iter().map(|(bug, lab)| (bug.to_string(), lab.url())).collect();
    let labs = json!({ "clean": clean.url(), "redesign": redesign.url(), "bugs": bugs });

    let workspace = Workspace::new();
    workspace
        .write("bugs.spec.ts", workspace.read(get_repository_path("tests/it/lab.bugs.spec.ts")));
    workspace.write("package.json", "{}");
    workspace
        .run_playwright(".", &["--reporter=line"], &[("LABS", &labs.to_string())])
        .assert_exit_code(0);
}

#[test]
fn lists_bugs_and_rejects_unknown_bug() {
    let workspace = Workspace::new();
    let listed = workspace.run_qa(&["lab", "--list-bugs"]).assert_exit_code(0).stdout;
    assert_eq!(listed.lines().count(), Bug::all().len());
    assert!(listed.lines().all(|line| line.split_whitespace().count() > 3), "{listed}");
    let misspelt =
        workspace.run_qa(&["lab", "--bug", "checkout-validates-name"]).assert_exit_code(2);
    assert!(misspelt.stderr.contains("checkout-validates-only-name"), "{misspelt:?}");
}

#[test]
fn reset_restores_data_and_keeps_session() {
    let lab = Lab::start();
    let cookie = sign_in(&lab);
    let addresses = || {
        let request = create_http_client()
            .get(format!("{}/api/addresses", lab.url()))
            .header("cookie", &cookie);
        request.send().unwrap().json::<Vec<Value>>().unwrap().len()
    };
    let webcam = build_order("Testville", json!([{ "product": "Webcam HD", "quantity": 1 }]));
    post_json(&lab, "orders", &cookie, &webcam);
    let cabin = json!({ "label": "Cabin", "street": "1 Road", "postcode": "12345", "city": "Ely" });
    post_json(&lab, "addresses", &cookie, &cabin);
    assert_eq!((lab.fetch_orders().len(), addresses()), (1, 4));

    let workspace = Workspace::new();
    let reset = |port: u16| workspace.run_qa(&["lab", "--reset", "--port", &port.to_string()]);
    reset(lab.server.port()).assert_exit_code(0);
    assert_eq!((lab.fetch_orders().len(), addresses()), (0, 3));
    assert!(
        reset(Server::with_fixtures().port()).assert_exit_code(3).stderr.contains("no lab answers")
    );
}
