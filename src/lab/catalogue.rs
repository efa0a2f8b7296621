//! The shop's product catalogue.

use std::sync::Arc;

use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};

use super::{Shop, account::SignedInUser};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Product {
    /// Unique in a catalogue: orders refer to products by it.
    pub name: String,
    /// In EUR.
    pub price: f64,
    #[serde(default)]
    pub description: String,
    /// If it is empty for every product, the page has no category filter.
    #[serde(default)]
    pub category: String,
    /// The name of an illustration in `index.html`. `None` selects the default parcel image.
    pub art: Option<String>,
}

impl Product {
    pub fn new(name: impl Into<String>, price: impl Into<f64>) -> Self {
        let (description, category) = Default::default();
        Product { name: name.into(), price: price.into(), description, category, art: None }
    }
}

/// The catalogue that `qa lab` serves.
pub fn load_products() -> Vec<Product> {
    serde_json::from_str(include_str!("../../ai-browser-lab/products.json"))
        .expect("the bundled catalogue is valid")
}

pub(super) async fn list_products(
    _: SignedInUser,
    State(shop): State<Arc<Shop>>,
) -> Json<Vec<Product>> {
    Json(shop.products.clone())
}
