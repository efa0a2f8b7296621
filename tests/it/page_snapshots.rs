//! Keeps `fixtures/snapshots/` equal to what the page script produces. See the README there.

use std::{env, fs, path::Path, sync::Arc};

use axum::routing::get;
use indexmap::IndexSet;
use qa::test_api::{
    browser::Browser,
    page::{NodeAttributes, Page},
    scenario::Scenario,
    session::{Authorization, Session, SessionOptions},
    trace::{Action, StepPhase},
};
use serde_json::{Value, json};

use crate::support::{Server, build_fixture_router};

/// The name of each snapshot, and the path of its page.
const PAGES: [(&str, &str); 6] = [
    ("books", "/lists/books.html"),
    ("invoice", "/lists/bill.html"),
    ("inbox", "/pages/inbox.html"),
    ("order_form", "/pages/tables.html"),
    ("shipping", "/pages/selects.html"),
    ("sign_in", "/shops/plain.html"),
];

/// Returns `attributes` as JSON, without the fields that have their default value.
fn serialize_attributes(attributes: &NodeAttributes) -> String {
    let defaults = json!(NodeAttributes::default());
    let Value::Object(mut fields) = json!(attributes) else { unreachable!() };
    fields.retain(|name, value| defaults[name] != *value);
    json!(fields).to_string()
}

/// Returns `page` in the format of `page::Snapshot`, with one node per line.
fn serialize_page(page: &Page) -> String {
    let mut attributes = IndexSet::new();
    let mut nodes = Vec::new();
    for (index, node) in page.nodes.iter().enumerate() {
        let (attribute_index, _) = attributes.insert_full(serialize_attributes(node));
        nodes.push(json!([node.parent, index + 1, attribute_index, node.own_text]).to_string());
    }
    format!(
        "{{\"url\":{},\"title\":{},\"locale\":{},\n\"traits\":[\n{}\n],\n\"nodes\":[\n{}\n]}}\n",
        json!(page.url),
        json!(page.title),
        json!(page.locale),
        Vec::from_iter(attributes).join(",\n"),
        nodes.join(",\n"),
    )
}

async fn verify_snapshots(base_url: &str) {
    let scenario = Arc::new(Scenario::new(base_url.parse().unwrap()));
    let browser = Browser::launch(false, &[], &[]).await.unwrap();
    let mut session =
        Session::open(&browser, scenario, "Snapshots", &[], SessionOptions::default())
            .await
            .unwrap();
    session.begin_sentence("Open", StepPhase::Setup);
    for (name, url) in PAGES {
        let action = Action::Goto { url: url.into() };
        let page = session.perform_action(action, &Authorization::default()).await.unwrap().after;
        let actual =
            serialize_page(&page).replace(base_url.trim_end_matches('/'), "http://app.test");
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/snapshots/{name}.json"));
        if env::var_os("QA_UPDATE_SNAPSHOTS").is_some() {
            fs::write(&path, &actual).unwrap();
        }
        let expected = fs::read_to_string(&path).unwrap_or_default();
        assert_eq!(actual, expected, "{name}.json is stale; rerun with QA_UPDATE_SNAPSHOTS=1");
    }
}

#[test]
fn stored_snapshots_match_their_pages() {
    let router = build_fixture_router().route("/faulty.js", get("const faulty = false;"));
    let server = Server::start(router);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(verify_snapshots(&server.url()));
}
