//! The account's paginated order history, including new orders.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, Query, State},
    http::StatusCode,
};
use jiff::{ToSpan, civil::date};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    ApiError, Bug, Delivery, Order, OrderLine, Shop,
    account::SignedInUser,
    orders::{FIRST_ORDER_NUMBER, compute_total},
};

const PAST_ORDERS: usize = 23;
const PAGE_SIZE: usize = 8;
/// The number of days between two past orders.
const ORDER_INTERVAL_DAYS: i64 = 15;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct HistoryQuery {
    city: String,
    status: String,
    sort: String,
    direction: String,
    page: String,
}

pub(super) async fn get_page(
    _: SignedInUser,
    State(shop): State<Arc<Shop>>,
    Query(query): Query<HistoryQuery>,
) -> Json<Value> {
    let city = query.city.trim().to_lowercase();
    let matches_status = |order: &Order| {
        let is_leaked = shop.has_bug(Bug::StatusFilterLeaks)
            && (&*query.status, &*order.status) == ("Shipped", "Delivered");
        query.status.is_empty() || order.status == query.status || is_leaked
    };
    let mut orders = list_all_orders(&shop);
    orders.retain(|order| {
        order.delivery.city.to_lowercase().contains(&city) && matches_status(order)
    });
    if !shop.has_bug(Bug::SortCoversOnePage) {
        sort_orders(&mut orders, &query);
    }

    let count = orders.len();
    let pages = count.div_ceil(PAGE_SIZE).max(1);
    let page = query.page.parse().unwrap_or(1).clamp(1, pages);
    let stride = PAGE_SIZE + usize::from(shop.has_bug(Bug::PagingSkipsRows));
    let mut orders: Vec<_> = orders.into_iter().skip((page - 1) * stride).take(PAGE_SIZE).collect();
    sort_orders(&mut orders, &query);
    Json(json!({ "orders": orders, "count": count, "page": page, "pages": pages }))
}

pub(super) async fn get_order(
    _: SignedInUser,
    State(shop): State<Arc<Shop>>,
    Path(number): Path<String>,
) -> Result<Json<Order>, ApiError> {
    let order = list_all_orders(&shop).into_iter().find(|order| order.number.to_string() == number);
    let mut order = order.ok_or(ApiError(StatusCode::NOT_FOUND, "There is no such order."))?;
    if shop.has_bug(Bug::CancelledOrderCrashes) && order.status == "Cancelled" {
        return Err(ApiError(StatusCode::INTERNAL_SERVER_ERROR, "Internal server error."));
    }
    if shop.has_bug(Bug::OrderTotalMissesALine) {
        order.total = compute_total(&order.lines[..1]);
    }
    Ok(Json(order))
}

fn sort_orders(orders: &mut [Order], query: &HistoryQuery) {
    orders.sort_by_key(|order| order.number);
    if query.sort == "total" {
        orders.sort_by(|a, b| a.total.total_cmp(&b.total));
    }
    if query.direction != "ascending" {
        orders.reverse();
    }
}

/// Returns all orders, newest first.
fn list_all_orders(shop: &Shop) -> Vec<Order> {
    let products = super::load_products();
    let past = (0..PAST_ORDERS).map(|index| {
        let line = |line_index: usize| {
            let product = &products[(index * 3 + line_index) % products.len()];
            let quantity = 1 + (index + line_index) as u32 % 3;
            OrderLine { product: product.name.clone(), quantity, price: product.price }
        };
        let lines: Vec<_> = (0..=index % 2).map(line).collect();
        let status = match index {
            3 | 11 | 18 => "Cancelled",
            22 => "Processing",
            19..=21 => "Shipped",
            _ => "Delivered",
        };
        Order {
            number: FIRST_ORDER_NUMBER - PAST_ORDERS + index,
            date: date(2024, 1, 9) + (index as i64 * ORDER_INTERVAL_DAYS).days(),
            status: status.into(),
            delivery: Delivery {
                name: "Demo Customer".into(),
                city: ["Lyon", "Berlin", "Málaga", "Helsinki"][index * 7 / 3 % 4].into(),
                address: format!("{} Market Street", 2 + index % 4),
            },
            total: compute_total(&lines),
            lines,
        }
    });
    past.chain(shop.orders.lock().clone()).rev().collect()
}
