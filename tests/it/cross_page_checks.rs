//! Roaming's cross-page consistency checks, on a small server-rendered app.

use std::sync::Arc;

use axum::{
    Form, Router,
    extract::{Path, RawQuery, State},
    response::{Html, Redirect},
    routing::{get, post},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{Server, Workspace, findings::assert_findings};

const GOODS: [(&str, u32); 3] = [("Rope", 12), ("Anchor", 80), ("Lantern", 25)];
const TICKETS: [&str; 3] = ["Leaking roof", "Broken gate", "Dim lamp"];

#[derive(Default)]
struct AppState {
    is_faulty: bool,
    cart: [u32; 3],
    is_starred: bool,
    crew: Vec<String>,
}

type SharedState = Arc<Mutex<AppState>>;

fn render_page(title: &str, body: String) -> Html<String> {
    Html(format!(
        "<meta charset=utf-8><title>{title}</title><nav><a href=/>Goods</a> <a href=/cart>Cart</a>
         <a href=/tickets>Tickets</a> <a href=/log>Log</a> <a href=/crew>Crew</a></nav>
         <main><h1>{title}</h1>{body}</main>"
    ))
}

fn render_add_button(id: usize) -> String {
    format!("<form method=post action=/cart/{id}><button>Add to cart</button></form>")
}

async fn list_goods() -> Html<String> {
    let row = |(id, (name, price))| {
        format!(
            "<li><h2><a href=/goods/{id}>{name}</a></h2><p>{price} EUR</p>{}",
            render_add_button(id)
        )
    };
    render_page(
        "Goods",
        format!("<ul>{}</ul>", GOODS.into_iter().enumerate().map(row).collect::<String>()),
    )
}

async fn show_product(State(state): State<SharedState>, Path(id): Path<usize>) -> Html<String> {
    let (name, price) = GOODS[id];
    let price = price + u32::from(state.lock().is_faulty);
    render_page(name, format!("<p class=price>{price} EUR</p>{}", render_add_button(id)))
}

async fn add_to_cart(State(state): State<SharedState>, Path(id): Path<usize>) -> Redirect {
    let mut state = state.lock();
    state.cart[id] += 1 + u32::from(state.is_faulty);
    Redirect::to("/")
}

async fn show_cart(State(state): State<SharedState>) -> Html<String> {
    let lines = GOODS.into_iter().zip(state.lock().cart).filter(|(_, count)| *count > 0);
    let row = |((name, price), count)| {
        format!(
            "<li>{name} <input type=number aria-label=Quantity readonly value={count}> <b>{price} EUR</b>"
        )
    };
    render_page("Cart", format!("<ul>{}</ul>", lines.map(row).collect::<String>()))
}

async fn list_tickets(State(state): State<SharedState>, RawQuery(query): RawQuery) -> Html<String> {
    let (state, query) = (state.lock(), query.unwrap_or_default());
    let row =
        |(id, name)| format!("<tr><td><input type=checkbox aria-label=Select><td>{name}<td>#{id}");
    let mut rows: Vec<_> = TICKETS.into_iter().enumerate().map(row).collect();
    match &*query {
        "closed" => rows.clear(),
        "newest" if !state.is_faulty => rows.reverse(),
        _ => {}
    }
    let (open, closed) = (3 + u32::from(state.is_faulty), query == "closed");
    let boxes = if state.is_faulty { "tbody tr:first-child input" } else { "tbody input" };
    let star = if state.is_starred { "Unstar" } else { "Star" };
    let body = format!(
        "<button onclick=\"fetch('/star', {{ method: 'POST' }}); textContent = textContent == 'Star' ? 'Unstar' : 'Star'\">{star}</button>
         <p><a href=/tickets aria-current={}>{open} Open</a> <a href=?closed aria-current={closed}>0 Closed</a></p>
         <p><a href=?newest>Newest</a> <a href=?oldest>Oldest</a></p>
         <table><thead><tr><th><input type=checkbox aria-label='Select all'
         onclick=\"document.querySelectorAll('{boxes}').forEach((it) => (it.checked = checked))\"><th>Ticket<th>Number<tbody>{}</table>",
        !closed,
        rows.concat()
    );
    render_page("Tickets", body)
}

async fn toggle_star(State(state): State<SharedState>) {
    let mut state = state.lock();
    state.is_starred ^= !state.is_faulty;
}

async fn show_log(State(state): State<SharedState>, RawQuery(query): RawQuery) -> Html<String> {
    let is_second = query.is_some();
    let names = match is_second && !state.lock().is_faulty {
        true => ["Docked", "Unloaded"],
        false => ["Sailed", "Sighted land"],
    };
    let rows = names.map(|name| format!("<tr><td>{name}<td>Fair weather")).concat();
    let pager = if is_second { "<a href=/log>Previous</a>" } else { "<a href=?page=2>Next</a>" };
    render_page(
        "Log",
        format!("<table>{rows}</table><p>4 results</p><p class=pagination>{pager}</p>"),
    )
}

async fn list_crew(State(state): State<SharedState>) -> Html<String> {
    let row = |name: &String| format!("<li>{}", html_escape::encode_text(name));
    let rows: String = state.lock().crew.iter().map(row).collect();
    render_page("Crew", format!("<a href=/crew/new>Add member</a><ul>{rows}</ul>"))
}

fn render_member_form(message: &str) -> Html<String> {
    let fields = "<label>Name <input name=name required></label>
        <label>Password <input type=password name=first required></label>
        <label>Confirm password <input type=password name=second required></label>";
    render_page(
        "Add member",
        format!("{message}<form method=post>{fields}<button>Save</button></form>"),
    )
}

async fn add_member(
    State(state): State<SharedState>,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result<Redirect, Html<String>> {
    let mut state = state.lock();
    if fields[1].1 != fields[2].1 && !state.is_faulty {
        return Err(render_member_form("<p role=alert>The passwords do not match.</p>"));
    }
    let copies = 1 + usize::from(state.is_faulty);
    state.crew.extend(vec![fields[0].1.clone(); copies]);
    Ok(Redirect::to("/crew"))
}

fn reset_state(state: &SharedState, is_faulty: bool) {
    *state.lock() = AppState { is_faulty, ..AppState::default() };
}

/// Returns the app's state, its server, and the bugs that a roam of it finds.
fn run_roam(workspace: &Workspace, is_faulty: bool) -> (SharedState, Server, Vec<Value>) {
    let state = SharedState::default();
    reset_state(&state, is_faulty);
    let routes = Router::new()
        .route("/", get(list_goods))
        .route("/goods/{id}", get(show_product))
        .route("/cart", get(show_cart))
        .route("/cart/{id}", post(add_to_cart))
        .route("/tickets", get(list_tickets))
        .route("/star", post(toggle_star))
        .route("/log", get(show_log))
        .route("/crew", get(list_crew))
        .route("/crew/new", get(render_member_form("")).post(add_member));
    let server = Server::start(routes.with_state(state.clone()));
    let scenario = json!({ "url": server.url(), "explore": "10m", "disposable": true });
    workspace.write("depot.yaml", scenario.to_string());
    workspace
        .run_qa(&["explore", "depot.yaml", "--out", "out"])
        .assert_exit_code(i32::from(is_faulty));
    let findings = workspace.read_json("out/run.json")["findings"].as_array().unwrap().clone();
    (state, server, findings.into_iter().filter(|finding| finding["severity"] == "bug").collect())
}

#[test]
fn reports_no_bug_for_consistent_pages() {
    let workspace = Workspace::new();
    assert!(run_roam(&workspace, false).2.is_empty());
    let checks = workspace.read_json("out/run.json")["scenarios"][0]["coverage"]["checks"].clone();
    for kind in ["cart", "tab", "opposite", "selection", "paging", "form"] {
        assert!(
            checks.as_array().unwrap().iter().any(|check| check["kind"] == kind),
            "{kind}: {checks}"
        );
    }
}

#[test]
fn does_not_open_forbidden_link_by_url() {
    let links = "<a href=/one>One</a> <a href=/two>Two</a> <a href=/vault>Vault</a>";
    let routes = Router::new().route("/", get(Html(links))).fallback(Html("<h1>Elsewhere</h1>"));
    let (server, workspace) = (Server::start(routes), Workspace::new());
    let scenario = json!({
        "url": server.url(), "explore": "10m", "disposable": true, "guardrails": ["Do not click \"Vault\""],
    });
    workspace.write("app.yaml", scenario.to_string());
    workspace.run_qa(&["explore", "app.yaml", "--out", "out"]).assert_exit_code(0);
    let was_opened = |path: &str| server.requests().iter().any(|request| request.path == path);
    assert_eq!(["/one", "/two", "/vault"].map(was_opened), [true, true, false]);
}

#[test]
fn inconsistency_specs_pass_after_fix() {
    let workspace = Workspace::new();
    let (state, _server, bugs) = run_roam(&workspace, true);
    assert_findings(
        &bugs.into(),
        &[
            ("form", "password-mismatch-accepted", &["Add member", "Confirm password"]),
            ("opposite", "opposite-sorts-identical", &["Newest", "Oldest", "Tickets"]),
            ("control", "toggle-lost-on-reload", &["Star"]),
            ("link", "detail-price-differs", &[]),
            ("selection", "select-all-incomplete", &["/tickets"]),
            ("form", "record-created-twice", &["Add member"]),
            ("paging", "next-page-unchanged", &["Log"]),
            ("tab", "tab-count-wrong", &["Open", "Tickets"]),
            ("cart", "cart-quantity-wrong", &[]),
        ],
    );
    let only_bugs = ["--grep", "@bug", "--workers", "3", "--reporter", "list"];
    reset_state(&state, true);
    let failing = workspace.run_playwright("out", &only_bugs, &[]).assert_exit_code(1);
    assert!(failing.stdout.contains("9 failed"), "{}", failing.stdout);
    reset_state(&state, false);
    workspace.run_playwright("out", &only_bugs, &[]).assert_exit_code(0);
}
