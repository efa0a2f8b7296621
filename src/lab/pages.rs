//! The files of `ai-browser-lab/`, embedded, with the edits of a bug or the redesign.

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::{
        StatusCode,
        header::{CACHE_CONTROL, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
    routing::get,
};

use super::{
    ApiError, Shop,
    account::{EMAIL, SignedInUser},
    bugs::{Bug, apply_edits},
    redesign,
};

/// Concatenates the contents of the named files.
macro_rules! files {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../ai-browser-lab/", $name))),+) };
}

const LAYOUT: &str = files!("index.html");
const STYLES: &str = files!("app.css", "records.css");
/// The prefix of each page's script. A script is one module, so its files share a scope.
const COMMON_SCRIPT: &str = files!("js/dom.js", "js/api.js", "js/account.js");

struct Page {
    route: &'static str,
    /// The page title, which precedes the shop's name.
    title: &'static str,
    view: &'static str,
    script_route: &'static str,
    script: &'static str,
}

const PAGES: &[Page] = &[
    Page {
        route: "/",
        title: "",
        view: files!("views/shop.html"),
        script_route: "/app.js",
        script: files!("js/catalogue.js", "js/cart.js", "js/checkout.js"),
    },
    Page {
        route: "/orders",
        title: "Orders · ",
        view: files!("views/orders.html"),
        script_route: "/orders.js",
        script: files!("js/orders.js"),
    },
    Page {
        route: "/orders/{number}",
        title: "Order · ",
        view: files!("views/order.html"),
        script_route: "/order.js",
        script: files!("js/order.js"),
    },
    Page {
        route: "/addresses",
        title: "Address book · ",
        view: files!("views/addresses.html"),
        script_route: "/addresses.js",
        script: files!("js/addresses.js"),
    },
    Page {
        route: "/help",
        title: "Help · ",
        view: files!("views/help.html"),
        script_route: "/help.js",
        script: files!("js/help.js"),
    },
    Page {
        route: "/help/returns",
        title: "Returns policy · ",
        view: files!("views/returns.html"),
        script_route: "/returns.js",
        script: files!("js/help.js"),
    },
];

pub(super) fn build_router() -> Router<Arc<Shop>> {
    let styles = async |State(shop): State<Arc<Shop>>| {
        build_response(&shop, "text/css", STYLES.into(), redesign::transform_css)
    };
    let image = ([(CONTENT_TYPE, "image/svg+xml")], files!("delivery.svg"));
    let mut router = Router::new()
        .route("/app.css", get(styles))
        .route("/images/delivery.svg", get(image))
        .fallback((StatusCode::NOT_FOUND, "Page not found."));
    for page in PAGES {
        let script = move |State(shop): State<Arc<Shop>>| async move {
            let source = [COMMON_SCRIPT, page.script].concat();
            build_response(&shop, "text/javascript", source, redesign::transform_script)
        };
        router = router
            .route(page.route, get(move |visitor, shop| render_page(page, visitor, shop)))
            .route(page.script_route, get(script));
    }
    router
}

/// Renders `page` with the signed-in account embedded, so the first paint has the correct view.
async fn render_page(
    page: &Page,
    visitor: Result<SignedInUser, ApiError>,
    State(shop): State<Arc<Shop>>,
) -> Response {
    let source = LAYOUT
        .replace("{{account}}", if visitor.is_ok() { EMAIL } else { "" })
        .replace("{{title}}", page.title)
        .replace("{{script}}", page.script_route)
        .replace("{{view}}", page.view);
    build_response(&shop, "text/html", source, redesign::transform_html)
}

fn build_response(
    shop: &Shop,
    content_type: &str,
    source: String,
    redesign: fn(String) -> String,
) -> Response {
    let source = apply_edits(source, shop.variant.bug.map_or(&[], Bug::get_edits));
    let source = if shop.variant.redesign { redesign(source) } else { source };
    let headers = [
        (CONTENT_TYPE, format!("{content_type}; charset=utf-8")),
        (CACHE_CONTROL, "no-store".into()),
    ];
    (headers, source).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edit_matches_source_text() {
        let pages = PAGES.iter().flat_map(|page| [page.view, page.script]);
        let source: String = [LAYOUT, COMMON_SCRIPT].into_iter().chain(pages).collect();
        for bug in Bug::all() {
            for (from, _) in bug.get_edits() {
                assert_eq!(source.matches(from).count(), 1, "{bug}: {from}");
            }
        }
        for (from, _) in redesign::EDITS {
            assert!(source.contains(from), "{from}");
        }
    }
}
