//! Placing and listing orders.

use std::{sync::Arc, time::Duration};

use axum::{Json, extract::State, http::StatusCode};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize};

use super::{ApiError, Bug, Shop, account::SignedInUser};

pub(super) const FIRST_ORDER_NUMBER: usize = 1001;
const MAX_QUANTITY: u32 = 99;
const PAYMENT_DELAY: Duration = Duration::from_millis(400);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Order {
    pub number: usize,
    pub date: Date,
    pub status: String,
    pub delivery: Delivery,
    pub lines: Vec<OrderLine>,
    /// In EUR, at the server's prices.
    pub total: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delivery {
    pub name: String,
    pub city: String,
    pub address: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OrderLine {
    /// The product's name.
    pub product: String,
    pub quantity: u32,
    /// The unit price in EUR. The server sets it.
    #[serde(default)]
    pub price: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Checkout {
    delivery: Delivery,
    lines: Vec<OrderLine>,
}

/// Returns the orders placed since the last reset. Needs no sign-in, so a test can count them.
pub(super) async fn list_orders(State(shop): State<Arc<Shop>>) -> Json<Vec<Order>> {
    Json(shop.orders.lock().clone())
}

pub(super) async fn create_order(
    _: SignedInUser,
    State(shop): State<Arc<Shop>>,
    Json(Checkout { delivery, mut lines }): Json<Checkout>,
) -> Result<(StatusCode, Json<Order>), ApiError> {
    let Delivery { name, city, address } = &delivery;
    let required: &[_] =
        if shop.has_bug(Bug::CheckoutValidatesOnlyName) { &[name] } else { &[name, city, address] };
    if required.iter().any(|field| field.trim().is_empty()) {
        return Err(ApiError::invalid("Please fill in every field."));
    }
    if lines.is_empty() && !shop.has_bug(Bug::EmptyCartChecksOut) {
        return Err(ApiError::invalid("Your cart is empty."));
    }
    for line in &mut lines {
        line.price = get_unit_price(&shop, line)?;
    }
    if shop.has_bug(Bug::DoubleClickOrdersTwice) {
        tokio::time::sleep(PAYMENT_DELAY).await;
    }

    let mut orders = shop.orders.lock();
    let order = Order {
        number: FIRST_ORDER_NUMBER + orders.len(),
        date: TimeZone::UTC.to_datetime(Timestamp::now()).date(),
        status: "Processing".into(),
        total: compute_total(&lines),
        delivery,
        lines,
    };
    orders.push(order.clone());
    Ok((StatusCode::CREATED, Json(order)))
}

pub(super) fn compute_total(lines: &[OrderLine]) -> f64 {
    let cents = lines.iter().map(|line| (line.price * 100.).round() * f64::from(line.quantity));
    cents.sum::<f64>() / 100.
}

fn get_unit_price(shop: &Shop, line: &OrderLine) -> Result<f64, ApiError> {
    if !(1..=MAX_QUANTITY).contains(&line.quantity) {
        return Err(ApiError::invalid("That quantity cannot be ordered."));
    }
    let product = shop.products.iter().find(|product| product.name == line.product);
    Ok(product.ok_or(ApiError::invalid("A product in your cart is no longer sold."))?.price)
}
