use axum::Router;
use qa::test_api::lab::{Order, Product};

use super::Server;

/// The bundled shop, served in this process.
pub struct Lab {
    pub server: Server,
}

impl Lab {
    pub fn start() -> Self {
        Lab::with_products(qa::test_api::lab::load_products())
    }

    pub fn with_products(products: Vec<Product>) -> Self {
        Lab::serve(qa::test_api::lab::build_router(products))
    }

    /// Serves a lab `router` that a test has wrapped in its own layer.
    pub fn serve(router: Router) -> Self {
        Lab { server: Server::start(router) }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    /// The orders that the server has stored.
    pub fn fetch_orders(&self) -> Vec<Order> {
        let response = super::create_http_client().get(format!("{}/api/orders", self.url())).send();
        response.unwrap().json().unwrap()
    }
}
