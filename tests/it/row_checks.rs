//! Roaming's checks of row controls, tags and carts, on client-rendered pages.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use crate::support::{
    Server, Workspace,
    fault_toggle::{assert_specs_fail_until_fixed, collect_strings, serve_fixtures},
    findings::{ExpectedFinding, assert_findings},
};

fn run_roam(server: &Server, page: &str, exit_code: i32) -> (Workspace, Value) {
    let (workspace, url) = (Workspace::new(), format!("{}/roaming/{page}.html", server.url()));
    workspace.write(
        "app.yaml",
        json!({ "url": url, "explore": "5m", "disposable": true, "timeout": "1500ms" }).to_string(),
    );
    workspace.run_qa(&["explore", "app.yaml", "--out", "out"]).assert_exit_code(exit_code);
    let run = workspace.read_json("out/run.json");
    (workspace, run)
}

fn assert_bugs(page: &str, expected: &[ExpectedFinding]) {
    let (server, switch) = serve_fixtures(true);
    let (workspace, run) = run_roam(&server, page, 1);
    assert_findings(&run["findings"], expected);
    assert_eq!(collect_strings(&run["findings"], "severity"), vec!["bug"; expected.len()]);
    assert_specs_fail_until_fixed(&workspace, &run, &switch);
    assert_findings(&run_roam(&server, page, 0).1["findings"], &[]);
}

#[test]
fn detects_control_or_tag_affecting_wrong_row() {
    assert_bugs(
        "tickets",
        &[
            ("control", "form-opens-other-record", &["Edit"]),
            ("control", "action-changes-other-row", &["Escalate"]),
            ("tagging", "tag-lost-on-reload", &[]),
            ("delete", "cancelled-delete-applied", &[]),
            ("facet", "facet-count-wrong", &["Parts", "In stock"]),
            ("label", "tag-filter-shows-other-rows", &["Tickets", "remote"]),
            ("error-page", "link-opens-error-page", &["About"]),
            ("raw-text", "html-entity-shown", &[]),
        ],
    );
}

#[test]
fn checks_cart_through_checkout_without_required_markers() {
    assert_bugs(
        "shop",
        &[("cart", "cart-quantity-wrong", &[]), ("form|control", "cart-not-emptied", &[])],
    );
}

#[test]
fn operates_custom_dropdowns_and_ignores_hidden_fields() {
    let (server, switch) = serve_fixtures(true);
    assert_findings(
        &run_roam(&server, "staff", 1).1["findings"],
        &[
            ("link", "wrong-item-marked-current", &["\"Hours\" marks", "Notes"]),
            ("link", "wrong-item-marked-current", &["\"Notes\" marks", "Hours"]),
            ("product", "row-amount-wrong", &["/roaming/staff.html#/hours"]),
            ("filter|search", "filter-shows-other-rows", &["People", "Sales"]),
            ("form", "edit-duplicates-record", &["Edit person"]),
            ("control", "declined-delete-applied", &[]),
        ],
    );
    switch.store(false, Ordering::SeqCst);
    assert_findings(&run_roam(&server, "staff", 0).1["findings"], &[]);
}

#[test]
fn allows_group_heading_to_disappear_with_last_record() {
    let run = run_roam(&serve_fixtures(false).0, "addresses", 0).1;
    assert_findings(&run["findings"], &[]);
    assert!(run.to_string().contains("A record on /roaming/addresses.html can be deleted"));
}

#[test]
fn compares_record_with_row_and_rechecks_list_after_write() {
    assert_bugs(
        "cases",
        &[
            ("form", "description-not-saved", &["Write"]),
            ("link", "detail-differs-from-row", &["Status", "/roaming/cases.html"]),
            ("request", "internal-error-shown", &["PUT /faulty.js"]),
            ("value", "invalid-value-in-text", &["NaN in all"]),
            ("search", "search-misses-phrase", &["Cases"]),
        ],
    );
}
