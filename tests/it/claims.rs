//! Each claim holds on `fixtures/goals/claims.html`, and neither `qa` nor its spec passes once a
//! mutation makes it false.

use axum::routing::get;
use serde_json::{Value, json};

use crate::support::{Server, Workspace, build_fixture_router, get_repository_path};

/// A claim, and a script that makes it false. `$` is `querySelector`.
const CLAIMS: &[(&str, &str)] = &[
    (r#""Saved" is visible"#, "$('#status').firstChild.data = 'Not '"),
    (r#""Changes saved" is visible"#, "$('#status').style.opacity = 0"),
    (r#""First slide" is visible"#, "$('#slide').style.translate = '-100%'"),
    (r#""Terms apply" is visible"#, "$('#terms').parentNode.style.height = 0"),
    (r#""Free returns" is visible"#, "$('#reveal').id = ''"),
    (r#""Second slide" is not visible"#, "$('#slide').remove()"),
    (r#""Skip ahead" is not visible"#, "$('#hint').className = ''"),
    (r#""Overdue" is not visible"#, "$('main').innerHTML = '<h1>502 Bad Gateway</h1>'"),
    (
        r#""Refused" is not visible"#,
        "$('#hint').className = 'spinner'; $('#hint').style.display = 'block'",
    ),
    (r#""Expired" never appears"#, "$('#plan').append(' Expired')"),
    ("The 'Inbox Badge' is visible", "$('.inbox_badge').remove()"),
    ("The 'Cart Badge' is not visible", "$('.inbox_badge').className = 'cartBadge'"),
    ("No error is shown", "$('#status').textContent = 'Error: disk full'"),
    ("There are no JavaScript errors", "throw new Error('boom')"),
    ("The total is 17 EUR", "$('#total').textContent = '-17 EUR'"),
    ("The cart total is under 20 EUR", "$('#total').textContent = '17k EUR'"),
    ("The shipping is 12 EUR", "$('#shipping').innerHTML = '<s>12 EUR</s> 15 EUR'"),
    ("The credit is below 0", "$('#refund').textContent = 'Credit: $20.00'"),
    ("The revenue is over $1,000,000", "$('#revenue').textContent = 'Revenue: $1.2K'"),
    ("The plan is Basic", "$('#plan').append(' Plus')"),
    ("The due date is 2027-03-01", "$('#due').textContent = 'Due date: 3 January 2027'"),
    (r#"The cart contains only "Mug""#, "$('#lines').innerHTML += '<div>Pen - 1 EUR</div>'"),
    (r#"The cart does not contain "Lamp""#, "$('#box').remove()"),
    (r#""Lamp" is in the Favourites section"#, "$('#archived').after($('#favourite'))"),
    (
        r#"Every row of the Orders table contains "Paid""#,
        "$('table').rows[2].cells[1].textContent = 'Not paid'",
    ),
    (
        r#"No row in the Orders table contains "Open""#,
        "$('table').rows[2].cells[1].textContent = 'Open'",
    ),
    (
        "Every amount in the Orders table is over $10",
        "$('table').rows[2].cells[2].textContent = '$1.20'",
    ),
    (r#"The last row of the Orders table contains "A2""#, "$('tbody').append($('table').rows[1])"),
    ("The Orders table has 2 rows", "$('table').rows[2].innerHTML = '<td colspan=4>Loading more'"),
    ("The Refunds table is empty", "$('[colspan]').textContent = 'Could not load refunds'"),
    ("All checkboxes are checked", "$('#post').checked = false"),
    (
        "I am on the orders page",
        "document.title = 'Depot'; $('h1').outerHTML = '<h1>Users</h1><aside><h1>Orders</h1></aside>'",
    ),
];

/// Serves the page. With `is_mutated`, its query is the index of the mutation to apply.
fn serve_page(is_mutated: bool) -> Server {
    let mutations: Vec<_> =
        CLAIMS.iter().map(|(_, script)| format!("() => {{ {script} }}")).collect();
    let source = format!(
        "const $ = (selector) => document.querySelector(selector);
         if ({is_mutated}) [{}][location.search.slice(1)]?.();",
        mutations.join(", ")
    );
    let script = async move || ([("content-type", "text/javascript")], source);
    Server::start(build_fixture_router().route("/mutation.js", get(script)))
}

fn run_goals(
    workspace: &Workspace,
    server: &Server,
    timeout: &str,
    output_directory: &str,
) -> Vec<Value> {
    let build_goal = |(index, (claim, _)): (usize, &(&str, &str))| json!({ "name": claim, "do": format!("Open /goals/claims.html?{index}"), "expect": claim });
    let goals: Vec<_> = CLAIMS.iter().enumerate().map(build_goal).collect();
    let url = format!("{}/goals/claims.html", server.url());
    workspace.write(
        "claims.yaml",
        json!({ "name": "Claims", "url": url, "timeout": timeout, "goals": goals }).to_string(),
    );
    let output =
        workspace.run_qa(&["explore", "claims.yaml", "--out", output_directory, "--jobs", "3"]);
    assert!(output.code < 2, "{}{}", output.stdout, output.stderr);
    workspace.read_json(format!("{output_directory}/run.json"))["goals"].as_array().unwrap().clone()
}

fn list_unexpected(goals: &[Value], expected_status: &str) -> Vec<String> {
    let unexpected = goals.iter().filter(|goal| goal["status"] != expected_status);
    unexpected.map(|goal| format!("{}: {}", goal["name"], goal["reason"])).collect()
}

#[test]
fn fails_each_claim_and_its_spec_on_the_mutated_page() {
    let (correct, mutated, workspace) = (serve_page(false), serve_page(true), Workspace::new());
    let goals = run_goals(&workspace, &correct, "2s", "out");
    let failures = list_unexpected(&goals, "passed");
    assert!(failures.is_empty(), "{failures:#?}");
    let false_passes =
        list_unexpected(&run_goals(&workspace, &mutated, "200ms", "mutated"), "failed");
    assert!(false_passes.is_empty(), "{false_passes:#?}");

    workspace.run_tsc("out").assert_exit_code(0);
    workspace.run_eslint("out").assert_exit_code(0);
    workspace.run_playwright("out", &["--workers", "3"], &[]).assert_exit_code(0);
    // Each spec must fail in its last step, which is the claim.
    for goal in &goals {
        let path = format!("out/{}", goal["spec"].as_str().unwrap());
        let mut spec = workspace.read(&path);
        spec.insert_str(spec.rfind("await test.step(").unwrap(), "test.fail();\n");
        workspace.write(&path, spec);
    }
    workspace
        .run_playwright("out", &["--workers", "3"], &[("QA_BASE_URL", &mutated.url())])
        .assert_exit_code(0);

    let examples = std::fs::read_to_string(get_repository_path("fixtures/phrases.json")).unwrap();
    let parity_spec = format!(
        "import {{ expect, test }} from '@playwright/test';
         import {{ phrasePattern }} from '../support/content';
         test('matches phrases as qa does', () => {{
           for (const [text, phrase, expected] of {examples})
             expect(phrasePattern(phrase).test(text.replace(/\\p{{Cf}}/gu, '')), text).toBe(expected);
         }});"
    );
    workspace.write("out/tests/claims/phrase-parity.spec.ts", parity_spec);
    workspace.run_playwright("out", &["phrase-parity"], &[]).assert_exit_code(0);
}
