//! The bundled shop, a sample app for testing `qa`. Its pages are in `ai-browser-lab/`.

mod account;
mod addresses;
mod bugs;
mod catalogue;
mod history;
mod orders;
mod pages;
mod redesign;

use std::{collections::HashSet, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use parking_lot::Mutex;

pub use account::{EMAIL, PASSWORD};
pub use bugs::Bug;
pub use catalogue::{Product, load_products};
pub use orders::{Delivery, Order, OrderLine};

/// A `POST` to this path resets the shop's data.
pub const RESET_PATH: &str = "/api/lab/reset";

/// The shop variant to serve. The default has no bug and no redesign.
#[derive(Debug, Clone, Copy, Default)]
pub struct ShopVariant {
    pub bug: Option<Bug>,
    /// Different names, positions and markup for the same behaviour.
    pub redesign: bool,
}

struct Shop {
    variant: ShopVariant,
    products: Vec<Product>,
    sessions: Mutex<HashSet<String>>,
    orders: Mutex<Vec<Order>>,
    addresses: Mutex<addresses::AddressBook>,
}

impl Shop {
    fn has_bug(&self, bug: Bug) -> bool {
        self.variant.bug == Some(bug)
    }
}

/// Builds the router of a shop with no bug enabled, which lists `products` in the given order. Its
/// state is in memory, and is new for each router.
pub fn build_router(products: Vec<Product>) -> Router {
    build_variant_router(products, ShopVariant::default())
}

/// As [`build_router`], with the bug or redesign in `variant`.
pub fn build_variant_router(products: Vec<Product>, variant: ShopVariant) -> Router {
    let (sessions, orders, addresses) = Default::default();
    pages::build_router()
        .route("/api/login", post(account::sign_in))
        .route("/api/logout", post(account::sign_out))
        .route("/api/products", get(catalogue::list_products))
        .route("/api/orders", get(orders::list_orders).post(orders::create_order))
        .route("/api/history", get(history::get_page))
        .route("/api/history/{number}", get(history::get_order))
        .route("/api/addresses", get(addresses::list_addresses).post(addresses::add_address))
        .route(
            "/api/addresses/{id}",
            put(addresses::update_address).delete(addresses::delete_address),
        )
        .route(RESET_PATH, post(reset_data))
        .with_state(Arc::new(Shop { variant, products, sessions, orders, addresses }))
}

/// Resets orders and addresses. Sessions stay valid.
async fn reset_data(State(shop): State<Arc<Shop>>) -> StatusCode {
    shop.orders.lock().clear();
    *shop.addresses.lock() = Default::default();
    StatusCode::NO_CONTENT
}

/// An error response: its status, and the message that the page displays.
struct ApiError(StatusCode, &'static str);

impl ApiError {
    fn invalid(message: &'static str) -> Self {
        ApiError(StatusCode::UNPROCESSABLE_ENTITY, message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}
