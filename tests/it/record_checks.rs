//! Values that roaming enters, checks and edits must persist unchanged.

use std::sync::Arc;

use axum::{
    Form, Router,
    extract::{Path, RawQuery},
    response::{Html, Redirect},
    routing::{get, post},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{
    Server, Workspace, build_fixture_router,
    findings::{ExpectedFinding, assert_findings},
};

fn find_bugs(url: String) -> Value {
    let workspace = Workspace::new();
    let scenario = json!({ "url": url, "explore": "10m", "disposable": true });
    workspace.write("app.yaml", scenario.to_string());
    let run = workspace.run_qa(&["explore", "app.yaml", "--out", "out"]);
    let findings = workspace.read_json("out/run.json")["findings"].as_array().unwrap().clone();
    let bugs: Vec<_> =
        findings.into_iter().filter(|finding| finding["severity"] == "bug").collect();
    run.assert_exit_code(i32::from(!bugs.is_empty()));
    bugs.into()
}

fn assert_checklist_findings(faults: &str, expected: &[ExpectedFinding]) {
    let server = Server::start(build_fixture_router());
    let url = format!("{}/roaming/checklist.html?fault={faults}", server.url());
    assert_findings(&find_bugs(url), expected);
}

#[test]
fn reports_no_bug_in_correct_checklist() {
    assert_checklist_findings("none", &[]);
}

#[test]
fn finds_checklist_that_loses_entries_and_checked_state() {
    assert_checklist_findings(
        "takes-blanks,escape-saves,drops-last,forgets-ticks",
        &[
            ("entry", "blank-entry-accepted", &[]),
            ("entry", "row-lost", &["Escape"]),
            ("entry", "row-not-removed", &["Deleting"]),
            ("entry", "checked-state-wrong", &["Reloading"]),
        ],
    );
}

#[test]
fn finds_checklist_that_miscounts_and_clears_open_entries() {
    assert_checklist_findings(
        "counts-all,clears-open",
        &[
            ("entry|delete", "remaining-count-wrong", &[]),
            ("entry", "row-lost", &["Clear completed"]),
        ],
    );
}

/// Two suppliers, each with a form of its own.
fn build_suppliers_app(fault: &'static str) -> Router {
    let records = [["Harbour Tools", "Bergen", "Pays late"], ["Meadow Seeds", "Ghent", "Calls"]];
    let records = Arc::new(Mutex::new(records.map(|fields| fields.map(String::from))));
    let escaped = |text: &str| html_escape::encode_quoted_attribute(text).into_owned();
    let (listed, shown) = (records.clone(), records.clone());
    let list = async move || {
        let stop = if fault == "dead-link" { "onclick='return false'" } else { "" };
        let row = |(id, record): (usize, &[String; 3])| {
            format!("<li><a href='/suppliers/{id}'>{}</a></li>", escaped(&record[0]))
        };
        let rows: String = listed.lock().iter().enumerate().map(row).collect();
        Html(format!("<h1>Suppliers</h1><ul>{rows}</ul><a href='/about' {stop}>About</a>"))
    };
    let form = async move |Path(id): Path<usize>| {
        let id = if fault == "other-record" { 0 } else { id };
        let [name, city, notes] = shown.lock()[id].clone().map(|value| escaped(&value));
        Html(format!(
            "<h1>{name}</h1><form method=post action='/suppliers/{id}'>
             <label>Name <input name=name required value='{name}'></label>
             <label>City <input name=city value='{city}'></label>
             <label>Notes <textarea name=notes>{notes}</textarea></label><button>Save</button></form>"
        ))
    };
    let save = async move |Path(id): Path<usize>, Form(fields): Form<Vec<(String, String)>>| {
        let saved = if fault == "drops-notes" { 2 } else { 3 };
        for (field, (_, value)) in records.lock()[id].iter_mut().zip(fields).take(saved) {
            *field = value;
        }
        Redirect::to("/")
    };
    Router::new()
        .route("/", get(list))
        .route("/about", get(Html("<h1>About</h1>")))
        .route("/suppliers/{id}", get(form).post(save))
}

#[test]
fn verifies_record_links_and_persisted_edits() {
    let cases: [(&str, &[ExpectedFinding]); _] = [
        ("none", &[]),
        ("dead-link", &[("link", "link-unresponsive", &["About"])]),
        ("other-record", &[("link", "row-opens-other-record", &[" / "])]),
        ("drops-notes", &[("form", "field-not-saved", &["Harbour Tools", "Notes"])]),
    ];
    for (fault, expected) in cases {
        let server = Server::start(build_suppliers_app(fault));
        assert_findings(&find_bugs(server.url()), expected);
    }
}

#[test]
fn reports_no_false_positive_for_records() {
    let page = get(Html(include_str!("../../fixtures/roaming/lookalikes.html")));
    let server = Server::start(
        build_fixture_router().route("/", page).route("/{deed}", post(Redirect::to("/"))),
    );
    assert_findings(&find_bugs(format!("{}/roaming/states.html", server.url())), &[]);
    assert_findings(&find_bugs(server.url()), &[]);
    for path in ["/teams", "/settings", "/unpin"] {
        assert!(
            server.requests().iter().any(|request| request.path == path),
            "{path} was not tried"
        );
    }
}

/// Builds an app with a filter on an icon flag, a form that the server rejects, a cart and tabs.
fn build_club_app(fault: &'static str) -> Router {
    let list = async move |RawQuery(query): RawQuery| {
        let paid_filter = query.map(|query| (query == "paid=yes") != (fault == "inverted"));
        let members = [("Ann", true), ("Bob", false), ("Cy", false)].into_iter();
        let rows = members.filter(|(_, paid)| paid_filter.is_none_or(|expected| expected == *paid));
        let row = |(name, paid)| format!("<tr><td>{name}<td><img alt={paid} width=9 height=9>");
        Html(format!(
            "<h1>Members</h1><h2>By fee paid</h2><p><a href=/>All</a> <a href=?paid=yes>Yes</a>
             <a href=?paid=no>No</a></p><table><thead><tr><th>Name<th>Fee paid<tbody>{}</table>
             <a href=/join>Join</a> <a href=/cart>Cart</a> <a href=/events>Events</a>",
            rows.map(row).collect::<String>()
        ))
    };
    let form = |message: &str| {
        Html(format!(
            "<h1>Join</h1>{message}<form method=post><label>Name <input name=name></label><button>Save</button></form>"
        ))
    };
    let join = async move |body: String| match (&*body, fault) {
        ("name=", "silent") => Err(form("")),
        ("name=", _) => Err(form("<p role=alert>Enter a name.</p>")),
        _ => Ok(Redirect::to("/")),
    };
    let cart = async move |RawQuery(query): RawQuery| {
        let count: u32 =
            query.and_then(|query| query.strip_prefix("count=")?.parse().ok()).unwrap_or(1);
        let total = 12 * if fault == "unmultiplied" { 1 } else { count };
        Html(format!(
            "<h1>Cart</h1><form><p>Price and total</p><div>Club scarf
             <input type=number name=count aria-label=Quantity value={count}> <button>Update</button>
             <p>12 EUR</p><p>{total} EUR</p></div></form>"
        ))
    };
    let events = async move |RawQuery(query): RawQuery| {
        let [coming, past] = [query.is_none(), query.is_some()]
            .map(|is_current| format!("aria-current={is_current}"));
        let rows = match query.is_none() || fault == "same-rows" {
            true => "<tr><td>Regatta<td>Harbour<tr><td>Quiz<td>Hall",
            false => "",
        };
        Html(format!(
            "<h1>Events</h1><p><a href=/events {coming}>Coming (2)</a>
             <a href=/events?past {past}>Past (0)</a></p><table>{rows}</table>"
        ))
    };
    let pages =
        Router::new().route("/", get(list)).route("/cart", get(cart)).route("/events", get(events));
    pages.route("/join", get(form("")).post(join))
}

#[test]
fn checks_server_rendered_pages() {
    let cases: [(&str, &[ExpectedFinding]); _] = [
        ("none", &[]),
        ("inverted", &[("filter", "filter-shows-other-rows", &["Yes"])]),
        ("unmultiplied", &[("line", "line-total-ignores-quantity", &["/cart"])]),
        ("same-rows", &[("tab", "tab-lists-other-rows", &["Past (0)", "Events"])]),
        ("silent", &[("form", "invalid-input-rejected-silently", &["Join", "empty form"])]),
    ];
    for (fault, expected) in cases {
        assert_findings(&find_bugs(Server::start(build_club_app(fault)).url()), expected);
    }
}

#[test]
fn verifies_search_returns_all_prefix_matches() {
    let cases: [(usize, &[ExpectedFinding]); _] =
        [(0, &[]), (1, &[("search", "search-omits-matching-row", &["Minutes"])])];
    for (skipped, expected) in cases {
        let page = async move |RawQuery(query): RawQuery| {
            let word = query.unwrap_or_default().replace("q=", "").to_lowercase();
            let names = ["Budget", "Meeting May", "Meeting June", "Meeting July", "Meeting August"];
            let found = names.iter().filter(|name| name.to_lowercase().contains(&word));
            let rows = found.skip(if word == "meeting" { skipped } else { 0 });
            let rows: String = rows.map(|name| format!("<tr><td>{name}<td>2 pages")).collect();
            Html(format!(
                "<h1>Minutes</h1><form><input type=search name=q aria-label=Search></form><table>{rows}</table>"
            ))
        };
        assert_findings(
            &find_bugs(Server::start(Router::new().route("/", get(page))).url()),
            expected,
        );
    }
}

#[test]
fn verifies_rejected_form_values_and_page_row_count() {
    let app = |is_faulty: bool| {
        let form = move |Form(fields): Form<Vec<(String, String)>>| async move {
            if fields.len() == 3 && fields.iter().all(|(_, value)| !value.is_empty()) {
                return Err(Redirect::to("/"));
            }
            let field = |(index, label): (usize, &str)| {
                let value = fields.get(index).filter(|_| !is_faulty).map_or("", |(_, value)| value);
                let value = html_escape::encode_quoted_attribute(value);
                format!("<p><label>{label} * <input name=f{index} value='{value}'></label>")
            };
            let inputs: String =
                ["Boat", "Owner", "Harbour"].into_iter().enumerate().map(field).collect();
            let alert =
                if fields.is_empty() { "" } else { "<p role=alert>A field is missing.</p>" };
            Ok(Html(format!(
                "<h1>New boat</h1>{alert}<form method=post>{inputs}<button>Save</button></form>"
            )))
        };
        let list = async move |RawQuery(query): RawQuery| {
            let (from, next) =
                if query.is_none() { (1, "<a href=?page=2>Next</a>") } else { (4, "") };
            let rows = (from..from + 3).skip(usize::from(is_faulty && from > 1));
            let rows: String =
                rows.map(|number| format!("<tr><td>Berth {number}<td>Free")).collect();
            let range = format!("Showing {from} to {} of 6", from + 2);
            Html(format!(
                "<h1>Berths</h1><table>{rows}</table><p>{range}</p>{next}<p><a href=/new>New boat</a>"
            ))
        };
        Router::new().route("/", get(list)).route("/new", get(form).post(form))
    };
    assert_findings(&find_bugs(Server::start(app(false)).url()), &[]);
    assert_findings(
        &find_bugs(Server::start(app(true)).url()),
        &[
            ("form", "input-lost-on-rejection", &["New boat"]),
            ("paging", "page-range-wrong", &["Berths"]),
        ],
    );
}

#[test]
fn reports_in_memory_sign_in_as_warning_only() {
    let page = "<main><h1>Welcome</h1><label>Password <input type=password></label>
        <button onclick=\"parentNode.innerHTML = '<h1>Home</h1><button>Sign out</button>'\">Sign in</button></main>";
    let (server, workspace) =
        (Server::start(Router::new().route("/", get(Html(page)))), Workspace::new());
    let secrets = json!({ "Password": "river-stone-41" });
    let scenario =
        json!({ "url": server.url(), "explore": "1m", "setup": "Sign in", "secrets": secrets });
    workspace.write("app.yaml", scenario.to_string());
    workspace.run_qa(&["explore", "app.yaml", "--out", "out"]).assert_exit_code(0);
    let first = &workspace.read_json("out/run.json")["findings"][0];
    assert_eq!([&first["kind"], &first["code"]], ["sign-in", "session-lost-on-load"]);
    assert_eq!(first["severity"], "warning");
}

#[test]
fn reports_server_sign_in_lost_on_page_load_as_bug() {
    let form = "<form method=post action=/session><label>Password <input type=password name=password></label>
        <button>Sign in</button></form><script>if (sessionStorage.once) {
        delete sessionStorage.once; document.body.innerHTML = '<h1>Home</h1><button>Sign out</button>'; }</script>";
    let landing = Html("<script>sessionStorage.once = 1; location = '/'</script>");
    let routes = Router::new().route("/", get(Html(form)));
    let server = Server::start(routes.route("/session", axum::routing::post(landing)));
    let (workspace, secrets) = (Workspace::new(), json!({ "Password": "river-stone-41" }));
    let scenario =
        json!({ "url": server.url(), "explore": "1m", "setup": "Sign in", "secrets": secrets });
    workspace.write("app.yaml", scenario.to_string());
    workspace.run_qa(&["explore", "app.yaml", "--out", "out"]).assert_exit_code(1);
    let first = &workspace.read_json("out/run.json")["findings"][0];
    assert_eq!([&first["kind"], &first["code"]], ["sign-in", "session-lost-on-load"]);
    assert_eq!(first["severity"], "bug");
}
